#pragma once

#include "runtime/access/authorize.hpp"
#include "runtime/alerts/findings.hpp"

namespace troupe {

struct Watcher {
  AlertRule rule;
  Principal owner;
};

// What a look at one task or node comes to.
struct Look {
  AlertWatches watches;                             // Empty if there is nothing to remember.
  std::vector<std::pair<AlertId, Notice>> notices;  // Without their own ids.
  std::optional<Time> due;
};

// An alert fires once and clears once. Whatever fires for a task clears when that ends, unless the end is
// what it fired for.
Look look_at(const TaskSight& sight, const std::vector<Watcher>& watchers, const AlertWatches& before);
Look look_at(const NodeName& name, const std::optional<Node>& node, const std::vector<Watcher>& watchers,
             const AlertWatches& before, Time now);

// Until the next try to deliver a notice, after so many have failed.
Duration pause_after(unsigned failures);
inline constexpr Duration longest_delivery = 24h;

}  // namespace troupe
