#pragma once

#include <future>
#include <mutex>
#include <optional>

#include "runtime/base/reply.hpp"
#include "runtime/base/time.hpp"
#include "tools/home/home_lock.hpp"

namespace troupe {

// What every daemon's main thread does.

// What the main thread waits for. It must be made before any thread, since threads inherit its mask.
class Requests {
 public:
  enum class Kind : std::uint8_t { None, Signal, Down };

  Requests();

  // From any thread. With an error, the daemon fails.
  void ask_down(std::optional<Error> error = std::nullopt);
  [[nodiscard]] std::optional<Error> error();
  [[nodiscard]] Kind wait(std::optional<std::chrono::milliseconds> timeout) const;
  [[nodiscard]] bool signalled() const { return wait(0ms) == Kind::Signal; }

 private:
  Fd signals_;
  Fd down_;
  std::mutex mutex_;
  std::optional<Error> error_;
};

enum class Daemon : std::uint8_t { Local, Controller, Agent };

// Refuses a home that belongs to another kind of daemon.
void check_home(const Home& home, Daemon kind);

// Starts the daemon's log in a home whose lock it holds. With `echo`, warnings also go to stderr.
void settle_in(const Home& home, const HomeLock& lock, bool echo);
// Each running replica, each agent and each client takes one.
void raise_descriptor_limit();

// Listens on the home's socket. If it is `for_all`, every user of the machine can reach it, and nothing
// else in the home.
Fd listen_in_home(const Home& home, bool for_all);

// Gives `ask` a Reply, and returns its future answer.
template <class T = void, class Ask>
std::future<Result<T>> answer_to(const Ask& ask) {
  const auto promise = std::make_shared<std::promise<Result<T>>>();
  auto future = promise->get_future();
  ask(Reply<T>([promise](Result<T> result) { promise->set_value(std::move(result)); }));
  return future;
}

}  // namespace troupe
