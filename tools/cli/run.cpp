#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <future>
#include <thread>

#include "runtime/posix/processes.hpp"
#include "runtime/posix/system_ports.hpp"
#include "tools/cli/following.hpp"
#include "tools/cli/output.hpp"
#include "tools/cli/task_options.hpp"

namespace troupe {
namespace {

// As a new process, so that the daemon does not carry this one's command line. Returns what it said if
// it failed, which it also does when another `run` was quicker.
std::string start_on_demand() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw Failure(system_failure("cannot make a pipe").value());
  const Fd said(ends[0]);
  Fd says(ends[1]);
  const pid_t child = must(spawn_detached({.program = std::filesystem::read_symlink("/proc/self/exe"),
                                           .argv = {"troupe", "up", "--detach", "--on-demand"},
                                           .fds = {-1, -1, says.get()},
                                           .keep_environment = true}));
  says = {};
  const std::string message = read_all(said.get(), "a pipe").value_or("");
  waitpid(child, nullptr, 0);
  return std::string(trim(message));
}

// An on-demand cluster may be starting for another `run`, or just ending. The key makes retries harmless.
TaskId submit_somewhere(Client& client, const Endpoint& endpoint, const Value& request,
                        const std::string& key) {
  for (int tries = 0;; ++tries) {
    const auto task = guarded([&] { return from_value<TaskView>(client.post("/tasks", request, key)).id; });
    const bool passing =
        !task && (task.error().fault == Fault::Unreachable || task.error().fault == Fault::Unavailable);
    if (!passing || !endpoint.is_local_mode() || tries == 100) return must(task);
    const std::string refusal = start_on_demand();
    if (refusal.empty()) continue;
    if (refusal.find("already running") == std::string::npos) {
      throw Failure(Fault::Conflict, "cannot start local mode: " + refusal);
    }
    std::this_thread::sleep_for(50ms);
  }
}

// The first interrupt stops the task; the second stops waiting for that.
void stop_on_interrupt(const sigset_t& signals, const Endpoint& endpoint, TaskId task) {
  std::thread([signals, endpoint, task] {
    int signal = 0;
    sigwait(&signals, &signal);
    note(text("Stopping task {}; press Ctrl-C again to leave it to that.", task));
    const auto stopped = guarded([&] { Client(endpoint).post(task_path(text("{}", task)) + "/stop"); });
    if (!stopped) _exit(report(stopped.error()));
    sigwait(&signals, &signal);
    _exit(128 + signal);
  }).detach();
}

// An on-demand cluster first says that a task cannot fit, and grows a moment later.
void tell_if_still_queued(const Endpoint& endpoint, TaskId task) {
  std::ignore = guarded([&] {
    const auto view = from_value<TaskView>(Client(endpoint).get(task_path(text("{}", task))));
    if (view.status == Status::Queued) note(text("{}; see `troupe why {}`.", outcome_of(view), task));
  });
}

int run(const Arguments& arguments) {
  std::vector<TaskFile> tasks = read_tasks(arguments);
  if (arguments.has("--dry-run")) {
    print_dry_run(tasks, arguments.json());
    return 0;
  }
  if (tasks.size() > 1) {
    throw Failure(Fault::Invalid,
                  text("the file holds {} tasks, and `run` follows one; use `troupe submit`", tasks.size()));
  }
  const Value request = requests_of(std::move(tasks)).front();
  const std::string key = idempotency_key(arguments).value_or("run-" + SystemRandom().token());
  const Endpoint endpoint = arguments.endpoint();

  const sigset_t interrupts = block_signals({SIGINT, SIGTERM});
  Client client(endpoint);
  const TaskId task = submit_somewhere(client, endpoint, request, key);
  stop_on_interrupt(interrupts, endpoint, task);
  note(text("Task {} submitted.", task));

  // On a connection of its own, so that both are open if the cluster shuts down.
  auto log = std::async(std::launch::async, [&] {
    Client reader(endpoint);
    copy_log(reader, text("{}", task), {.follow = true}, arguments.json() ? STDERR_FILENO : STDOUT_FILENO,
             true);
  });
  SystemClock clock;
  Lifetime reminder;
  const Value last = watch_task(client, task, [&](const TaskView& view) {
    reminder = view.status == Status::Queued
                   ? clock.after(200ms, [&] { tell_if_still_queued(endpoint, task); })
                   : nullptr;
    return false;
  });
  log.get();
  const auto view = from_value<TaskView>(last);
  note(outcome_of(view));
  if (arguments.json()) {
    print_json(guarded([&] { return client.get(task_path(text("{}", task))); }).value_or(last));
  }
  return exit_status_of(view);
}

}  // namespace

CliCommand run_command() {
  return {.name = "run",
          .summary = "Submit a task, follow its logs and wait; starts local mode if need be",
          .operands = Operands::FileAndCommand,
          .options = task_options(),
          .example = "troupe run --type pytorch --replicas 4 -- python3 train.py",
          .run = run};
}

}  // namespace troupe
