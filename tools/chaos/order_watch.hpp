#pragma once

#include <map>

#include "runtime/model/task.hpp"
#include "tools/chaos/chronicle.hpp"

namespace troupe::chaos {

// Holds arrays and dependencies to what their submitters asked for.
class OrderWatch {
 public:
  explicit OrderWatch(Chronicle& chronicle) : chronicle_(chronicle) {}

  // The indexes of an array with `on: each` begin at 0, as do those of the other.
  void asked(const std::string& name, Dependency dependency) { asked_.emplace(name, dependency); }
  // All that one write has changed is noted before any of it is checked.
  void note(const TaskState& state) { states_[state.id] = state; }
  void check(const TaskState& before, const Task& task);

 private:
  [[nodiscard]] std::vector<Dependency> dependencies_of(const TaskState& state) const;
  void check_start(const Task& task);
  void check_limit(const Task& member);
  void check_end(const TaskState& state);

  Chronicle& chronicle_;
  std::multimap<std::string, Dependency> asked_;
  std::map<TaskId, TaskState> states_;  // The last of each, also after it is deleted.
};

}  // namespace troupe::chaos
