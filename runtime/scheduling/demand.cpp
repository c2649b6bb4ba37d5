#include "runtime/scheduling/demand.hpp"

#include <algorithm>

#include "runtime/scheduling/placement.hpp"

namespace troupe {

namespace {

Shape::Part part_of(const Role& role, const Spec* spec, const Footprint& footprint, Bounds bounds) {
  bounds.models = spec != nullptr ? spec->gpu_models : role.gpu_models;
  bounds.only = role.node;
  if (spec != nullptr && footprint.exclusive) bounds.whole = spec->resources;
  // Nodes are often denied or set aside because they are suspect, which is what a probe is for.
  if (role.node) bounds.policies.clear();
  return {.role = role.name,
          .replicas = role.replicas,
          .size = spec != nullptr ? spec->resources : role.resources,
          .bounds = std::move(bounds)};
}

}  // namespace

Shape shape_of(const TaskPlan& plan, const UserName& owner, const NodeRules& rules,
               const Leanings& leanings) {
  Bounds common{.exclude = plan.exclude,
                .group = plan.network.within,
                .leanings = leanings,
                .among = plan.footprint.nodes};
  for (std::uint32_t place = 0; place < rules.policies.size(); ++place) {
    const NodePolicy& policy = rules.policies[place];
    const bool of_type = policy.types.empty() || std::ranges::count(policy.types, plan.type) != 0;
    if (of_type && policy.covers(owner, plan.project)) common.policies.push_back(place);
  }

  Shape shape{.one_group = plan.network.one_group, .spread = plan.footprint.spread};
  const auto add = [&](const Spec* spec) {
    auto& [name, parts] = shape.candidates.emplace_back();
    if (spec != nullptr) name = spec->name;
    for (const Role& role : plan.roles) {
      parts.push_back(part_of(role, role.from_spec ? spec : nullptr, plan.footprint, common));
    }
  };
  for (const Spec& spec : plan.specs) add(&spec);
  if (plan.specs.empty()) add(nullptr);
  const auto is_for_it = [&](const NodeReservation& each) { return each.project == plan.project; };
  if (std::ranges::any_of(rules.reservations, is_for_it)) shape.project = plan.project;
  return shape;
}

std::size_t reach_of(const NodeRules& rules, const std::optional<Duration>& time_limit, Time now) {
  if (rules.reservations.empty()) return 0;
  if (!time_limit) return rules.reservations.size() + 1;
  const auto clear =
      std::ranges::upper_bound(rules.reservations, now + *time_limit, {}, &NodeReservation::from);
  return static_cast<std::size_t>(clear - rules.reservations.begin());
}

std::shared_ptr<const Fence> Fences::fence(const Bounds& bounds, const Ledger& ledger,
                                           const NodeRules& rules) {
  if (const auto found = known_.find(bounds); found != known_.end()) return found->second;
  if (known_.size() >= 1024) known_.clear();
  return known_[bounds] = std::make_shared<const Fence>(fence_of(bounds, ledger, rules));
}

std::vector<Demand> Fences::demands_of(const Shape& shape, std::size_t reach, const Ledger& ledger,
                                       const NodeRules& rules) {
  // A task with no time limit takes a node that is going to leave only if the pool has no other.
  const bool no_choice =
      reach > rules.reservations.size() && std::ranges::all_of(ledger.nodes(), [&](NodeNumber node) {
        return ledger.node(node).profile.leaves_at.has_value();
      });
  std::vector<Demand> demands;
  for (const auto& [spec, parts] : shape.candidates) {
    Demand& demand = demands.emplace_back(Demand{.spec = spec, .one_group = shape.one_group});
    for (const Shape::Part& part : parts) {
      Bounds bounds = part.bounds;
      for (std::uint32_t place = 0; place < std::min(reach, rules.reservations.size()); ++place) {
        const NodeReservation& reservation = rules.reservations[place];
        if (!bounds.only && reservation.project != shape.project && !(reservation.departure && no_choice)) {
          bounds.reservations.push_back(place);
        }
      }
      demand.parts.push_back({.role = part.role,
                              .replicas = part.replicas,
                              .size = part.size,
                              .fence = fence(bounds, ledger, rules),
                              .alone = shape.spread});
      demand.total += part.size * part.replicas;
    }
    if (parts.front().bounds.leanings.shun.empty() || feasible(demand, ledger)) continue;
    demand.feasible.reset();
    for (Demand::Part& part : demand.parts) {
      Bounds bounds = part.fence->bounds;
      bounds.leanings.shun.clear();
      part.fence = fence(bounds, ledger, rules);
    }
  }
  return demands;
}

}  // namespace troupe
