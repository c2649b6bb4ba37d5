#pragma once

#include <optional>
#include <set>
#include <string>

#include "runtime/formats/task_request.hpp"

namespace troupe {

// What there is to say about one file. All errors are gathered, so that one reading tells of them all.
class Notes {
 public:
  explicit Notes(Strings overridden) : overridden_(std::move(overridden)) {}

  void warn(const Position& position, std::string_view field, std::string_view what);
  void fault(const Position& position, std::string_view field, std::string_view what);
  // False, after a fault, if the text holds a template's placeholder.
  bool check_filled_in(const Position& position, std::string_view field,
                       const std::optional<std::string>& placeholder);

  [[nodiscard]] bool is_overridden(std::string_view key) const;
  // Throws Failure if there was a fault. Else it gives the warnings, in the order of their lines.
  [[nodiscard]] Strings conclude() const;

 private:
  using Remarks = std::set<std::pair<std::uint32_t, std::string>>;

  Strings overridden_;
  Remarks warnings_;
  Remarks faults_;
};

// In a name, a number or a path: {{ X }}, ${X}, $X, <x> or YOUR_X.
std::optional<std::string> placeholder_in_value(std::string_view value);
// In a command, where most of those may be meant as they are.
std::optional<std::string> placeholder_in_code(std::string_view code);

// The most that Troupe counts, for a file that sets no limit.
inline constexpr std::uint32_t endless_retries = 10000;

// As a task file, all of whose values are at this position.
Value document_of(const TaskRequest& task, const Position& position);

}  // namespace troupe
