#pragma once

#include <functional>
#include <set>

#include "runtime/machine/nvml.hpp"
#include "runtime/posix/files.hpp"
#include "runtime/posix/gauge.hpp"

namespace troupe {

// Keeps an eye on a machine's GPUs and disks. For use on one thread, about once a second.
class MachineWatch {
 public:
  struct Sight {
    Condition condition;
    std::vector<CardUse> cards;
  };

  // `held` gives the GPUs that replicas have. It is called from another thread, which may outlive this.
  MachineWatch(std::vector<Path> disks, std::function<std::set<GpuId>()> held);

  // Whether the controller should hear. It waits for no GPU.
  bool look();
  [[nodiscard]] const Sight& sight() const { return sight_; }

 private:
  [[nodiscard]] Sight assess(const std::vector<CardSight>& cards) const;

  std::vector<Path> disks_;
  std::function<std::set<GpuId>()> held_;
  Gauge<std::vector<CardSight>> gauge_;
  std::vector<CardSight> cards_;
  Sight sight_;
  Uptime told_at_;
};

}  // namespace troupe
