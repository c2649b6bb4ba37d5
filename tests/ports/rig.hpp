#pragma once

#include <catch2/catch.hpp>

#include <condition_variable>
#include <deque>
#include <mutex>

#include "runtime/base/reply.hpp"
#include "runtime/memory/world.hpp"
#include "tests/support/builders.hpp"

namespace troupe {

// Lets one contract test drive both kinds of adapter: it waits for a real one's thread, and moves a
// simulated one's clock.
class Rig {
 public:
  World world{1};
  TemporaryFolder folder;

  // Collects what a port hands to a callback.
  template <class T>
  class Inbox {
   public:
    explicit Inbox(Rig& rig) : rig_(rig) {}

    [[nodiscard]] std::function<void(T)> callback() const {
      return [shared = shared_](T value) {
        const std::scoped_lock lock(shared->mutex);
        shared->values.push_back(std::move(value));
        shared->filled.notify_all();
      };
    }

    T next() {
      while (empty() && rig_.world.clock.advance(rig_.world.clock.now() + 1h)) {
      }
      std::unique_lock lock(shared_->mutex);
      REQUIRE(shared_->filled.wait_for(lock, 60s, [&] { return !shared_->values.empty(); }));
      T value = std::move(shared_->values.front());
      shared_->values.pop_front();
      return value;
    }

    [[nodiscard]] bool empty() const {
      const std::scoped_lock lock(shared_->mutex);
      return shared_->values.empty();
    }

   private:
    struct Shared {
      std::mutex mutex;
      std::condition_variable filled;
      std::deque<T> values;
    };

    Rig& rig_;
    std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
  };

  template <class T = void, class Ask>
  Result<T> ask(const Ask& question) {
    Inbox<Result<T>> inbox(*this);
    question(Reply<T>(inbox.callback()));
    return inbox.next();
  }
};

}  // namespace troupe
