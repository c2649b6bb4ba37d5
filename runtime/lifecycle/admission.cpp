#include "runtime/lifecycle/admission.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/lifecycle/succession.hpp"

namespace troupe {

Result<> check_exclusions(const TaskPlan& plan, const std::function<bool(const NodeName&)>& has_node) {
  for (const auto& [nodes, verb] : {std::pair(&plan.exclude, "exclude"), {&plan.footprint.nodes, "use"}}) {
    const auto unknown = std::ranges::find_if_not(*nodes, has_node);
    if (unknown == nodes->end()) continue;
    return failure(Fault::NotFound, text("there is no node {} to {}; `troupe nodes` lists them",
                                         in_quotes(unknown->value), verb));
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
                      .event_count = 1,
                      .created_at = now,
                      .updated_at = now,
                      .parent = applicant.parent,
                      .cloned = applicant.cloned,
                      .awaits_turn = applicant.awaits_turn,
                      .members = applicant.members,
                      .after = std::move(applicant.after),
                      .member = applicant.member},
            .plan = std::move(applicant.plan)};
  task.state.reached.set(static_cast<std::size_t>(Status::Pending));
  TaskEditor editor(task, now, changes);
  if (applicant.held) {
    editor.hold({.reason = Reason::Held, .message = text("held by {}", task.state.owner)});
  } else if (is_blocked(task.state)) {
    editor.become(Status::Queued);
    editor.explain(Substatus::Blocked, blockage_of(task.state));
    editor.record({.reason = "Queued", .message = task.state.cause.message});
  }
  return task;
}

std::vector<Applicant> applicants_of(Applicant whole, const std::vector<Prerequisite>& after, TaskId first,
                                     const std::vector<TaskId>& earlier) {
  const auto id_of = [&](const Prerequisite& each) {
    return each.earlier ? earlier.at(*each.earlier) : each.task;
  };
  for (const Prerequisite& each : after) {
    if (each.on != Outcome::Each) whole.after.push_back({.task = id_of(each), .on = each.on});
  }
  std::vector<Applicant> all;
  all.push_back(std::move(whole));
  if (all[0].plan->array.empty() || all[0].member) return all;

  const ArrayRange range = must(parse_array(all[0].plan->array));
  all[0].origin = Origin::Array;
  all[0].members = static_cast<std::uint32_t>(range.indexes.size());
  for (const std::uint32_t index : range.indexes) {
    const Applicant& array = all[0];
    Applicant member{.owner = array.owner,
                     .held = array.held,
                     .settings = array.settings,
                     .plan = array.plan,
                     .digest = array.digest,
                     .member = ArrayPlace{.array = first, .index = index},
                     .awaits_turn = range.limit != 0 || !array.after.empty()};
    for (const Prerequisite& each : after) {
      if (each.on != Outcome::Each) continue;
      const auto position = std::ranges::lower_bound(each.indexes, index) - each.indexes.begin();
      member.after.push_back({.task = member_id(id_of(each), static_cast<std::size_t>(position))});
    }
    all.push_back(std::move(member));
  }
  return all;
}

std::size_t task_count(const ResolvedTask& task) {
  return task.plan.array.empty() || task.member ? 1 : 1 + must(parse_array(task.plan.array)).indexes.size();
}

Result<> size_to_nodes(TaskPlan& plan, const std::vector<Node>& nodes) {
  constexpr std::size_t most_sizes = 16;
  const Role& role = plan.roles.front();
  const auto& chosen = plan.footprint.nodes;
  std::set<std::pair<Gpus, Cpus>> sizes;
  for (const Node& node : nodes) {
    const Resources whole{.gpus = one_gpu * std::ssize(node.capacity.gpus),
                          .cpus = node.capacity.cpus,
                          .memory = node.capacity.memory};
    if (node.pool == plan.pool && most_of(whole, role.resources) == whole &&
        (chosen.empty() || std::ranges::count(chosen, node.name) != 0)) {
      sizes.emplace(whole.gpus, whole.cpus);
    }
  }
  if (sizes.empty()) {
    return failure(Fault::Conflict,
                   text("it asks for whole nodes with {}, and pool {} has none; `troupe nodes` lists them",
                        describe(role.resources), plan.pool));
  }
  plan.specs.clear();
  for (const auto& [gpus, cpus] : sizes | std::views::take(most_sizes)) {
    plan.specs.push_back({.name = text("whole-{}gpu-{}cpu", gpus, cpus),
                          .resources = {.gpus = gpus, .cpus = cpus, .memory = role.resources.memory},
                          .gpu_models = role.gpu_models});
  }
  plan.roles.front().from_spec = true;
  plan = plan.sized_as(plan.specs.front().name);
  return {};
}

}  // namespace troupe
