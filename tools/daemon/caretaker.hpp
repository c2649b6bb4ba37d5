#pragma once

#include "runtime/host/preparation.hpp"
#include "runtime/machine/watch.hpp"
#include "runtime/posix/worker.hpp"

namespace troupe {

// Looks after a machine once a second, on a thread of its own: its GPUs, its disks and its cache.
class Caretaker : public Pinned {
 public:
  using Tell = std::function<void(const MachineWatch::Sight&)>;

  // `nodes` holds the folders of its nodes' runs.
  Caretaker(const HostOptions& options, const Path& nodes);
  ~Caretaker() override { stop(); }

  // Any thread may call it.
  [[nodiscard]] MachineWatch::Sight sight() const;

  // `tell` gets each change, until `stop`.
  void start(Tell tell);
  void stop() { worker_.stop(); }

 private:
  void look();

  Path cache_;
  mutable std::mutex mutex_;
  MachineWatch watch_;
  Gauge<bool> tidying_;
  Tell tell_;
  Worker worker_{"caretaker"};
  Lifetime timer_;
};

}  // namespace troupe
