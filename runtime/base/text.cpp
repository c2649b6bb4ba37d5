#include "runtime/base/text.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <numeric>
#include <tuple>

namespace troupe {
namespace {

std::size_t edits(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t column = 1; column < row.size(); ++column) {
      const std::size_t replaced = diagonal + (letter == to[column - 1] ? 0 : 1);
      diagonal = row[column];
      row[column] = std::min({replaced, row[column] + 1, row[column - 1] + 1});
    }
  }
  return row.back();
}

std::string shell_word(const std::string& word) {
  const auto plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("_-+=/.,:@%").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, plain)) return word;
  return "'" + join(split(word, '\''), "'\\''") + "'";
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view blank = " \t\r\n";
  const auto first = text.find_first_not_of(blank);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blank) - first + 1);
}

std::string lower(std::string_view text) {
  std::string result(text);
  for (char& letter : result) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return result;
}

Strings split(std::string_view text, char separator) {
  Strings parts;
  for (auto end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    parts.emplace_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.emplace_back(text);
  return parts;
}

std::string join(const Strings& parts, std::string_view separator) {
  std::string result;
  for (const auto& part : parts) {
    if (&part != parts.data()) result += separator;
    result += part;
  }
  return result;
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  std::int64_t value = 0;
  const char* const last = std::to_address(text.end());
  const auto [end, error] = std::from_chars(std::to_address(text.begin()), last, value);
  if (error != std::errc{} || end != last) return std::nullopt;
  return value;
}

std::string counted(std::size_t count, std::string_view noun) {
  return std::to_string(count) + " " + std::string(noun) + (count == 1 ? "" : "s");
}

std::string abridged(const Strings& parts, std::size_t most) {
  if (parts.size() <= most) return join(parts, ", ");
  const Strings first(parts.begin(), parts.begin() + static_cast<std::ptrdiff_t>(most));
  return join(first, ", ") + " and " + std::to_string(parts.size() - most) + " more";
}

std::string nearest(std::string_view word, const Strings& candidates) {
  const std::string wanted = lower(word.substr(0, 64));
  const auto distance = [&](const std::string& candidate) {
    const std::string other = lower(candidate);
    // `environment` is nearer to `env` than the count of edits suggests.
    const bool related = wanted.size() >= 3 && (other.starts_with(wanted) || wanted.starts_with(other));
    const std::size_t count = edits(wanted, other);
    return related ? std::min<std::size_t>(count, 2) : count;
  };
  const auto best = std::ranges::min_element(candidates, {}, distance);
  return best == candidates.end() ? "" : *best;
}

bool natural_less(std::string_view a, std::string_view b) {
  const auto parts = [](std::string_view name) {
    const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
    return std::tuple(stem, name.size(), name);
  };
  return parts(a) < parts(b);
}

std::string shell_words(const Strings& words) {
  Strings quoted;
  for (const auto& word : words) quoted.push_back(shell_word(word));
  return join(quoted, " ");
}

}  // namespace troupe
