#include <re2/re2.h>

#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/frameworks/environment.hpp"
#include "runtime/importers/draft.hpp"

namespace troupe {

namespace {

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

}  // namespace

Value assemble(Draft& draft) {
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

}  // namespace troupe
