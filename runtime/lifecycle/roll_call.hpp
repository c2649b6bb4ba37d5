#pragma once

#include <set>
#include <vector>

#include "runtime/model/ids.hpp"

namespace troupe {

// A Pool or a Node that has just started must hear from each task that the store lists for it before it
// acts. A task's own word also covers what it had in flight when the actor before this one died.
class RollCall {
 public:
  void heard(TaskId task) {
    if (listed_) {
      missing_.erase(task);
    } else {
      early_.insert(task);
    }
  }

  void expect(const std::vector<TaskId>& tasks) {
    for (const TaskId task : tasks) {
      if (!early_.contains(task)) missing_.insert(task);
    }
    early_.clear();
    listed_ = true;
  }

  [[nodiscard]] const std::set<TaskId>& missing() const { return missing_; }
  [[nodiscard]] bool complete() const { return listed_ && missing_.empty(); }

 private:
  bool listed_ = false;
  std::set<TaskId> early_;
  std::set<TaskId> missing_;
};

}  // namespace troupe
