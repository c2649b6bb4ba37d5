#pragma once

#include "runtime/model/reading.hpp"

namespace troupe {

inline constexpr std::size_t largest_metrics_page = std::size_t{4} << 20U;

// Of Prometheus's text format, or OpenMetrics. A line that is neither is passed over, and what the page does
// not show stays unknown.
Served read_metrics_page(std::string_view page, const MetricsPage& names);

// Of the requests between two readings, interpolated within a bucket.
std::optional<double> quantile_between(const Served& before, const Served& after, double quantile);

}  // namespace troupe
