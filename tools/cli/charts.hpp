#pragma once

#include "runtime/views/metrics_view.hpp"
#include "tools/cli/command.hpp"
#include "tools/cli/layout.hpp"

namespace troupe {

// Series in a terminal, and as CSV.

using Trend = std::vector<std::optional<double>>;

Trend averages_of(const SeriesView& series);

// One character for each value, from 0 or the least to the greatest. A gap is a space, and NaN is `!`.
std::string sparkline(const Trend& values);
// Several lines high, with its scale.
std::string bar_chart(const SeriesView& series, Time since, Time until);

std::string shown(const std::optional<Measure>& measure, Unit unit);

// A table of their summaries and trends. `labels` has the cells that come first in each row.
std::string series_table(const std::vector<SeriesView>& series, const Strings& titles,
                         const std::vector<Strings>& labels);
std::string series_csv_header(Strings titles);
std::string series_csv(const SeriesView& series, const Strings& labels);

// With --since, --until, --points and --csv before these.
std::vector<Option> range_options(const char* since_help, const std::vector<Option>& more);
// For a terminal, it asks for as many points as fit beside so many columns.
void read_range(const Arguments& arguments, RangeQuery& query, std::size_t beside);
std::string range_line(Time since, Time until, Duration step);

}  // namespace troupe
