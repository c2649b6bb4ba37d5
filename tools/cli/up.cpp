#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "runtime/base/unicode.hpp"
#include "tools/cli/cluster_options.hpp"
#include "tools/cli/command.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/output.hpp"
#include "tools/daemon/detach.hpp"
#include "tools/home/home_lock.hpp"

namespace troupe {
namespace {

int up(const Arguments& arguments) {
  const LocalOptions options{.home = Home::locate(),
                             .shape = shape_of(arguments),
                             .http = arguments.get<std::string>("--http"),
                             .on_demand = arguments.has("--on-demand"),
                             .foreground = !arguments.has("--detach")};
  const auto ready = [&](const std::string& greeting) {
    if (arguments.json()) {
      print_json(Client({.home = options.home}).get("/status"));
    } else if (!options.on_demand) {
      note(greeting);
      // The cluster is up whether or not there is a link.
      if (auto link = guarded([&] { return console_link({.home = options.home}); }))
        note(text("The console: {} (it signs you in once)", link->at("url").text));
      note(std::filesystem::exists(options.home.login())
               ? "Commands go to the cluster that you are logged in to, until `troupe logout`."
               : "Try `troupe run -- hostname`. `troupe down` stops it and its tasks.");
    }
  };
  if (!options.foreground) {
    ready(must(start_detached(options)));
    return 0;
  }
  if (const std::size_t left = must(run_local_mode(options, ready)); left != 0) {
    note(text(
        "Troupe has ended, and left {} running or queued: `troupe up` resumes, and `troupe down` stops all.",
        counted(left, "task")));
  }
  return 0;
}

std::size_t live_tasks(const Value& status) {
  std::size_t count = 0;
  for (const Value& entry : status.find("tasks")->items) count += parse_integer(entry.text).value_or(0);
  return count;
}

void await_end(const Home& home) {
  // A daemon that was killed before it had stopped its tasks leaves its socket behind.
  Fd lock = await_unlocked(home);
  if (!std::filesystem::exists(home.socket())) return;
  lock = Fd();
  must(stop_orphans(home));
}

int down(const Arguments& arguments) {
  const Endpoint endpoint = arguments.has("--context")
                                ? arguments.endpoint()
                                : Endpoint::given(arguments.get<std::string>("--server"));
  const auto status = guarded([&] { return Client(endpoint).post("/shutdown"); });
  const bool gone = !status && status.error().fault == Fault::Unreachable && endpoint.server.empty();
  const std::size_t stopped = gone ? must(stop_orphans(endpoint.home)) : live_tasks(must(status));
  if (!gone) {
    if (stopped != 0) note(text("Stopping {}.", counted(stopped, "task")));
    if (endpoint.server.empty()) await_end(endpoint.home);
  }
  if (arguments.json()) {
    print_json(Value::map({{"was_running", Value::boolean(!gone)}, {"stopped_tasks", to_value(stopped)}}));
  } else if (gone) {
    note(stopped == 0
             ? "Troupe was not running."
             : text("Troupe was not running; stopped the {} that it had left.", counted(stopped, "task")));
  } else {
    note(endpoint.server.empty() ? "Troupe is down." : "Troupe is shutting down.");
  }
  return 0;
}

}  // namespace

CliCommand up_command() {
  return {.name = "up",
          .summary = "Start local mode, or resume it as it was",
          .options = {{"--nodes", "N", "How many nodes to make of this machine (default 1)"},
                      {"--gpus", "G", "GPUs of each node; those that the machine lacks are simulated"},
                      {"--gpu-ids", "I,J", "The real cards to use (default: all)"},
                      {"--cpus", "C", "CPUs of each node"},
                      {"--memory", "M", "Memory of each node, such as 64Gi"},
                      {"--config", "FILE", "A cluster file with nodes and pools"},
                      {"--http", "ADDR", "Where to serve the console and the API (default 127.0.0.1:7420)"},
                      {"--detach", nullptr, "Run in the background, and return once ready"},
                      {"--on-demand", nullptr, nullptr}},
          .example = "troupe up --nodes 4 --gpus 8 --detach",
          .run = up};
}

CliCommand down_command() {
  return {.name = "down", .summary = "Stop local mode and its tasks", .example = "troupe down", .run = down};
}

}  // namespace troupe
