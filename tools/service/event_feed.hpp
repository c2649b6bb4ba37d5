#pragma once

#include "runtime/model/alert.hpp"
#include "tools/service/service.hpp"

namespace troupe {

// A task's events, with those of the caller's alerts about it: each once, as they are committed.
class EventFeed {
 public:
  EventFeed(Service& service, TaskId task, const Call& call, std::optional<ReplicaIndex> replica)
      : watch_(service, task, call.wake), user_(call.who.user), replica_(replica) {}

  std::vector<Event> take();
  // Whether the last `take` gave the task's last events.
  [[nodiscard]] bool over() const { return over_; }

 private:
  TaskWatch watch_;
  UserName user_;
  std::optional<ReplicaIndex> replica_;
  std::uint32_t taken_ = 0;
  NoticeId noticed_;
  bool over_ = false;
};

}  // namespace troupe
