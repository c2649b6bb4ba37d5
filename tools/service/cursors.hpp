#pragma once

#include <string>

namespace troupe {

// A place in one order of one list, as a word that is safe in a header and a URL.
std::string write_cursor(const std::string& order, const std::string& place);

// It throws Failure unless the cursor is of that order, and its place has at least so many bytes.
std::string read_cursor(const std::string& order, const std::string& cursor, std::size_t shortest);

}  // namespace troupe
