#include "runtime/lifecycle/decider.hpp"

#include <algorithm>
#include <span>

#include "runtime/base/format.hpp"
#include "runtime/frameworks/workloads.hpp"

namespace troupe {

namespace {

// Workers finish a moment after their chief, and have last words to print.
constexpr Duration last_words = 10s;

}  // namespace

bool follow_decider(TaskEditor& editor) {
  const Task& task = editor.task();
  const TaskPlan& plan = *task.plan;
  const Attempt& attempt = task.attempts.back();
  const auto index = decider_of(plan);
  if (!index || !attempt.started_at) return false;
  const Replica& decider = task.replicas.at(index->value);
  if (!attempt.decided_at) {
    const bool holds =
        plan.debug_hold > Duration{} && std::ranges::count_if(task.replicas, &Replica::failed) <= 1;
    if (decider.status() != ReplicaStatus::Succeeded && (!holds || decider.status() != ReplicaStatus::Failed))
      return false;
    const auto role = std::span(task.replicas).subspan(index->value, plan.role_of(*index).replicas);
    const auto succeeded = [](const Replica& each) { return each.status() == ReplicaStatus::Succeeded; };
    if (!plan.decider.empty() && !std::ranges::all_of(role, succeeded)) return false;
    editor.attempt().decided_at = editor.now();
    if (holds) {
      editor.record({.reason = "DebugHolding",
                     .message = text("its job has ended, and its cluster is kept for {}", plan.debug_hold)});
    }
  }
  const auto awaited = [&](const Replica& replica) {
    return !replica.process.exit && (plan.debug_hold > Duration{} || ends_by_itself(plan, replica.index));
  };
  if (std::ranges::none_of(task.replicas, awaited) || lingers_until(task) <= editor.now()) {
    editor.end_gang({.message = text("replica {} ({}) has ended", *index, plan.role_of(*index).name)});
  }
  return true;
}

std::optional<Time> lingers_until(const Task& task) {
  const Attempt* attempt = task.live_attempt();
  if (attempt == nullptr || !attempt->decided_at || attempt->ending_at) return std::nullopt;
  return *attempt->decided_at + (task.plan->debug_hold > Duration{} ? task.plan->debug_hold : last_words);
}

}  // namespace troupe
