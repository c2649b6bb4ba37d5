#pragma once

#include "runtime/lifecycle/task_editor.hpp"

namespace troupe {

// Where one replica decides for the gang: notes its end, and in time stops those that only served it.
// Whether it has decided.
bool follow_decider(TaskEditor& editor);

// Until when the others are then left to run.
std::optional<Time> lingers_until(const Task& task);

}  // namespace troupe
