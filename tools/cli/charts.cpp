#include "tools/cli/charts.hpp"

#include "runtime/formats/csv.hpp"
#include "tools/cli/output.hpp"

namespace troupe {
namespace {

constexpr std::array<const char*, 9> blocks{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};

struct Scale {
  double least = 0;
  double most = 0;

  explicit Scale(const Trend& values) {
    for (const auto& value : values) {
      if (!value || !std::isfinite(*value)) continue;
      least = std::min(least, *value);
      most = std::max(most, *value);
    }
  }

  // Of a row, counted from the bottom. A value of 0 still has a mark, unlike one that is unknown.
  [[nodiscard]] std::string draw(const Trend& values, int row, int rows) const {
    std::string line;
    for (const auto& value : values) {
      if (!value || !std::isfinite(*value)) {
        line += value && row == 0 ? "!" : " ";
        continue;
      }
      const double share = most > least ? ((*value / 2) - (least / 2)) / ((most / 2) - (least / 2)) : 0;
      const long eighths = 1 + std::lround(share * ((8 * rows) - 1));
      line += blocks.at(static_cast<std::size_t>(std::clamp(eighths - (8L * row), 0L, 8L)));
    }
    return line;
  }
};

std::string cell_of(const std::optional<Measure>& measure) { return measure ? to_value(*measure).text : ""; }

}  // namespace

Trend averages_of(const SeriesView& series) {
  Trend values;
  values.reserve(series.points.size());
  for (const PointView& point : series.points)
    values.push_back(point.average ? std::optional(point.average->value) : std::nullopt);
  return values;
}

std::string sparkline(const Trend& values) { return Scale(values).draw(values, 0, 1); }

std::string bar_chart(const SeriesView& series, Time since, Time until) {
  constexpr int rows = 8;
  constexpr std::size_t least_width = 60;
  Trend values;
  for (const auto& value : averages_of(series))
    values.insert(values.end(), std::max<std::size_t>(least_width / series.points.size(), 1), value);
  const Scale scale(values);
  std::string out;
  for (int row = rows - 1; row >= 0; --row) {
    const bool marked = row == 0 || row == rows - 1;
    const std::string mark = marked ? amount_of(row == 0 ? scale.least : scale.most, series.unit) : "";
    std::string line = text("{:>10} {}{}", mark, marked ? "┤" : "│", scale.draw(values, row, rows));
    out += line.erase(line.find_last_not_of(' ') + 1) + "\n";
  }
  return out + text("{:12}{} to {}\n", "", local_time(since), local_time(until));
}

std::string shown(const std::optional<Measure>& measure, Unit unit) {
  return measure ? amount_of(measure->value, unit) : unknown;
}

std::string series_table(const std::vector<SeriesView>& series, const Strings& titles,
                         const std::vector<Strings>& labels) {
  std::vector<TableColumn> columns;
  for (const std::string& title : titles) columns.push_back({.title = title});
  columns.insert(columns.end(), {{.title = "METRIC"},
                                 {.title = "LAST"},
                                 {.title = "AVERAGE", .dispensable = 1},
                                 {.title = "MIN", .dispensable = 3},
                                 {.title = "MAX", .dispensable = 2},
                                 {.title = "TOTAL", .dispensable = 4},
                                 {.title = "TREND"}});
  std::vector<Strings> rows;
  for (const SeriesView& each : series) {
    const Unit summed = each.unit == Unit::SizeRate ? Unit::Size : Unit::Number;
    const std::string total =
        each.total ? shown(each.total, each.unit == Unit::Cores ? Unit::Seconds : summed) : "";
    Strings& row = rows.emplace_back(labels.at(rows.size()));
    row.insert(row.end(), {text("{}", each.metric), shown(each.last, each.unit),
                           shown(each.average, each.unit), shown(each.minimum, each.unit),
                           shown(each.maximum, each.unit), total, sparkline(averages_of(each))});
  }
  return render_table(std::move(columns), std::move(rows), Style::of_stdout());
}

std::string series_csv_header(Strings titles) {
  titles.insert(titles.end(), {"metric", "unit", "time", "average", "minimum", "maximum"});
  return csv_row(titles);
}

// The numbers go past `csv_row`, which would take a negative one for a formula.
std::string series_csv(const SeriesView& series, const Strings& labels) {
  Strings cells = labels;
  cells.insert(cells.end(), {text("{}", series.metric), text("{}", series.unit)});
  const std::string line = csv_row(cells);
  const std::size_t end = line.find_last_not_of("\r\n") + 1;
  std::string out;
  for (const PointView& point : series.points) {
    out += text("{},{},{},{},{}{}", line.substr(0, end), point.time, cell_of(point.average),
                cell_of(point.minimum), cell_of(point.maximum), line.substr(end));
  }
  return out;
}

std::vector<Option> range_options(const char* since_help, const std::vector<Option>& more) {
  std::vector<Option> all{{"--since", "T", since_help},
                          {"--until", "T", "Before then"},
                          {"--points", "N", "At most so many in a trend, up to 1000"},
                          {"--csv", nullptr, "Print CSV"}};
  all.insert(all.end(), more.begin(), more.end());
  return all;
}

void read_range(const Arguments& arguments, RangeQuery& query, std::size_t beside) {
  if (arguments.json() && arguments.has("--csv"))
    throw Failure(Fault::Invalid, "--json and --csv are two formats; give one");
  query.since = arguments.past_moment("--since");
  query.until = arguments.past_moment("--until");
  if (!arguments.json() && !arguments.has("--csv")) {
    query.points = static_cast<std::uint32_t>(
        std::clamp<std::size_t>(terminal_width().value_or(110), beside + 20, beside + 200) - beside);
  }
  query.points = arguments.get<std::uint32_t>("--points", {.most = 1000}).value_or(query.points);
}

std::string range_line(Time since, Time until, Duration step) {
  return text("{} to {}, in steps of {}", local_time(since), local_time(until), step);
}

}  // namespace troupe
