#pragma once

#include <vector>

#include "runtime/model/node_rules.hpp"
#include "runtime/scheduling/ledger.hpp"

namespace troupe {

// What keeps a role off a node, however much room the node has.
enum class Bar : std::uint8_t { None, Absent, Excluded, Model, Group, Policy, SetAside };

// All that bears on which nodes a role may use. Policies and reservations are given by their places in the
// pool's NodeRules.
struct Bounds {
  std::vector<NodeName> exclude;
  Strings models;
  std::string group;
  std::vector<std::uint32_t> policies;
  std::vector<std::uint32_t> reservations;
  std::optional<NodeName> only;
  Leanings leanings;
  std::vector<NodeName> among;  // Any, if empty.
  Resources whole;              // Only nodes with just so many GPUs and CPUs, which a replica then fills.
  friend auto operator<=>(const Bounds&, const Bounds&) = default;
};

struct Fence {
  Bounds bounds;
  std::vector<Bar> bars;                 // By node number.
  std::vector<NodeNumber> open;          // In the order of their names.
  std::vector<std::uint8_t> reluctance;  // By node number, the lowest first; empty if all are equal.
  Strings policies;                      // The names of those that bar some node.
  Strings reservations;
};

Fence fence_of(Bounds bounds, const Ledger& ledger, const NodeRules& rules);

}  // namespace troupe
