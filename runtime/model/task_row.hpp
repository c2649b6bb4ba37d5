#pragma once

#include "runtime/model/plan.hpp"
#include "runtime/model/status.hpp"

namespace troupe {

// What a table of tasks shows of one. A text is empty if there is none.
struct TaskRow {
  TaskId id;
  std::string name;
  UserName owner;
  std::string project;
  PoolName pool;
  PoolName actual_pool;
  std::string spec;
  Status status = Status::Pending;
  Priority priority = Priority::Medium;
  WorkloadType type = WorkloadType::Command;
  TaskClass task_class = TaskClass::Standard;
  std::uint32_t replicas = 0;
  Gpus gpus;  // Of all of them.
  StringMap labels;
  Time created_at;
  Time updated_at;
  std::optional<Time> started_at;
  std::optional<Time> finished_at;
  std::string reason;
  std::optional<std::int32_t> exit_code;
  friend bool operator==(const TaskRow&, const TaskRow&) = default;
};

}  // namespace troupe
