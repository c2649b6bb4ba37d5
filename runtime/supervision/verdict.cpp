#include "runtime/supervision/verdict.hpp"

#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/frameworks/workloads.hpp"
#include "runtime/model/exit_text.hpp"
#include "runtime/supervision/classifier.hpp"
#include "runtime/supervision/odd_one.hpp"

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
  if (exit.after_thaw) {
    return {.reason = Reason::Thawed,
            .message = "it failed just after it was thawed, which is nobody's fault"};
  }
  Cause cause{.reason = Reason::ExitCode,
              .replica = replica.index,
              .node = replica.slot.node,
              .exit_code = exit.code()};
  // Its parent may have exited 0 all the same.
  if (exit.out_of_memory && exit.code() == 0) cause.exit_code = 137;
  std::string what = describe(exit);
  if (exit.kind == ExitKind::Lost) {
    cause.reason = replica.written_off() ? Reason::NodeLost : Reason::ReplicaLost;
  } else if (exit.obstacle != Obstacle::None) {
    cause.reason = reason_of(exit.obstacle);
    cause.rule = name_of(exit.obstacle);
    cause.advice = advice_for(exit.obstacle);
    cause.exit_code.reset();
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

// Peers fail when a node falls silent, and long before it is given up. So a lost node outranks them.
const Replica* first_to_fail(const Attempt& attempt, const std::vector<Replica>& replicas,
                             const std::function<bool(const Replica&)>& counts) {
  const bool own_cause = attempt.cause.reason == Reason::TimeLimit || attempt.cause.reason == Reason::Evicted;
  const auto rank = [](const Replica& replica) {
    return std::pair(!replica.written_off(), replica.process.exit.value_or(Exit{}).time);
  };
  const Replica* culprit = nullptr;
  for (const Replica& replica : replicas) {
    if (!replica.failed() || replica.unaccounted() || (own_cause && replica.written_off())) continue;
    if ((culprit == nullptr || rank(replica) < rank(*culprit)) && counts(replica)) culprit = &replica;
  }
  return culprit;
}

const Exit& exit_of(const Replica& replica) {
  static const Exit none;
  return replica.process.exit ? *replica.process.exit : none;
}

// A program closes its sockets before it has exited, so a peer that only lost it can be the first to end.
const Replica* culprit_of(const Attempt& attempt, const std::vector<Replica>& replicas,
                          const Classifier& classifier) {
  const auto for_itself = [&](const Replica& replica) {
    return classifier.classify(exit_of(replica)).value_or(FailureRule{}).action != Handling::Peer;
  };
  const Replica* first = first_to_fail(attempt, replicas, [](const Replica& /*any*/) { return true; });
  if (first == nullptr || for_itself(*first)) return first;
  const Replica* other = first_to_fail(attempt, replicas, for_itself);
  return other != nullptr && exit_of(*other).time - exit_of(*first).time < 5s ? other : first;
}

void classify(Verdict& verdict, const Replica& culprit, const std::vector<Replica>& replicas,
              const Classifier& classifier) {
  Cause& cause = verdict.cause;
  if (const auto rule =
          cause.reason == Reason::ExitCode ? classifier.classify(exit_of(culprit)) : std::nullopt) {
    cause.rule = rule->name;
    cause.advice = rule->advice;
    verdict.handling = rule->action;
    if (is_out_of_memory(rule->name)) cause.reason = Reason::OutOfMemory;
    if (rule->action == Handling::Resubmit) verdict.faulty = {culprit.slot.node};
  }
  if (const Obstacle obstacle = exit_of(culprit).obstacle;
      obstacle != Obstacle::None && !is_transient(obstacle)) {
    verdict.handling = Handling::Fail;
  }
  if (cause.reason == Reason::ReplicaLost && !culprit.process.started) {
    cause.rule = "NodeCannotStart";
    verdict.handling = Handling::Resubmit;
    verdict.faulty = {culprit.slot.node};
  }
  for (const Replica& replica : replicas) {
    // Its peers' exit codes are consequences, but any replica's words count.
    Exit exit = exit_of(replica);
    if (&replica != &culprit) exit = {.number = -1, .message = exit.message};
    const auto match = replica.failed() ? classifier.fatal(exit) : std::nullopt;
    if (!match) continue;
    cause.rule = "FailFast";
    cause.advice = text("Replica {} matches the {} of fail_fast.", replica.index, *match);
    verdict.handling = Handling::Fail;
    return;
  }
}

Verdict judge_gang(const TaskPlan& plan, const Attempt& attempt, const std::vector<Replica>& replicas,
                   const std::vector<FailureRule>& rules) {
  const bool any_failed = std::ranges::any_of(replicas, &Replica::failed);
  const Classifier classifier(any_failed ? plan.recovery : Recovery{},
                              any_failed ? rules : std::vector<FailureRule>{});
  Verdict verdict{.attempt = attempt.number, .cause = attempt.cause};
  const auto succeeded = [](const Replica& replica) { return replica.status() == ReplicaStatus::Succeeded; };
  // Those that the stop reaches late fail for want of their peers.
  const bool ruled = !attempt.cause.rule.empty();
  const bool settled =
      ruled || attempt.cause.reason == Reason::Preempted ||
      (attempt.cause.reason == Reason::Hang && std::ranges::none_of(replicas, &Replica::written_off));
  if (const Replica* culprit = settled ? nullptr : culprit_of(attempt, replicas, classifier)) {
    verdict.cause = blame(plan, *culprit, culprit->process.exit.value_or(Exit{}));
    if (verdict.cause.reason == Reason::ExitCode && attempt.cause.reason == Reason::PeerFailed) {
      verdict.cause = blame_silent_peer(replicas, *culprit).value_or(verdict.cause);
    }
    classify(verdict, *culprit, replicas, classifier);
  } else if (!ruled && std::ranges::all_of(replicas, succeeded)) {
    return {.attempt = attempt.number, .status = Status::Succeeded, .cause = {.exit_code = 0}};
  } else if (std::ranges::any_of(replicas, &Replica::unaccounted)) {
    verdict.cause = {.reason = Reason::Restored};
  }
  const Reason reason = verdict.cause.reason;
  const bool platform = reason == Reason::ReplicaLost || reason == Reason::StartTimeout ||
                        reason == Reason::NodeLost || reason == Reason::GpuFault;
  verdict.status = platform ? Status::Error : Status::Failed;
  if (reason == Reason::GpuFault) verdict.faulty = {verdict.cause.node.value_or(NodeName{})};
  return verdict;
}

}  // namespace

Verdict judge(const TaskPlan& plan, const Attempt& attempt, const std::vector<Replica>& replicas,
              const std::vector<FailureRule>& rules) {
  const auto decider = decider_of(plan);
  if (!attempt.decided_at || !decider) return judge_gang(plan, attempt, replicas, rules);
  // Whatever became of the others since.
  Verdict verdict = judge_gang(plan, {.number = attempt.number}, {replicas.at(decider->value)}, rules);
  if (verdict.status == Status::Succeeded && replicas.size() > 1) {
    verdict.cause.message =
        text("replica {} ({}) exited with status 0", *decider, plan.role_of(*decider).name);
  }
  return verdict;
}

}  // namespace troupe
