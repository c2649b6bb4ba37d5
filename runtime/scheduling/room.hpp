#pragma once

#include <utility>
#include <vector>

#include "runtime/model/node.hpp"

namespace troupe {

// What is free on one node. An amount is negative if the node shrank under running work, or while a
// preemptor waits for its victims.
class Room {
 public:
  Room() = default;
  // With no task on it. Strays and foreign processes keep their GPUs.
  explicit Room(const Node& node);
  friend bool operator==(const Room&, const Room&) = default;

  void take(const Slot& slot) { add(slot, -1); }
  void give_back(const Slot& slot) { add(slot, 1); }
  // Leaves only what is also free in `other`, which is a room of the same node.
  void limit_to(const Room& other);

  // How many replicas of this size fit.
  [[nodiscard]] std::int64_t holds(const Resources& size) const;
  // For a replica that fits. A fraction goes to the fullest GPU that has room, to keep others whole. Of equal
  // GPUs it takes those that are busy in `present`.
  [[nodiscard]] std::vector<GpuId> choose_gpus(const Resources& size, const Room* present = nullptr) const;
  [[nodiscard]] Resources free() const {
    return {.gpus = (one_gpu * whole_) + in_pieces_,
            .cpus = std::max(cpus_, Cpus{}),
            .memory = std::max(memory_, Bytes{})};
  }
  [[nodiscard]] std::int64_t whole_gpus() const { return whole_; }
  // The most that one replica could have: its whole GPUs, or else its largest piece of one.
  [[nodiscard]] Resources largest() const;
  // What is left of each GPU that is partly taken, smallest first.
  [[nodiscard]] std::vector<Gpus> pieces() const;

 private:
  void add(const Slot& slot, std::int64_t sign);
  void count();

  std::vector<std::pair<GpuId, Gpus>> gpus_;  // By id.
  Cpus cpus_;
  Bytes memory_;
  std::int64_t whole_ = 0;  // These two follow from `gpus_`, and answer most questions without it.
  Gpus in_pieces_;
};

}  // namespace troupe
