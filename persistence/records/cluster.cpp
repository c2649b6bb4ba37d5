#include "persistence/records/cluster.hpp"

#include <algorithm>

#include "persistence/records/keys.hpp"
#include "persistence/records/reading.hpp"
#include "persistence/records/tasks.hpp"
#include "runtime/base/format.hpp"

namespace troupe {
namespace {

std::uint64_t read_number(const Snapshot& snapshot, const std::string& key) {
  const auto bytes = snapshot.get(key);
  if (bytes && bytes->size() != 8) throw Failure(Fault::Internal, "the stored record " + key + " is damaged");
  return bytes ? keys::last_number(*bytes) : 0;
}

// What the task uses and the configuration lacks; empty if nothing.
std::string missing_for(const Task& task, const ClusterConfig& config) {
  const PoolName& pool = task.plan->pool;
  if (std::ranges::count(config.pools, pool, &Pool::name) == 0) return text("pool {}", pool);
  const Attempt* attempt = task.live_attempt();
  if (attempt == nullptr) return "";
  for (const NodeName& name : attempt->nodes) {
    const auto node = std::ranges::find(config.nodes, name, &Node::name);
    if (node == config.nodes.end() || node->pool != attempt->pool) {
      return text("node {} in pool {}", name, attempt->pool);
    }
  }
  return "";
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

std::vector<Node> read_nodes(const Snapshot& snapshot) {
  return read_records<Node>(snapshot, {.prefix = keys::nodes});
}

std::optional<Node> read_node(const Snapshot& snapshot, const NodeName& name) {
  return read_record<Node>(snapshot, keys::node(name));
}

Write write_node(const Node& node) { return {.key = keys::node(node.name), .value = encode(node)}; }

TaskId read_last_task(const Snapshot& snapshot) { return {read_number(snapshot, keys::last_task)}; }

Write write_last_task(TaskId task) { return {.key = keys::last_task, .value = keys::number(task.value)}; }

Result<Boot> plan_boot(const Snapshot& snapshot, const ClusterConfig& config) {
  TaskReader reader(snapshot);
  for (const TaskId id : tasks_in(snapshot, Index::Live)) {
    const auto task = reader.task(id);
    if (const std::string missing = task ? missing_for(*task, config) : ""; !missing.empty()) {
      return failure(Fault::Conflict,
                     text("task {} still uses {}, which this configuration lacks; run `troupe up` "
                          "with no options to resume, or `troupe down` to stop all tasks",
                          id, missing));
    }
  }
  Boot boot{.epoch = {read_number(snapshot, keys::epoch) + 1}};
  boot.batch = {{.key = keys::format, .value = keys::number(store_format)},
                {.key = keys::epoch, .value = keys::number(boot.epoch.value)}};
  for (const Node& node : read_nodes(snapshot)) boot.batch.push_back({.key = keys::node(node.name)});
  for (const Node& node : config.nodes) boot.batch.push_back(write_node(node));
  return boot;
}

}  // namespace troupe
