#pragma once

#include <optional>
#include <vector>

#include "runtime/model/node.hpp"
#include "runtime/ports/store.hpp"

namespace troupe {

inline constexpr std::uint64_t store_format = 1;

// Refuses a store that a newer version wrote.
Result<> check_format(const Snapshot& snapshot);

std::optional<ClusterConfig> read_config(const Snapshot& snapshot);
Write write_config(const ClusterConfig& config);

std::vector<Node> read_nodes(const Snapshot& snapshot);
std::optional<Node> read_node(const Snapshot& snapshot, const NodeName& name);
Write write_node(const Node& node);

TaskId read_last_task(const Snapshot& snapshot);
Write write_last_task(TaskId task);

// What must be synced before a controller's actors start.
struct Boot {
  Epoch epoch;
  Batch batch;
};

// Refuses a configuration that takes a pool or a node away from a live task.
Result<Boot> plan_boot(const Snapshot& snapshot, const ClusterConfig& config);

}  // namespace troupe
