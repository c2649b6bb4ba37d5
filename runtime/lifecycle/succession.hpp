#pragma once

#include "runtime/lifecycle/task_editor.hpp"
#include "runtime/lifecycle/task_step.hpp"

// How a task follows those that it depends on, and an array its members.
namespace troupe {

// Whether a dependency or its array keeps it from its queue.
bool is_blocked(const TaskState& state);
Cause blockage_of(const TaskState& state);

Tiding tiding_of(TaskId task, const std::optional<TaskState>& state);
// The tasks that it must hear of, and whether it still must of one.
std::vector<TaskId> followed_by(const TaskState& state);
bool still_follows(const Task& task, TaskId other);

void take_tidings(TaskEditor& editor, const Tidings& tidings);
// For a member: its array lets it queue, or never will.
void take_turn(TaskEditor& editor);
void abandon(TaskEditor& editor);

// Brings an array's status up to date, and gives members their turns.
void tend_array(TaskEditor& editor);
// What an array has yet to get from its members. Each wish may be repeated.
std::vector<std::pair<TaskId, Wish>> wishes_for_members(const Task& array);

}  // namespace troupe
