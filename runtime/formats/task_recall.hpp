#pragma once

#include "runtime/formats/task_request.hpp"

namespace troupe {

// The opposite of `read_task`: a request that gives this task again. It has no inherited variables.
TaskRequest request_of(const TaskSettings& settings, const TaskPlan& stored);

// The paths at or under `folder` in the plan's commands, variables, working folder and output.
Strings paths_under(const TaskPlan& plan, const std::string& folder);

}  // namespace troupe
