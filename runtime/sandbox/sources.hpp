#pragma once

#include "runtime/model/mount.hpp"
#include "runtime/posix/files.hpp"

namespace troupe {

// The folder that a mount shows, opened with the caller's rights. What is checked is where the descriptor
// really leads, so no link that is changed meanwhile can mislead it. It throws Obstructed.
Fd open_source(const Mount& mount);

// Refuses a mount for writing where nothing could be written.
void check_writable(const Mount& mount, const Fd& source);

}  // namespace troupe
