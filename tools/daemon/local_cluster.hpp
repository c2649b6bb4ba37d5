#pragma once

#include <map>

#include "runtime/host/process_host.hpp"
#include "runtime/link/local_link.hpp"
#include "tools/daemon/caretaker.hpp"
#include "tools/daemon/core.hpp"
#include "tools/daemon/local_config.hpp"

namespace troupe {

// A controller whose nodes are all this machine.
class LocalCluster : public Pinned {
 public:
  // Throws Failure. With `paused`, no task is placed.
  LocalCluster(const Home& home, const HomeLock& lock, const LocalShape& shape, bool paused);
  ~LocalCluster() override;

  Core& core() { return core_; }
  std::vector<TaskId> live_tasks();
  // Returns once all tasks have finished, or `give_up` says so.
  void stop_all(const UserName& by, const std::function<bool()>& give_up);

  // On a machine with no GPU, simulates a node that is big enough.
  void make_room_for(const TaskPlan& plan);
  void make_room_for_live_tasks();

 private:
  struct Machine {
    Machine(HostOptions options, HostThreads& threads, Random& random)
        : supplier(options.supplier), host(std::move(options), threads, random) {}

    std::shared_ptr<Supplier> supplier;
    ProcessHost host;
    LocalLink link;
  };

  // Starts the node's agent, the first time.
  Link& link_to(const NodeName& node);
  void spawn(const NodeName& node, const RunKey& run, const SessionRequest& request, const Reply<Fd>& done);
  bool finished(TaskId task);
  void await_cleanup();

  Home home_;
  Capacity machine_;
  Caretaker caretaker_;
  SystemRandom random_;
  HostThreads threads_;
  std::mutex mutex_;
  std::map<NodeName, Machine> machines_;
  bool closed_ = false;
  Core core_;
};

}  // namespace troupe
