#include "runtime/access/task_actions.hpp"

namespace troupe {

Strings actions_on(const TaskState& state, const TaskPlan& plan, const Principal& who,
                   const Household& household) {
  const Principal owner = principal_of(state.owner, household, {});
  const Audience audience = audience_of(state, plan);
  const auto may = [&](Action action) { return authorize(who, action, audience).has_value(); };
  const bool finished = is_final(state.status);
  const bool held = state.substatus == Substatus::Held;
  const bool has_command = !plan.debug && !plan.is_probe();
  const bool as_owner = !owner.superuser || may(Action::HoldKeys);
  const bool steers = may(Action::SteerTask) && !finished;
  const bool changes = may(Action::ChangeTask);

  Strings actions;
  const auto offer = [&](const char* action, bool possible) {
    if (possible) actions.emplace_back(action);
  };
  offer("clone", may(Action::ReadTask) && may(Action::Submit) && has_command);
  offer("resubmit", changes && as_owner && !owner.guest && has_command && finished);
  offer("stop", steers);
  offer("hold", steers && state.status == Status::Queued && !held);
  offer("release", steers && held && (state.cause.reason != Reason::Restored || may(Action::Administer)));
  offer("update", steers && state.status != Status::Stopping);
  offer("rm", changes && finished);
  offer("label", changes);
  offer("share", changes);
  offer("visibility", changes && !plan.project.empty());
  offer("exec", may(Action::EnterTask) && as_owner && state.status == Status::Running && !state.is_array());
  offer("bisect", changes && may(Action::Submit) && state.attempt != AttemptNumber{} && !plan.is_probe());
  offer("register", changes && state.status == Status::Succeeded && has_command && !state.is_array());
  return actions;
}

}  // namespace troupe
