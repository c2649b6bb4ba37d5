#include "persistence/records/cluster.hpp"
#include "runtime/access/label_rules.hpp"
#include "runtime/base/format.hpp"
#include "runtime/frameworks/workloads.hpp"
#include "runtime/lifecycle/resubmission.hpp"
#include "runtime/scheduling/entitlement.hpp"
#include "runtime/views/queries.hpp"
#include "tools/service/catalog.hpp"
#include "tools/service/handlers.hpp"

namespace troupe {

namespace {

void refuse_copies(const Snapshot& snapshot, const TaskState& state) {
  const TaskReader reader(snapshot);
  std::vector<Replica> given_up;
  for (const Attempt& attempt : reader.attempts(state.id)) {
    if (attempt.released_at) {
      std::ranges::copy_if(reader.replicas(state.id, attempt.number), std::back_inserter(given_up),
                           &Replica::written_off);
    }
  }
  must(check_no_copy(state, given_up, [&](const NodeName& node) { return read_node(snapshot, node); }));
}

// The task, those that it came from, and all that came from those, but for clones and debug holds.
std::vector<TaskState> family_of(const Snapshot& snapshot, TaskState state) {
  TaskReader reader(snapshot);
  for (std::optional<TaskState> parent;
       state.parent && !state.cloned && (parent = reader.state(*state.parent));) {
    state = *parent;
  }
  std::vector<TaskState> family{state};
  for (std::size_t next = 0; next < family.size(); ++next) {
    for (const TaskId child : tasks_in(snapshot, Index::Parent, {text("{}", family[next].id)})) {
      if (const auto found = reader.state(child); found && !found->cloned && !reader.plan(*found)->debug) {
        family.push_back(*found);
      }
    }
  }
  return family;
}

ResolvedTask resubmission(const Task& task, const ResubmitQuery& query, const ClusterConfig& config) {
  if (task.plan->debug || task.plan->is_probe()) {
    throw Failure(
        Fault::Conflict,
        text("task {} is {}", task.state.id,
             task.state.parent ? text("a debug hold; resubmit task {} in its place", *task.state.parent)
                               : "a probe; use `troupe bisect`"));
  }
  if (!query.debug) {
    ResolvedTask next = again(task);
    if (query.time_limit) next.settings.time_limit = query.time_limit;
    return next;
  }
  Duration hold =
      query.time_limit.value_or(task.plan->type == WorkloadType::Ray ? default_ray_hold : default_debug_hold);
  const Pool* pool = config.find_pool(task.plan->pool);
  if (pool != nullptr && pool->max_time_limit && (!query.time_limit || hold <= *pool->max_time_limit)) {
    hold = std::min(hold, std::max<Duration>(*pool->max_time_limit - debug_margin, 1s));
  }
  return for_debugging(task, hold);
}

}  // namespace

std::vector<RelativeView> relatives_of(const Snapshot& snapshot, const TaskState& state,
                                       const Principal& who) {
  TaskReader reader(snapshot);
  std::vector<RelativeView> relatives;
  const auto add = [&](const TaskState& other, const char* relation) {
    if (!may_read(who, audience_of(other, *reader.plan(other)))) return;
    relatives.push_back({.task = other.id, .relation = relation, .status = other.status});
  };
  if (const auto parent = state.parent ? reader.state(*state.parent) : std::nullopt) add(*parent, "original");
  for (const TaskId id : tasks_in(snapshot, Index::Parent, {text("{}", state.id)})) {
    const auto child = reader.state(id);
    if (!child) continue;
    const char* repeat = reader.plan(*child)->debug ? "debug" : "resubmit";
    add(*child, child->cloned ? "clone" : repeat);
  }
  return relatives;
}

void resubmit_task(Service& service, const Call& call, const Reply<Answer>& done) {
  const auto query = from_value<ResubmitQuery>(call.query);
  const auto snapshot = service.store->snapshot();
  const Task task = TaskReader(*snapshot).whole(find_task(*snapshot, call));
  // It runs as its owner, whoever asks.
  const Principal owner = principal_named(service, task.state.owner);
  must(authorize(owner, Action::Submit));
  if (owner.superuser) must(authorize(call.who, Action::HoldKeys));

  const SharedConfig config = service.system->config();
  ResolvedTask next = resubmission(task, query, *config);
  const std::vector<TaskState> family = family_of(*snapshot, task.state);
  const bool guarded_against_copies = !query.force && !query.debug;
  for (const TaskState& member : guarded_against_copies ? family : std::vector<TaskState>{}) {
    refuse_copies(*snapshot, member);
    for (const TaskState& each : member_states(*snapshot, member)) refuse_copies(*snapshot, each);
  }
  check_project(owner, next.plan.project, *config);
  must(check_labels(next.settings.labels, config->label_rules));
  must(fit_to_pools(next, owner.user, *config));
  settle_surroundings(service, owner.user, next.plan, task.plan->surroundings.upload);
  // Two requests that see the same family get one task between them.
  const std::string key =
      guarded_against_copies ? text("\x01resubmit {}", std::ranges::max(family, {}, &TaskState::id).id) : "";
  store_tasks(service, {.owner = owner.user, .key = key, .tasks = {std::move(next)}, .trail = call.trail},
              done);
}

}  // namespace troupe
