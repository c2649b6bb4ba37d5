#pragma once

#include "runtime/lifecycle/task_editor.hpp"

namespace troupe {

// Starts each replica of a service that has ended again, alone and in its place.
void tend_service(TaskEditor& editor);

// When the first of them has waited long enough.
std::optional<Time> next_restart(const Task& task);

// Whether it runs, is in sight, and passes any health check.
bool serves(const Replica& replica, const TaskPlan& plan);

}  // namespace troupe
