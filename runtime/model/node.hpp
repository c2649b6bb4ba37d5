#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "runtime/base/names.hpp"
#include "runtime/base/time.hpp"
#include "runtime/model/resources.hpp"

namespace troupe {

enum class NodeStatus : std::uint8_t { Ready, Cordoned, Draining, Quarantined, Unreachable };
constexpr auto names(NodeStatus /*tag*/) {
  return name_list("Ready", "Cordoned", "Draining", "Quarantined", "Unreachable");
}

struct Gpu {
  GpuId id;
  bool simulated = false;  // Only counted: the machine has no such card.
  friend bool operator==(const Gpu&, const Gpu&) = default;
};

struct Capacity {
  std::vector<Gpu> gpus;
  std::string gpu_model;
  Cpus cpus;
  Bytes memory;
  friend bool operator==(const Capacity&, const Capacity&) = default;
};

struct Node {
  NodeName name;
  PoolName pool;
  std::string address;
  std::string network_group;
  NodeStatus status = NodeStatus::Ready;
  Capacity capacity;
  friend bool operator==(const Node&, const Node&) = default;
};

struct Pool {
  PoolName name;
  friend bool operator==(const Pool&, const Pool&) = default;
};

struct ClusterConfig {
  std::string name;
  Duration start_timeout = 10min;
  std::vector<Pool> pools;
  std::vector<Node> nodes;
  friend bool operator==(const ClusterConfig&, const ClusterConfig&) = default;

  // For tasks and nodes that name none.
  [[nodiscard]] const PoolName& default_pool() const {
    const auto named = std::ranges::find(pools, PoolName{"default"}, &Pool::name);
    return (named == pools.end() ? pools.front() : *named).name;
  }
};

}  // namespace troupe
