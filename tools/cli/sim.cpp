#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "runtime/formats/cluster_file.hpp"
#include "runtime/formats/trace_file.hpp"
#include "runtime/posix/files.hpp"
#include "runtime/views/replay_view.hpp"
#include "tools/cli/command.hpp"
#include "tools/cli/layout.hpp"
#include "tools/cli/output.hpp"
#include "tools/cli/progress_bar.hpp"
#include "tools/daemon/history.hpp"
#include "tools/daemon/sample_load.hpp"

namespace troupe {

namespace {

std::string path_from(const Arguments& arguments, const std::string& option) {
  const auto path = arguments.get<std::string>(option, {.check = check_filled});
  if (!path) throw Failure(Fault::Invalid, option + " is needed; see --help");
  return *path;
}

struct Trace {
  Trace(const Arguments& arguments, bool timed) : out(arguments.get<std::string>("--out").value_or("")) {
    const std::string nodes_path = path_from(arguments, "--nodes");
    const std::string tasks_path = path_from(arguments, "--tasks");
    nodes = must(read_trace_nodes(content_of(nodes_path), nodes_path));
    tasks = must(read_trace_tasks(content_of(tasks_path), tasks_path, timed));
  }

  [[nodiscard]] std::string content_of(const std::string& path) const {
    std::string content = read_input(path, largest_trace);
    if (content.size() > largest_trace) {
      throw Failure(Fault::TooLarge, path + " is over the limit of 256Mi; split it");
    }
    if (std::error_code absent; std::filesystem::equivalent(path, out, absent)) {
      throw Failure(Fault::Invalid, text("--out: that would overwrite {}; choose another file", path));
    }
    return content;
  }

  // The summary takes stdout, unless the rows do.
  void deliver(const Arguments& arguments, const std::string& csv, const Value& json,
               const std::vector<std::pair<std::string, std::string>>& fields) const {
    if (out == "-") {
      print(csv);
      write_bytes(STDERR_FILENO, render_fields(fields, {}));
      return;
    }
    std::ofstream file(out, std::ios::binary);
    if (!(file << csv << std::flush)) {
      throw Failure(Fault::Invalid, system_failure("--out: cannot write " + out).value().message);
    }
    arguments.json() ? print_json(json) : print(render_fields(fields, Style::of_stdout()));
  }

