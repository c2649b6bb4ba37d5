#include "runtime/lifecycle/replica_news.hpp"

#include "runtime/base/format.hpp"
#include "runtime/base/rare.hpp"
#include "runtime/frameworks/workloads.hpp"
#include "runtime/lifecycle/vigil.hpp"
#include "runtime/model/exit_text.hpp"

namespace troupe {

namespace {

void follow_freezes(TaskEditor& editor, const Replica& replica, const RunStatus& seen) {
  const RunStatus& known = replica.process;
  if (std::pair(seen.frozen_for, seen.frozen) <= std::pair(known.frozen_for, known.frozen)) return;
  if (seen.frozen_for > known.frozen_for) {
    reached(Rare::Thawed);
    editor.record(
        replica, "ReplicaThawed",
        text("runs again, after {} frozen for lack of a lease", seen.frozen_for - known.frozen_for));
  }
  editor.replica(replica.index).process.frozen = seen.frozen;
  editor.replica(replica.index).process.frozen_for = seen.frozen_for;
  if (seen.frozen_for > editor.task().attempts.back().frozen_for) {
    editor.attempt().frozen_for = seen.frozen_for;
  }
}

void follow_preparation(TaskEditor& editor, const Replica& replica, const Observation& seen) {
  const Task& task = editor.task();
  if (task.state.image.value.empty() && !seen.image.value.empty()) {
    editor.state().image = seen.image;
    editor.attempt();
    editor.record(
        {.reason = "ImageResolved", .message = text("{} is {}", task.plan->surroundings.image, seen.image)});
  }
  while (replica.milestones < seen.milestones.size()) {
    const Milestone& next = seen.milestones[editor.replica(replica.index).milestones++];
    editor.record(replica, next.reason, "is " + next.message);
    editor.vigil().prepared_further_at = editor.now();
  }
  if (seen.port && !task.attempts.back().port && seen.prepared) editor.attempt().port = seen.port;
  if (replica.prepared) return;
  if (seen.prepared || seen.process.started) {
    Replica& changed = editor.replica(replica.index);
    changed.prepared = true;
    changed.activity.clear();
    if (changed.ports.empty()) changed.ports = seen.ports;
    editor.record(replica, "ReplicaPrepared", text("is prepared on {}", replica.slot.node));
  } else if (replica.activity != seen.activity) {
    editor.replica(replica.index).activity = seen.activity;
  }
}

void follow_health(TaskEditor& editor, const Replica& replica, const RunStatus& seen) {
  if (seen.exit || seen.healthy == replica.process.healthy) return;
  editor.replica(replica.index).process.healthy = seen.healthy;
  editor.record(replica, seen.healthy ? "ReplicaReady" : "ReplicaNotReady",
                seen.healthy ? "passes its health check" : "no longer passes its health check");
}

void take_exit(TaskEditor& editor, const Replica& replica, const Exit& exit) {
  editor.replica(replica.index).process.exit = exit;
  editor.replica(replica.index).unreachable = false;
  // If it logged for the gang, the others have been silent all along, and need time to end.
  editor.vigil().since = editor.now();
  editor.record(replica, text("Replica{}", replica.status()), describe(exit));
}

}  // namespace

void take_news(TaskEditor& editor, const Observation& seen) {
  const Task& task = editor.task();
  const ReplicaIndex index = seen.key.replica;
  if (seen.key.attempt != task.state.attempt || index.value >= task.replicas.size()) return;
  const Replica& replica = task.replicas[index.value];
  if (seen.key.run != replica.run || replica.process.exit) return;
  if (!task.attempts.back().released_at && ((!seen.knows_surroundings && needs_surroundings(*task.plan)) ||
                                            (!seen.knows_imports && needs_imports(*task.plan)))) {
    take_exit(editor, replica,
              {.kind = ExitKind::StartFailed,
               .time = editor.now(),
               .message = "its node's agent is too old for what the task asks",
               .obstacle = Obstacle::AgentOutdated});
    return;
  }
  follow_preparation(editor, replica, seen);
  if (seen.process.started && replica.unconfirmed) editor.replica(index).unconfirmed = false;
  if (seen.process.started && !replica.process.started) {
    editor.replica(index).process.started = seen.process.started;
    editor.record(replica, "ReplicaStarted", text("started as process {}", seen.process.started->pid));
  }
  follow_freezes(editor, replica, seen.process);
  follow_health(editor, replica, seen.process);
  // The exit comes first: a replica that has ended is not evicted.
  if (seen.process.exit) take_exit(editor, replica, *seen.process.exit);
  take_sample(editor, index, seen.sample);
}

}  // namespace troupe
