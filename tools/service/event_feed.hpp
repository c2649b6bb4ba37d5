#pragma once

#include "tools/service/service.hpp"

namespace troupe {

// A task's events, each once, as they are committed.
class EventFeed {
 public:
  EventFeed(Service& service, TaskId task, const Call& call, std::optional<ReplicaIndex> replica)
      : watch_(service, task, call.wake), replica_(replica) {}

  std::vector<Event> take();
  // Whether the last `take` gave the task's last events.
  [[nodiscard]] bool over() const { return over_; }

 private:
  TaskWatch watch_;
  std::optional<ReplicaIndex> replica_;
  std::uint32_t taken_ = 0;
  bool over_ = false;
};

}  // namespace troupe
