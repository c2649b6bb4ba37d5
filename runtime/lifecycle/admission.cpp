#include "runtime/lifecycle/admission.hpp"

#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"

namespace troupe {

Result<> check_exclusions(const TaskPlan& plan, const std::function<bool(const NodeName&)>& has_node) {
  for (const NodeName& name : plan.exclude) {
    if (has_node(name)) continue;
    return failure(Fault::NotFound,
                   text("there is no node {} to exclude; `troupe nodes` lists them", in_quotes(name.value)));
  }
  return {};
}

Task admit(Applicant applicant, TaskId id, Time now, Changes& changes) {
  changes.state = true;
  changes.events.push_back(
      {.time = now,
       .reason = "Submitted",
       .message = text("submitted by {} to pool {}{}", applicant.owner, applicant.plan->pool,
                       applicant.parent ? text(", from task {}", *applicant.parent) : "")});
  Task task{.state = {.id = id,
                      .owner = std::move(applicant.owner),
                      .origin = applicant.origin,
                      .key = std::move(applicant.key),
                      .plan = std::move(applicant.digest),
                      .settings = std::move(applicant.settings),
                      .substatus = applicant.held ? Substatus::Held : Substatus::None,
                      .event_count = 1,
                      .created_at = now,
                      .updated_at = now,
                      .parent = applicant.parent,
                      .cloned = applicant.cloned},
            .plan = std::move(applicant.plan)};
  task.state.reached.set(static_cast<std::size_t>(Status::Pending));
  return task;
}

}  // namespace troupe
