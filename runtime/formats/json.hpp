#pragma once

#include <string>
#include <string_view>

#include "runtime/formats/value.hpp"

namespace troupe {

Result<Value> parse_json(std::string_view content, const std::string& source,
                         const DocumentLimits& limits = {});

enum class JsonStyle : std::uint8_t { Compact, Indented };

// Always valid UTF-8 and safe on a terminal: control characters are escaped, and stray bytes replaced.
std::string to_json(const Value& value, JsonStyle style = JsonStyle::Compact);

}  // namespace troupe
