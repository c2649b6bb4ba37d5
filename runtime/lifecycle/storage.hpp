#pragma once

#include "runtime/lifecycle/task_editor.hpp"

namespace troupe {

// Warns of a replica's ephemeral storage, and evicts the task if a later reading is still over the limit.
void judge_storage(TaskEditor& editor, const Replica& replica, const StorageUse& use);

// The quotas of the folders that it writes to.
std::vector<FolderQuota> folder_quotas(const TaskPlan& plan);

}  // namespace troupe
