#include "runtime/lifecycle/services.hpp"

#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/model/exit_text.hpp"

namespace troupe {

namespace {

constexpr Duration quick = 10s;
constexpr std::uint32_t most_quick_ends = 5;

// Once a replica has run, what keeps it from running again is no reason to stop the others at once.
bool fails_to_return(const Replica& replica, const Exit& exit) {
  return replica.restarts > 0 && exit.obstacle != Obstacle::None && exit.obstacle != Obstacle::Unhealthy;
}

// Any other end is the gang's affair.
bool ran_and_ended(const Replica& replica, const Exit& exit) {
  const bool ran = replica.process.started && exit.kind != ExitKind::StartFailed &&
                   (exit.obstacle == Obstacle::None || is_transient(exit.obstacle));
  return (ran || (fails_to_return(replica, exit) && replica.quick_ends + 1 < most_quick_ends)) &&
         !replica.written_off() && !replica.unconfirmed;
}

void give_up(TaskEditor& editor, const Replica& replica, const Exit& exit) {
  const std::string line = last_line(exit);
  editor.end_gang(
      {.reason = exit.out_of_memory ? Reason::OutOfMemory : Reason::ExitCode,
       .message = text("replica {} on {} ended within {} of its start {} times in a row, and last {}{}",
                       replica.index, replica.slot.node, quick, most_quick_ends, describe(exit),
                       line.empty() ? "" : "; its last line was: " + line),
       .replica = replica.index,
       .node = replica.slot.node,
       .exit_code = exit.code() == 0 ? std::nullopt : exit.code(),
       .rule = "CrashLoop",
       .advice = "A service's command must keep running, in the foreground."});
}

void restart(TaskEditor& editor, const Replica& ended, const Exit& exit) {
  const bool short_run =
      fails_to_return(ended, exit) || exit.time - ended.process.started.value_or(Started{}).time < quick;
  const std::uint32_t quick_ends = short_run ? ended.quick_ends + 1 : 0;
  if (quick_ends >= most_quick_ends) {
    give_up(editor, ended, exit);
    return;
  }
  Replica next{.index = ended.index,
               .run = {ended.run.value + 1},
               .slot = ended.slot,
               .ports = ended.ports,
               .restarts = ended.restarts + 1,
               .quick_ends = quick_ends};
  if (quick_ends > 2) {
    next.not_before = editor.now() + 1s * (quick_ends - 2);
    next.activity = "pausing, since it keeps ending quickly";
  }
  editor.record(next, "ReplicaRestarting", text("is started again, alone, for run {}", next.restarts + 1));
  editor.replica(next.index) = next;
  editor.tell(next.slot.node);
}

}  // namespace

void tend_service(TaskEditor& editor) {
  const Task& task = editor.task();
  if (!task.plan->is_service()) return;
  for (const Replica& replica : task.replicas) {
    const auto& exit = replica.process.exit;
    if (!task.attempts.back().ending_at && exit && ran_and_ended(replica, *exit))
      restart(editor, replica, Exit(*exit));
  }
  for (const Replica& replica : task.replicas) {
    if (!replica.not_before || (*replica.not_before > editor.now() && !task.attempts.back().ending_at))
      continue;
    editor.replica(replica.index).not_before.reset();
    editor.tell(replica.slot.node);
  }
}

bool serves(const Replica& replica, const TaskPlan& plan) {
  const RunStatus& process = replica.process;
  return process.started && !process.exit && !replica.unreachable &&
         (!plan.surroundings.health_check || process.healthy);
}

std::optional<Time> next_restart(const Task& task) {
  std::optional<Time> first;
  if (!task.plan->is_service()) return first;
  for (const Replica& replica : task.replicas) {
    if (replica.not_before) first = std::min(first.value_or(Time::max()), *replica.not_before);
  }
  return first;
}

}  // namespace troupe
