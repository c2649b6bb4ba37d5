#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace troupe {

struct Character {
  std::optional<char32_t> code;  // Empty for a byte that is not UTF-8.
  std::size_t length = 1;
};

// `text` must not be empty.
Character first_character(std::string_view text);

bool is_utf8(std::string_view text);

// Whether a terminal would act on the character instead of showing it.
bool is_control(char32_t code);

// One line that is safe on a terminal: control characters and stray bytes become visible escapes.
std::string printable(std::string_view text);

// Users' text inside a message: printable, short, and in quotes.
std::string in_quotes(std::string_view text);

}  // namespace troupe
