#pragma once

#include <tl/expected.hpp>

#include <cstdint>
#include <optional>

#include "runtime/model/plan.hpp"
#include "runtime/scheduling/ledger.hpp"

namespace troupe {

// The constraint that kept a gang from being placed.
struct Shortage {
  enum class Kind : std::uint8_t {
    NoNode,  // Every node is excluded, not ready, or of another GPU model.
    Gpus,
    Cpus,
    Memory,
    Shape,  // There is enough in all, but not in pieces of the replicas' sizes.
  };

  Kind kind = Kind::Shape;
  const Role* role = nullptr;  // In the plan; null when it is the roles together that do not fit.
  Resources needed;            // By that role, or by all.
  Resources available;         // On the nodes that it may use.
  Resources largest;           // The most of each on any one of those nodes.
  std::int64_t room_for = 0;   // Replicas of that role.
};

// The free room of the ready nodes; those nodes once their tasks have ended; all nodes, with nothing on them.
enum class Against : std::uint8_t { FreeRoom, ReadyNodes, EmptyNodes };

// A place for every replica, or the reason why there is none.
tl::expected<Placement, Shortage> place(const Ledger& ledger, const TaskPlan& plan, Against against);

}  // namespace troupe
