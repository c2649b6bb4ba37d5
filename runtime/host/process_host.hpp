#pragma once

#include <map>

#include "runtime/host/process_run.hpp"
#include "runtime/ports/host.hpp"

namespace troupe {

// Shared by the hosts of one process, and stopped before any of them is destroyed. Slow file work has its
// own threads, so that it never delays a stop or the news of an exit.
struct HostThreads {
  Worker control{"host"};
  Worker prepare{"host-prepare"};
  Worker cleanup{"host-cleanup"};

  void stop() {
    prepare.stop();
    control.stop();
    cleanup.stop();
  }
};

// Runs replicas as processes of this machine, each under a shim, with a folder under `runs`.
class ProcessHost final : public Host {
 public:
  ProcessHost(Path runs, Path log_root, HostThreads& threads, Random& random)
      : folder_(std::move(runs)), log_root_(std::move(log_root)), threads_(threads), random_(random) {}

  void list(Reply<std::vector<FoundRun>> found) override;
  void attach(const RunKey& run, std::function<void(RunStatus)> observe) override;
  void prepare(const PreparationStep& step, Reply<Prepared> done) override;
  void launch(Launch launch) override;
  void stop(const RunKey& run) override;
  void discard(const RunKey& run, Reply<> done) override;

 private:
  [[nodiscard]] RunFolder folder_of(const RunKey& key) const;
  ProcessRun& run_of(const RunKey& key);

  Path folder_;
  Path log_root_;
  HostThreads& threads_;
  Random& random_;
  std::map<RunKey, ProcessRun> runs_;
};

}  // namespace troupe
