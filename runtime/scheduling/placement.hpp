#pragma once

#include <functional>
#include <optional>
#include <tuple>

#include "runtime/scheduling/demand.hpp"
#include "runtime/scheduling/size_mix.hpp"
#include "runtime/scheduling/sketch.hpp"

namespace troupe {

// How well a node suits a replica; the lowest is taken first, and ties go by name. For nodes of one likeness
// only the last part may differ, and none if they are idle.
using Taste = std::function<std::tuple<double, Gpus, Duration>(NodeNumber, const Room&, const Resources&)>;

// The node where it strands least; then the fullest; then the one that stays busy longest anyway, so that
// others come free whole.
Taste packing(const SizeMix& mix, const Ledger& ledger, Time now);

// A place for every replica, in the tightest network group and on first-choice nodes where that can be.
std::optional<Placement> place(const Demand& demand, const Sketch& rooms, const Taste& taste);

bool fits(const Demand& demand, const Sketch& rooms);
// How many replicas of one role do, whatever the others need.
std::int64_t room_for(const Demand::Part& part, const Sketch& rooms);
// Whether the ready nodes could hold it once their tasks have ended.
bool feasible(const Demand& demand, const Ledger& ledger);
// Whether these nodes could, if nothing ran on them.
bool could_hold(const std::vector<Node>& nodes, const TaskPlan& plan);

}  // namespace troupe