  std::string out;
  std::vector<Node> nodes;
  std::vector<TraceTask> tasks;
};

std::string in_seconds(const std::optional<Duration>& time) {
  return time ? text("{:.0f} s", seconds_in(*time)) : unknown;
}

int replay_trace(const Arguments& arguments) {
  path_from(arguments, "--out");
  const Trace trace(arguments, true);
  const auto runs = [&] {
    ProgressBar bar("Replaying", trace.tasks.size());
    return replay(trace.nodes, trace.tasks, arguments.has("--time-limits"),
                  [&](std::size_t done) { bar.show(done); });
  }();
  const ReplaySummary summary = summary_of_replay(trace.tasks, runs);
  Strings left_out;
  if (summary.without_duration > 0) left_out.push_back(text("{} with no duration", summary.without_duration));
  if (summary.too_large > 0) {
    left_out.push_back(text("{} that the nodes could never hold", summary.too_large));
  }
  trace.deliver(arguments, replay_csv(trace.tasks, runs), to_value(summary),
                {{"Tasks", text("{} of {} ran, on {}", summary.started, summary.tasks,
                                counted(trace.nodes.size(), "node"))},
                 {"Left out", join(left_out, ", ")},
                 {"Mean wait", in_seconds(summary.mean_wait)},
                 {"Median wait", in_seconds(summary.median_wait)},
                 {"99th percentile", in_seconds(summary.p99_wait)},
                 {"Longest wait", in_seconds(summary.longest_wait)},
                 {"Longest gang wait", in_seconds(summary.longest_gang_wait)},
                 {"Last end", in_seconds(summary.last_end)}});
  return 0;
}

int stress_pool(const Arguments& arguments) {
  const Trace trace(arguments, false);
  if (trace.tasks.empty()) throw Failure(Fault::Invalid, "--tasks: the file has no task to draw from");
  StressPlan plan{.time_limits = arguments.has("--time-limits"),
                  .classes = arguments.has("--classes"),
                  .user_quota = arguments.get<Gpus>("--user-quota")};
  plan.nodes = arguments.get<std::uint32_t>("--size", {.least = 1, .most = most_nodes}).value_or(plan.nodes);
  plan.queued =
      arguments.get<std::uint32_t>("--queued", {.least = 1, .most = 2'000'000}).value_or(plan.queued);
  plan.users = arguments.get<std::uint32_t>("--users", {.least = 1}).value_or(plan.users);
  plan.events =
      arguments.get<std::uint32_t>("--events", {.least = 2, .most = 10'000'000}).value_or(plan.events);
  const StressSummary summary = [&] {
    ProgressBar bar("Deciding", plan.events);
    const auto stopwatch = [] {
      return std::chrono::floor<Duration>(std::chrono::steady_clock::now().time_since_epoch());
    };
    return summary_of_stress(
        stress(trace.nodes, trace.tasks, plan, stopwatch, [&](std::size_t done) { bar.show(done); }));
  }();
  const auto spread = [](const std::map<std::string, std::int64_t>& micros) {
    return text("median {} ms, 99th percentile {} ms, longest {} ms", thousandths(micros.at("p50")),
                thousandths(micros.at("p99")), thousandths(micros.at("max")));
  };
  arguments.json()
      ? print_json(to_value(summary))
      : print(render_fields({{"Pool", text("{}, {} tasks running, {} queued", counted(plan.nodes, "node"),
                                           summary.running, summary.queued)},
                             {"An arrival", spread(summary.arrival_us)},
                             {"A release", spread(summary.release_us)}},
                            Style::of_stdout()));
  return 0;
}

int pack_trace(const Arguments& arguments) {
  path_from(arguments, "--out");
  const Trace trace(arguments, false);
  const auto runs = [&] {
    ProgressBar bar("Packing", trace.tasks.size());
    return pack(trace.nodes, trace.tasks, [&](std::size_t done) { bar.show(done); });
  }();
  const PackSummary summary = summary_of_pack(trace.nodes, trace.tasks, runs);
  const auto of_all = [&](Gpus gpus) {
    return text("{} of {} ({})", gpus, describe(summary.gpus),
                summary.gpus ? text("{:.2f}%", 100 * static_cast<double>(gpus.value) /
                                                   static_cast<double>(summary.gpus.value))
                             : unknown);
  };
  trace.deliver(arguments, pack_csv(trace.tasks, runs), to_value(summary),
                {{"Tasks", text("{} of {} placed, on {}", summary.placed, summary.tasks,
                                counted(trace.nodes.size(), "node"))},
                 {"Requested", of_all(summary.requested_gpus)},
                 {"Allocated", of_all(summary.allocated_gpus)}});
  return 0;
}

int time_samples(const Arguments& arguments) {
  SampleLoad load;
  load.nodes = arguments.get<std::uint32_t>("--size", {.least = 1, .most = most_nodes}).value_or(load.nodes);
  load.replicas = arguments.get<std::uint32_t>("--replicas", {.least = 1, .most = 8}).value_or(load.replicas);
  load.span = arguments.get<Duration>("--duration", {.least = 1}).value_or(load.span);
  const SampleCost cost = bear_samples(Home::locate(), load);
  const std::string cores = text("{:.4f}", seconds_in(cost.cpu) / seconds_in(load.span));
  arguments.json()
      ? print_json(Value::map({{"stored", to_value(cost.stored)},
                               {"dropped", to_value(cost.dropped)},
                               {"cores", Value::literal(cores)}}))
      : print(render_fields(
            {{"Samples", text("{} stored, {} dropped", cost.stored, cost.dropped)}, {"Cores", cores}},
            Style::of_stdout()));
  return 0;
}

}  // namespace

std::vector<CliCommand> sim_commands() {
  const Option nodes{"--nodes", "CSV", "The nodes: name,gpus,…"};
  const Option tasks{"--tasks", "CSV", "The tasks: id,submit_s,duration_s,…"};
  const Option out{"--out", "CSV", "Where each task's result goes, or - for stdout"};
  return {{.name = "sim replay",
           .summary = "Run a recorded workload through the scheduler",
           .options =
               {nodes, tasks, out, {"--time-limits", nullptr, "Give each task its duration as a time limit"}},
           .example = "troupe sim replay --nodes nodes.csv --tasks tasks.csv --out runs.csv",
           .run = replay_trace},
          {.name = "sim pack",
           .summary = "Offer each task once, and see how full the nodes get",
           .options = {nodes, tasks, out},
           .example = "troupe sim pack --nodes nodes.csv --tasks tasks.csv --out slots.csv",
           .run = pack_trace},
          {.name = "sim stress",
           .summary = "Time single decisions in a large pool with a long queue",
           .options = {nodes,
                       tasks,
                       {"--size", "N", "Repeat the nodes up to this many (default 5000)"},
                       {"--queued", "N", "Tasks that wait (default 100000)"},
                       {"--users", "N", "Who they are dealt to (default 500)"},
                       {"--events", "N", "Arrivals and releases to time (default 2000)"},
                       {"--time-limits", nullptr, "Give each task its duration as a time limit"},
                       {"--classes", nullptr, "Deal out classes and priorities, and preempt"},
                       {"--user-quota", "G", "GPUs for each user"}},
           .example = "troupe sim stress --nodes nodes.csv --tasks tasks.csv --classes",
           .run = stress_pool}};
}

CliCommand samples_command() {
  return {.name = "sim samples",
          .summary = "Measure what the samples of many nodes cost a controller",
          .options = {{"--size", "N", "How many nodes of 8 GPUs (default 5000)"},
                      {"--replicas", "N", "On each (default 1)"},
                      {"--duration", "D", "Of made-up time (default 1h)"}},
          .example = "TROUPE_HOME=/tmp/new troupe sim samples --replicas 8",
          .run = time_samples};
}

CliCommand fill_command() {
  return {.name = "sim fill",
          .summary = "Give a new home a made-up history, to measure with",
          .options = {{"--tasks", "N", "How many finished tasks (default 100000)"}},
          .example = "TROUPE_HOME=/tmp/big troupe sim fill --tasks 1000000",
          .run = [](const Arguments& arguments) {
            invent_history(
                Home::locate(),
                arguments.get<std::uint64_t>("--tasks", {.least = 1, .most = 100'000'000}).value_or(100'000));
            return 0;
          }};
}

}  // namespace troupe
