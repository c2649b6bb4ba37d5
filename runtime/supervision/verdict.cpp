#include "runtime/supervision/verdict.hpp"

#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/model/exit_text.hpp"

namespace troupe {
namespace {

// A shell starts even when the program that its script names does not. It then prints one line, and exits
// with 126 or 127.
bool shell_could_not_start(const Command& command, const Exit& exit) {
  const std::string_view output = trim(exit.message);
  const bool refused = output.ends_with("not found") || output.ends_with("No such file or directory") ||
                       output.ends_with("Permission denied") || output.ends_with("Is a directory");
  return !command.script.empty() && exit.kind == ExitKind::Exited &&
         (exit.number == 126 || exit.number == 127) && refused && output.find('\n') == std::string_view::npos;
}

Cause blame(const TaskPlan& plan, const Replica& replica, const Exit& exit) {
  Cause cause{.reason = Reason::ExitCode,
              .replica = replica.index,
              .node = replica.slot.node,
              .exit_code = exit.code()};
  std::string what = describe(exit);
  if (exit.kind == ExitKind::Lost) {
    cause.reason = Reason::ReplicaLost;
  } else if (exit.kind == ExitKind::StartFailed) {
    cause.reason = Reason::StartFailed;
  } else if (shell_could_not_start(plan.role_of(replica.index).command, exit)) {
    cause.reason = Reason::StartFailed;
    what = "could not start: " + last_line(exit);
  } else if (const std::string line = last_line(exit); !line.empty()) {
    what += "; its last line was: " + line;
  }
  cause.message = text("replica {} on {} {}", replica.index, replica.slot.node, what);
  return cause;
}

}  // namespace

Verdict judge(const TaskPlan& plan, const Attempt& attempt, const std::vector<Replica>& replicas) {
  const Replica* culprit = nullptr;
  const Exit* earliest = nullptr;
  for (const Replica& replica : replicas) {
    const auto& exit = replica.process.exit;
    if (exit && replica.failed() && (earliest == nullptr || exit->time < earliest->time)) {
      culprit = &replica;
      earliest = &*exit;
    }
  }
  Verdict verdict{.attempt = attempt.number, .cause = attempt.cause};
  const auto succeeded = [](const Replica& replica) { return replica.status() == ReplicaStatus::Succeeded; };
  if (culprit != nullptr) {
    verdict.cause = blame(plan, *culprit, *earliest);
  } else if (std::ranges::all_of(replicas, succeeded)) {
    return {.attempt = attempt.number, .status = Status::Succeeded, .cause = {.exit_code = 0}};
  }
  const Reason reason = verdict.cause.reason;
  verdict.status =
      reason == Reason::ReplicaLost || reason == Reason::StartTimeout ? Status::Error : Status::Failed;
  return verdict;
}

}  // namespace troupe
