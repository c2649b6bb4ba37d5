#pragma once

#include "runtime/model/alert.hpp"
#include "runtime/model/task.hpp"
#include "runtime/monitoring/usage_board.hpp"

namespace troupe {

// What one rule finds of one task or node, now.
struct Finding {
  std::optional<bool> holds;   // Empty if that cannot be told.
  std::uint32_t episodes = 0;  // How often it has held, so that one between two looks is not missed.
  std::string news;            // For when it fires,
  std::string relief;          // and for when it clears.
  std::optional<Time> since;   // For the next look.
  std::optional<Time> due;     // When to look again, though nothing has happened.
};

// A task, with its attempts and without its replicas.
struct TaskSight {
  const Task& task;
  std::vector<UsageBoard::Latest> usage;  // Only what is recent.
  Time now;
};

Finding finding_of(const AlertRule& rule, const TaskSight& sight, std::optional<Time> since);
Finding finding_of(const NodeName& name, const std::optional<Node>& node);

// In words: "loss is above 5 for 10m".
std::string condition_of(const AlertRule& rule);

}  // namespace troupe
