#pragma once

#include "runtime/base/time.hpp"
#include "runtime/model/ids.hpp"
#include "runtime/ports/store.hpp"

namespace troupe {

struct Restoration {
  Batch batch;
  TaskId next_task;
  std::size_t unfinished = 0;
};

// What makes a backup's store safe to run. The cluster went on after `taken_at`, so ids, the epoch and run
// numbers jump past any that it may have used, by more the older the backup is.
Restoration plan_restoration(const Snapshot& snapshot, Time taken_at, Time now);

}  // namespace troupe
