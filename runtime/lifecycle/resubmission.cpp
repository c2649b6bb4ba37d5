#include "runtime/lifecycle/resubmission.hpp"

#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/frameworks/workloads.hpp"

namespace troupe {

ResolvedTask again(const Task& task) {
  return {.settings = task.state.settings,
          .plan = *task.plan,
          .parent = task.state.id,
          .member = task.state.member};
}

ResolvedTask for_debugging(const Task& task, Duration hold) {
  ResolvedTask debug = again(task);
  TaskPlan& plan = debug.plan;
  plan.debug = true;
  if (!debug.member) plan.array.clear();
  plan.slurm = {};
  plan.recovery = {};
  plan.monitoring = {};
  plan.debug_hold = {};
  plan.surroundings.health_check.reset();
  for (Role& role : plan.roles) {
    if (!has_built_in_command(plan.type, role.name))
      role.command = {.argv = {"/bin/sleep", thousandths(hold / 1ms)}};
    role.own.args.clear();
  }
  if (!task.attempts.empty()) plan.preferred_nodes = task.attempts.back().nodes;
  std::ranges::stable_partition(plan.specs, [&](const Spec& spec) { return spec.name == task.state.spec; });
  debug.settings.time_limit = hold + debug_margin;
  return debug;
}

Result<> check_no_copy(const TaskState& state, const std::vector<Replica>& given_up,
                       const std::function<std::optional<Node>(const NodeName&)>& node_named) {
  if (!is_final(state.status)) {
    return failure(
        Fault::Conflict,
        text("task {0} is {1}, so two copies could run; first run `troupe stop {0}`, or add --force",
             state.id, state.status));
  }
  for (const Replica& replica : given_up) {
    const auto node = node_named(replica.slot.node);
    const auto is_its = [&](const Stray& stray) { return stray.key.task == state.id; };
    if (node && node->status != NodeStatus::Unreachable && std::ranges::none_of(node->strays, is_its)) {
      continue;
    }
    return failure(Fault::Conflict, text("replica {} of task {} may still run on {}, which has not confirmed "
                                         "its end; wait for that node, or add --force if the machine is off",
                                         replica.index, state.id, replica.slot.node));
  }
  return {};
}

}  // namespace troupe
