#include "runtime/importers/draft.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/frameworks/environment.hpp"

namespace troupe {

namespace {

constexpr std::string_view queue_label = "kueue.x-k8s.io/queue-name";

using Importer = void (*)(Draft&);

Importer importer_for(const Field& job) {
  const std::string kind = lower(job["kind"].raw());
  if (kind == "job") {
    const std::string group = job["apiVersion"].raw();
    return group.find("volcano") != std::string::npos ? import_volcano_job : import_batch_job;
  }
  const std::map<std::string, Importer> kinds{{"pytorchjob", import_pytorch_job},
                                              {"tfjob", import_tf_job},
                                              {"mpijob", import_mpi_job},
                                              {"rayjob", import_ray_job}};
  return kinds.contains(kind) ? kinds.at(kind) : nullptr;
}

void read_metadata(Draft& draft) {
  const Field metadata = draft.job["metadata"];
  draft.name = metadata["name"].word("name");
  std::string stem = metadata["generateName"].word("name");
  while (stem.ends_with('-')) stem.pop_back();
  draft.task.name = if_any(draft.name.empty() ? stem : draft.name);
  for (const Field& label : metadata["labels"].entries()) {
    if (label.key() == queue_label) {
      draft.set_queue(label);
    } else if (label.key() == "kueue.x-k8s.io/priority-class") {
      draft.set_priority(label);
    } else {
      draft.task.labels[label.key()] = label.word();
    }
  }
  // What a cluster writes into a job that it has run.
  for (const char* key :
       {"uid", "resourceVersion", "creationTimestamp", "generation", "selfLink", "managedFields"}) {
    metadata[key].take();
  }
  draft.job["status"].take();
  draft.job["apiVersion"].take();
}

// Pods find each other by name, and replicas by address.
void replace_pod_names(Draft& draft, RoleRequest& role) {
  Strings* words = role.command ? &role.command->argv : &role.args;
  for (const auto& [name, other] : draft.name.empty() ? Named<RoleRequest>{} : draft.task.roles) {
    const RE2 pod(text(R"((^|//|[^\w./-]){}-(?:{}-)?0(?:\.[a-z0-9.-]*[a-z0-9])?($|[^\w-]))",
                       RE2::QuoteMeta(draft.name), RE2::QuoteMeta(name)));
    const std::string host = text(R"(\1$({})\2)", host_variable(name, false));
    for (std::string& word : *words) RE2::GlobalReplace(&word, pod, host);
    for (auto& [key, value] : role.env) RE2::GlobalReplace(&value, pod, host);
  }
}

void merge_mounts(TaskRequest& task) {
  std::set<std::string> owners;
  for (const auto& [name, role] : task.roles) {
    owners.insert(name);
    for (const InitRequest& step : role.init) owners.insert(step.name);
  }
  const auto identity = [](const MountRequest& each) {
    return std::tie(each.volume, each.scratch, each.subpath, each.path, each.access);
  };
  std::vector<MountRequest> merged;
  for (const MountRequest& mount : task.mounts) {
    const std::string& owner = mount.only.each.front();
    const auto same = std::ranges::find(merged, identity(mount), identity);
    if (!owners.contains(owner)) continue;
    if (same == merged.end()) {
      merged.push_back(mount);
    } else if (std::ranges::count(same->only.each, owner) == 0) {
      same->only.each.push_back(owner);
    }
  }
  for (MountRequest& mount : merged) {
    if (mount.only.each.size() == owners.size()) mount.only.each.clear();
  }
  task.mounts = std::move(merged);
}

// What all roles have is the task's, as a person would write it.
void hoist(TaskRequest& task) {
  const RoleRequest first = task.roles.front().second;
  const auto all = [&](const auto& test) {
    return std::ranges::all_of(task.roles, [&](const auto& each) { return test(each.second); });
  };
  // The task's variables and folder would reach init steps too.
  const bool plain = all([](const RoleRequest& role) { return role.init.empty(); });
  std::ranges::copy_if(first.env, std::inserter(task.env, task.env.end()), [&](const auto& variable) {
    return plain && variable.first != "TROUPE_RAY_OPTIONS" &&
           all([&](const RoleRequest& role) { return std::ranges::count(role.env, variable) != 0; });
  });
  if (plain && all([&](const RoleRequest& role) { return role.workdir == first.workdir; }))
    task.workdir = first.workdir;
  if (task.type != WorkloadType::Ray &&
      all([&](const RoleRequest& role) { return role.command == first.command; })) {
    task.command = first.command;
  }
  for (auto& [name, role] : task.roles) {
    if (!task.image) task.image = role.image;
    if (role.image == task.image) role.image.reset();
    if (task.workdir) role.workdir.reset();
    if (task.command) role.command.reset();
    std::erase_if(role.env,
                  [&](const auto& variable) { return std::ranges::count(task.env, variable) != 0; });
  }
  const auto& [name, only] = task.roles.front();
  if (task.roles.size() > 1 || name != "worker" || !plain) return;
  std::tie(task.replicas, task.resources, task.args, task.slots) =
      std::tie(only.replicas, only.resources, only.args, only.slots);
  task.roles.clear();
}

Value finish(Draft& draft) {
  TaskRequest& task = draft.task;
  std::erase_if(task.roles, [](const auto& role) { return role.second.replicas == 0; });
  task.grace = draft.grace.value_or(task.grace);
  if (task.roles.empty()) {
    draft.spec().fault("it has no replicas; give it some");
    return {};
  }
  for (auto& [name, role] : task.roles) replace_pod_names(draft, role);
  merge_mounts(task);
  hoist(task);
  if (!task.image) task.files.clear();
  draft.job.warn_of_the_unread();
  return document_of(task, draft.job.position());
}

}  // namespace

std::optional<Field> Draft::neighbour(std::string_view kind, const std::string& wanted) const {
  for (const Field& other : neighbours) {
    if (other["kind"].raw() != kind || other["metadata"]["name"].raw() != wanted) continue;
    other.take();
    return other;
  }
  return std::nullopt;
}

RoleRequest* Draft::role(std::string_view wanted) {
  const auto found = std::ranges::find_if(
      task.roles, [&](const auto& each) { return each.first == wanted && each.second.replicas > 0; });
  return found == task.roles.end() ? nullptr : &found->second;
}

void Draft::set_queue(const Field& field) {
  const std::string queue = field.word("pool");
  if (queue.empty() || queue == "default") return;
  if (const auto sound = check_identifier(queue); !sound) field.fault(sound.error().message);
  task.pool = PoolName{queue};
}

void Draft::set_priority(const Field& field) {
  const std::string written = lower(field.word("priority"));
  for (const Priority priority : {Priority::Low, Priority::Medium, Priority::High}) {
    if (written.find(name_of(priority)) == std::string::npos) continue;
    task.priority = priority;
    return;
  }
  field.warn("ignored: its name has none of low, medium and high; use --priority");
}

void Draft::set_deadline(const Field& field) {
  if (const auto limit = field.as<Duration>({.least = 1}))
    task.time_limit = std::min(*limit, task.time_limit.value_or(*limit));
}

// Under a queue's care, a job is suspended only until it is admitted.
void Draft::set_suspended(const Field& field) {
  if (field.is_true() && !job["metadata"]["labels"][queue_label]) task.hold = true;
}

void Draft::set_retries(std::string_view policy, std::uint32_t count) {
  if (count == 0) return;
  const bool in_place = lower(policy) == "onfailure" || lower(policy) == "always";
  const std::uint32_t tries = std::min(count, endless_retries);
  RecoveryRequest& recovery = task.fault_tolerance.settings.emplace(
      RecoveryRequest{.restarts = in_place ? tries : 0,
                      .resubmits = !in_place || tries == endless_retries ? tries : 0,
                      .recover_hangs = false});
  if (lower(policy) == "exitcode") recovery.fail_fast = FailFastRequest{.exit_codes_up_to = 127};
}

std::vector<Value> import_manifests(const std::vector<Value>& documents, Notes& notes) {
  Reading reading{.notes = notes};
  std::vector<Field> neighbours;
  std::vector<Value> tasks;
  for (const Value& document : documents) {
    const Value* kind = document.find("kind");
    if (kind != nullptr && (kind->text == "ConfigMap" || kind->text == "Secret"))
      neighbours.emplace_back(document, reading);
  }
  for (const Value& document : documents) {
    Draft draft{.job = {document, reading}, .neighbours = neighbours, .notes = notes};
    if (document.find("kind") == nullptr) {
      tasks.push_back(document);
    } else if (const Importer import = importer_for(draft.job)) {
      read_metadata(draft);
      import(draft);
      tasks.push_back(finish(draft));
    }
  }
  for (const Value& document : documents) {
    const Field other(document, reading);
    if (document.find("kind") == nullptr || importer_for(other) != nullptr || reading.seen[&document])
      continue;
    const std::string kind = other["kind"].raw();
    if (tasks.empty()) {
      other["kind"].fault(in_quotes(kind) +
                          " is no job that Troupe reads; it reads PyTorchJob, TFJob, MPIJob, RayJob and Job");
    } else {
      other["kind"].warn(text("{} is not created{}", in_quotes(kind),
                              kind.starts_with("PersistentVolume")
                                  ? "; an administrator adds a volume with `troupe volume add`"
                                  : ""));
    }
  }
  return tasks;
}

}  // namespace troupe
