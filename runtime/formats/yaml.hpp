#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/formats/value.hpp"

namespace troupe {

// The documents of a YAML or JSON file, less the empty ones.
Result<std::vector<Value>> parse_documents(std::string_view content, const std::string& source);

std::string to_yaml(const Value& value);

}  // namespace troupe
