#pragma once

#include "runtime/model/run.hpp"
#include "runtime/posix/files.hpp"

namespace troupe {

// What runc hands to the guest, which is a container's first process.
enum GuestDescriptor : std::uint8_t {
  ChannelFd = 3,   // The program sends a byte, reads the Launch to its end, and says why if it cannot start.
  LifelineFd = 4,  // When it ends, so does the container.
};

struct RunningContainer {
  pid_t init = 0;  // A child of the caller.
  pid_t program = 0;
  Fd lifeline;
};

// For a child of the shim, whose mounts it changes. It returns once the program runs, and throws Failure.
RunningContainer start_container(const Launch& launch, const Container& container);

}  // namespace troupe
