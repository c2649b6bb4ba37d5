#include "tools/cli/charts.hpp"
#include "tools/cli/output.hpp"

namespace troupe {
namespace {

constexpr std::size_t most_charts = 4;

Strings labels_of(const SeriesView& series, Detail by) {
  Strings labels;
  if (by != Detail::Task) labels.push_back(series.replica ? text("{}", *series.replica) : "");
  if (by == Detail::Gpu) labels.push_back(series.gpu ? text("{}", *series.gpu) : "");
  return labels;
}

std::string charts_of(const MetricsView& view) {
  std::string out;
  for (const SeriesView& series : view.series) {
    out += text("\n{}{}{}: last {}, average {}, minimum {}, maximum {}\n", series.metric,
                series.replica ? text(" of replica {}", *series.replica) : "",
                series.gpu ? text(", GPU {}", *series.gpu) : "", shown(series.last, series.unit),
                shown(series.average, series.unit), shown(series.minimum, series.unit),
                shown(series.maximum, series.unit));
    if (!series.points.empty()) out += bar_chart(series, view.since, view.until);
  }
  return out;
}

std::string table_of(const MetricsView& view, Detail by) {
  Strings titles{"REPLICA", "GPU"};
  titles.resize(static_cast<std::size_t>(by));
  std::vector<Strings> labels;
  labels.reserve(view.series.size());
  for (const SeriesView& series : view.series) labels.push_back(labels_of(series, by));
  return "\n" + series_table(view.series, titles, labels);
}

int metrics(const Arguments& arguments) {
  auto query = from_value<MetricsQuery>(arguments.document({"by", "replica"}));
  for (const std::string& name : arguments.listed("--metric"))
    query.metric.push_back(from_value<Metric>(option_value("--metric", name)));
  if (query.replica && query.by == Detail::Task) query.by = Detail::Replica;
  const bool charted = !query.metric.empty() && query.metric.size() <= most_charts &&
                       (query.by == Detail::Task || (query.replica && query.by != Detail::Gpu));
  read_range(arguments, query, charted ? 13 : 80);

  const Value reply =
      Client(arguments.endpoint())
          .get(task_path(arguments.operands.front()) + "/metrics" + query_string(to_value(query)));
  if (arguments.json()) {
    print_json(reply);
    return 0;
  }
  const auto view = from_value<MetricsView>(reply);
  if (arguments.has("--csv")) {
    print(series_csv_header({"replica", "gpu"}));
    for (const SeriesView& series : view.series) print(series_csv(series, labels_of(series, Detail::Gpu)));
    return 0;
  }
  print(render_fields({{"Task", text("{} ({}), {}", view.task, view.name, view.status)},
                       {"Range", range_line(view.since, view.until, view.step)},
                       {"Last checkpoint", view.checkpoint_at ? local_time(*view.checkpoint_at) : ""}},
                      Style::of_stdout()));
  print(charted ? charts_of(view) : table_of(view, query.by));
  if (std::ranges::none_of(view.series,
                           [](const SeriesView& series) { return series.average.has_value(); })) {
    note("Nothing was measured in that range. A replica's first sample comes 2s after its start.");
  }
  return 0;
}

}  // namespace

CliCommand metrics_command() {
  return {.name = "metrics",
          .summary = "Draw what a task has used, and its steps and loss",
          .operands = Operands::OneTask,
          .options = range_options("From a time, a day, or 2h for so long ago",
                                   {{"--metric", "A,B", "Only these, such as loss,gpu_utilisation"},
                                    {"--by", "WHAT", "task (default), replica or gpu"},
                                    {"--replica", "I", "Only this replica's"}}),
          .example =
              "troupe metrics 7\ntroupe metrics 7 --metric loss --since 2h\ntroupe metrics 7 --by gpu --csv",
          .run = metrics};
}

}  // namespace troupe
