#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "persistence/records/indexes.hpp"
#include "runtime/model/changes.hpp"
#include "runtime/model/claim.hpp"

namespace troupe {

// Reads the records of tasks from one snapshot. A damaged record throws Failure.
class TaskReader {
 public:
  explicit TaskReader(const Snapshot& snapshot) : snapshot_(snapshot) {}

  [[nodiscard]] std::optional<TaskState> state(TaskId task) const;
  // Of those that exist, oldest first. For many that lie close together it costs far less than each alone.
  [[nodiscard]] std::vector<TaskState> states(std::vector<TaskId> tasks) const;
  // Newest first, until `visit` returns false.
  void each_state(const std::function<bool(const TaskState&)>& visit) const;
  SharedPlan plan(const TaskState& state);
  [[nodiscard]] std::vector<Attempt> attempts(TaskId task) const;
  [[nodiscard]] std::vector<Replica> replicas(TaskId task, AttemptNumber attempt) const;
  // Whether the records put this run on this node.
  [[nodiscard]] bool ran_on(const RunKey& run, const NodeName& node) const;
  // Oldest first.
  [[nodiscard]] std::vector<TaskState> states_from(TaskId first, std::size_t most) const;
  [[nodiscard]] std::vector<Event> events(TaskId task, std::uint32_t skip = 0) const;

  // Those in this pool, among the newest so many tasks; oldest first.
  std::vector<PastRun> past_runs(const PoolName& pool, std::size_t most);
  Task whole(const TaskState& state);
  std::optional<Task> task(TaskId task);

 private:
  const Snapshot& snapshot_;
  std::map<PlanDigest, SharedPlan> plans_;
};

PlanDigest write_plan(Batch& batch, const TaskPlan& plan);

// `indexed` holds the task's index keys as they are stored, and is brought up to date.
void write_changes(Batch& batch, const Task& task, const Changes& changes, IndexKeys& indexed);

// Deletes finished tasks, and each plan that no other task has. A note stays until their logs are gone.
void write_removals(Batch& batch, const Snapshot& snapshot, const std::set<TaskId>& tasks);
// Of finished tasks; any other is passed over.
void write_revisions(Batch& batch, const Snapshot& snapshot,
                     const std::vector<std::pair<TaskId, Revision>>& revisions, Time now);

// For a store of an earlier format: the index keys that its tasks lack. It is empty once it has been stored.
Batch adopt_earlier_tasks(const Snapshot& snapshot);

std::vector<TaskId> unfinished_removals(const Snapshot& snapshot);
Write removal_finished(TaskId task);

}  // namespace troupe
