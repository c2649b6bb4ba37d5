#include "runtime/importers/notes.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"

namespace troupe {

namespace {

std::optional<std::string> first_match(std::string_view content, const RE2& pattern) {
  std::string found;
  return RE2::PartialMatch({content.data(), content.size()}, pattern, &found) ? std::optional(found)
                                                                              : std::nullopt;
}

std::pair<std::uint32_t, std::string> remark(const Position& position, std::string_view field,
                                             std::string_view what) {
  return {position.line,
          text("{}: {}{}{}", position.describe(), printable(field), field.empty() ? "" : ": ", what)};
}

void place_at(Value& value, const Position& position) {
  value.position = position;
  for (Value& item : value.items) place_at(item, position);
}

}  // namespace

void Notes::warn(const Position& position, std::string_view field, std::string_view what) {
  warnings_.insert(remark(position, field, what));
}

void Notes::fault(const Position& position, std::string_view field, std::string_view what) {
  faults_.insert(remark(position, field, what));
}

bool Notes::check_filled_in(const Position& position, std::string_view field,
                            const std::optional<std::string>& placeholder) {
  if (placeholder)
    fault(position, field, in_quotes(*placeholder) + " is an unfilled template placeholder; fill it in");
  return !placeholder;
}

bool Notes::is_overridden(std::string_view key) const { return std::ranges::count(overridden_, key) != 0; }

Strings Notes::conclude() const {
  constexpr std::size_t most_faults = 12;
  Strings lines;
  for (const auto& [line, words] : faults_.empty() ? warnings_ : faults_) lines.push_back(words);
  if (faults_.empty()) return lines;
  if (lines.size() > most_faults) {
    lines.resize(most_faults);
    lines.push_back(text("and {} more", faults_.size() - most_faults));
  }
  throw Failure(Fault::Invalid, join(lines, "\n"));
}

std::optional<std::string> placeholder_in_value(std::string_view value) {
  static const RE2 pattern(
      R"((\{\{.*?\}\}|\{%.*?%\}|\$\{[^}]*\}|\$[A-Za-z_]\w*|<+[^<>]+>+|\{[A-Za-z_]\w*\}|@[A-Z][A-Z_]+@|__[A-Z][A-Z_]*__|)"
      R"(\b(?:YOUR|INSERT|REPLACE|CHANGE)[_-]?[A-Z_-]*\b))");
  return first_match(value, pattern);
}

std::optional<std::string> placeholder_in_code(std::string_view code) {
  static const RE2 pattern(
      R"((\{\{ +[A-Za-z_.][\w.]* *(?:\|[^}]*)?\}\}|\{\{\.?[A-Z][\w.]*\}\}|<(?i:your|insert)[^<>]*>|<[A-Z]+(?:[_-][A-Z]+)+>))");
  return first_match(code, pattern);
}

Value document_of(const TaskRequest& task, const Position& position) {
  Value document = to_value(task);
  place_at(document, position);
  return document;
}

}  // namespace troupe
