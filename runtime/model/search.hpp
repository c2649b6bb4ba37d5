#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/model/plan.hpp"
#include "runtime/model/status.hpp"

namespace troupe {

// What decides who may see a task.
struct Audience {
  UserName owner;
  std::string project;
  Visibility visibility = Visibility::Private;
  std::vector<UserName> shared;
};

enum class SortKey : std::uint8_t {
  Created,
  Updated,
  Ran,
  Priority,
  Name,
  Owner,
  Project,
  Pool,
  Status,
  Spec
};
constexpr auto names(SortKey /*tag*/) {
  return name_list("created", "updated", "ran", "priority", "name", "owner", "project", "pool", "status",
                   "spec");
}

// All of its parts must match.
struct TaskFilter {
  std::vector<Status> status;
  std::optional<std::string> name;
  Strings label;
  std::optional<std::string> project;
  std::optional<PoolName> pool;
  std::optional<std::string> spec;
  std::optional<WorkloadType> type;
  std::optional<TaskClass> task_class;
  std::optional<UserName> user;
  std::optional<Time> since;
  std::optional<Time> until;
  SortKey sort = SortKey::Created;
  bool reverse = false;
  std::optional<std::pair<TaskId, TaskId>> ids;  // The first and the last.

  // Times and priorities begin with the greatest, and words with the first.
  [[nodiscard]] bool descending() const { return (sort <= SortKey::Priority) != reverse; }
};

// A change to what may be changed of any task, also a finished one.
struct Revision {
  StringMap labels;
  Strings unlabel;
  std::optional<Visibility> visibility;
  std::vector<UserName> share;
  std::vector<UserName> unshare;

  [[nodiscard]] TaskSettings applied_to(TaskSettings settings) const;
};

}  // namespace troupe
