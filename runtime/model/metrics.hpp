#pragma once

#include "runtime/base/names.hpp"
#include "runtime/model/usage.hpp"

namespace troupe {

// docs/monitoring.md defines each. Their numbers are stored, so add new ones at the end.
enum class Metric : std::uint8_t {
  GpuUtilisation,
  GpuMemory,
  Cpu,
  Memory,
  NetworkSent,
  NetworkReceived,
  DiskRead,
  DiskWritten,
  IoWait,
  Step,
  Loss,
  StepRate,
  CheckpointAge,
  RequestRate,
  ErrorRate,
  Latency,
  LatencyP95,
  // Of a whole service.
  Ready,
  Restarts,
  // Of pools and nodes.
  GpuCapacity,
  GpuAllocation,
  CpuCapacity,
  CpuAllocation,
  MemoryCapacity,
  MemoryAllocation,
  Fragmentation,
  QueuedTasks,
  QueuedGpus
};
constexpr auto names(Metric /*tag*/) {
  return name_list("gpu_utilisation", "gpu_memory", "cpu", "memory", "network_sent", "network_received",
                   "disk_read", "disk_written", "io_wait", "step", "loss", "step_rate", "checkpoint_age",
                   "request_rate", "error_rate", "latency", "latency_p95", "ready", "restarts",
                   "gpu_capacity", "gpu_allocation", "cpu_capacity", "cpu_allocation", "memory_capacity",
                   "memory_allocation", "fragmentation", "queued_tasks", "queued_gpus");
}

constexpr bool is_of_replica(Metric metric) { return metric < Metric::Ready; }

enum class Unit : std::uint8_t { Number, Percent, Size, SizeRate, Cores, Rate, Seconds };
constexpr auto names(Unit /*tag*/) {
  return name_list("number", "percent", "bytes", "bytes_per_second", "cores", "per_second", "seconds");
}

Unit unit_of(Metric metric);

// How the figures of GPUs give a replica's, and those of replicas a task's.
enum class Blend : std::uint8_t { Sum, Mean, Highest, Lowest };

Blend blend_of(Metric metric);

// For people: `1.5Gi`, `93%`, `NaN`.
std::string amount_of(double value, Unit unit);

inline Figure steady(Metric metric, double value, Duration span) {
  return {.metric = metric, .average = value, .least = value, .most = value, .measured = span};
}

}  // namespace troupe
