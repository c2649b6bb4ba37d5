#include "runtime/lifecycle/vigil.hpp"

#include <algorithm>
#include <utility>

#include "runtime/lifecycle/storage.hpp"
#include "runtime/lifecycle/task_effects.hpp"
#include "runtime/supervision/hang.hpp"
#include "runtime/supervision/odd_one.hpp"

namespace troupe {
namespace {

// A sample that is older may come from a node that has been cut off.
Duration shelf_life(const Task& task) {
  return std::max<Duration>(task.plan->monitoring.hang_timeout / 2, 500ms);
}

// Ages jitter with the delay of each message, and that is no change.
void move_up(std::optional<Time>& time, Time to) {
  if (!time || to > *time + 100ms) time = to;
}

void add_steps(Steps& known, const Steps& seen) {
  if (seen.source > known.source) known = seen;
  if (seen.source < known.source) return;
  known.last = seen.last;
  if (seen.loss) known.loss = seen.loss;
}

bool all_in_sight(const Task& task, Time now) {
  return std::ranges::all_of(task.replicas, [&](const Replica& replica) {
    if (replica.process.exit) return true;
    const auto heard = task.vigil.heard_at.find(replica.index);
    return replica.sample && !replica.unreachable && !replica.process.frozen &&
           heard != task.vigil.heard_at.end() && now - heard->second <= shelf_life(task);
  });
}

// At once for its first step and first checkpoint. Else ever more rarely as it ages, down to once a minute.
bool worth_storing(const Task& task, Time now) {
  const Attempt& attempt = task.attempts.back();
  const Headway& stored = attempt.progress;
  const Headway& known = task.vigil.progress;
  if (known == stored) return false;
  // Its moment of progress is what the end of a stall is measured from.
  if (task.vigil.stall && !attempt.ending_at && known.steps == stored.steps) return false;
  if (needs_verdict(task) || known.steps.source != stored.steps.source ||
      (known.saved_at && !stored.saved_at)) {
    return true;
  }
  const Duration pause = std::clamp<Duration>((now - attempt.placed_at) / 4, 5s, 1min);
  return now - std::max(task.vigil.stored_at, attempt.placed_at) >= pause;
}

// A service may have nothing to do, and a debug hold or `sleep infinity` only holds room.
bool may_hang(const TaskPlan& plan) {
  return plan.type != WorkloadType::Service && !plan.debug &&
         plan.roles.front().command.argv != Strings{"sleep", "infinity"};
}

void judge_stillness(TaskEditor& editor) {
  const Task& task = editor.task();
  Vigil& vigil = editor.vigil();
  const auto stepped = [](const Attempt& attempt) { return attempt.progress.steps.shown(); };
  HangRules rules{.timeout = task.plan->monitoring.hang_timeout,
                  .in_sight_for = editor.now() - vigil.since,
                  .longest_stall = vigil.longest_stall,
                  .stepped_before = std::ranges::any_of(task.attempts, stepped)};
  const Stillness still = stillness_of(task.replicas, rules);
  const bool ends =
      still.kind == Stillness::Kind::Hung && task.plan->recovery.enabled && !task.plan->recovery.spares_hangs;
  if (still.kind != Stillness::Kind::Moving) {
    if (vigil.stall && !ends) return;
    const Cause cause = diagnose_hang(task.replicas, still.lasted);
    if (!std::exchange(vigil.stall, cause)) {
      editor.record(
          {.reason = "Stalled", .message = cause.message, .replica = cause.replica, .node = cause.node});
      editor.store_progress();
    }
    if (ends) editor.end_gang(cause);
    return;
  }
  // Having been out of sight is not having moved.
  rules.in_sight_for = Duration::max();
  if (!vigil.stall || stillness_of(task.replicas, rules).kind != Stillness::Kind::Moving) return;
  vigil.stall.reset();
  vigil.longest_stall = std::max(
      vigil.longest_stall, editor.now() - task.attempts.back().progress.moved_at.value_or(editor.now()));
  editor.record({.reason = "Progressing", .message = "it makes progress again"});
}

}  // namespace

void take_sample(TaskEditor& editor, ReplicaIndex replica, const std::optional<Sample>& sample) {
  const auto before = std::exchange(editor.sample(replica), sample);
  if (!sample || before == sample) return;
  const Task& task = editor.task();
  Vigil& vigil = editor.vigil();
  if (sample->storage) judge_storage(editor, task.replicas.at(replica.value), *sample->storage);
  const Time heard = std::exchange(vigil.heard_at[replica], editor.now());
  if (before && editor.now() - heard > shelf_life(task)) vigil.since = editor.now();
  const bool stepped = !before || before->steps != sample->steps;
  if (stepped) add_steps(vigil.progress.steps, sample->steps);
  // What a program prints while it is being stopped is no progress, unless it is a step.
  if (stepped || !task.attempts.back().ending_at) {
    move_up(vigil.progress.moved_at, editor.now() - still_for(*sample));
  }
  if (sample->saved_ago) move_up(vigil.progress.saved_at, editor.now() - *sample->saved_ago);
}

void keep_vigil(TaskEditor& editor) {
  const Task& task = editor.task();
  Vigil& vigil = editor.vigil();
  const Attempt& attempt = task.attempts.back();
  if (!attempt.started_at || attempt.decided_at || !may_hang(*task.plan) ||
      !all_in_sight(task, editor.now())) {
    vigil.since = editor.now();
  } else if (!attempt.ending_at) {
    judge_stillness(editor);
  }
  if (worth_storing(task, editor.now())) editor.store_progress();
}

}  // namespace troupe
