#pragma once

#include "runtime/access/authorize.hpp"
#include "runtime/model/task.hpp"

namespace troupe {

// What `authorize` lets this user do to a task, of what its status allows. Each is named as its command is.
Strings actions_on(const TaskState& state, const TaskPlan& plan, const Principal& who,
                   const Household& household);

}  // namespace troupe
