#pragma once

#include <kj/async-io.h>

#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <thread>

#include "runtime/base/reply.hpp"
#include "runtime/base/time.hpp"
#include "runtime/model/ids.hpp"
#include "runtime/ports/clock.hpp"
#include "runtime/posix/files.hpp"

namespace troupe {

// What joins kj's event loops to the rest of a process.

inline kj::Duration to_kj(Duration duration) { return duration.count() * kj::MICROSECONDS; }
inline std::string to_std(kj::StringPtr content) { return {content.begin(), content.size()}; }
// Without kj's file names and OpenSSL's codes.
std::string reason_of(const kj::Exception& error);

kj::Own<kj::AsyncIoStream> wrap_socket(kj::AsyncIoContext& io, Fd socket);

// Who is at the other end of a Unix socket.
UserName user_at(kj::AsyncIoStream& stream);

// Lets any thread wake the loop's thread. A ring while nobody waits is kept for the next wait.
class Bell {
 public:
  void ring();
  kj::Promise<void> wait();

 private:
  std::mutex mutex_;
  bool rung_ = false;
  kj::Own<kj::CrossThreadPromiseFulfiller<void>> waiter_;
};

// Jobs that any thread leaves for the loop's thread.
class JobQueue {
 public:
  void post(std::function<void()> job);
  // Ends `run`, and drops the jobs that come later.
  void close();
  kj::Promise<void> run();

 private:
  Bell bell_;
  std::mutex mutex_;
  std::vector<std::function<void()>> jobs_;
  bool closed_ = false;
};

// A peer that goes away or talks nonsense is its own problem.
class QuietTasks final : private kj::TaskSet::ErrorHandler {
 public:
  void add(kj::Promise<void> task) { tasks_.add(kj::mv(task)); }

 private:
  void taskFailed(kj::Exception&& /*error*/) override {}

  kj::TaskSet tasks_{*this};
};

// Hands each new connection to `take`. While `full`, clients wait in the kernel's queue.
kj::Promise<void> accept_all(
    kj::AsyncIoContext& io, Fd listener, std::function<void(kj::Own<kj::AsyncIoStream>)> take,
    std::function<bool()> full = [] { return false; });

// Gives `ask` a Reply that any thread may answer. It may also throw Failure.
template <class T = void, class Ask>
kj::Promise<Result<T>> answer_from(const Ask& ask) {
  auto pair = kj::newPromiseAndCrossThreadFulfiller<Result<T>>();
  const auto fulfiller = std::make_shared<decltype(pair.fulfiller)>(kj::mv(pair.fulfiller));
  const Reply<T> reply([fulfiller](Result<T> result) { (*fulfiller)->fulfill(std::move(result)); });
  if (const auto asked = guarded([&] { ask(reply); }); !asked) reply(failure(asked.error()));
  return kj::mv(pair.promise);
}

}  // namespace troupe
