#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/base/names.hpp"
#include "runtime/base/quantity.hpp"
#include "runtime/base/time.hpp"
#include "runtime/model/condition.hpp"
#include "runtime/model/ids.hpp"
#include "runtime/model/run.hpp"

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
  Bytes disk;  // Of the file system that holds the scratch folders.

  friend bool operator==(const Capacity&, const Capacity&) = default;
};

// What an agent says of its machine.
struct Profile {
  PoolName pool;  // Empty for the default.
  std::string address;
  std::string network_group;
  Capacity capacity;
  std::string version;
  Condition condition;
  std::optional<Time> leaves_at;  // The machine is only lent: what runs there then is evicted.

  friend bool operator==(const Profile&, const Profile&) = default;
};

// A run that may still have processes, though no task has it on record as live. It keeps its GPUs.
struct Stray {
  RunKey key;
  GpuUse gpus;
  bool spared = false;  // The store never knew of it, so it is left to run. Any other is killed.

  friend bool operator==(const Stray&, const Stray&) = default;
};

// What an administrator wants of a node.
struct Cordon {
  bool closed = false;           // To new work.
  bool draining = false;         // Shown as such until its work is gone.
  std::optional<Time> deadline;  // When what still runs is evicted.

  friend bool operator==(const Cordon&, const Cordon&) = default;
};

struct Node {
  NodeName name;
  PoolName pool;
  std::string address;
  std::string network_group;
  NodeStatus status = NodeStatus::Ready;
  Capacity capacity;
  std::string message;  // Why it is not ready.
  Profile profile;
  Cordon cordon;
  std::vector<Stray> strays;
  Duration longest_lease{};  // That it may hold.
  bool had_cards = false;    // So a GPU that it lacks is broken, and must not be simulated.
  bool renumbered = false;   // Its cards changed under running work, so their numbers may name others now.
  bool lost = false;
  bool unsurveyed = false;  // Its next report may show runs that the store never knew.

  std::string quarantine;  // The evidence against it; empty unless it is quarantined for that.
  friend bool operator==(const Node&, const Node&) = default;
};

}  // namespace troupe
