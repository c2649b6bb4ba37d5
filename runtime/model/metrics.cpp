#include "runtime/model/metrics.hpp"

#include <cmath>

#include "runtime/base/format.hpp"

namespace troupe {

Unit unit_of(Metric metric) {
  using enum Metric;
  switch (metric) {
    case GpuUtilisation:
    case IoWait:
    case Fragmentation: return Unit::Percent;
    case GpuMemory:
    case Memory:
    case MemoryCapacity:
    case MemoryAllocation: return Unit::Size;
    case NetworkSent:
    case NetworkReceived:
    case DiskRead:
    case DiskWritten: return Unit::SizeRate;
    case Cpu:
    case CpuCapacity:
    case CpuAllocation: return Unit::Cores;
    case StepRate:
    case RequestRate:
    case ErrorRate: return Unit::Rate;
    case CheckpointAge:
    case Latency:
    case LatencyP95: return Unit::Seconds;
    default: return Unit::Number;
  }
}

Blend blend_of(Metric metric) {
  using enum Metric;
  switch (metric) {
    case GpuUtilisation:
    case IoWait:
    case Loss:
    case StepRate:
    case Latency:
    case Fragmentation: return Blend::Mean;
    case Step:
    case LatencyP95: return Blend::Highest;
    case CheckpointAge: return Blend::Lowest;
    default: return Blend::Sum;
  }
}

std::string amount_of(double value, Unit unit) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value < 0 ? "-Infinity" : "Infinity";
  if (std::abs(value) > 1e15) return text("{:.3g}", value);
  std::string number = std::abs(value) >= 100 ? text("{:.0f}", value) : text("{:.3g}", value);
  switch (unit) {
    case Unit::Percent: return text("{:.0f}%", value);
    case Unit::Size: return to_text(Bytes{std::llround(value)});
    case Unit::SizeRate: return to_text(Bytes{std::llround(value)}) + "/s";
    case Unit::Cores: return text("{:.2f}", value);
    case Unit::Rate: return number + "/s";
    case Unit::Seconds:
      return value >= 60 && value < 1e9 ? to_text(of_seconds(std::round(value))) : number + "s";
    case Unit::Number: break;
  }
  return number;
}

}  // namespace troupe
