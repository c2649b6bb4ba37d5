#include "tools/cli/following.hpp"

#include "tools/cli/output.hpp"
#include "tools/cli/terminal_filter.hpp"

namespace troupe {

namespace {

// Runs `follow` again whenever the controller goes away and comes back.
void through_restarts(Client& client, const std::function<void()>& follow) {
  for (;;) {
    const auto followed = guarded(follow);
    if (followed) return;
    if (followed.error().fault != Fault::Unreachable || !client.await_return()) {
      throw Failure(followed.error());
    }
  }
}

}  // namespace

void copy_log(Client& client, const std::string& task, LogsQuery query, int fd, bool resume) {
  const bool filtered = is_terminal(fd) && !query.replica;
  TerminalFilter filter;
  bool begun = false;
  const auto copy = [&] {
    if (begun) {
      note(text("troupe: the controller was away; what was printed meanwhile is in `troupe logs {}`", task));
      query.tail = 0;
    }
    client.stream(task_path(task) + "/logs" + query_string(to_value(query)), [&](std::string_view bytes) {
      begun = true;
      write_bytes(fd, filtered ? filter.feed(bytes) : bytes);
      return true;
    });
  };
  resume ? through_restarts(client, copy) : copy();
  write_bytes(fd, filter.finish());
}

Value watch_task(Client& client, TaskId task, const std::function<bool(const TaskView&)>& enough) {
  Value latest;
  bool over = false;
  through_restarts(client, [&] {
    client.stream_events(task_path(text("{}", task)) + "/watch", [&](const Value& event) {
      latest = event;
      const auto view = from_value<TaskView>(event);
      const bool satisfied = enough(view);
      over = satisfied || is_final(view.status);
      return is_final(view.status) || !satisfied;
    });
  });
  if (!over) throw Failure(Fault::NotFound, text("task {} was deleted", task));
  return latest;
}

int exit_status_of(const TaskView& task) {
  if (task.status == Status::Succeeded) return 0;
  return task.exit_code.value_or(0) != 0 ? task.exit_code.value_or(1) : 1;
}

std::string outcome_of(const TaskView& task) {
  return text("Task {} {}{}", task.id, task.status, task.message.empty() ? "" : ": " + task.message);
}

}  // namespace troupe
