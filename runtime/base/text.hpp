#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace troupe {

using Strings = std::vector<std::string>;

std::string_view trim(std::string_view text);
std::string lower(std::string_view text);
Strings split(std::string_view text, char separator);
std::string join(const Strings& parts, std::string_view separator);
std::optional<std::int64_t> parse_integer(std::string_view text);

// "1 replica", "2 replicas".
std::string counted(std::size_t count, std::string_view noun);

// The first few parts, and how many more there are.
std::string abridged(const Strings& parts, std::size_t most);

// The candidate with the fewest edits from `word`; empty if there is none.
std::string nearest(std::string_view word, const Strings& candidates);

// Orders n2 before n10.
bool natural_less(std::string_view a, std::string_view b);

// A command line that a shell would split into these words.
std::string shell_words(const Strings& words);

}  // namespace troupe
