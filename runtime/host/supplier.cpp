#include "runtime/host/supplier.hpp"

#include <future>
#include <thread>

#include "runtime/base/time.hpp"

namespace troupe {

void Supplier::set(Source source) {
  const std::scoped_lock lock(mutex_);
  source_ = std::move(source);
}

std::string Supplier::fetch(const Fetch& fetch, const std::function<void()>& check) {
  for (;; std::this_thread::sleep_for(100ms)) {
    check();
    const auto promise = std::make_shared<std::promise<Result<std::string>>>();
    auto answer = promise->get_future();
    {
      const std::scoped_lock lock(mutex_);
      if (!source_) continue;
      source_(fetch, Reply<std::string>(
                         [promise](Result<std::string> result) { promise->set_value(std::move(result)); }));
    }
    while (answer.wait_for(100ms) == std::future_status::timeout) check();
    Result<std::string> result = answer.get();
    if (result || result.error().fault != Fault::Unavailable) return must(std::move(result));
  }
}

}  // namespace troupe
