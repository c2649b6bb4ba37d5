#include "persistence/records/restoration.hpp"

#include <algorithm>

#include "persistence/records/cluster.hpp"
#include "persistence/records/tasks.hpp"
#include "runtime/lifecycle/task_step.hpp"

namespace troupe {

Restoration plan_restoration(const Snapshot& snapshot, Time taken_at, Time now) {
  const Duration age = std::max(now - taken_at, Duration{});
  const auto jump = static_cast<std::uint64_t>(1'000'000 + (age / 1ms));
  const TaskId last{read_last_task(snapshot).value + jump};
  Restoration result{.batch = {write_last_task(last), write_epoch({read_epoch(snapshot).value + jump})},
                     .next_task = {last.value + 1}};
  for (Node& node : read_nodes(snapshot)) {
    node.unsurveyed = true;
    // No work may go there before its strays are known. Local mode's agents report before that matters.
    if (read_member(snapshot, node.name)) {
      node.status = NodeStatus::Unreachable;
      node.longest_lease = read_config(snapshot).value_or(ClusterConfig{}).parting_lease();
    }
    result.batch.push_back(write_node(node));
  }
  TaskReader reader(snapshot);
  for (const TaskId id : tasks_in(snapshot, Index::Live)) {
    auto task = reader.task(id);
    if (!task) continue;
    IndexKeys indexed = index_keys(*task);
    Changes changes;
    distrust(*task, {task->state.first_run.value + 1 + static_cast<std::uint32_t>(age / 1s)}, now, changes);
    write_changes(result.batch, *task, changes, indexed);
    ++result.unfinished;
  }
  return result;
}

}  // namespace troupe
