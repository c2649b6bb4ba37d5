#pragma once

#include <sys/types.h>

#include "runtime/model/run.hpp"
#include "runtime/posix/files.hpp"

namespace troupe {

// A run's control groups, as the agent has planned them.

Result<> make_groups(const Confinement& confinement);

// For a process with one thread.
Result<> join_groups(const Confinement& confinement);
// As `fork`, for a process with one thread. Moving into a group of version 2 takes milliseconds, so where the
// kernel can, the child is born there; that group is then taken out of `to_join`.
pid_t fork_into(Confinement& to_join);

// Those that have no process left, and their parent if they were its last.
void remove_groups(const Confinement& confinement);

struct MemoryRecord {
  std::int64_t kills = 0;
  Bytes peak;
};

// Empty if no group counts memory.
std::optional<MemoryRecord> read_memory(const Confinement& confinement);

// How many processes the kernel has killed for lack of memory, on the whole machine.
std::int64_t memory_kills();

// A program for a group of version 2, which allows all devices but these. Empty if the kernel refuses it.
Fd load_device_filter(const std::vector<std::uint64_t>& denied);

}  // namespace troupe
