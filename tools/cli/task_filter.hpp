#pragma once

#include "runtime/views/queries.hpp"
#include "runtime/views/task_view.hpp"
#include "tools/cli/outcomes.hpp"

// Choosing tasks, for `ls` and for the commands that take several.
namespace troupe {

// With these after them.
std::vector<Option> filter_options(const std::vector<Option>& more);
ListQuery query_of(const Arguments& arguments);

std::vector<TaskView> find_named(Client& client, const Strings& names, Outcomes& outcomes);

struct BatchWords {
  const char* verb;
  const char* consequence = "";
  bool asks_always = false;  // Also where the tasks are named.
};

// Those named, or else those that the filter options and `fits` choose. It shows them and asks first, unless
// --yes is given; with --dry-run it only shows them, and gives none.
std::vector<TaskView> choose_tasks(Client& client, const Arguments& arguments, const Strings& names,
                                   const BatchWords& words, bool (*fits)(Status), Outcomes& outcomes);
std::vector<Option> batch_options(std::vector<Option> own);

std::string path_of(const TaskView& task);

}  // namespace troupe
