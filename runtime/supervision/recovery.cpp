#include "runtime/supervision/recovery.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "runtime/base/format.hpp"

namespace troupe {

namespace {

struct Policy {
  Reason reason;
  bool restart;
  bool resubmit;
};

// Any other cause would only happen again.
constexpr std::array<Policy, 9> policies{{{Reason::ImagePull, true, true},
                                          {Reason::HealthCheck, true, true},
                                          {Reason::GpuFault, false, true},
                                          {Reason::OutOfMemory, true, true},
                                          {Reason::ExitCode, true, true},
                                          {Reason::Hang, true, true},
                                          {Reason::ReplicaLost, true, true},
                                          {Reason::NodeLost, false, true},
                                          {Reason::StartTimeout, false, true}}};

// A next attempt that costs no budget.
std::optional<AttemptKind> free_retry(Reason reason, const Recovery& budget, const Attempt& attempt) {
  const bool nothing_ran = !attempt.released_at;
  if (reason == Reason::Thawed) return AttemptKind::Restart;
  // It was evicted for what it did itself.
  if (reason == Reason::Evicted && attempt.cause.replica) return std::nullopt;
  const bool requeue =
      reason == Reason::Restored ||
      ((reason == Reason::NodeLost || reason == Reason::GpuFault) && nothing_ran) ||
      ((reason == Reason::Evicted || reason == Reason::Preempted) && (nothing_ran || budget != Recovery{}));
  return requeue ? std::optional(AttemptKind::Requeue) : std::nullopt;
}

const Policy* policy_for(Reason reason) {
  const auto* policy = std::ranges::find(policies, reason, &Policy::reason);
  return policy == policies.end() ? nullptr : policy;
}

std::optional<AttemptKind> paid_retry(const Verdict& verdict, const Recovery& budget,
                                      const std::vector<Attempt>& attempts) {
  const Policy* policy = policy_for(verdict.cause.reason);
  if (policy == nullptr || verdict.handling == Handling::Fail) return std::nullopt;
  const bool restart = policy->restart && spent(attempts, AttemptKind::Restart) < budget.restarts;
  const bool resubmit = policy->resubmit && resubmit_left(attempts, budget);
  if (resubmit && (!restart || verdict.handling == Handling::Resubmit)) return AttemptKind::Resubmit;
  return restart ? std::optional(AttemptKind::Restart) : std::nullopt;
}

// Until it ended or stopped making progress.
Duration healthy_time(const Attempt& attempt) {
  if (!attempt.started_at) return {};
  const Time ended = attempt.ending_at.value_or(*attempt.started_at);
  const Time until =
      attempt.cause.reason == Reason::Hang ? attempt.progress.moved_at.value_or(*attempt.started_at) : ended;
  return std::max(until - *attempt.started_at - attempt.frozen_for, Duration{});
}

// Nothing for the first two quick failures in a row; then half a second, doubling up to five minutes.
Duration pause_after(const std::vector<Attempt>& attempts, Duration healthy_after) {
  const Duration quick = std::min<Duration>(healthy_after, 5min);
  int count = 0;
  for (auto attempt = attempts.rbegin(); attempt != attempts.rend() && healthy_time(*attempt) < quick;
       ++attempt) {
    count += attempt->excused ? 0 : 1;
  }
  return count <= 2 ? Duration{} : std::min<Duration>(500ms * (1 << std::min(count - 3, 16)), 5min);
}

// Then there is hope that the next attempt fares better. A task that is back on a faulty node has no other.
bool finds_new_fault(const Verdict& verdict, const std::vector<Attempt>& attempts) {
  const auto unknown = [&](const NodeName& node) {
    return std::ranges::none_of(
        attempts, [&](const Attempt& attempt) { return std::ranges::count(attempt.faulty, node) != 0; });
  };
  return verdict.cause.reason == Reason::NodeLost || std::ranges::any_of(verdict.faulty, unknown);
}

// Why fault tolerance ends here.
std::string last_word(const Verdict& verdict, const Recovery& budget, const std::vector<Attempt>& attempts) {
  if (verdict.cause.rule == "FailFast") return "not retried, since it matches fail_fast";
  if (verdict.handling == Handling::Fail) {
    return text("not retried, since it would only fail again ({})", verdict.cause.rule);
  }
  if (policy_for(verdict.cause.reason) == nullptr) {
    return verdict.cause.reason == Reason::StartFailed || !verdict.cause.rule.empty()
               ? "not retried, since it would only fail again"
               : "";
  }
  const bool restarts_left = spent(attempts, AttemptKind::Restart) < budget.restarts;
  return text("not retried, since its budget of {}{} is spent",
              restarts_left ? "" : counted(budget.restarts, "restart") + " and ",
              counted(budget.resubmits, "resubmit"));
}

void note_the_way(Verdict& verdict, const Recovery& budget, const std::vector<Attempt>& attempts) {
  for (const NodeName& node : verdict.faulty) {
    verdict.notes.push_back({.reason = "NodeFault",
                             .message = text("node {} is at fault ({})", node, verdict.cause.rule),
                             .node = node});
  }
  if (verdict.next == AttemptKind::Resubmit && budget.restarts > 0 && verdict.faulty.empty() &&
      policy_for(verdict.cause.reason)->restart) {
    verdict.notes.push_back(
        {.reason = "BudgetSpent",
         .message = text("its budget of {} is spent", counted(budget.restarts, "restart"))});
  }
  if (verdict.next || !budget.enabled || verdict.status == Status::Succeeded) return;
  const std::string word = last_word(verdict, budget, attempts);
  if (word.ends_with("is spent")) verdict.notes.push_back({.reason = "BudgetSpent", .message = word});
  if (!word.empty()) verdict.cause.message += "; " + word;
}

}  // namespace

Verdict recover(Verdict verdict, const Recovery& budget, std::vector<Attempt> attempts,
                const std::vector<Replica>& replicas, Duration healthy_after) {
  // A replica that was given up without a lease may still be running.
  const bool leased = resubmit_left(attempts, budget);
  const bool may_still_run =
      !leased && attempts.back().released_at && std::ranges::any_of(replicas, &Replica::written_off);

  const std::uint32_t used =
      std::max(spent(attempts, AttemptKind::Restart), spent(attempts, AttemptKind::Resubmit));
  if (verdict.status != Status::Succeeded && !may_still_run) {
    verdict.earned = attempts.back().earned = static_cast<std::uint32_t>(
        std::min<std::int64_t>(healthy_time(attempts.back()) / healthy_after, used));
  }
  if (verdict.earned > 0) {
    verdict.notes.push_back({.reason = "BudgetEarned",
                             .message = text("a healthy run of {} earns back up to {} of each kind",
                                             healthy_time(attempts.back()), verdict.earned)});
  }

  const auto free = free_retry(verdict.cause.reason, budget, attempts.back());
  const auto next = free ? free : paid_retry(verdict, budget, attempts);
  // Since the backup, the next attempt may already have been made.
  if (next && std::ranges::any_of(replicas, &Replica::unconfirmed)) {
    return {.attempt = verdict.attempt,
            .cause = {.reason = Reason::Restored,
                      .message = "it was live when the backup was taken, and no node can say how it went on"},
            .next = AttemptKind::Requeue,
            .excused = true,
            .held = true};
  }
  if (!may_still_run) {
    verdict.next = next;
    verdict.excused = free.has_value();
  }
  if (verdict.next && !free && !finds_new_fault(verdict, attempts)) {
    verdict.pause = pause_after(attempts, healthy_after);
  }
  note_the_way(verdict, budget, attempts);
  return verdict;
}

Leanings leanings_of(const TaskPlan& plan, const std::vector<Attempt>& attempts) {
  if (attempts.empty()) return {.prefer = plan.preferred_nodes};
  std::set<NodeName> avoid;
  std::set<NodeName> shun;
  for (const Attempt& attempt : attempts) {
    if (attempt.finished_at && attempt.cause.node && policy_for(attempt.cause.reason) != nullptr) {
      avoid.insert(*attempt.cause.node);
    }
    shun.insert(attempt.faulty.begin(), attempt.faulty.end());
  }
  avoid.insert(shun.begin(), shun.end());
  Leanings leanings{.avoid = {avoid.begin(), avoid.end()}, .shun = {shun.begin(), shun.end()}};
  if (!attempts.back().preempted_by) {
    std::ranges::copy_if(attempts.back().nodes, std::back_inserter(leanings.prefer),
                         [&](const NodeName& node) { return !avoid.contains(node); });
  }
  return leanings;
}

}  // namespace troupe
