#pragma once

#include "tools/daemon/agent.hpp"

namespace troupe {

// Fills in what the options leave open from a Slurm allocation, and gives the agent a home of its own. It
// throws Failure.
void lodge_in(const Allocation& allocation, AgentOptions& options, const Say& say);

}  // namespace troupe
