#pragma once

#include <utility>
#include <vector>

#include "runtime/model/node.hpp"

namespace troupe {

// What is free on one node. An amount is negative if the node shrank under running work.
class Room {
 public:
  // With no task on it. Its strays keep their GPUs.
  explicit Room(const Node& node);
  friend bool operator==(const Room&, const Room&) = default;

  void take(const Slot& slot) { add(slot, -1); }
  void give_back(const Slot& slot) { add(slot, 1); }

  // How many replicas of this size fit.
  [[nodiscard]] std::int64_t holds(const Resources& size) const;
  // For a replica that fits. A fraction goes to the fullest GPU that has room, to keep others whole.
  [[nodiscard]] std::vector<GpuId> choose_gpus(const Resources& size) const;
  [[nodiscard]] Resources free() const;

 private:
  void add(const Slot& slot, std::int64_t sign);

  std::vector<std::pair<GpuId, Gpus>> gpus_;  // By id; flat, since every placement copies it.
  Cpus cpus_;
  Bytes memory_;
};

}  // namespace troupe
