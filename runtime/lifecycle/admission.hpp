#pragma once

#include <functional>
#include <string>

#include "runtime/model/changes.hpp"
#include "runtime/model/config.hpp"
#include "runtime/model/node.hpp"

namespace troupe {

// Refuses a node to use or to exclude that the cluster does not know.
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
  std::vector<Dependency> after;
  std::optional<ArrayPlace> member;
  bool awaits_turn = false;
  std::uint32_t members = 0;
};

// A new task, with its first event in `changes`.
Task admit(Applicant applicant, TaskId id, Time now, Changes& changes);

// The task, or an array and then its members, for ids from `first` on. `earlier` has the ids of the tasks
// before it in its submission.
std::vector<Applicant> applicants_of(Applicant whole, const std::vector<Prerequisite>& after, TaskId first,
                                     const std::vector<TaskId>& earlier);

// With its members.
std::size_t task_count(const ResolvedTask& task);

// Gives a task that wants whole nodes the sizes of those that could hold a replica, as its specs.
Result<> size_to_nodes(TaskPlan& plan, const std::vector<Node>& nodes);

}  // namespace troupe
