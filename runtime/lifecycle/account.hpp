#pragma once

#include "runtime/model/account.hpp"
#include "runtime/model/task.hpp"

namespace troupe {

bool was_interrupted(const Attempt& attempt);
// Up to when the work of an attempt that was interrupted need not be done again.
Time kept_until(const Attempt& attempt, const TaskPlan& plan);

// A live attempt counts as ending now.
TaskAccount account_of(const Task& task, Time now);

}  // namespace troupe
