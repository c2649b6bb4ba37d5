#include "runtime/model/plan.hpp"

#include <algorithm>
#include <stdexcept>

namespace troupe {

std::uint32_t TaskPlan::replica_count() const {
  std::uint32_t count = 0;
  for (const Role& role : roles) count += role.replicas;
  return count;
}

const Role& TaskPlan::role_of(ReplicaIndex replica) const {
  std::uint32_t end = 0;
  for (const Role& role : roles) {
    end += role.replicas;
    if (replica.value < end) return role;
  }
  throw std::out_of_range("the plan has no such replica");
}

ReplicaIndex TaskPlan::first_of(const Role& role) const {
  ReplicaIndex first;
  for (auto each = roles.begin(); &*each != &role; ++each) first.value += each->replicas;
  return first;
}

const Role& TaskPlan::largest_role() const { return *std::ranges::max_element(roles, {}, &Role::resources); }

Resources TaskPlan::total() const {
  Resources sum;
  for (const Role& role : roles) sum += role.resources * role.replicas;
  return sum;
}

TaskPlan TaskPlan::sized_as(const std::string& spec) const {
  TaskPlan sized = *this;
  const auto chosen = std::ranges::find(specs, spec, &Spec::name);
  for (Role& role : sized.roles) {
    if (chosen == specs.end() || !role.from_spec) continue;
    role.resources = chosen->resources;
    role.gpu_models = chosen->gpu_models;
  }
  return sized;
}

std::vector<PoolName> TaskPlan::pools() const {
  std::vector<PoolName> all{pool};
  all.insert(all.end(), fallback_pools.begin(), fallback_pools.end());
  return all;
}

}  // namespace troupe
