#pragma once

#include "persistence/logs/file_log_store.hpp"
#include "persistence/rocks/rocks_store.hpp"
#include "runtime/posix/system_ports.hpp"
#include "runtime/tls/vault.hpp"
#include "runtime/uploads/upload_store.hpp"
#include "tools/daemon/process.hpp"
#include "tools/service/service.hpp"

namespace troupe {

// A controller's actors and its service on their real ports, in local mode or not. It throws Failure.
class Core : public Pinned {
 public:
  // The lock must outlive it.
  Core(const Home& home, const HomeLock& lock);
  ~Core() override { halt(); }

  // With `given`, the configuration is checked and stored. With `paused`, no task is placed.
  void start(const ClusterConfig& config, bool given, bool paused,
             std::function<Link&(const NodeName&)> link_to);
  // Ends the actors. Whoever owns a port of theirs calls this before destroying it.
  void halt();
  // Returns once every submission that was made before this call is stored or refused.
  void settle();

  [[nodiscard]] System& system() const { return *service_.system; }
  DiskStore& store() { return *store_; }
  Service& service() { return service_; }
  [[nodiscard]] Epoch epoch() const { return epoch_; }

 private:
  void sweep();

  SystemClock clock_;
  std::unique_ptr<DiskStore> store_;
  FileLogStore logs_;
  UploadStore uploads_;
  Vault vault_;
  Service service_;
  Worker chores_{"chores"};
  Worker errands_{"errands"};
  Worker trials_{"trials"};
  Worker files_{"files"};
  Worker searches_{"searches"};
  Worker reports_{"reports"};
  Lifetime sweep_;  // Only on that thread.
  Epoch epoch_;
  std::unique_ptr<System> system_;
};

}  // namespace troupe
