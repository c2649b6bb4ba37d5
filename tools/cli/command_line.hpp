#pragma once

#include <string>
#include <vector>

namespace troupe {

// Returns the exit status.
int run_command_line(const std::vector<std::string>& words);

}  // namespace troupe
