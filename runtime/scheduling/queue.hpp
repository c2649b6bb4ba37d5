#pragma once

#include <map>
#include <vector>

#include "runtime/scheduling/demand.hpp"

namespace troupe {

struct Waiter {
  Time since;
  TaskId task;
  std::optional<Duration> time_limit;
  friend auto operator<=>(const Waiter&, const Waiter&) = default;
};

inline Waiter waiter_of(const Claim& claim) {
  return {.since = claim.since, .task = claim.task, .time_limit = claim.time_left};
}

// What the tasks of one line have in common.
struct LineKey {
  std::uint8_t rank = 0;  // Lower goes first, whatever else may be said for a task.
  TaskClass task_class = TaskClass::Standard;
  Priority priority = Priority::Medium;
  bool limited = false;
  std::uint32_t shape = 0;
  TallyNumbers tallies{};
  HistoryNumbers history{};
  friend auto operator<=>(const LineKey&, const LineKey&) = default;
};

// Tasks that differ only in age and time limit. If the best of them cannot start, none can, so a decision
// looks at lines and not at tasks.
struct Line : LineKey {
  Waiter oldest;
  Waiter shortest;           // The oldest, if they have no time limits.
  std::uint32_t length = 0;  // 0 for a line that is not in use.
  bool gang = false;
  Resources total;  // Of one task, with its first spec.

  Time last_start;
  TaskId earned;   // It has kept others waiting, and goes first when it fits.
  TaskId yielded;  // It has let another user go first.
  std::pair<TaskId, std::vector<NodeNumber>> anchor;  // Nodes that stay reserved for it.
  std::size_t told = 0;                               // A hash of the reason that all its tasks were given.
  Time quiet_until;                                   // Before its tasks are told of a changed reason again.
};

class Queue {
 public:
  struct Entry {
    std::shared_ptr<const Claim> claim;
    std::uint32_t line = 0;
    bool favoured = false;  // Tasks were evicted for it.
    std::size_t told = 0;   // A hash of the reason that it was last given.
  };

  // `key.shape` is filled in here.
  void add(Entry entry, LineKey key, Shape shape);
  std::optional<Entry> remove(TaskId task);

  [[nodiscard]] const SharedMap<TaskId, Entry>& entries() const { return entries_; }
  // Each lasts until the next change.
  [[nodiscard]] const Entry* find(TaskId task) const;
  Entry* change(TaskId task);
  [[nodiscard]] const std::vector<Line>& lines() const { return lines_; }
  Line& line(std::uint32_t number) { return lines_[number]; }
  // Oldest first.
  [[nodiscard]] const SharedSet<Waiter>& waiters(std::uint32_t line) const { return members_[line].by_age; }

  // In order of preference. They last until `forget_demands`, or until a task is added.
  const std::vector<Demand>& demands(std::uint32_t shape, std::size_t reach, const Ledger& ledger,
                                     const NodeRules& rules) const;
  [[nodiscard]] Fences& fences() const { return fences_; }
  // Nodes or rules have changed.
  void forget_demands();

 private:
  struct Members {
    SharedSet<Waiter> by_age;
    SharedSet<std::pair<Duration, Waiter>> by_limit;
  };
  struct Shaped {
    std::shared_ptr<const Shape> shape;
    std::uint32_t lines = 0;
    mutable std::map<std::size_t, std::vector<Demand>> by_reach;
  };

  void refresh(std::uint32_t number);

  SharedMap<TaskId, Entry> entries_;
  std::vector<Line> lines_;
  SharedArray<Members> members_;
  SharedMap<LineKey, std::uint32_t> line_numbers_;
  std::vector<std::uint32_t> spare_lines_;
  std::vector<Shaped> shapes_;
  std::map<Shape, std::uint32_t> shape_numbers_;
  std::vector<std::uint32_t> spare_shapes_;
  mutable Fences fences_;
};

}  // namespace troupe
