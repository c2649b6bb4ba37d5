#include "persistence/records/cluster.hpp"

#include <algorithm>

#include "persistence/records/accounts.hpp"
#include "persistence/records/keys.hpp"
#include "persistence/records/reading.hpp"
#include "persistence/records/tasks.hpp"
#include "runtime/base/format.hpp"
#include "runtime/lifecycle/node_record.hpp"

namespace troupe {
namespace {

std::uint64_t read_number(const Snapshot& snapshot, const std::string& key) {
  const auto bytes = snapshot.get(key);
  if (bytes && bytes->size() != 8) throw Failure(Fault::Internal, "the stored record " + key + " is damaged");
  return bytes ? keys::last_number(*bytes) : 0;
}

// Local mode has the nodes that its configuration lists; a controller, those that have joined.
std::vector<Node> nodes_under(const Snapshot& snapshot, const ClusterConfig& config) {
  std::vector<Node> nodes = config.nodes.empty() ? read_nodes(snapshot) : config.nodes;
  for (Node& node : nodes) node = shaped(read_node(snapshot, node.name).value_or(node), config);
  return nodes;
}

}  // namespace

Result<> check_format(const Snapshot& snapshot) {
  const std::uint64_t format = read_number(snapshot, keys::format);
  if (format <= store_format) return {};
  return failure(Fault::Conflict,
                 text("the store has format {}, and this version reads up to {}; use the newer "
                      "troupe that wrote it",
                      format, store_format));
}

std::optional<ClusterConfig> read_config(const Snapshot& snapshot) {
  return read_record<ClusterConfig>(snapshot, keys::config);
}

Write write_config(const ClusterConfig& config) { return {.key = keys::config, .value = encode(config)}; }

TeamRules read_team_rules(const Snapshot& snapshot) {
  return read_record<TeamRules>(snapshot, keys::team_rules).value_or(TeamRules{});
}

Write write_team_rules(const TeamRules& rules) { return {.key = keys::team_rules, .value = encode(rules)}; }

NodeRules read_node_rules(const Snapshot& snapshot) {
  return read_record<NodeRules>(snapshot, keys::node_rules).value_or(NodeRules{});
}

Write write_node_rules(const NodeRules& rules) { return {.key = keys::node_rules, .value = encode(rules)}; }

std::vector<Node> read_nodes(const Snapshot& snapshot) {
  return read_records<Node>(snapshot, {.prefix = keys::nodes});
}

std::optional<Node> read_node(const Snapshot& snapshot, const NodeName& name) {
  return read_record<Node>(snapshot, keys::node(name));
}

Write write_node(const Node& node) { return {.key = keys::node(node.name), .value = encode(node)}; }

TaskId read_last_task(const Snapshot& snapshot) { return {read_number(snapshot, keys::last_task)}; }

Write write_last_task(TaskId task) { return {.key = keys::last_task, .value = keys::number(task.value)}; }

std::optional<Token> read_token(const Snapshot& snapshot, const TokenId& id) {
  return read_record<Token>(snapshot, keys::token(id));
}

std::vector<Token> read_tokens(const Snapshot& snapshot) {
  return read_records<Token>(snapshot, {.prefix = keys::tokens});
}

Write write_token(const Token& token) { return {.key = keys::token(token.id), .value = encode(token)}; }

std::optional<Member> read_member(const Snapshot& snapshot, const NodeName& name) {
  return read_record<Member>(snapshot, keys::member(name));
}

std::vector<Member> read_members(const Snapshot& snapshot) {
  return read_records<Member>(snapshot, {.prefix = keys::members});
}

Write write_member(const Member& member) {
  return {.key = keys::member(member.name), .value = encode(member)};
}

Time read_logs_expired(const Snapshot& snapshot) {
  return Time{Duration{read_number(snapshot, keys::logs_expired)}};
}

Write write_logs_expired(Time time) {
  return {.key = keys::logs_expired, .value = keys::number(time.time_since_epoch().count())};
}

Epoch read_epoch(const Snapshot& snapshot) { return {read_number(snapshot, keys::epoch)}; }

Write write_epoch(Epoch epoch) { return {.key = keys::epoch, .value = keys::number(epoch.value)}; }

Boot plan_boot(const Snapshot& snapshot, const ClusterConfig& config) {
  Boot boot{.epoch = {read_epoch(snapshot).value + 1}};
  boot.batch = {{.key = keys::format, .value = keys::number(store_format)}, write_epoch(boot.epoch)};
  std::ranges::move(adopt_earlier_tasks(snapshot), std::back_inserter(boot.batch));
  std::ranges::move(account_for_earlier_tasks(snapshot), std::back_inserter(boot.batch));
  // A node that has joined is left to its actor, which knows whether its tasks let it change pools.
  if (config.nodes.empty()) return boot;
  for (const Node& node : read_nodes(snapshot)) boot.batch.push_back({.key = keys::node(node.name)});
  for (const Node& node : nodes_under(snapshot, config)) boot.batch.push_back(write_node(node));
  return boot;
}

Result<> check_config(const Snapshot& snapshot, const ClusterConfig& config, bool live) {
  TaskReader reader(snapshot);
  std::vector<Task> tasks;
  for (const TaskId id : tasks_in(snapshot, Index::Live)) {
    if (auto task = reader.task(id)) tasks.push_back(std::move(*task));
  }
  std::vector<Node> before = read_nodes(snapshot);
  if (!live) {
    for (Node& node : before) node.capacity = {};
  }
  return check_strands(tasks, before, nodes_under(snapshot, config), config);
}

}  // namespace troupe
