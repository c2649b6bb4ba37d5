#include "runtime/scheduling/placement.hpp"

#include <algorithm>
#include <utility>

namespace troupe {
namespace {

struct Candidate {
  const Node* node = nullptr;
  Room room;
};

bool suits(const Node& node, const Role& role) {
  const auto same = [&](const std::string& model) { return lower(model) == lower(node.capacity.gpu_model); };
  return role.gpu_models.empty() || std::ranges::any_of(role.gpu_models, same);
}

std::vector<Candidate> candidates_for(const Ledger& ledger, const TaskPlan& plan, Against against) {
  std::vector<Candidate> candidates;
  for (const auto& [name, entry] : ledger.nodes()) {
    if (std::ranges::count(plan.exclude, name) != 0) continue;
    if (against == Against::EmptyNodes) {
      candidates.push_back({.node = &entry.node, .room = Room({.capacity = entry.node.capacity})});
    } else if (entry.node.status == NodeStatus::Ready) {
      candidates.push_back(
          {.node = &entry.node, .room = against == Against::FreeRoom ? entry.room : Room(entry.node)});
    }
  }
  return candidates;
}

void add(Resources& sum, const Resources& each, std::int64_t times = 1) {
  sum.gpus += each.gpus * times;
  sum.cpus += each.cpus * times;
  sum.memory += each.memory * times;
}

// Sizes up one role on its own, or all of them if `role` is null.
Shortage survey(const std::vector<Candidate>& candidates, const TaskPlan& plan, const Role* role) {
  Shortage result{.role = role};
  for (const Role& each : plan.roles) {
    if (role == nullptr || role == &each) add(result.needed, each.resources, each.replicas);
  }
  bool any = false;
  for (const auto& [node, room] : candidates) {
    if (role != nullptr && !suits(*node, *role)) continue;
    any = true;
    const Resources free = room.free();
    add(result.available, free);
    result.largest = {.gpus = std::max(result.largest.gpus, free.gpus),
                      .cpus = std::max(result.largest.cpus, free.cpus),
                      .memory = std::max(result.largest.memory, free.memory)};
    if (role != nullptr) result.room_for += room.holds(role->resources);
  }
  if (result.needed.memory > result.available.memory) result.kind = Shortage::Kind::Memory;
  if (result.needed.cpus > result.available.cpus) result.kind = Shortage::Kind::Cpus;
  if (result.needed.gpus > result.available.gpus) result.kind = Shortage::Kind::Gpus;
  if (!any) result.kind = Shortage::Kind::NoNode;
  return result;
}

// Places the largest role first, on the fullest nodes that take it. The first try succeeds for one role;
// roles of different shapes can get in each other's way, so it backtracks, for a bounded number of steps.
class Search {
 public:
  Search(std::vector<Candidate> candidates, const TaskPlan& plan) : candidates_(std::move(candidates)) {
    std::size_t first = 0;
    for (const Role& role : plan.roles) {
      parts_.push_back({.role = &role, .first = first});
      first += role.replicas;
    }
    std::ranges::stable_sort(parts_, std::greater{}, [](const Part& part) { return part.role->resources; });
    placement_.resize(first);
  }

  std::optional<Placement> run() {
    if (!place_part(0)) return std::nullopt;
    return std::move(placement_);
  }

 private:
  struct Part {
    const Role* role = nullptr;
    std::size_t first = 0;  // Its first replica's index.
    std::vector<Candidate*> order;
  };

  bool place_part(std::size_t number) {
    if (number == parts_.size()) return true;
    Part& part = parts_[number];
    std::vector<std::pair<Gpus, Candidate*>> usable;
    std::int64_t room_for = 0;
    for (Candidate& candidate : candidates_) {
      const auto holds = suits(*candidate.node, *part.role) ? candidate.room.holds(part.role->resources) : 0;
      if (holds > 0) usable.emplace_back(candidate.room.free().gpus, &candidate);
      room_for += holds;
    }
    if (std::cmp_less(room_for, part.role->replicas)) return false;
    std::ranges::stable_sort(usable, {}, &std::pair<Gpus, Candidate*>::first);
    part.order.clear();
    for (const auto& [free, candidate] : usable) part.order.push_back(candidate);
    return fill(number, 0, 0);
  }

  // Puts the part's replicas from `done` on onto the nodes from `position` on.
  bool fill(std::size_t number, std::size_t position, std::size_t done) {
    const Part& part = parts_[number];
    if (done == part.role->replicas) return place_part(number + 1);
    const Resources& size = part.role->resources;
    for (; position < part.order.size() && patience_ > 0; ++position) {
      auto& [node, room] = *part.order[position];
      const auto most = std::min<std::size_t>(room.holds(size), part.role->replicas - done);
      for (std::size_t count = 0; count < most; ++count) {
        Slot& slot = placement_[part.first + done + count];
        slot = {
            .node = node->name, .address = node->address, .gpus = room.choose_gpus(size), .resources = size};
        room.take(slot);
      }
      for (std::size_t count = most; count > 0; --count) {
        if (patience_ > 0 && fill(number, position + 1, done + count)) return true;
        room.give_back(placement_[part.first + done + count - 1]);
        patience_ -= static_cast<std::int64_t>(candidates_.size());
      }
    }
    return false;
  }

  std::vector<Candidate> candidates_;
  std::vector<Part> parts_;
  Placement placement_;
  std::int64_t patience_ = 50'000;  // Spent only on backtracking.
};

}  // namespace

tl::expected<Placement, Shortage> place(const Ledger& ledger, const TaskPlan& plan, Against against) {
  std::vector<Candidate> candidates = candidates_for(ledger, plan, against);
  for (const Role& role : plan.roles) {
    const Shortage alone = survey(candidates, plan, &role);
    if (std::cmp_less(alone.room_for, role.replicas)) return tl::unexpected(alone);
  }
  const Shortage together = survey(candidates, plan, nullptr);
  if (together.kind != Shortage::Kind::Shape) return tl::unexpected(together);
  if (auto placement = Search(std::move(candidates), plan).run()) return std::move(*placement);
  return tl::unexpected(together);
}

}  // namespace troupe
