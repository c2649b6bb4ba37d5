#pragma once

#include <functional>
#include <memory>
#include <utility>

#include "runtime/base/result.hpp"

namespace troupe {

// Where an answer goes. It is called exactly once: if every copy is dropped unanswered, as when the actor
// that holds it crashes, the asker gets `Unavailable` and never waits for ever.
template <class T = void>
class Reply {
 public:
  Reply() = default;
  explicit Reply(std::function<void(Result<T>)> receive)
      : pending_(std::make_shared<Pending>(std::move(receive))) {}

  void operator()(Result<T> result) const {
    if (pending_) pending_->answer(std::move(result));
  }

 private:
  class Pending {
   public:
    explicit Pending(std::function<void(Result<T>)> receive) : receive_(std::move(receive)) {}
    Pending(const Pending&) = delete;
    Pending& operator=(const Pending&) = delete;
    ~Pending() {
      if (receive_) answer(failure(Fault::Unavailable, "the controller dropped the request; try again"));
    }

    void answer(Result<T> result) {
      if (auto receive = std::exchange(receive_, nullptr)) receive(std::move(result));
    }

   private:
    std::function<void(Result<T>)> receive_;
  };

  std::shared_ptr<Pending> pending_;
};

}  // namespace troupe
