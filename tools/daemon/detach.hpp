#pragma once

#include "tools/daemon/local_mode.hpp"

namespace troupe {

// Starts local mode in the background, and returns its greeting once it is ready. It forks, so the
// process must have no other thread.
Result<std::string> start_detached(const LocalOptions& options);

}  // namespace troupe
