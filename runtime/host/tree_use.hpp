#pragma once

#include "runtime/model/reading.hpp"

namespace troupe {

struct TreeSight {
  TreeUse use;  // Its memory is what is resident, in which a shared page counts for each process.
  std::vector<Pid> processes;
  bool shares_memory = false;  // Enough for that to matter.
};

// Of all that descends from `root`, without itself. Empty if nothing does.
std::optional<TreeSight> measure_tree(Pid root);

// With each shared page counted once. It is slow.
std::optional<Bytes> proportional_memory(const std::vector<Pid>& processes);

}  // namespace troupe
