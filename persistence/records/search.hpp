#pragma once

#include <functional>

#include "runtime/model/search.hpp"
#include "runtime/ports/store.hpp"

namespace troupe {

// A task's place in one order. It stays valid whatever becomes of the task, so a page can begin after it.
struct Hit {
  std::string word;
  std::int64_t number = 0;
  TaskId task;
};

struct Search {
  TaskFilter filter;
  std::function<bool(const Audience&)> visible;  // If empty, all are.
  std::optional<Hit> after;
  std::size_t most = 50;
  Time now;
};

struct Found {
  std::vector<Hit> hits;
  std::size_t unfiled = 0;  // Tasks that had to be read whole, and need not.
};

Found find_tasks(const Snapshot& snapshot, const Search& search);

}  // namespace troupe
