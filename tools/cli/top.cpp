#include "runtime/views/top_view.hpp"
#include "tools/cli/charts.hpp"
#include "tools/cli/output.hpp"
#include "tools/cli/spanning.hpp"

namespace troupe {
namespace {

// CSV is for programs, so it has plain numbers.
Strings row_of(const LiveTaskView& task, bool plain) {
  const auto amount = [&](const std::optional<Measure>& measure, Unit unit) {
    return plain && measure ? to_value(*measure).text : shown(measure, unit);
  };
  const auto created = task.created_at && !plain ? local_time(*task.created_at) : or_unknown(task.created_at);
  return {text("{}", task.id),
          or_unknown(task.name),
          task.owner.value,
          task.pool.value,
          text("{}", task.status),
          or_unknown(task.type),
          or_unknown(task.spec),
          created,
          text("{}", task.replica_count),
          to_text(task.resources.gpus),
          to_text(task.resources.cpus),
          amount(task.gpu_utilisation, Unit::Percent),
          amount(task.gpu_memory, Unit::Size),
          amount(task.cpu, Unit::Cores),
          amount(task.memory, Unit::Size),
          task.low ? amount(task.low->wasted_gpu_hours, Unit::Number) : "",
          task.low ? or_unknown(task.low->cause) : ""};
}

int top(const Arguments& arguments) {
  auto query = from_value<LiveQuery>(
      arguments.document({"pool", "user", "type", "spec", "name", "range", "statistic", "low", "low-below",
                          "low-for", "sort", "reverse", "limit", "cursor"}));
  for (const std::string& status : arguments.listed("--status"))
    query.status.push_back(from_value<Status>(option_value("--status", status)));
  Page page = fetch_page(arguments, "/live-tasks" + query_string(to_value(query)));
  const bool plain = arguments.has("--csv");
  std::vector<Strings> rows;
  std::string causes;
  for (const LiveTaskView& task : from_value<std::vector<LiveTaskView>>(page.items)) {
    rows.push_back(row_of(task, plain));
    if (task.low && task.low->message)
      causes += wrap(text("Task {}: ", task.id), *task.low->message + ".", Style::of_stdout());
  }
  const std::string next = page.next_cursor;
  print_page(arguments, std::move(page),
             {{.title = "ID"},
              {.title = "NAME", .elastic = true},
              {.title = "OWNER"},
              {.title = "POOL", .dispensable = 5},
              {.title = "STATUS", .status = true},
              {.title = "TYPE", .dispensable = 9},
              {.title = "SPEC", .dispensable = 10},
              {.title = "CREATED", .dispensable = 11},
              {.title = "REPLICAS", .dispensable = 7},
              {.title = "GPUS"},
              {.title = "CPUS", .dispensable = 8},
              {.title = plain ? "GPU_UTILISATION" : "GPU%"},
              {.title = "GPU MEMORY", .dispensable = 6},
              {.title = "CPU", .dispensable = 2},
              {.title = "MEMORY", .dispensable = 3},
              {.title = plain ? "WASTED_GPU_HOURS" : "WASTED H", .dispensable = 1},
              {.title = "CAUSE", .dispensable = 4}},
             std::move(rows), query.low ? "No task is flagged." : "No task is live.");
  if (!causes.empty() && !plain && !arguments.json()) print("\n" + causes);
  if (!next.empty()) note(text("There are more: --limit 0 lists all, and --cursor {} the next.", next));
  return 0;
}

}  // namespace

CliCommand top_command() {
  return {.name = "top",
          .summary = "List everyone's live tasks, with what they use and waste",
          .options = {{"--status", "S,T", "Only with one of these statuses"},
                      {"--pool", "POOL", "Only in this pool"},
                      {"--user", "USER", "Only this user's"},
                      {"--type", "TYPE", "Only of this workload type"},
                      {"--spec", "SPEC", "Only with this spec"},
                      {"--name", "TEXT", "Only with this text in the name"},
                      {"--range", "D", "Their use over so long (default 10m)"},
                      {"--statistic", "S", "average (default), minimum or maximum"},
                      {"--low", nullptr, "Only those whose GPUs stay little used"},
                      {"--low-below", "PERCENT", "What little is (default 30)"},
                      {"--low-for", "D", "And for how long (default 10m)"},
                      {"--sort", "KEY", "created, gpu_utilisation, wasted or any column"},
                      {"--reverse", nullptr, "In the opposite order"},
                      {"--limit", "N", "At most this many (default 1000; 0 for all)"},
                      {"--cursor", "C", "Go on where an earlier page ended"},
                      {"--csv", nullptr, "Print CSV"},
                      all_contexts_option},
          .example = "troupe top --pool research --range 1h\ntroupe top --low --sort wasted",
          .run = top};
}

}  // namespace troupe
