#include "tools/cli/launching.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <thread>

#include "runtime/posix/processes.hpp"
#include "runtime/posix/system_ports.hpp"
#include "tools/cli/following.hpp"
#include "tools/cli/output.hpp"
#include "tools/cli/task_options.hpp"
#include "tools/cli/uploading.hpp"

namespace troupe {
namespace {

// As a new process, so that the daemon does not carry this one's command line. Returns what it said if
// it failed, which it also does when another `run` was quicker.
std::string start_on_demand() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw Failure(system_failure("cannot make a pipe").value());
  const Fd said(ends[0]);
  Fd says(ends[1]);
  const pid_t child = must(spawn_detached({.program = own_program(),
                                           .argv = {"troupe", "up", "--detach", "--on-demand"},
                                           .fds = {-1, -1, says.get()},
                                           .keep_environment = true}));
  says = {};
  const std::string message = read_all(said.get(), "a pipe").value_or("");
  waitpid(child, nullptr, 0);
  return std::string(trim(message));
}

// An on-demand cluster first says that a task cannot fit, and grows a moment later.
void tell_if_still_queued(const Endpoint& endpoint, TaskId task) {
  std::ignore = guarded([&] {
    const auto view = from_value<TaskView>(Client(endpoint).get(task_path(text("{}", task))));
    if (view.status == Status::Queued) note(text("{}; see `troupe why {}`.", outcome_of(view), task));
  });
}

}  // namespace

Value only_request(std::vector<TaskFile> tasks, std::string_view command) {
  if (tasks.size() > 1) {
    throw Failure(Fault::Invalid, text("the file holds {} tasks, and `{}` follows one; use `troupe submit`",
                                       tasks.size(), command));
  }
  return requests_of(std::move(tasks)).front();
}

// An on-demand cluster may be starting for another `run`, or just ending. The key makes retries harmless.
TaskId submit_somewhere(Client& client, const Endpoint& endpoint, const Value& request,
                        const std::optional<std::string>& given_key) {
  const std::string key = given_key.value_or("run-" + SystemRandom().token());
  for (int tries = 0;; ++tries) {
    const auto task = guarded([&] {
      Value sent = request;
      Uploader().send(client, sent);
      const Value reply = client.post("/tasks", sent, key);
      print_warnings(reply);
      return from_value<TaskView>(reply).id;
    });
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

Value watch_and_remind(Client& client, const Endpoint& endpoint, TaskId task,
                       const std::function<bool(const TaskView&)>& enough) {
  SystemClock clock;
  Lifetime reminder;
  return watch_task(client, task, [&](const TaskView& view) {
    reminder = view.status == Status::Queued
                   ? clock.after(200ms, [&] { tell_if_still_queued(endpoint, task); })
                   : nullptr;
    return enough(view);
  });
}

}  // namespace troupe
