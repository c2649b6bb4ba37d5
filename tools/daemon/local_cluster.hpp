#pragma once

#include <deque>
#include <future>
#include <mutex>

#include "actors/system/system.hpp"
#include "persistence/logs/file_log_store.hpp"
#include "runtime/host/process_host.hpp"
#include "runtime/link/local_link.hpp"
#include "runtime/posix/system_ports.hpp"
#include "tools/daemon/local_config.hpp"
#include "tools/home/home.hpp"

namespace troupe {

// The actors of local mode on their real ports. The caller holds the home's lock.
class LocalCluster : public Pinned {
 public:
  // Throws Failure. With `paused`, no task is placed.
  LocalCluster(const Home& home, const LocalShape& shape, bool paused);
  ~LocalCluster() override;

  System& system() { return *system_; }
  Store& store() { return *store_; }
  LogStore& logs() { return logs_; }
  Clock& clock() { return clock_; }
  [[nodiscard]] const ClusterConfig& config() const { return config_; }

  std::vector<TaskId> live_tasks();
  // Returns once every submission that was made before this call is stored or refused.
  void settle();
  // Returns once all tasks have finished, or `give_up` says so.
  void stop_all(const UserName& by, const std::function<bool()>& give_up);
  // On a machine with no GPU, simulates a node that is big enough.
  void make_room_for(const TaskPlan& plan);
  void make_room_for_live_tasks();

 private:
  Epoch boot(const LocalShape& shape);
  bool finished(TaskId task);
  void await_cleanup();

  Home home_;
  Capacity machine_;
  SystemRandom random_;
  SystemClock clock_;
  std::unique_ptr<Store> store_;
  FileLogStore logs_;
  ClusterConfig config_;
  std::mutex growth_;
  HostThreads threads_;
  std::deque<ProcessHost> hosts_;
  std::deque<LocalLink> links_;
  std::unique_ptr<System> system_;
};

}  // namespace troupe
