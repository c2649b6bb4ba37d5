#include "runtime/views/task_view.hpp"

#include "runtime/base/format.hpp"
#include "runtime/frameworks/workloads.hpp"
#include "runtime/lifecycle/account.hpp"
#include "runtime/lifecycle/services.hpp"
#include "runtime/model/exit_text.hpp"

namespace troupe {
namespace {

Reason reason_of(const Replica& replica, const Exit& exit, const Task& task) {
  const Attempt& attempt = task.attempts.back();
  const Cause& cause = task.state.status == Status::Stopping ? task.state.cause : attempt.cause;
  if (replica.written_off()) return Reason::NodeLost;
  if (cause.replica == replica.index) return cause.reason;
  if (exit.kind == ExitKind::Lost) return Reason::ReplicaLost;
  if (exit.kind == ExitKind::StartFailed || exit.obstacle != Obstacle::None)
    return troupe::reason_of(exit.obstacle);
  if (exit.out_of_memory) return Reason::OutOfMemory;
  if (replica.status() == ReplicaStatus::Stopped) {
    return cause.replica && cause.reason != Reason::StartTimeout ? Reason::PeerFailed : cause.reason;
  }
  if (replica.failed() &&
      (cause.reason == Reason::Hang || cause.reason == Reason::Preempted || (cause.replica && exit.code()))) {
    return cause.reason == Reason::Preempted ? cause.reason : Reason::PeerFailed;
  }
  return replica.failed() ? Reason::ExitCode : Reason::None;
}

ReplicaView view_of(const Replica& replica, const Task& task) {
  const auto& started = replica.process.started;
  const auto& exit = replica.process.exit;
  ReplicaView view{.index = replica.index,
                   .role = task.plan->role_of(replica.index).name,
                   .status = replica.status(),
                   .ready = replica.prepared && !exit,
                   .message = replica.activity,
                   .node = replica.slot.node,
                   .gpus = replica.slot.gpus};
  if (started) view.pid = started->pid;
  view.address = if_any(replica.slot.address);
  view.restarts = replica.restarts;
  if (!replica.ports.empty()) view.ports = named_ports(*task.plan, replica.ports);
  if (task.plan->surroundings.health_check || task.plan->is_service())
    view.ready = serves(replica, *task.plan);
  if (exit) {
    view.reason = code_of(reason_of(replica, *exit, task));
    view.message = view.status == ReplicaStatus::Succeeded ? "" : describe(*exit);
    view.exit_code = exit->code();
    const auto& blamed = task.attempts.back().cause.replica;
    if (blamed && replica.failed() && view.reason == name_of(Reason::PeerFailed)) {
      view.message += text(", as a consequence of replica {}", *blamed);
    }
  } else if (replica.unreachable) {
    view.ready = false;
    view.message = "its node is unreachable";
  } else if (replica.process.frozen) {
    view.message = "frozen until its node has a lease again";
  } else if (!started && replica.prepared) {
    view.message = task.attempts.back().released_at ? "starting" : "waiting for the other replicas";
  } else if (started && !view.ready) {
    view.message = "its health check does not pass yet";
  }
  return view;
}

std::vector<ReplicaView> replicas_of(const Task& task) {
  std::vector<ReplicaView> views;
  if (task.state.is_array()) return views;
  views.reserve(task.plan->replica_count());
  for (const Replica& replica : task.replicas) views.push_back(view_of(replica, task));
  for (auto index = static_cast<std::uint32_t>(views.size()); index < task.plan->replica_count(); ++index) {
    views.push_back(
        {.index = {index},
         .role = task.plan->role_of({index}).name,
         .status = is_final(task.state.status) ? ReplicaStatus::Stopped : ReplicaStatus::Pending});
  }
  return views;
}

ProgressView view_of(const Headway& progress) {
  ProgressView view{
      .loss = progress.steps.loss, .progress_at = progress.moved_at, .checkpoint_at = progress.saved_at};
  if (progress.steps.counted()) {
    view.first_step = progress.steps.first;
    view.step = progress.steps.last;
  }
  return view;
}

// Work that has to be done again, and the gap until that began. None while the gap lasts.
std::optional<Duration> time_lost(const Task& task, std::size_t index) {
  const Attempt& attempt = task.attempts[index];
  if (!was_interrupted(attempt)) return std::nullopt;
  if (!attempt.started_at) return Duration{};
  const Time good_until = kept_until(attempt, *task.plan);
  std::optional<Time> resumed = task.state.finished_at;
  for (std::size_t later = task.attempts.size() - 1; later > index; --later) {
    if (task.attempts[later].started_at) resumed = task.attempts[later].started_at;
  }
  return resumed ? std::optional(std::max(*resumed - good_until, Duration{})) : std::nullopt;
}

ResourcesView resources_of(const Role& role) {
  ResourcesView view = troupe::view_of(role.resources);
  if (role.storage) view.storage = role.storage;
  return view;
}

ConfigurationView configuration_of(const TaskPlan& plan) {
  ConfigurationView view{.workdir = plan.workdir,
                         .env = plan.env,
                         .grace = plan.grace,
                         .exclude = plan.exclude,
                         .restarts = plan.recovery.restarts,
                         .resubmits = plan.recovery.resubmits,
                         .fallback_pools = plan.fallback_pools,
                         .network_group = plan.network.within,
                         .output = if_any(plan.monitoring.output),
                         .progress_pattern = if_any(plan.monitoring.progress_pattern)};
  const Surroundings& around = plan.surroundings;
  view.image = if_any(around.image);
  view.upload = if_any(around.upload);
  view.secrets = around.secrets;
  view.ports = around.ports;
  for (const Mount& mount : around.mounts) view.mounts.push_back(view_of(mount));
  if (around.health_check) view.health_check = view_of(*around.health_check);
  if (plan.debug_hold > Duration{}) view.debug_hold = plan.debug_hold;
  if (const auto& page = plan.monitoring.page) view.metrics = page->port + page->path;
  view.fail_fast_exit_codes = plan.recovery.fatal_codes;
  view.fail_fast_patterns = plan.recovery.fatal_patterns;
  view.nodes = plan.footprint.nodes;
  view.spread = plan.footprint.spread;
  view.exclusive = plan.footprint.exclusive;
  for (const auto& [path, content] : around.files) view.files.push_back(path);
  if (plan.recovery.enabled && !plan.recovery.spares_hangs) view.hang_timeout = plan.monitoring.hang_timeout;
  if (view.network_group.empty()) view.network_group = plan.network.one_group ? "require" : "prefer";
  for (const Spec& spec : plan.specs) view.specs.push_back(spec.name);
  for (const Role& role : plan.roles) {
    view.commands.emplace_back(role.name, role.command);
    if (!role.gpu_models.empty()) view.gpu_models.emplace_back(role.name, role.gpu_models);
    if (!role.own.image.empty()) view.role_images.emplace_back(role.name, role.own.image);
    if (!role.own.args.empty()) view.args.emplace_back(role.name, role.own.args);
    if (!role.own.env.empty()) view.role_env.emplace_back(role.name, role.own.env);
    if (!role.init.empty()) view.init.emplace_back(role.name, Strings{});
    for (const InitStep& step : role.init) view.init.back().second.push_back(step.name);
  }
  return view;
}

}  // namespace

ResourcesView view_of(const Resources& resources) {
  return {.gpus = resources.gpus,
          .cpus = resources.cpus,
          .memory = resources.memory ? std::optional(resources.memory) : std::nullopt};
}

std::optional<std::string> code_of(Reason reason) {
  return reason == Reason::None ? std::nullopt : std::optional(std::string(name_of(reason)));
}

TaskView summary_of(const TaskState& state, const TaskPlan& submitted) {
  const auto sized = state.spec.empty() ? std::nullopt : std::optional(submitted.sized_as(state.spec));
  const TaskPlan& plan = sized ? *sized : submitted;
  TaskView view{.id = state.id,
                .name = state.settings.name,
                .owner = state.owner,
                .type = plan.type,
                .status = state.status,
                .reason = code_of(state.cause.reason),
                .message = state.cause.message,
                .exit_code = state.cause.exit_code,
                .pool = plan.pool,
                .priority = state.settings.priority,
                .task_class = plan.task_class,
                .labels = state.settings.labels,
                .visibility = state.settings.visibility,
                .shared_with = state.settings.shared,
                .resources = resources_of(plan.largest_role()),
                .replica_count = plan.replica_count(),
                .time_limit = state.settings.time_limit,
                .created_at = state.created_at,
                .updated_at = state.updated_at,
                .started_at = state.started_at,
                .finished_at = state.finished_at};
  if (!plan.array.empty()) view.array = {.id = state.id, .range = plan.array};
  if (state.member)
    view.array = {.id = state.member->array, .range = plan.array, .index = state.member->index};
  if (!state.after.empty()) view.after = state.after;
  if (!plan.project.empty()) view.project = plan.project;
  if (state.substatus != Substatus::None) view.substatus = name_of(state.substatus);
  if (state.attempt != AttemptNumber{}) {
    view.actual_pool = state.actual_pool.value.empty() ? plan.pool : state.actual_pool;
  }
  if (!plan.specs.empty()) view.spec = state.spec.empty() ? plan.specs.front().name : state.spec;
  for (std::size_t status = 0; status < state.reached.size(); ++status) {
    if (state.reached.test(status)) view.reached.push_back(static_cast<Status>(status));
  }
  for (const Role& role : plan.roles) {
    view.roles.emplace_back(role.name, RoleView{.replicas = role.replicas, .resources = resources_of(role)});
  }
  return view;
}

TaskView view_of(const Task& task) {
  TaskView view = summary_of(task.state, *task.plan);
  view.configuration.emplace(configuration_of(*task.plan)).image_digest = if_any(task.state.image.value);
  view.timeline = timeline(task);
  if (!task.attempts.empty()) view.progress = view_of(task.attempts.back().progress);
  view.replicas = replicas_of(task);
  if (const Recovery& budget = task.plan->recovery; budget.enabled) {
    const auto left = [&](std::uint32_t whole, AttemptKind kind) {
      return whole - std::min(whole, spent(task.attempts, kind));
    };
    view.budget_left = {.restarts = left(budget.restarts, AttemptKind::Restart),
                        .resubmits = left(budget.resubmits, AttemptKind::Resubmit)};
  }
  auto& attempts = view.attempts.emplace();
  for (const Attempt& attempt : task.attempts) {
    const Cause cause = attempt.finished_at ? attempt.cause : Cause{};
    attempts.push_back({.number = attempt.number,
                        .kind = attempt.kind,
                        .nodes = attempt.nodes,
                        .reason = code_of(cause.reason),
                        .replica = cause.replica,
                        .node = cause.node,
                        .message = cause.message,
                        .exit_code = cause.exit_code,
                        .placed_at = attempt.placed_at,
                        .started_at = attempt.started_at,
                        .finished_at = attempt.finished_at,
                        .pool = attempt.pool,
                        .spec = if_any(attempt.spec),
                        .preempted_by = attempt.preempted_by,
                        .progress = view_of(attempt.progress),
                        .cause = if_any(cause.rule),
                        .faulty_nodes = attempt.faulty,
                        .time_lost = time_lost(task, attempts.size())});
    if (attempts.size() > 1) attempts.back().resumed_from_step = attempts.back().progress.first_step;
  }
  return view;
}

void add_storage(TaskView& view, const Task& task, const Board& board, Time now) {
  if (!view.replicas) return;
  for (const Replica& replica : task.replicas) {
    const auto readings = board.of(replica.slot.node);
    const auto live = readings->storage.find(
        {.task = task.state.id, .attempt = task.state.attempt, .replica = replica.index, .run = replica.run});
    const auto last = replica.sample.value_or(Sample{}).storage;
    const auto& exit = replica.process.exit;
    auto& shown = view.replicas->at(replica.index.value).storage;
    const Bytes quota = task.plan->role_of(replica.index).storage;
    if (live != readings->storage.end()) {
      shown = view_of(live->second, quota, now);
    } else if (last && exit) {
      shown = view_of(
          {.use = *last,
           .measured_at = exit->time - (replica.sample.value_or(Sample{}).taken_at - last->measured_at)},
          quota, now);
    }
  }
}

Value preview_of(const ResolvedTask& resolved, const UserName& owner) {
  const Task task{.state = {.owner = owner, .settings = resolved.settings},
                  .plan = std::make_shared<const TaskPlan>(resolved.plan)};
  TaskView view = view_of(task);
  if (view.pool.value.empty()) view.pool = {"default"};
  Value value = to_value(view);
  for (const auto* key :
       {"id", "status", "reached", "created_at", "updated_at", "started_at", "finished_at", "timeline"}) {
    value.erase(key);
  }
  if (view.array) value.at("array").erase("id");
  // Only the cluster knows a spec's size.
  for (const Role& role : resolved.plan.roles) {
    if (!role.from_spec) continue;
    value.set("resources", {});
    value.at("roles").at(role.name).set("resources", {});
  }
  return value;
}

}  // namespace troupe
