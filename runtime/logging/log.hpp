#pragma once

#include <string>
#include <string_view>

#include "runtime/base/result.hpp"

// A daemon's own log. Until it is started, messages go nowhere.
namespace troupe {

// Keeps `file` and three older ones, of 10 MiB each. With `echo`, warnings also go to stderr.
Result<> start_logging(const std::string& file, bool echo);

void log_info(std::string_view message);
void log_warning(std::string_view message);
// For what others can cause at will: the same message is logged once an hour, and 200 such at most.
void log_refusal(const std::string& message);

}  // namespace troupe
