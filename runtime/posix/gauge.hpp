#pragma once

#include <ctime>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>

#include "runtime/posix/system_ports.hpp"

namespace troupe {

// A value whose measuring may block for ever, as on a dead file server or a broken GPU. It is measured on a
// thread of its own, one at a time, and for no more than a small part of the time.
template <class T>
class Gauge {
 public:
  // It rests for `rest` times what a measurement costs, or for `longest_rest` if that is less.
  explicit Gauge(int rest = 50, Duration longest_rest = 24h) : rest_(rest), longest_rest_(longest_rest) {}

  // The last result. It begins the next measurement, if the last began at least `pause` ago.
  std::optional<T> read(Duration pause, std::function<std::optional<T>()> measure) {
    const std::scoped_lock lock(shared_->mutex);
    const Uptime now = boot_time();
    if (!shared_->busy && now >= began_ + std::max(pause, std::min(rest_ * shared_->cost, longest_rest_))) {
      began_ = now;
      shared_->busy = guarded([&] { std::thread(run, shared_, std::move(measure)).detach(); }).has_value();
    }
    return shared_->value;
  }

 private:
  struct Shared {
    std::mutex mutex;
    std::optional<T> value;
    bool busy = false;
    Duration cost{};
  };

  static void run(const std::shared_ptr<Shared>& shared, const std::function<std::optional<T>()>& measure) {
    auto value = guarded(measure).value_or(std::nullopt);
    timespec used{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    const std::scoped_lock lock(shared->mutex);
    shared->value = std::move(value);
    shared->cost = std::chrono::seconds{used.tv_sec} + Duration{used.tv_nsec / 1000};
    shared->busy = false;
  }

  int rest_;
  Duration longest_rest_;
  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
  Uptime began_;
};

}  // namespace troupe
