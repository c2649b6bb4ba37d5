#pragma once

#include <functional>

#include "runtime/views/queries.hpp"
#include "runtime/views/task_view.hpp"
#include "tools/client/client.hpp"

namespace troupe {

// Copies a log to a descriptor: safely if that is a terminal, unless one replica's own bytes are wanted.
// With `resume`, it goes on from the log's end after a restart of the controller, and says so.
void copy_log(Client& client, const std::string& task, LogsQuery query, int fd, bool resume = false);

// Gives `enough` the task now and after each change, until it returns true or the task finishes. Returns
// the task as it was then.
Value watch_task(Client& client, TaskId task, const std::function<bool(const TaskView&)>& enough);

// 0 for Succeeded, else the blamed replica's exit code, else 1.
int exit_status_of(const TaskView& task);

// "Task 7 Failed: replica 1 on n2 …"
std::string outcome_of(const TaskView& task);

}  // namespace troupe
