#pragma once

#include "tools/cli/command.hpp"

namespace troupe {

// As `ls`, with the tasks of the route at `path`.
int print_tasks(const Arguments& arguments, const std::string& path);

}  // namespace troupe
