#include "runtime/lifecycle/task_editor.hpp"

#include <stdexcept>

#include "runtime/base/format.hpp"
#include "runtime/lifecycle/task_effects.hpp"
#include "runtime/lifecycle/transitions.hpp"

namespace troupe {

TaskState& TaskEditor::state() {
  changes_.state = true;
  task_.state.updated_at = now_;
  return task_.state;
}

Attempt& TaskEditor::attempt() {
  state();
  changes_.attempt = true;
  return task_.attempts.back();
}

Replica& TaskEditor::replica(ReplicaIndex index) {
  state();
  changes_.replicas.insert(index);
  return task_.replicas.at(index.value);
}

Vigil& TaskEditor::vigil() {
  if (task_.vigil.attempt != task_.state.attempt) {
    task_.vigil = {.attempt = task_.state.attempt, .since = now_, .progress = task_.attempts.back().progress};
    // A stall that was stored stands until samples say otherwise.
    if (task_.state.substatus == Substatus::Stalled && task_.attempts.back().started_at) {
      task_.vigil.stall = task_.state.cause;
    }
  }
  return task_.vigil;
}

void TaskEditor::store_progress() {
  changes_.state = changes_.progress = true;
  task_.attempts.back().progress = vigil().progress;
  vigil().stored_at = now_;
}

void TaskEditor::become(Status status) {
  if (status == task_.state.status) return;
  if (!may_become(task_.state.status, status)) {
    throw std::logic_error(
        text("task {} cannot go from {} to {}", task_.state.id, task_.state.status, status));
  }
  state().status = status;
  state().reached.set(static_cast<std::size_t>(status));
}

void TaskEditor::explain(Substatus substatus, const Cause& cause) {
  if (task_.state.substatus == substatus && task_.state.cause == cause) return;
  state().substatus = substatus;
  state().cause = cause;
}

void TaskEditor::record(Event event) {
  event.time = now_;
  if (!task_.attempts.empty()) event.attempt = task_.state.attempt;
  changes_.events.push_back(std::move(event));
  ++state().event_count;
}

void TaskEditor::record(const Replica& replica, std::string reason, const std::string& what) {
  record({.reason = std::move(reason),
          .message = text("replica {} {}", replica.index, what),
          .replica = replica.index,
          .node = replica.slot.node});
}

void TaskEditor::begin_attempt(AttemptKind kind, const Offer& offer) {
  changes_.earlier_attempt = changes_.attempt;
  ++state().attempt.value;
  task_.attempts.push_back({.number = task_.state.attempt,
                            .kind = kind,
                            .pool = offer.pool,
                            .placed_at = now_,
                            .spec = offer.spec});
  const bool fallback = offer.pool != task_.plan->pool;
  state().actual_pool = fallback ? offer.pool : PoolName{};
  state().spec = offer.spec;
  task_.replicas.clear();
  // A node tells a task nothing while it has no replica there, so what it said before is stale.
  task_.contacts.clear();
  std::set<NodeName> seen;
  Strings nodes;
  for (const Slot& slot : offer.placement) {
    const ReplicaIndex index{static_cast<std::uint32_t>(task_.replicas.size())};
    task_.replicas.push_back({.index = index, .run = task_.state.first_run, .slot = slot});
    changes_.replicas.insert(index);
    if (!seen.insert(slot.node).second) continue;
    attempt().nodes.push_back(slot.node);
    nodes.push_back(slot.node.value);
  }
  become(Status::Pending);
  record({.reason = "Placed",
          .message = text("{} placed on {}{}{}", counted(task_.replicas.size(), "replica"),
                          abridged(nodes, 8), offer.spec.empty() ? "" : ", with spec " + offer.spec,
                          fallback ? text(", as idle work in pool {}", offer.pool) : "")});
}

void TaskEditor::end_gang(const Cause& cause) {
  attempt().ending_at = now_;
  attempt().cause = cause;
  if (!needs_verdict(task_)) {
    record({.reason = "Ending", .message = cause.message + "; stopping the replicas that remain"});
  }
}

void TaskEditor::finish(Status status, const Cause& cause) {
  become(status);
  explain(Substatus::None, cause);
  state().finished_at = now_;
  record({.reason = std::string(name_of(status)),
          .message = status == Status::Succeeded && cause.message.empty()
                         ? "all replicas exited with status 0"
                         : cause.message,
          .replica = cause.replica,
          .node = cause.node});
}

void TaskEditor::hold(const Cause& cause) {
  // Some members of an array may run on.
  if (!task_.state.is_array() || !task_.state.started_at) become(Status::Queued);
  explain(Substatus::Held, cause);
  record({.reason = "Held", .message = cause.message});
}

}  // namespace troupe
