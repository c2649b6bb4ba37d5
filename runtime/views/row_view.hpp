#pragma once

#include "runtime/model/task_row.hpp"
#include "runtime/views/task_view.hpp"

namespace troupe {

TaskRow task_row_of(TaskView task);

}  // namespace troupe
