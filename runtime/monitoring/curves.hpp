#pragma once

#include <algorithm>
#include <map>

#include "runtime/monitoring/spread.hpp"

namespace troupe {

// A range of time, cut into bins. The last may be short.
struct Grid {
  Time since;
  Time until;
  Duration step{};

  // With at most so many bins, of whole seconds.
  static Grid over(Time since, Time until, std::size_t most, Duration least_step);

  [[nodiscard]] std::size_t size() const { return until > since ? bin_of(until - 1us) + 1 : 0; }
  [[nodiscard]] std::size_t bin_of(Time time) const {
    return static_cast<std::size_t>((time - since) / step);
  }
  [[nodiscard]] Time start_of(std::size_t bin) const { return since + step * static_cast<std::int64_t>(bin); }

  // Calls `visit` with each bin that the span touches, and the time that they share.
  template <class Visit>
  void share(Time from, Time to, const Visit& visit) const {
    to = std::min(to, until);
    for (from = std::max(from, since); from < to;) {
      const std::size_t bin = bin_of(from);
      const Time end = std::min(start_of(bin + 1), to);
      visit(bin, end - from);
      from = end;
    }
  }
};

// One metric on a grid.
struct Curve {
  std::vector<Spread> bins;
  Spread whole;
  Spread last;
  double total = 0;  // Its integral over seconds.
};

struct CurveKey {
  Metric metric{};
  std::optional<GpuId> gpu;

  friend auto operator<=>(const CurveKey&, const CurveKey&) = default;
};

using Curves = std::map<CurveKey, Curve>;

// A subject's usages are added oldest first.
void plot(Curves& curves, const Grid& grid, Time from, const Usage& usage);
// Adds those of a replica to those of its task, with its GPUs blended.
void blend(Curves& into, const Curves& part);

// Null if it is unknown.
const Curve* curve_of(const Curves& curves, Metric metric);
std::optional<double> average_of(const Curves& curves, Metric metric);

}  // namespace troupe
