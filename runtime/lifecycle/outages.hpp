#pragma once

#include "runtime/lifecycle/task_editor.hpp"

namespace troupe {

// What silent and draining nodes mean for a task's live attempt.

// Marks replicas as unreachable, gives up those that have been waited for long enough, and evicts.
// `movable` says that the pool has room for the task elsewhere.
void follow_nodes(TaskEditor& editor, bool movable);

// For as long as a replica's node is silent.
std::optional<Cause> silence_of(const Task& task);

// Whether a replica is frozen, or could be for all that the controller knows.
bool may_be_frozen(const Task& task);

// Whether the task should be placed anew as soon as there is room for it.
bool wants_to_move(const Task& task);

}  // namespace troupe
