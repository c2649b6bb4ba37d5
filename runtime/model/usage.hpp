#pragma once

#include <optional>
#include <vector>

#include "runtime/base/time.hpp"
#include "runtime/model/ids.hpp"

namespace troupe {

enum class Metric : std::uint8_t;  // Of metrics.hpp.

// One metric over some time. Any of its numbers may be NaN, as a loss can be.
struct Figure {
  Metric metric{};
  std::optional<GpuId> gpu;
  double average = 0;
  double least = 0;
  double most = 0;
  Duration measured{};  // For how much of the time it was known.

  friend bool operator==(const Figure&, const Figure&) = default;
};

// What was measured over a span of time. A metric that is not listed is unknown.
struct Usage {
  Duration span{};
  std::vector<Figure> figures;

  friend bool operator==(const Usage&, const Usage&) = default;
};

struct RunUsage {
  RunKey key;
  Uptime until;
  Usage usage;

  friend bool operator==(const RunUsage&, const RunUsage&) = default;
};

// Unlike a Report it is said once, so one that is lost leaves a gap.
struct UsageReport {
  Uptime sent_at;
  std::vector<RunUsage> runs;

  friend bool operator==(const UsageReport&, const UsageReport&) = default;
};

}  // namespace troupe
