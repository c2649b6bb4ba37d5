#include "runtime/importers/draft.hpp"

#include <algorithm>

namespace troupe {

std::optional<Field> Draft::neighbour(std::string_view kind, const std::string& wanted) const {
  for (const Field& other : neighbours) {
    if (other["kind"].raw() != kind || other["metadata"]["name"].raw() != wanted) continue;
    other.take();
    return other;
  }
  return std::nullopt;
}

RoleRequest* Draft::role(std::string_view wanted) {
  const auto found = std::ranges::find_if(
      task.roles, [&](const auto& each) { return each.first == wanted && each.second.replicas > 0; });
  return found == task.roles.end() ? nullptr : &found->second;
}

void Draft::set_queue(const Field& field) {
  const std::string queue = field.word("pool");
  if (queue.empty() || queue == "default") return;
  if (const auto sound = check_identifier(queue); !sound) field.fault(sound.error().message);
  task.pool = PoolName{queue};
}

void Draft::set_priority(const Field& field) {
  const std::string written = lower(field.word("priority"));
  for (const Priority priority : {Priority::Low, Priority::Medium, Priority::High}) {
    if (written.find(name_of(priority)) == std::string::npos) continue;
    task.priority = priority;
    return;
  }
  field.warn("ignored: its name has none of low, medium and high; use --priority");
}

void Draft::set_deadline(const Field& field) {
  if (const auto limit = field.as<Duration>({.least = 1}))
    task.time_limit = std::min(*limit, task.time_limit.value_or(*limit));
}

// Under a queue's care, a job is suspended only until it is admitted.
void Draft::set_suspended(const Field& field) {
  if (field.is_true() && !job["metadata"]["labels"][queue_label]) task.hold = true;
}

void Draft::set_retries(std::string_view policy, std::uint32_t count) {
  if (count == 0) return;
  const bool in_place = lower(policy) == "onfailure" || lower(policy) == "always";
  const std::uint32_t tries = std::min(count, endless_retries);
  RecoveryRequest& recovery = task.fault_tolerance.settings.emplace(
      RecoveryRequest{.restarts = in_place ? tries : 0,
                      .resubmits = !in_place || tries == endless_retries ? tries : 0,
                      .recover_hangs = false});
  if (lower(policy) == "exitcode") recovery.fail_fast = FailFastRequest{.exit_codes_up_to = 127};
}

}  // namespace troupe
