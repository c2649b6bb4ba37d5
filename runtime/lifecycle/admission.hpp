#pragma once

#include <functional>
#include <string>

#include "runtime/model/changes.hpp"
#include "runtime/model/config.hpp"
#include "runtime/model/node.hpp"

namespace troupe {

// Refuses a node to exclude that the cluster does not know.
Result<> check_exclusions(const TaskPlan& plan, const std::function<bool(const NodeName&)>& has_node);

struct Applicant {
  UserName owner;
  Origin origin = Origin::User;
  std::string key;
  bool held = false;
  TaskSettings settings;
  SharedPlan plan;
  PlanDigest digest;
  std::optional<TaskId> parent;
  bool cloned = false;
};

// A new task, with its first event in `changes`.
Task admit(Applicant applicant, TaskId id, Time now, Changes& changes);

}  // namespace troupe
