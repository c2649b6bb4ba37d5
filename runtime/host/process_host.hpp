#pragma once

#include <map>
#include <set>

#include "runtime/host/preparation.hpp"
#include "runtime/host/process_run.hpp"
#include "runtime/host/run_reader.hpp"
#include "runtime/ports/host.hpp"

namespace troupe {

// Shared by the hosts of one process, and stopped before any of them is destroyed. Slow file work has its
// own threads, so that it never delays a stop or the news of an exit.
struct HostThreads {
  Worker control{"host"};
  Worker prepare{"host-prepare"};
  Worker cleanup{"host-cleanup"};
  Worker sample{"host-sample"};

  void stop() {
    prepare.stop();
    control.stop();
    cleanup.stop();
    sample.stop();
  }
};

// By the runs that may be alive, on any of the nodes whose folders are in this one. It throws Failure.
std::set<GpuId> gpus_held(const Path& nodes);

// Runs replicas as processes of this machine, each under a shim.
class ProcessHost final : public Host {
 public:
  ProcessHost(HostOptions options, HostThreads& threads, Random& random)
      : options_(std::move(options)), threads_(threads), random_(random) {}

  void list(Reply<std::vector<FoundRun>> found) override;
  void attach(const RunKey& run, std::function<void(RunStatus)> observe) override;
  void prepare(const PreparationStep& step, Reply<Prepared> done) override;
  void launch(Launch launch) override;
  void renew(std::vector<RunKey> runs, Uptime until, Reply<> done) override;
  void stop(const RunKey& run) override;
  void kill_after(const RunKey& run, Duration delay) override;
  void read(std::vector<ReadingRequest> requests, Reply<std::vector<Reading>> done) override;
  void discard(const RunKey& run, Reply<> done) override;

  // Gives the socket of a new session's frames. They pass no actor, so this is not part of the port.
  void spawn(const RunKey& run, const SessionRequest& request, const Reply<Fd>& done);

  [[nodiscard]] Path log_root(const RunKey& run) const {
    return options_.logs.empty() ? folder_of(run).path() : options_.logs;
  }

 private:
  [[nodiscard]] RunFolder folder_of(const RunKey& key) const;
  ProcessRun& run_of(const RunKey& key);

  HostOptions options_;
  HostThreads& threads_;
  Random& random_;
  std::map<RunKey, ProcessRun> runs_;
  RunReader reader_{options_.shared_account};  // Only on the sampling thread.
};

}  // namespace troupe
