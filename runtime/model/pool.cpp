#include "runtime/model/pool.hpp"

#include <algorithm>

namespace troupe {

Spec PoolSpec::spec() const {
  Spec resolved{.name = name, .resources = amounts(), .gpu_models = gpu_model.each};
  resolved.resources.cpus = cpus.value_or(one_cpu);
  return resolved;
}

Quota Pool::quota_of(const UserName& user) const {
  const auto own = users.find(user.value);
  if (own == users.end()) return user_quota;
  return {.gpus = own->second.gpus ? own->second.gpus : user_quota.gpus,
          .cpus = own->second.cpus ? own->second.cpus : user_quota.cpus,
          .memory = own->second.memory ? own->second.memory : user_quota.memory};
}

Quota Pool::quota_of_project(const std::string& project) const {
  const auto own = projects.find(project);
  if (own == projects.end()) return {};
  return {.gpus = own->second.gpus, .cpus = own->second.cpus, .memory = own->second.memory};
}

bool Project::has(const UserName& user) const {
  return std::ranges::count(members, user) + std::ranges::count(admins, user) != 0;
}

}  // namespace troupe
