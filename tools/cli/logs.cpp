#include <unistd.h>

#include "runtime/base/unicode.hpp"
#include "runtime/formats/json.hpp"
#include "tools/cli/command.hpp"
#include "tools/cli/following.hpp"
#include "tools/cli/layout.hpp"
#include "tools/cli/output.hpp"

namespace troupe {
namespace {

int logs(const Arguments& arguments) {
  auto query = from_value<LogsQuery>(
      arguments.document({"replica", "attempt", "all-attempts", "system", "grep", "pattern", "ignore-case",
                          "around", "tail", "timestamps", "follow"}));
  query.since = arguments.past_moment("--since");
  query.until = arguments.past_moment("--until");
  const std::string& task = arguments.operands.front();
  Client client(arguments.endpoint());
  if (!arguments.json()) {
    copy_log(client, task, query, STDOUT_FILENO);
    return 0;
  }
  client.stream(task_path(task) + "/log-lines" + query_string(to_value(query)), [](std::string_view bytes) {
    print(bytes);
    return true;
  });
  return 0;
}

// Lines, not a table, since events that are followed come one at a time.
std::string render(const Value& reply, const Style& style) {
  const auto event = from_value<Event>(reply);
  const std::string time = local_time(event.time, true);
  const bool narrow = style.width.value_or(100) < 100;
  return wrap(text("{}  {:<16}  ", narrow ? time.substr(time.find(' ') + 1) : time, printable(event.reason)),
              event.message, style);
}

int events(const Arguments& arguments) {
  const std::string task = task_path(arguments.operands.front());
  const std::string query = query_string(to_value(from_value<EventsQuery>(arguments.document({"replica"}))));
  const Style style = Style::of_stdout();
  Client client(arguments.endpoint());
  if (!arguments.has("--follow")) {
    const Value all = client.get(task + "/events" + query);
    std::string out;
    for (const Value& event : all.items) out += render(event, style);
    arguments.json() ? print_json(all) : print(out);
    return 0;
  }
  bool first = true;
  client.stream_events(task + "/event-stream" + query, [&](const Value& event) {
    print(arguments.json() ? (std::exchange(first, false) ? "[" : ",") + to_json(event) + "\n"
                           : render(event, style));
    return true;
  });
  if (arguments.json()) print(first ? "[]\n" : "]\n");
  return 0;
}

}  // namespace

CliCommand logs_command() {
  return {
      .name = "logs",
      .summary = "Print what a task's replicas wrote",
      .operands = Operands::OneTask,
      .options = {{"-f,--follow", nullptr, "Go on until the task finishes"},
                  {"--replica", "I", "Only this replica's bytes, exactly as written"},
                  {"--attempt", "N", "This attempt (default: the latest)"},
                  {"--all-attempts", nullptr, "Every attempt, with [ATTEMPT/REPLICA] before each line"},
                  {"--system", nullptr, "What Troupe did, in place of the program's output"},
                  {"--grep", "TEXT", "Only the lines that hold this text"},
                  {"-E,--pattern", "REGEX", "Only the lines that match this"},
                  {"-i,--ignore-case", nullptr, "In any letter case"},
                  {"-C,--around", "N", "Also N lines before and after each match"},
                  {"--since", "T", "Only written since: a time, a day, or 10m for so long ago"},
                  {"--until", "T", "Only written before that"},
                  {"--tail", "N", "Only the last N lines of each replica"},
                  {"--timestamps", nullptr, "Start each line with when it was written"}},
      .example = "troupe logs 7 -f --grep loss\ntroupe logs 7 --all-attempts -i -E 'nccl.*(warn|error)' -C 3",
      .run = logs};
}

CliCommand events_command() {
  return {.name = "events",
          .summary = "List what happened to a task and its replicas",
          .operands = Operands::OneTask,
          .options = {{"-f,--follow", nullptr, "Go on until the task finishes"},
                      {"--replica", "I", "Only this replica's"}},
          .example = "troupe events 7 -f",
          .run = events};
}

}  // namespace troupe
