#pragma once

#include <cstdint>

#include "runtime/base/names.hpp"

// The values of each enum follow its twin in schemas/records.capnp. Add new ones at the end.
namespace troupe {

enum class Status : std::uint8_t {
  Pending,
  Queued,
  PartiallyPending,
  Running,
  Succeeded,
  Failed,
  Error,
  Stopping,
  Stopped
};
constexpr auto names(Status /*tag*/) {
  return name_list("Pending", "Queued", "PartiallyPending", "Running", "Succeeded", "Failed", "Error",
                   "Stopping", "Stopped");
}

constexpr bool is_final(Status status) {
  return status == Status::Succeeded || status == Status::Failed || status == Status::Error ||
         status == Status::Stopped;
}

enum class Substatus : std::uint8_t {
  None,
  Held,
  Ending,
  NodeUnreachable,
  Restarting,
  Resubmitting,
  Preempting,
  Stalled,
  Diagnosing,
  DebugHolding,
  Blocked
};
constexpr auto names(Substatus /*tag*/) {
  return name_list("None", "Held", "Ending", "NodeUnreachable", "Restarting", "Resubmitting", "Preempting",
                   "Stalled", "Diagnosing", "DebugHolding", "Blocked");
}

enum class ReplicaStatus : std::uint8_t { Pending, Preparing, Running, Succeeded, Failed, Stopped, Lost };
constexpr auto names(ReplicaStatus /*tag*/) {
  return name_list("Pending", "Preparing", "Running", "Succeeded", "Failed", "Stopped", "Lost");
}

enum class Reason : std::uint8_t {
  None,
  InsufficientResources,
  Fragmentation,
  Reserved,
  ExitCode,
  StartFailed,
  StartTimeout,
  TimeLimit,
  ReplicaLost,
  PeerFailed,
  StopRequested,
  NodeUnreachable,
  NodeLost,
  Evicted,
  Held,
  Restored,
  Thawed,
  Preempted,
  UserQuota,
  ProjectQuota,
  PoolQuota,
  NodePolicy,
  NetworkGroup,
  PoolPaused,
  Preempting,
  Hang,
  OutOfMemory,
  ImagePull,
  Mount,
  ContainerRuntime,
  HealthCheck,
  GpuFault,
  Dependency,
  ArrayLimit,
  DependencyFailed,
};
constexpr auto names(Reason /*tag*/) {
  return name_list("None", "InsufficientResources", "Fragmentation", "Reserved", "ExitCode", "StartFailed",
                   "StartTimeout", "TimeLimit", "ReplicaLost", "PeerFailed", "StopRequested",
                   "NodeUnreachable", "NodeLost", "Evicted", "Held", "Restored", "Thawed", "Preempted",
                   "UserQuota", "ProjectQuota", "PoolQuota", "NodePolicy", "NetworkGroup", "PoolPaused",
                   "Preempting", "Hang", "OutOfMemory", "ImagePull", "Mount", "ContainerRuntime",
                   "HealthCheck", "GpuFault", "Dependency", "ArrayLimit", "DependencyFailed");
}

enum class Stage : std::uint8_t { Submission, Queuing, Preparation, Running, Completion };
constexpr auto names(Stage /*tag*/) {
  return name_list("submission", "queuing", "environment preparation", "running", "completion");
}

}  // namespace troupe
