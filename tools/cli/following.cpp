#include "tools/cli/following.hpp"

#include "tools/cli/output.hpp"
#include "tools/cli/terminal_filter.hpp"

namespace troupe {

void copy_log(Client& client, const std::string& task, const LogsQuery& query, int fd) {
  const bool filtered = is_terminal(fd) && !query.replica;
  TerminalFilter filter;
  client.stream(task_path(task) + "/logs" + query_string(to_value(query)), [&](std::string_view bytes) {
    write_bytes(fd, filtered ? filter.feed(bytes) : bytes);
    return true;
  });
  write_bytes(fd, filter.finish());
}

Value watch_task(Client& client, TaskId task, const std::function<bool(const TaskView&)>& enough) {
  Value latest;
  bool over = false;
  client.stream_events(task_path(text("{}", task)) + "/watch", [&](const Value& event) {
    latest = event;
    const auto view = from_value<TaskView>(event);
    const bool satisfied = enough(view);
    over = satisfied || is_final(view.status);
    return is_final(view.status) || !satisfied;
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
