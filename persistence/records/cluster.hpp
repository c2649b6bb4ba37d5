#pragma once

#include <optional>
#include <vector>

#include "runtime/model/config.hpp"
#include "runtime/model/identity.hpp"
#include "runtime/model/node.hpp"
#include "runtime/model/task.hpp"
#include "runtime/ports/store.hpp"

namespace troupe {

// Each format adds fields, enumerants and keys to the one before, and changes none.
inline constexpr std::uint64_t store_format = 4;

// Refuses a store that a newer version wrote.
Result<> check_format(const Snapshot& snapshot);

std::optional<ClusterConfig> read_config(const Snapshot& snapshot);
Write write_config(const ClusterConfig& config);
TeamRules read_team_rules(const Snapshot& snapshot);
Write write_team_rules(const TeamRules& rules);

NodeRules read_node_rules(const Snapshot& snapshot);
Write write_node_rules(const NodeRules& rules);

std::vector<Node> read_nodes(const Snapshot& snapshot);
std::optional<Node> read_node(const Snapshot& snapshot, const NodeName& name);
Write write_node(const Node& node);

std::optional<Token> read_token(const Snapshot& snapshot, const TokenId& id);
std::vector<Token> read_tokens(const Snapshot& snapshot);
Write write_token(const Token& token);

std::optional<Member> read_member(const Snapshot& snapshot, const NodeName& name);
std::vector<Member> read_members(const Snapshot& snapshot);
Write write_member(const Member& member);

// The logs of tasks that finished before this time were deleted.
Time read_logs_expired(const Snapshot& snapshot);
Write write_logs_expired(Time time);

Epoch read_epoch(const Snapshot& snapshot);
Write write_epoch(Epoch epoch);

TaskId read_last_task(const Snapshot& snapshot);
Write write_last_task(TaskId task);

// What must be synced before a controller's actors start.
struct Boot {
  Epoch epoch;
  Batch batch;
};

Boot plan_boot(const Snapshot& snapshot, const ClusterConfig& config);

// Refuses a configuration that takes a pool or a node away from a live task. A machine may have shrunk
// while the controller was down, so only a `live` change must also leave each task its room.
Result<> check_config(const Snapshot& snapshot, const ClusterConfig& config, bool live);

}  // namespace troupe
