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

const Role& TaskPlan::largest_role() const { return *std::ranges::max_element(roles, {}, &Role::resources); }

}  // namespace troupe
