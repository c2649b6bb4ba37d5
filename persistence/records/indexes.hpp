#pragma once

#include <functional>
#include <set>
#include <vector>

#include "runtime/model/task.hpp"
#include "runtime/ports/store.hpp"

namespace troupe {

// Each leads from some terms to tasks. The first three list only live tasks.
enum class Index : std::uint8_t {
  Live,       // status
  Pool,       // its pool, or one that it may fall back to
  Node,       // a node on which it holds room
  Owner,      // owner
  Name,       // owner, name
  Key,        // owner, idempotency key
  Plan,       // plan digest
  Parent,     // the task that it is a resubmission or a clone of
  Probe,      // no term: every probe
  Upload,     // the digest of its upload
  LiveOwner,  // owner, while it is live
};

using IndexKeys = std::set<std::string>;

IndexKeys index_keys(const Task& task);

// In the order of their ids, until `visit` returns false.
void scan_index(const Snapshot& snapshot, Index index, const Strings& terms, bool backwards,
                const std::function<bool(TaskId)>& visit);
// Oldest first. With no terms, all tasks in the index.
std::vector<TaskId> tasks_in(const Snapshot& snapshot, Index index, const Strings& terms = {});

// The writes that make all indexes agree with the records: none, in a sound store.
Batch rebuild_indexes(const Snapshot& snapshot);

}  // namespace troupe
