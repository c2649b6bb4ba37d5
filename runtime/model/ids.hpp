#pragma once

#include <cstdint>
#include <string>

#include "runtime/base/strong.hpp"

namespace troupe {

using TaskId = Strong<struct TaskTag, std::uint64_t>;
using AttemptNumber = Strong<struct AttemptTag, std::uint32_t>;  // From 1; 0 before the first placement.
using ReplicaIndex = Strong<struct ReplicaTag, std::uint32_t>;   // Across all roles; also the rank.
using RunNumber = Strong<struct RunTag, std::uint32_t>;          // From 1, within an attempt.
using GpuId = Strong<struct GpuTag, std::uint32_t>;              // As in CUDA_VISIBLE_DEVICES.
using Pid = Strong<struct PidTag, std::int32_t>;
using Port = Strong<struct PortTag, std::uint16_t>;
using Epoch = Strong<struct EpochTag, std::uint64_t>;              // Counts the starts of a process.
using Incarnation = Strong<struct IncarnationTag, std::uint64_t>;  // Orders the starts of an actor.
using NodeName = Strong<struct NodeTag, std::string>;
using PoolName = Strong<struct PoolTag, std::string>;
using UserName = Strong<struct UserTag, std::string>;
using PlanDigest = Strong<struct PlanTag, std::string>;

// One run of one replica: the unit that starts at most once and has one log.
struct RunKey {
  TaskId task;
  AttemptNumber attempt;
  ReplicaIndex replica;
  RunNumber run{1};
  friend auto operator<=>(const RunKey&, const RunKey&) = default;
};

}  // namespace troupe
