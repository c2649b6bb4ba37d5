#pragma once

#include <map>
#include <memory>
#include <vector>

#include "runtime/scheduling/fence.hpp"

namespace troupe {

// One way to run a task: with one of its candidate specs, on the nodes that it may use.
struct Demand {
  struct Part {
    std::string role;
    std::uint32_t replicas = 0;
    Resources size;
    std::shared_ptr<const Fence> fence;
    bool alone = false;  // No two replicas of the task share a node.

    // How many of its replicas fit.
    [[nodiscard]] std::int64_t fitting(const Room* room) const {
      const std::int64_t count = room == nullptr ? 0 : room->holds(size);
      return alone ? std::min<std::int64_t>(count, 1) : count;
    }
  };

  std::string spec;
  std::vector<Part> parts;
  Resources total;
  bool one_group = false;
  mutable std::optional<bool>
      feasible;  // Whether the ready nodes could hold it; worked out when first asked.
  // What one round has found out, by the view of the rooms that it asked about.
  struct Finding {
    std::uint64_t view = 0;
    std::uint64_t as_of = 0;
    bool fits = false;
  };
  mutable std::vector<Finding> findings;
};

// What tasks have in common if the same room serves them.
struct Shape {
  struct Part {
    std::string role;
    std::uint32_t replicas = 0;
    Resources size;
    Bounds bounds;
    friend auto operator<=>(const Part&, const Part&) = default;
  };

  std::vector<std::pair<std::string, std::vector<Part>>> candidates;  // By spec, in order of preference.
  bool one_group = false;
  std::string project;  // Only if nodes are set aside for it.
  bool spread = false;
  friend auto operator<=>(const Shape&, const Shape&) = default;
};

Shape shape_of(const TaskPlan& plan, const UserName& owner, const NodeRules& rules,
               const Leanings& leanings = {});

// How many of the administrators' reservations, which are in the order of their starts, a run could meet.
// For one with no time limit, that is one more than there are.
std::size_t reach_of(const NodeRules& rules, const std::optional<Duration>& time_limit, Time now);

// Makes demands of shapes. Fences are costly and few, so each is made once, until nodes or rules change.
class Fences {
 public:
  std::vector<Demand> demands_of(const Shape& shape, std::size_t reach, const Ledger& ledger,
                                 const NodeRules& rules);
  std::shared_ptr<const Fence> fence(const Bounds& bounds, const Ledger& ledger, const NodeRules& rules);
  void clear() { known_.clear(); }

 private:
  std::map<Bounds, std::shared_ptr<const Fence>> known_;
};

}  // namespace troupe
