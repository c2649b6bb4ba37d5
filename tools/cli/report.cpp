#include "runtime/base/unicode.hpp"
#include "runtime/formats/csv.hpp"
#include "runtime/views/report_view.hpp"
#include "tools/cli/charts.hpp"
#include "tools/cli/ls.hpp"
#include "tools/cli/output.hpp"

namespace troupe {
namespace {

// Empty if it has been printed as JSON.
template <class Report, class Query>
std::optional<Report> fetch(const Arguments& arguments, const std::string& name, Query query,
                            std::size_t beside) {
  read_range(arguments, query, beside);
  const Value reply = Client(arguments.endpoint()).get("/reports/" + name + query_string(to_value(query)));
  if (!arguments.json()) return from_value<Report>(reply);
  print_json(reply);
  return std::nullopt;
}

std::string percent(const std::optional<double>& share) {
  return share ? text("{:.1f}%", 100 * *share) : unknown;
}

std::string hours(double gpu_hours) {
  return gpu_hours >= 1 ? text("{:.1f}", gpu_hours) : amount_of(gpu_hours, Unit::Number);
}

void print_table(const Strings& titles, std::vector<Strings> rows) {
  std::vector<TableColumn> columns;
  columns.reserve(titles.size());
  for (const std::string& title : titles) columns.push_back({.title = title});
  if (!rows.empty()) print("\n" + render_table(std::move(columns), std::move(rows), Style::of_stdout()));
}

void print_hours(const Strings& titles, const std::vector<Hours>& all) {
  std::vector<Strings> rows;
  rows.reserve(all.size());
  for (const Hours& each : all)
    rows.push_back({each.name.empty() ? "(none)" : each.name, text("{}", each.count), hours(each.gpu_hours)});
  print_table(titles, std::move(rows));
}

// Each metric's last value is that of this moment.
void print_places(const std::string& title, const std::vector<PlaceView>& places) {
  std::vector<SeriesView> all;
  std::vector<Strings> labels;
  for (const PlaceView& place : places) {
    std::map<Metric, SeriesView> own;
    for (const SeriesView& series : place.series) own[series.metric] = series;
    for (const auto& [name, value] : place.now) {
      if (const auto metric = from_name<Metric>(name))
        own.try_emplace(*metric, SeriesView{{}, *metric, unit_of(*metric)}).first->second.last = value;
    }
    for (auto& [metric, series] : own) all.push_back(std::move(series));
    labels.resize(all.size(), {place.name});
  }
  if (!all.empty()) print("\n" + series_table(all, {title}, labels));
}

int resources(const Arguments& arguments) {
  auto query = from_value<ResourceQuery>(arguments.document({"pool", "user", "nodes"}));
  for (const std::string& node : arguments.listed("--node")) query.node.push_back({node});
  const auto report = fetch<ResourceReport>(arguments, "resources", query, 80);
  if (!report) return 0;
  if (arguments.has("--csv")) {
    print(series_csv_header({"kind", "name"}));
    for (const auto& [kind, places] :
         {std::pair("pool", &report->pools), std::pair("node", &report->nodes)}) {
      for (const PlaceView& place : *places) {
        for (const SeriesView& series : place.series) print(series_csv(series, {kind, place.name}));
      }
    }
    return 0;
  }
  print(render_fields({{"Range", range_line(report->since, report->until, report->step)},
                       {"GPU hours", hours(report->gpu_hours)},
                       {"Goodput", percent(report->goodput)}},
                      Style::of_stdout()));
  print_places("POOL", report->pools);
  print_places("NODE", report->nodes);
  print_hours({"USER", "TASKS", "GPU HOURS"}, report->users);
  print_hours({"PROJECT", "TASKS", "GPU HOURS"}, report->projects);
  print_hours({"INTERRUPTION", "TIMES", "GPU HOURS LOST"}, report->interruptions);
  return 0;
}

void print_trend_as_csv(const IdleReport& report) {
  Strings cells;
  for (const Value& field : to_value(IdleFigures{}).items) cells.push_back(field.key);
  print(csv_row(cells));
  for (const IdleFigures& point : report.trend) {
    cells.clear();
    for (const Value& field : to_value(point).items) cells.push_back(field.text);
    print(csv_row(cells));
  }
}

int idle(const Arguments& arguments) {
  const auto report =
      fetch<IdleReport>(arguments, "idle", from_value<ReportQuery>(arguments.document({"pool", "user"})), 40);
  if (!report) return 0;
  if (arguments.has("--csv")) {
    print_trend_as_csv(*report);
    return 0;
  }
  std::array<Trend, 6> trends;
  const auto seconds = [](const std::optional<Duration>& time) {
    return time ? std::optional(seconds_in(*time)) : std::nullopt;
  };
  for (const IdleFigures& point : report->trend) {
    const Trend values{static_cast<double>(point.submissions),
                       point.gpu_hours,
                       point.preemption_rate,
                       seconds(point.time_to_first_preemption),
                       seconds(point.mean_run_time),
                       seconds(point.median_run_time)};
    for (std::size_t index = 0; index < trends.size(); ++index) trends.at(index).push_back(values[index]);
  }
  print(
      render_fields({{"Range", range_line(report->since, report->until, report->step)}}, Style::of_stdout()));
  print_table(
      {"IDLE WORK", "IN ALL", "TREND"},
      {{"Submissions", text("{}", report->submissions), sparkline(trends[0])},
       {"GPU hours", hours(report->gpu_hours), sparkline(trends[1])},
       {"Preemption rate", percent(report->preemption_rate), sparkline(trends[2])},
       {"Time to first preemption", or_unknown(report->time_to_first_preemption), sparkline(trends[3])},
       {"Mean run time", or_unknown(report->mean_run_time), sparkline(trends[4])},
       {"Median run time", or_unknown(report->median_run_time), sparkline(trends[5])}});
  std::vector<Strings> rows;
  for (const Participant& each : report->users) {
    rows.push_back({each.user.value, text("{}", each.submissions), hours(each.gpu_hours), to_text(each.gpus),
                    to_text(each.cpus), to_text(each.memory)});
  }
  print_table({"USER", "SUBMISSIONS", "GPU HOURS", "GPUS ASKED", "CPUS ASKED", "MEMORY ASKED"},
              std::move(rows));
  return 0;
}

int services(const Arguments& arguments) {
  const auto all = fetch<std::vector<MetricsView>>(
      arguments, "services", from_value<ServicesQuery>(arguments.document({"pool", "user", "name", "limit"})),
      80);
  if (!all) return 0;
  const bool csv = arguments.has("--csv");
  if (csv) print(series_csv_header({"task", "name"}));
  if (all->empty()) note("No service ran in that range.");
  for (const MetricsView& view : *all) {
    if (csv) {
      for (const SeriesView& series : view.series)
        print(series_csv(series, {text("{}", view.task), view.name}));
      continue;
    }
    print(&view == all->data() ? "" : "\n");
    print(render_fields({{"Service", text("{} ({}) of {}, {}, with {}", view.task, view.name, view.owner,
                                          view.status, counted(view.replica_count, "replica"))},
                         {"Range", range_line(view.since, view.until, view.step)}},
                        Style::of_stdout()));
    print("\n" + series_table(view.series, {}, std::vector<Strings>(view.series.size())));
  }
  return 0;
}

int tasks(const Arguments& arguments) {
  Arguments everyone = arguments;
  everyone.options["--all"] = {"true"};
  return print_tasks(everyone, "/reports/tasks");
}

struct Dashboard {
  const char* name;
  const char* options;  // Beside those of all.
  int (*show)(const Arguments&);
};

constexpr std::array<Dashboard, 4> dashboards{
    {{"resources", "--points --nodes --node", resources},
     {"idle", "--points", idle},
     {"services", "--points --name --limit", services},
     {"tasks", "--name --limit --cursor --status --type --class --spec", tasks}}};

int show_report(const Arguments& arguments) {
  const std::string name = arguments.operands.empty() ? "resources" : lower(arguments.operands.front());
  const auto* chosen = std::ranges::find(dashboards, name, &Dashboard::name);
  if (chosen == dashboards.end()) {
    throw Failure(Fault::Invalid, text("there is no report {}; there are resources, idle, services and tasks",
                                       in_quotes(name)));
  }
  const Strings known =
      split(text("--json --context --server --since --until --csv --pool --user {}", chosen->options), ' ');
  for (const auto& [option, values] : arguments.options) {
    if (std::ranges::count(known, option) == 0)
      throw Failure(Fault::Invalid, text("`report {}` does not take {}; see --help", name, option));
  }
  return chosen->show(arguments);
}

}  // namespace

CliCommand report_command() {
  return {.name = "report",
          .summary = "Show how resources, idle work, services and tasks have fared",
          .operands = Operands::Optional,
          .operand = {"REPORT", nullptr, "resources (default), idle, services or tasks"},
          .options = range_options("From when (default 14d; for services 1h)",
                                   {{"--pool", "POOL", "Only in this pool"},
                                    {"--user", "USER", "Only this user's tasks"},
                                    {"--nodes", nullptr, "resources: with every node"},
                                    {"--node", "A,B", "resources: with these nodes"},
                                    {"--name", "TEXT", "services, tasks: with this in the name"},
                                    {"--limit", "N", "services, tasks: at most this many"},
                                    {"--status", "S,T", "tasks: with one of these statuses"},
                                    {"--type", "TYPE", "tasks: of this workload type"},
                                    {"--class", "CLASS", "tasks: of this class"},
                                    {"--spec", "SPEC", "tasks: with this spec"},
                                    {"--cursor", "C", "tasks: go on where a page ended"}}),
          .example =
              "troupe report --since 1d --pool research\ntroupe report idle\ntroupe report tasks --type "
              "pytorch --status Failed,Error",
          .run = show_report};
}

}  // namespace troupe
