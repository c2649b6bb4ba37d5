#pragma once

#include "runtime/model/account.hpp"
#include "runtime/model/task.hpp"
#include "runtime/ports/store.hpp"

namespace troupe {

// For a task that has just finished. Probes have none.
void write_account(Batch& batch, const Task& task);

// Of the live tasks, and of those that finished then or later.
void scan_accounts(const Snapshot& snapshot, Time since, Time now,
                   const std::function<void(const TaskAccount&)>& visit);

// For a store that was written without accounts. It is empty once it has been stored.
Batch account_for_earlier_tasks(const Snapshot& snapshot);

}  // namespace troupe
