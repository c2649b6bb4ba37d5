#include "runtime/formats/task_recall.hpp"

#include <algorithm>

#include "runtime/formats/task_file.hpp"
#include "runtime/formats/task_surroundings.hpp"
#include "runtime/slurm/notation.hpp"

namespace troupe {
namespace {

template <class T>
std::optional<T> unless_zero(T value) {
  return value == T{} ? std::nullopt : std::optional(value);
}

template <class Request>
Request with_variation(Request request, const Variation& own, const Command& command) {
  request.image = if_any(own.image);
  request.args = own.args;
  request.workdir = if_any(own.workdir);
  request.env = own.env;
  if (!command.empty()) request.command = command;
  return request;
}

RoleRequest request_of(const Role& role) {
  RoleRequest request = with_variation(
      RoleRequest{.replicas = role.replicas, .slots = unless_zero(role.slots)}, role.own, role.command);
  for (const InitStep& step : role.init) {
    request.init.push_back(with_variation(InitRequest{.name = step.name}, step.own, step.command));
  }
  if (!role.from_spec) {
    request.resources = {.gpus = unless_zero(role.resources.gpus),
                         .cpus = unless_zero(role.resources.cpus),
                         .memory = unless_zero(role.resources.memory),
                         .gpu_model = {role.gpu_models}};
  }
  request.resources.storage = unless_zero(role.storage);
  return request;
}

// Only the cluster knows the size of a spec.
std::vector<Role> as_written(std::vector<Role> roles) {
  for (Role& role : roles) {
    if (!role.from_spec) continue;
    role.resources = {};
    role.gpu_models.clear();
  }
  return roles;
}

// With `replicas` where that gives the same roles, since options can then change it.
void set_roles(TaskRequest& request, const TaskPlan& plan) {
  TaskRequest plain = request;
  const RoleRequest last = request_of(plan.roles.back());
  std::tie(plain.command, plain.args, plain.slots, plain.init) =
      std::tie(last.command, last.args, last.slots, last.init);
  plain.resources = request_of(plan.largest_role()).resources;
  // A workload type may add a role or two of its own.
  for (std::uint32_t added = 0; added < std::min(3U, plan.replica_count()); ++added) {
    plain.replicas = plan.replica_count() - added;
    const auto read = read_task(to_value(plain), {.folder = "/", .home = "/"});
    if (!read || as_written(read->resolved.plan.roles) != as_written(plan.roles)) continue;
    request = std::move(plain);
    return;
  }
  for (const Role& role : plan.roles) request.roles.emplace_back(role.name, request_of(role));
}

MountRequest request_of(const Mount& mount) {
  MountRequest request{
      .subpath = if_any(mount.subpath), .path = mount.path, .access = mount.access, .only = {mount.only}};
  const std::string source = mount.version.empty() ? mount.name : mount.name + ":" + mount.version;
  if (mount.kind == SourceKind::Volume) (mount.scratch ? request.scratch : request.volume) = source;
  if (mount.kind == SourceKind::Dataset) request.dataset = source;
  if (mount.kind == SourceKind::Model) request.model = source;
  return request;
}

void set_surroundings(TaskRequest& request, const Surroundings& around) {
  request.image = if_any(around.image);
  if (!around.upload.empty()) request.upload = std::string(upload_prefix) + around.upload;
  request.secrets = {around.secrets};
  request.files = around.files;
  for (const Mount& mount : around.mounts) request.mounts.push_back(request_of(mount));
  for (const auto& [name, port] : around.ports) request.ports[name] = port.value;
  if (const auto& check = around.health_check) {
    request.health_check = {.port = if_any(check->port),
                            .path = if_any(check->path),
                            .command = check->command.empty() ? std::nullopt : std::optional(check->command),
                            .timeout = check->timeout};
  }
}

SlurmRequest request_of(const SlurmJob& job) {
  const Warning warning{.signal = job.signal, .before = job.signal_before, .for_shell = job.signal_shell};
  return {.tasks = unless_zero(job.tasks),
          .cpus_per_task = unless_zero(job.cpus_per_task),
          .gpus_per_task = unless_zero(job.gpus_per_task),
          .output = if_any(job.output),
          .error = if_any(job.error),
          .input = if_any(job.input),
          .append = unless_zero(job.append),
          .signal = job.signal == 0 ? std::nullopt : std::optional(warning.written())};
}

// The specs of a task that takes whole nodes are the cluster's doing.
TaskPlan without_node_sizes(TaskPlan plan) {
  if (!plan.footprint.exclusive) return plan;
  plan.specs.clear();
  plan.roles.front().from_spec = false;
  return plan;
}

}  // namespace

TaskRequest request_of(const TaskSettings& settings, const TaskPlan& stored) {
  const TaskPlan plan = without_node_sizes(stored);
  TaskRequest request{.name = settings.name,
                      .type = plan.type,
                      .pool = unless_zero(plan.pool),
                      .project = if_any(plan.project),
                      .priority = settings.priority,
                      .task_class = plan.task_class,
                      .time_limit = settings.time_limit,
                      .grace = plan.grace,
                      .workdir = if_any(plan.workdir),
                      .env = plan.env,
                      .inherit_env = !plan.inherited_env.empty(),
                      .labels = settings.labels,
                      .visibility = settings.visibility,
                      .network_group = plan.network.one_group ? "require" : if_any(plan.network.within),
                      .output = if_any(plan.monitoring.output),
                      .progress_pattern = if_any(plan.monitoring.progress_pattern),
                      .debug_hold = unless_zero(plan.debug_hold),
                      .array = if_any(plan.array),
                      .spread = unless_zero(plan.footprint.spread),
                      .exclusive = unless_zero(plan.footprint.exclusive),
                      .decider = if_any(plan.decider)};
  if (plan.type == WorkloadType::Slurm) request.slurm = request_of(plan.slurm);
  for (const NodeName& node : plan.footprint.nodes) request.nodes.each.push_back(node.value);
  for (const NodeName& node : plan.exclude) request.exclude.each.push_back(node.value);
  for (const Spec& spec : plan.specs) request.spec.each.push_back(spec.name);
  for (const PoolName& pool : plan.fallback_pools) request.fallback_pools.each.push_back(pool.value);
  if (const Recovery& budget = plan.recovery; budget.enabled || budget.restarts + budget.resubmits != 0) {
    RecoveryRequest& recovery = request.fault_tolerance.settings.emplace(
        RecoveryRequest{.restarts = budget.restarts,
                        .resubmits = budget.resubmits,
                        .hang_timeout = plan.monitoring.hang_timeout});
    if (budget.spares_hangs) recovery.recover_hangs = false;
    if (!budget.fatal_codes.empty() || !budget.fatal_patterns.empty()) {
      recovery.fail_fast = {.exit_codes = budget.fatal_codes, .patterns = budget.fatal_patterns};
    }
  }
  if (const auto& page = plan.monitoring.page) {
    request.metrics = {.port = page->port,
                       .path = page->path,
                       .requests = if_any(page->requests),
                       .errors = if_any(page->errors),
                       .latency = if_any(page->latency)};
  }
  set_surroundings(request, plan.surroundings);
  set_roles(request, plan);
  return request;
}

Strings paths_under(const TaskPlan& plan, const std::string& folder) {
  Strings texts;
  for (const Role& role : plan.roles)
    texts.insert(texts.end(), {role.command.script, join(role.command.argv, " ")});
  for (const auto& [name, value] : plan.env) texts.push_back(value);
  texts.insert(texts.end(), {plan.workdir, plan.monitoring.output});
  // A space may be part of the folder's own name, so its end is looked for only after that.
  constexpr std::string_view separators = " \t\n\"'=,:;|&<>()";
  const std::string all = " " + join(texts, " ") + " ";
  Strings paths;
  for (auto at = all.find(folder); at != std::string::npos && paths.size() < 32;
       at = all.find(folder, at + 1)) {
    const std::string path = all.substr(at, all.find_first_of(separators, at + folder.size()) - at);
    const bool begins = separators.find(all[at - 1]) != std::string_view::npos;
    if (begins && path_below(folder, path) && std::ranges::count(paths, path) == 0) paths.push_back(path);
  }
  return paths;
}

}  // namespace troupe
