#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/frameworks/environment.hpp"
#include "runtime/importers/draft.hpp"

namespace troupe {

namespace {

std::string add_role(Draft& draft, const Field& spec, const std::string& name, std::string_view main,
                     std::uint32_t otherwise) {
  Pod pod = read_pod(draft, spec["template"], name, main);
  pod.role.replicas = spec["replicas"].as<std::uint32_t>({.most = most_replicas}).value_or(otherwise);
  if (!check_identifier(name) || draft.role(name) != nullptr)
    spec.fault(in_quotes(name) + " cannot name a role here; rename it");
  if (draft.task.type == WorkloadType::Mpi && name == "worker") replace_ssh_server(pod.role, pod.container);
  draft.task.roles.emplace_back(name, std::move(pod.role));
  const Field policy = spec["restartPolicy"] | pod.restart_policy;
  constexpr auto policies = name_list("", "always", "onfailure", "never", "exitcode");
  if (std::ranges::count(policies, lower(policy.word())) == 0)
    policy.fault("write Always, OnFailure, Never or ExitCode");
  if (lower(policy.raw()) == "always")
    policy.warn("read as OnFailure: a task that has succeeded is not started again");
  return lower(policy.raw());
}

// A gang is tried again as a whole, if any of its roles would be.
void read_recovery(Draft& draft, const StringMap& policies, const std::string& otherwise) {
  const std::uint32_t limit = read_run_policy(draft).value_or(endless_retries);
  for (const char* wanted : {"exitcode", "always", "onfailure"}) {
    const auto has_it = [&](const auto& each) {
      return (each.second.empty() ? otherwise : each.second) == wanted;
    };
    if (std::ranges::any_of(policies, has_it)) draft.set_retries(wanted, limit);
  }
}

// The first version has a list, whose entries name their types.
StringMap read_roles(Draft& draft, const char* key, const char* type_key, std::string_view main) {
  if (!draft.spec()["replicaSpecs"]) return read_replica_specs(draft, draft.spec()[key], main);
  StringMap policies;
  for (const Field& spec : draft.spec()["replicaSpecs"].list()) {
    const std::string name = spec[type_key] ? lower(spec[type_key].word()) : "master";
    if (!spec["template"] && name == "ps") {
      spec.fault("the operator's own parameter server is not available; give it a template");
    } else {
      policies[name] = add_role(draft, spec, name, main, 1);
    }
  }
  return policies;
}

// Any other word, such as auto, is one process for each GPU.
std::optional<std::uint32_t> processes_in(const Field& field) {
  if (lower(field.raw()) == "cpu")
    field.warn("ignored: torchrun starts a process for each GPU, or one; write a number");
  return parse_integer(trim(field.word())) ? field.as<std::uint32_t>({.least = 1, .most = 4096})
                                           : std::nullopt;
}

void read_elastic_policy(Draft& draft, const Field& policy) {
  RoleRequest* workers = draft.role("worker");
  if (!policy || workers == nullptr) return;
  const auto least = policy["minReplicas"].count();
  const auto most = policy["maxReplicas"].count();
  if (least.value_or(workers->replicas) != workers->replicas ||
      most.value_or(workers->replicas) != workers->replicas) {
    (policy["maxReplicas"] | policy["minReplicas"])
        .warn(text("a gang has one size, so it keeps its {}", counted(workers->replicas, "worker")));
  }
  if (const auto restarts = policy["maxRestarts"].count())
    draft.task.env["PET_MAX_RESTARTS"] = text("{}", *restarts);
  if (policy["standalone"].is_true()) draft.task.env["PET_STANDALONE"] = "1";
  // Troupe's own rendezvous serves, unless the command chooses another.
  const Strings& words = workers->command ? workers->command->argv : workers->args;
  if (join(words, " ").find("c10d") != std::string::npos) {
    draft.task.env["PET_RDZV_ENDPOINT"] =
        text("$({}):{}", host_variable("worker", false), policy["rdzvPort"].count().value_or(23456));
  }
  if (lower(policy["rdzvBackend"].raw()) != "c10d")
    policy["rdzvBackend"].warn("ignored: Troupe sets up the rendezvous");
}

}  // namespace

StringMap read_replica_specs(Draft& draft, const Field& specs, std::string_view main,
                             std::uint32_t default_workers) {
  StringMap policies;
  if (!specs) specs.fault("it is missing; add it, or check the indentation");
  for (const Field& spec : specs.entries()) {
    const std::string name = lower(spec.key());
    policies[name] = add_role(draft, spec, name, main, name == "worker" ? default_workers : 1);
  }
  return policies;
}

std::optional<std::uint32_t> read_run_policy(Draft& draft) {
  const auto either = [&](const char* key) { return draft.spec()["runPolicy"][key] | draft.spec()[key]; };
  draft.set_deadline(either("activeDeadlineSeconds"));
  draft.set_suspended(either("suspend"));
  const Field scheduling = either("schedulingPolicy");
  draft.set_queue(scheduling["queue"]);
  draft.set_priority(scheduling["priorityClass"]);
  // Only then does the operator stop the workers when their master has finished.
  const std::string cleaning = lower(either("cleanPodPolicy").word());
  if (draft.task.type == WorkloadType::Pytorch && (cleaning == "all" || cleaning == "running") &&
      draft.role("master") != nullptr) {
    draft.task.decider = "master";
  }
  return either("backoffLimit").count();
}

void import_pytorch_job(Draft& draft) {
  draft.task.type = WorkloadType::Pytorch;
  read_recovery(draft, read_roles(draft, "pytorchReplicaSpecs", "replicaType", "pytorch"), "onfailure");
  const Field elastic = draft.spec()["elasticPolicy"];
  const auto processes = processes_in(elastic["nProcPerNode"] | draft.spec()["nprocPerNode"]);
  read_elastic_policy(draft, elastic);
  if (draft.role("master") == nullptr) {
    for (auto& [name, role] : draft.task.roles) role.slots = processes;
    return;
  }
  std::uint64_t replicas = 0;
  for (auto& [name, role] : draft.task.roles) {
    role.slots = processes;
    replicas += role.replicas;
    // The operator's come after the container's own, and win.
    for (const char* variable : {"MASTER_ADDR", "MASTER_PORT", "RANK", "WORLD_SIZE"}) {
      if (role.env.erase(variable) == 0) continue;
      draft.notes.warn(draft.spec().position(), variable,
                       "Troupe's value replaces the container's, as the operator's does");
    }
  }
  if (processes > 1U) draft.task.env["WORLD_SIZE"] = text("{}", replicas * processes.value_or(1));
}

void import_tf_job(Draft& draft) {
  draft.task.type = WorkloadType::Tensorflow;
  read_recovery(draft, read_roles(draft, "tfReplicaSpecs", "tfReplicaType", "tensorflow"), "never");
  const bool has_chief = draft.role("chief") != nullptr || draft.role("master") != nullptr;
  if (draft.spec()["successPolicy"].word() == "AllWorkers" && !has_chief) draft.task.decider = "worker";
}

}  // namespace troupe
