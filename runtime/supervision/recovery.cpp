#include "runtime/supervision/recovery.hpp"

#include <algorithm>
#include <array>

namespace troupe {

namespace {

struct Policy {
  Reason reason;
  bool restart;
  bool resubmit;
};

// Any other cause would only happen again.
constexpr std::array<Policy, 4> policies{{{Reason::ExitCode, true, true},
                                          {Reason::ReplicaLost, true, true},
                                          {Reason::NodeLost, false, true},
                                          {Reason::StartTimeout, false, true}}};

// A next attempt that costs no budget.
std::optional<AttemptKind> free_retry(Reason reason, const Recovery& budget, const Attempt& attempt) {
  const bool nothing_ran = !attempt.released_at;
  if (reason == Reason::Thawed) return AttemptKind::Restart;
  const bool requeue = reason == Reason::Restored || (reason == Reason::NodeLost && nothing_ran) ||
                       (reason == Reason::Evicted && (nothing_ran || budget != Recovery{}));
  return requeue ? std::optional(AttemptKind::Requeue) : std::nullopt;
}

}  // namespace

Verdict recover(Verdict verdict, const Recovery& budget, const std::vector<Attempt>& attempts) {
  const Reason reason = verdict.cause.reason;
  verdict.next = free_retry(reason, budget, attempts.back());
  verdict.excused = verdict.next.has_value();
  verdict.held = reason == Reason::Restored;
  const auto* policy = std::ranges::find(policies, reason, &Policy::reason);
  if (verdict.next || policy == policies.end()) return verdict;
  if (policy->restart && spent(attempts, AttemptKind::Restart) < budget.restarts) {
    verdict.next = AttemptKind::Restart;
  } else if (policy->resubmit && spent(attempts, AttemptKind::Resubmit) < budget.resubmits) {
    verdict.next = AttemptKind::Resubmit;
  }
  return verdict;
}

}  // namespace troupe
