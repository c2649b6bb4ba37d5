#pragma once

#include <vector>

#include "runtime/model/run.hpp"
#include "runtime/posix/files.hpp"

namespace troupe {

// For a child of the shim, which has one thread. All of these throw Obstructed.

// Gives the process mounts of its own. Without root, that takes a user namespace too.
void leave_mount_namespace(Obstacle if_refused);

// A copy of a mount's source that is attached nowhere yet.
struct MountTree {
  Mount mount;
  Fd tree;
};

std::vector<MountTree> open_trees(const Launch& launch);

// With the rights of the run's user. A missing path is created if the user may do that, except at the top of
// the node's own tree; else its parent is replaced, for this run alone, by a read-only one that has it.
void attach_trees(const Launch& launch, const std::vector<MountTree>& trees);

// On the mount and all below it.
bool restrict_mounts(const Fd& tree, std::uint64_t attributes);

// Moves the caller into the namespaces of that process of the run; its children also into the container's
// processes.
Result<> join_namespaces(const Launch& launch, pid_t member);

}  // namespace troupe
