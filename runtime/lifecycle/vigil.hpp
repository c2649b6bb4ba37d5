#pragma once

#include "runtime/lifecycle/task_editor.hpp"

namespace troupe {

// What its replicas' samples mean for a task's live attempt.

// Nothing is stored for it.
void take_sample(TaskEditor& editor, ReplicaIndex replica, const std::optional<Sample>& sample);

// Notes a stall and its end, ends a gang that hangs, and stores the attempt's progress now and then.
void keep_vigil(TaskEditor& editor);

}  // namespace troupe
