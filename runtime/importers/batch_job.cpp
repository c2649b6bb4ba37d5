#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/importers/draft.hpp"

namespace troupe {

void import_batch_job(Draft& draft) {
  constexpr std::uint32_t default_backoff_limit = 6;
  const Field spec = draft.spec();
  const auto completions = spec["completions"].count();
  const std::uint32_t at_once =
      std::min(spec["parallelism"].count().value_or(1), completions.value_or(most_replicas + 1));
  // Pods that cannot all run at once are no gang.
  const bool in_turns = completions > at_once && at_once > 0;
  if (in_turns) draft.task.array = text("0-{}%{}", completions.value_or(0) - 1, at_once);

  Pod pod = read_pod(draft, spec["template"], "worker");
  pod.role.replicas = in_turns ? 1 : at_once;
  if (lower(spec["completionMode"].word()) == "indexed") {
    pod.role.env.emplace("JOB_COMPLETION_INDEX", in_turns ? "$(TROUPE_ARRAY_INDEX)" : "$(TROUPE_ROLE_INDEX)");
  }
  draft.task.roles.emplace_back("worker", std::move(pod.role));
  draft.set_deadline(spec["activeDeadlineSeconds"]);
  if (in_turns)
    spec["activeDeadlineSeconds"].warn("it limits each member of the array, and not all together");
  draft.set_suspended(spec["suspend"]);
  const Field limit = spec["backoffLimitPerIndex"] | spec["backoffLimit"];
  draft.set_retries(pod.restart_policy.word(), limit.count().value_or(default_backoff_limit));
}

}  // namespace troupe
