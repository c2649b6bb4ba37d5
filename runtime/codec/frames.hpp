#pragma once

#include <string>

namespace troupe {

// An encoded NodeMessage, as an agent that speaks version 1 of the link can read it.
std::string for_version_1(const std::string& frame);

}  // namespace troupe
