#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "runtime/base/format.hpp"
#include "runtime/formats/value.hpp"

// Results go to stdout, and all else to stderr.
namespace troupe {

inline constexpr const char* unknown = "—";

// The bytes as they are. If nobody reads them any more, the process ends quietly.
void write_bytes(int fd, std::string_view bytes);
void print(std::string_view bytes);
void print_json(const Value& value);
// One line on stderr, made printable.
void note(std::string_view line);

bool is_terminal(int fd);
// None if stdout is not a terminal and COLUMNS is not set.
std::optional<std::size_t> terminal_width();
bool use_colour();

// In the local time zone, to the second or the millisecond.
std::string local_time(Time time, bool milliseconds = false);

template <class T>
std::string or_unknown(const std::optional<T>& value) {
  return value ? text("{}", *value) : unknown;
}

}  // namespace troupe
