#pragma once

#include "runtime/machine/packet_counter.hpp"
#include "runtime/model/preparation.hpp"
#include "runtime/shim/run_folder.hpp"

namespace troupe {

// Plans the run's control groups, and the numbers by which CUDA then knows its GPUs.
void confine(const PreparationStep& step, const RunFolder& folder, Prepared& prepared);

std::optional<PacketCounter> packet_counter_of(const RunFolder& folder);

// For a shim that was killed before it could.
void release_groups(const RunFolder& folder);

}  // namespace troupe
