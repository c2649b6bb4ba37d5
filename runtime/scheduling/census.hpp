#pragma once

#include "runtime/model/board.hpp"
#include "runtime/model/metrics.hpp"
#include "runtime/scheduling/pool_state.hpp"

namespace troupe {

// A pool and its nodes at one moment, as figures that stand for `span`.
struct Census {
  Usage pool;
  std::vector<std::pair<NodeName, Usage>> nodes;
};

Census census_of(const PoolState& state, const Board& board, Duration span);

}  // namespace troupe
