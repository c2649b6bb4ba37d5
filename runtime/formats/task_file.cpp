#include "runtime/formats/task_file.hpp"

#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/formats/task_surroundings.hpp"
#include "runtime/frameworks/workloads.hpp"
#include "runtime/model/image.hpp"
#include "runtime/slurm/notation.hpp"

namespace troupe {
namespace {

// The script that the command runs, or else its program.
std::string default_name(const Command& command) {
  std::string line = command.script;
  std::ranges::replace_if(
      line, [](char letter) { return letter == '\n' || letter == '\t' || letter == ';'; }, ' ');
  const Strings words = command.argv.empty() ? split(trim(line), ' ') : command.argv;
  const auto is_script = [](const std::string& word) {
    return word.ends_with(".py") || word.ends_with(".sh");
  };
  auto word = std::ranges::find_if(words, is_script);
  if (word == words.end()) word = words.begin();
  const std::string name = word->substr(word->rfind('/') + 1);
  return check_identifier(name) && !parse_integer(name) ? name : "task";
}

// The image's, if that stands in for the command.
std::string default_name(const TaskPlan& plan) {
  const Command& command = plan.role_of(decider_of(plan).value_or(ReplicaIndex{})).command;
  return default_name(
      command.empty() ? Command{.argv = {parse_image(plan.surroundings.image).value_or(ImageName{}).place}}
                      : command);
}

Duration resolve_debug_hold(const TaskRequest& request, const Value& document) {
  if (!request.debug.value_or(request.debug_hold.has_value())) return {};
  if (request.type != WorkloadType::Ray) {
    refuse_at(document, request.debug ? "debug" : "debug_hold",
              "only a Ray cluster is kept after its job; for other types, use `troupe resubmit --debug`");
  }
  return request.debug_hold.value_or(default_ray_hold);
}

bool gives_size(const ResourceRequest& resources) {
  return resources.gpus || resources.cpus || resources.memory || !resources.gpu_model.each.empty();
}

NetworkNeed resolve_network(std::string_view written) {
  if (lower(written) == "prefer" || lower(written) == "require") {
    return {.one_group = lower(written) == "require"};
  }
  while (written.ends_with('/')) written.remove_suffix(1);
  return {.within = std::string(written)};
}

bool is_leader(const std::string& role) { return lower(role) == "master" || lower(role) == "chief"; }

Role resolve_role(const std::string& name, const RoleRequest& role, const TaskRequest& task,
                  const Value& document) {
  const ResourceRequest& own = role.resources;
  const ResourceRequest& shared = task.resources;
  const bool built_in = has_built_in_command(task.type, name);
  // Only the first replica of an MPI task runs a command.
  const bool served = has_launcher(task.type) && task.roles.size() > 1 && lower(name) != "launcher" &&
                      (lower(name) == "worker" || name != task.roles.front().first) && !is_leader(name);
  if (!role.command && !task.command && !task.image && !built_in && !served) {
    refuse_at(document, "roles",
              task.roles.empty() ? "there is no command; add `command:` to the file, or give one after --"
                                 : text("role {} has no command; give it one, or give the task one", name));
  }
  const bool takes_args = !role.args.empty() && task.type != WorkloadType::Slurm;
  return {
      .name = name,
      .replicas = role.replicas,
      .resources = {.gpus = own.gpus.value_or(shared.gpus.value_or(Gpus{})),
                    .cpus = own.cpus.value_or(shared.cpus.value_or(one_cpu)),
                    .memory = own.memory.value_or(shared.memory.value_or(Bytes{}))},
      .gpu_models = (own.gpu_model.each.empty() ? shared : own).gpu_model.each,
      .command = role.command.value_or(built_in || takes_args ? Command{} : task.command.value_or(Command{})),
      .from_spec = !task.spec.each.empty() && !gives_size(own),
      .storage = own.storage.value_or(shared.storage.value_or(Bytes{})),
      .slots = role.slots.value_or(task.slots.value_or(0))};
}

std::vector<Role> resolve_roles(const TaskRequest& request, const Value& document) {
  if (request.roles.empty()) {
    return {resolve_role("worker", {.replicas = request.replicas.value_or(1)}, request, document)};
  }
  if (request.replicas) {
    refuse_at(document, "replicas", "a task with roles has no replicas of its own; set them in each role");
  }
  std::vector<Role> roles;
  for (const auto& [name, role] : request.roles) roles.push_back(resolve_role(name, role, request, document));
  return roles;
}

void arrange(TaskPlan& plan, const TaskRequest& request, const Value& document) {
  if (const auto arranged = arrange_roles(plan, !request.roles.empty()); !arranged)
    refuse_at(document, "roles", arranged.error().message);
  if (plan.type != WorkloadType::Ray) return;
  Command& job = plan.roles.back().command;
  if (job.empty()) job = request.command.value_or(Command{});
  if (job.empty()) {
    refuse_at(document, "command",
              "there is no command for Ray's submitter; add `command:` to the file, or give one after --");
  }
}

void check_labels(const StringMap& labels, const Value& document) {
  for (const auto& [key, value] : labels) {
    if (key.size() > 253 || value.size() > 1024) {
      refuse_at(
          document, "labels",
          text("label {} is over the limit of 253 bytes for a key and 1024 for a value", in_quotes(key)));
    }
  }
}

Recovery resolve_recovery(const RecoveryRequest& request) {
  const FailFastRequest fail_fast = request.fail_fast.value_or(FailFastRequest{});
  Recovery recovery{.restarts = request.restarts,
                    .resubmits = request.resubmits,
                    .enabled = true,
                    .fatal_codes = fail_fast.exit_codes,
                    .fatal_patterns = fail_fast.patterns,
                    .spares_hangs = !request.recover_hangs.value_or(true)};
  for (int code = 1; std::cmp_less_equal(code, fail_fast.exit_codes_up_to.value_or(0)); ++code) {
    if (std::ranges::count(fail_fast.exit_codes, code) == 0) {
      recovery.fatal_codes.push_back(static_cast<std::uint8_t>(code));
    }
  }
  return recovery;
}

void read_footprint(TaskPlan& plan, const TaskRequest& request, const Value& document) {
  plan.footprint.exclusive = request.exclusive.value_or(false);
  plan.footprint.spread = plan.footprint.exclusive || request.spread.value_or(false);
  for (const auto& node : request.nodes.each) plan.footprint.nodes.push_back({node});
  if (plan.footprint.exclusive && (plan.roles.size() > 1 || !request.spec.each.empty())) {
    refuse_at(document, "exclusive",
              "whole nodes go with neither several roles nor a spec; leave one of them out");
  }
  plan.decider = request.decider.value_or("");
  if (request.decider && std::ranges::count(plan.roles, plan.decider, &Role::name) == 0) {
    refuse_at(document, "decider", text("there is no role {}; name one of `roles`", in_quotes(plan.decider)));
  }
  if (request.decider && (needs_gang_key(plan.type) || plan.is_service())) {
    refuse_at(document, "decider",
              text("type {} has its own rule for when it ends; leave this out", plan.type));
  }
}

void read_succession(TaskFile& file, const Value& document) {
  TaskRequest& request = file.request;
  file.resolved.held = request.hold.value_or(false);
  if (request.array) {
    std::erase(*request.array, ' ');
    file.resolved.plan.array = *request.array;
  } else if (std::ranges::count(request.after, Outcome::Each, &DependencyRequest::on) != 0) {
    refuse_at(document, "after",
              "`on: each` pairs the members of two arrays; add `array`, or use `on: success`");
  }
}

void read_slurm_job(TaskPlan& plan, const TaskRequest& request, const Value& document,
                    const SubmitContext& context) {
  if (request.slurm && plan.type != WorkloadType::Slurm) {
    refuse_at(document, "slurm", "this is for a batch script; set `type: slurm`, or leave it out");
  }
  if (plan.type != WorkloadType::Slurm) return;
  if (plan.roles.front().command.empty())
    refuse_at(document, "command", "there is no script; add `command:`");
  const SlurmRequest given = request.slurm.value_or(SlurmRequest{});
  const auto file = [&](const std::optional<std::string>& name) {
    return name && name->starts_with("~/") ? resolve_path(*name, context) : name.value_or("");
  };
  const Warning warning = given.signal ? must(parse_warning(*given.signal)) : Warning{};
  plan.slurm = {.tasks = given.tasks.value_or(0),
                .cpus_per_task = given.cpus_per_task.value_or(0),
                .gpus_per_task = given.gpus_per_task.value_or(0),
                .output = file(given.output),
                .error = file(given.error),
                .input = file(given.input),
                .append = given.append.value_or(false),
                .signal = warning.signal,
                .signal_before = warning.before,
                .signal_shell = warning.for_shell};
}

TaskFile read(const Value& document, const SubmitContext& context) {
  if (document.kind != Value::Kind::Map) {
    document.position.refuse(
        "this is not a task file, which is a YAML or JSON mapping such as `command: python train.py`; "
        "to run a script, put it after --");
  }
  TaskFile file;
  TaskRequest& request = file.request = from_value<TaskRequest>(document);

  check_labels(request.labels, document);
  if (!request.spec.each.empty() && gives_size(request.resources)) {
    refuse_at(document, "spec", "a spec stands in place of resources; leave one of them out");
  }
  if (request.image) request.inherit_env = false;
  if (!request.inherit_env) request.inherited_env.clear();

  TaskPlan& plan = file.resolved.plan;
  plan = {.type = request.type,
          .roles = resolve_roles(request, document),
          .pool = request.pool.value_or(PoolName{}),
          .project = request.project.value_or(""),
          .task_class = request.task_class,
          .workdir = resolve_folder(request.workdir.value_or("."), request, context),
          .env = request.env,

          .grace = request.grace,
          .network = resolve_network(trim(request.network_group.value_or("prefer")))};
  plan.surroundings = read_surroundings(request, document, context);
  read_variations(plan, request, document, context);
  plan.inherited_env = request.inherited_env;
  plan.debug_hold = resolve_debug_hold(request, document);
  arrange(plan, request, document);
  read_footprint(plan, request, document);
  read_succession(file, document);
  read_slurm_job(plan, request, document, context);
  // The cluster knows their sizes.
  for (const auto& spec : request.spec.each) plan.specs.push_back({.name = spec});
  if (!plan.specs.empty() && std::ranges::none_of(plan.roles, &Role::from_spec)) {
    refuse_at(document, "spec",
              "every role has resources of its own, so none would get the spec; leave it out");
  }
  for (const auto& pool : request.fallback_pools.each) plan.fallback_pools.push_back({pool});
  if (const auto& recovery = request.fault_tolerance.settings) {
    plan.recovery = resolve_recovery(*recovery);
    plan.monitoring.hang_timeout = recovery->hang_timeout.value_or(default_hang_timeout);
  }
  if (plan.monitoring.hang_timeout < 1s) {
    const Place root{.value = document};
    const Place settings = root.child(*document.find("fault_tolerance"));
    settings.child(*settings.value.find("hang_timeout"))
        .refuse("it is too short to measure; give 1s or more");
  }
  plan.monitoring.progress_pattern = request.progress_pattern.value_or("");
  if (request.metrics) {
    // An empty mapping would not be sent.
    request.metrics->port = plan.monitoring.page.emplace(read_page(*request.metrics, request, document)).port;
  }
  if (request.output) {
    const bool anchored = plan.workdir.starts_with('/');
    plan.monitoring.output =
        anchored ? resolve_path(*request.output, {.folder = plan.workdir, .home = context.home})
                 : *request.output;
    request.output = plan.monitoring.output;
  }
  for (const auto& node : request.exclude.each) plan.exclude.push_back({node});
  if (plan.replica_count() > most_replicas) {
    refuse_at(document, "roles",
              text("{} replicas in all are over the limit of {}", plan.replica_count(), most_replicas));
  }
  if (!is_utf8(plan.workdir)) {
    refuse_at(document, "workdir",
              "the working folder's path is not valid UTF-8; choose another with --workdir");
  }
  file.resolved.settings = {.name = request.name.value_or(default_name(plan)),
                            .priority = request.priority,
                            .time_limit = request.time_limit,
                            .labels = request.labels,
                            .visibility = request.visibility};
  request.name = file.resolved.settings.name;
  request.workdir = if_any(plan.workdir);
  return file;
}

}  // namespace

Result<TaskFile> read_task(const Value& document, const SubmitContext& context) {
  return guarded([&] { return read(document, context); });
}

}  // namespace troupe
