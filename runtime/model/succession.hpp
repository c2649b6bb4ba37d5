#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/base/result.hpp"
#include "runtime/model/ids.hpp"
#include "runtime/model/status.hpp"

// Arrays and dependencies: what a task waits for before it queues.
namespace troupe {

inline constexpr std::size_t most_members = 10'000;

struct ArrayRange {
  std::vector<std::uint32_t> indexes;  // In order, each once.
  std::uint32_t limit = 0;             // Of members at a time; 0 is none.
};

// "0-99%8", "1,3,10-20:5"
Result<ArrayRange> parse_array(std::string_view written);

// An array is a task that runs nothing. The ids of its members follow its own.
struct ArrayPlace {
  TaskId array;
  std::uint32_t index = 0;
  friend bool operator==(const ArrayPlace&, const ArrayPlace&) = default;
};

inline TaskId member_id(TaskId array, std::size_t position) { return {array.value + 1 + position}; }

// With Each, every member of an array waits for the success of the other array's member of its index.
enum class Outcome : std::uint8_t { Success, Failure, Any, Start, Each };
constexpr auto names(Outcome /*tag*/) { return name_list("success", "failure", "any", "start", "each"); }

struct Dependency {
  TaskId task;
  Outcome on = Outcome::Success;
  bool met = false;
  friend bool operator==(const Dependency&, const Dependency&) = default;
};

// A dependency of a task that is about to be stored.
struct Prerequisite {
  TaskId task;
  std::optional<std::size_t> earlier;  // In place of that: its place in the same submission.
  Outcome on = Outcome::Success;
  std::vector<std::uint32_t> indexes;  // For Each: those of the other array.
};

// What one task reads of another.
struct Tiding {
  TaskId task;
  std::optional<Status> status;  // None if it was deleted.
  bool started = false;
  bool awaits_turn = false;
  bool ready = false;  // Neither a person nor a dependency holds it back.
  Reason reason = Reason::None;
  std::optional<std::int32_t> exit_code;

  [[nodiscard]] bool over() const { return !status || is_final(*status); }
};

}  // namespace troupe
