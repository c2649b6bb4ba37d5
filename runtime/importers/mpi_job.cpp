#include <re2/re2.h>

#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/frameworks/environment.hpp"
#include "runtime/importers/draft.hpp"

namespace troupe {

namespace {

constexpr std::uint32_t default_backoff_limit = 6;
constexpr const char* hostfile_path = "/etc/mpi/hostfile";

// The first version has one template, and may give only the GPUs that the whole job needs.
void read_first_version(Draft& draft) {
  const Field spec = draft.spec();
  RoleRequest worker = read_pod(draft, spec["template"], "worker").role;
  std::ignore = read_pod(draft, spec["template"], "launcher");
  RoleRequest launcher = worker;
  launcher.resources = {};
  const Field total = spec["gpus"] | spec["processingUnits"];
  const bool cpus = spec["processingResourceType"].word() == "cpu";
  worker.replicas = spec["replicas"].as<std::uint32_t>({.most = most_replicas}).value_or(0);
  if (const auto units = total.as<std::uint32_t>({.least = 1})) {
    const auto given = (spec["gpusPerNode"] | spec["processingUnitsPerNode"]).as<std::uint32_t>({.least = 1});
    const std::uint32_t each = std::min(*units, given.value_or(8));
    if (*units % each != 0) total.fault(text("it must be a multiple of the {} on each node", each));
    worker.replicas = *units / each;
    if (cpus) worker.resources.cpus = one_cpu * each;
    if (cpus) worker.slots = each;
    if (!cpus) worker.resources.gpus = one_gpu * each;
  }
  worker.command.reset();
  worker.args.clear();
  draft.task.roles = {{"launcher", std::move(launcher)}, {"worker", std::move(worker)}};
}

void use_hydra(Draft& draft, const Field& implementation) {
  implementation.warn("it is given Troupe's remote shell and hosts, but only Open MPI is tested");
  draft.task.files[hostfile_path] = text("$({})\n", host_variable("worker", true));
  for (const char* prefix : {"", "I_MPI_"}) draft.task.env[text("{}HYDRA_HOST_FILE", prefix)] = hostfile_path;
  draft.task.env.insert({{"HYDRA_LAUNCHER", "rsh"},
                         {"HYDRA_LAUNCHER_EXEC", "troupe-rsh"},
                         {"I_MPI_HYDRA_BOOTSTRAP", "rsh"},
                         {"I_MPI_HYDRA_BOOTSTRAP_EXEC", "troupe-rsh"}});
}

}  // namespace

void replace_ssh_server(RoleRequest& worker, const Field& container) {
  static const RE2 harmless(
      R"(\s*(?:(?:do|then|exec|sudo)\s+)*(?:#.*|\S*(?:\b(?:ba|da)?sh|sleep|echo|mkdir|chmod|chown|ldconfig|tail|set|trap|wait|while|done|true|ulimit|nvidia-smi)\b.*|-.*|.*ssh.*|))");
  const Strings& words = worker.command ? worker.command->argv : worker.args;
  const bool script = std::ranges::any_of(
      words, [](const std::string& word) { return word.starts_with('-') && word.ends_with('c'); });
  std::string statements = script ? words.back() : join(words, " ");
  std::ranges::replace_if(statements, [](char letter) { return letter == ';' || letter == '&'; }, '\n');
  const Field written = container["command"] | container["args"];
  for (const std::string& statement : split(statements, '\n')) {
    if (RE2::FullMatch(statement, harmless)) continue;
    written.fault(
        text("an MPI worker only runs what the launcher starts, so {} would not run; move it to an init "
             "container or into the image",
             in_quotes(trim(statement))));
    break;
  }
  written.warn("not run: Troupe's own server stands in for sshd");
  worker.command.reset();
  worker.args.clear();
}

void import_mpi_job(Draft& draft) {
  const Field spec = draft.spec();
  draft.task.type = WorkloadType::Mpi;
  const bool first_version = spec["template"] && !spec["mpiReplicaSpecs"];
  StringMap policies;
  if (first_version) read_first_version(draft);
  if (!first_version)
    policies = read_replica_specs(draft, spec["mpiReplicaSpecs"], spec["mainContainer"].word(), 0);
  const auto slots = spec["slotsPerWorker"].as<std::uint32_t>({.least = 1, .most = 4096});
  for (auto& [name, role] : draft.task.roles) {
    if (slots || !first_version) role.slots = slots.value_or(1);
    role.env["K_MPI_JOB_ROLE"] = name;
  }
  if (draft.role("launcher") == nullptr) spec.fault("it has no Launcher; add one");
  // Any first role but a launcher runs ranks too.
  if (spec["runLauncherAsWorker"].is_true()) {
    for (auto& [name, role] : draft.task.roles) name = name == "launcher" ? "master" : name;
    for (MountRequest& mount : draft.task.mounts) std::ranges::replace(mount.only.each, "launcher", "master");
  }
  draft.task.files[hostfile_path] = "$(TROUPE_HOSTLIST)";
  const Field implementation = spec["mpiImplementation"] | spec["mpiDistribution"];
  if (implementation && lower(implementation.word()) != "openmpi") use_hydra(draft, implementation);
  // Troupe needs no keys, and starts the launcher when the workers are ready.
  for (const char* key : {"sshAuthMountPath", "launcherCreationPolicy"}) spec[key].take();

  // In all versions but v1 the launcher is a batch Job, which has retries whatever its policy.
  const auto limit = read_run_policy(draft);
  const std::string& policy = policies["launcher"];
  if (draft.version() != "v1") {
    draft.set_retries(policy.empty() && draft.version().starts_with("v2") ? "OnFailure" : policy,
                      limit.value_or(default_backoff_limit));
  } else if (!policy.empty() && policy != "never") {
    draft.set_retries(policy, limit.value_or(endless_retries));
  }
}

}  // namespace troupe
