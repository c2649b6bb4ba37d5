#pragma once

#include <sys/types.h>

#include "runtime/model/run.hpp"
#include "runtime/posix/frames.hpp"

namespace troupe {

// Starts the process that serves one session. As a child of the shim it is frozen and killed with the
// replica, and no client can hold the shim up.
Result<pid_t> fork_usher(const Launch& launch, pid_t anchor, const SessionRequest& request, const Fd& frames);

}  // namespace troupe
