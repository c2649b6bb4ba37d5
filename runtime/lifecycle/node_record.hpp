#pragma once

#include <set>

#include "runtime/base/result.hpp"
#include "runtime/model/config.hpp"
#include "runtime/model/task.hpp"

namespace troupe {

// What a configuration says of one node. It points into that configuration.
struct NodeEntry {
  const Node* local = nullptr;
  const NodeRequest* described = nullptr;
};
NodeEntry entry_of(const NodeName& node, const ClusterConfig& config);

// A node's pool and sizes: from local mode's list, else from its agent, overridden by the cluster file.
Node shaped(Node node, const ClusterConfig& config);
Node shaped(Node node, const ClusterConfig& config, const NodeEntry& entry);

struct NodeCondition {
  Contact contact;
  bool busy = false;  // A task has replicas there.
  std::set<GpuId> gpus_in_use;
  bool removed = false;
  bool doubted = false;  // The controller suspects itself.
};

// With its status and the reason for it. A drain ends here, once nothing runs.
Node assessed(Node node, const NodeCondition& condition);

// Refuses a change that takes a pool, a node or room away from a live task.
Result<> check_strands(const std::vector<Task>& live, const std::vector<Node>& before,
                       const std::vector<Node>& after, const ClusterConfig& config);

}  // namespace troupe
