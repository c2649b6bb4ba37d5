#pragma once

#include <utility>
#include <vector>

#include "runtime/base/names.hpp"
#include "runtime/base/time.hpp"

namespace troupe {

// What an administrator asks of one process's actors. It never holds a user's environment.

using Facts = std::vector<std::pair<std::string, std::string>>;

struct Question {
  enum class Kind : std::uint8_t { List, Inspect, Trace };

  Kind kind = Kind::List;
  std::string actor;
  std::uint64_t after = 0;  // The `next` of the last answer about this trace; 0 begins it.

  friend bool operator==(const Question&, const Question&) = default;
};
constexpr auto names(Question::Kind /*tag*/) { return name_list("list", "inspect", "trace"); }

struct ActorSummary {
  std::string name;
  std::string node;  // Whose agent it belongs to; empty for the controller's.
  std::uint64_t mailbox = 0;
  std::uint64_t handled = 0;
  std::uint64_t restarts = 0;

  friend bool operator==(const ActorSummary&, const ActorSummary&) = default;
  [[nodiscard]] std::string kind() const { return name.substr(0, name.find('/')); }
};

struct TraceLine {
  Time time;
  std::string message;
  std::string detail;

  friend bool operator==(const TraceLine&, const TraceLine&) = default;
};

struct Findings {
  std::vector<ActorSummary> actors;
  Facts state;
  std::vector<TraceLine> lines;
  std::uint64_t missed = 0;  // Lines that were not fetched in time.
  std::uint64_t next = 0;

  friend bool operator==(const Findings&, const Findings&) = default;
};

}  // namespace troupe
