#pragma once

#include <sys/types.h>

#include "runtime/shim/run_folder.hpp"

namespace troupe {

struct SpawnedShim {
  pid_t pid = 0;
  Fd connection;
};

// The control socket listens before the shim exists. So from this call on, whatever becomes of the agent,
// a refused connection means that no shim is there.
Result<SpawnedShim> spawn_shim(const Launch& launch, const RunFolder& folder, const Path& log_root,
                               const std::vector<Fd>& holds);

}  // namespace troupe
