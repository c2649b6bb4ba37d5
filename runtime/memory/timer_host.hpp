#pragma once

#include <map>
#include <mutex>

#include "runtime/ports/host.hpp"

namespace troupe {

// A machine whose runs are only timers, for a load of thousands of agents. Any thread may call it.
//
// `sleep S` runs for S seconds. With `crash TIME`, the first replica of the first attempt fails at that time,
// and all others run until they are stopped. Any other command succeeds at once.
class TimerHost final : public Host {
 public:
  explicit TimerHost(Clock& clock) : clock_(clock) {}

  void list(Reply<std::vector<FoundRun>> found) override;
  void attach(const RunKey& run, std::function<void(RunStatus)> observe) override;
  void prepare(const PreparationStep& step, Reply<Prepared> done) override;
  void launch(Launch launch) override;
  void renew(std::vector<RunKey> runs, Uptime until, Reply<> done) override;
  void stop(const RunKey& run) override;
  void kill_after(const RunKey& /*run*/, Duration /*delay*/) override {}
  void read(std::vector<ReadingRequest> requests, Reply<std::vector<Reading>> done) override;
  void discard(const RunKey& run, Reply<> done) override;

 private:
  struct Run {
    std::function<void(RunStatus)> observe = [](const RunStatus& /*unheard*/) {};
    RunStatus status;
    GpuUse gpus;
    Lifetime end;
    Lifetime lapse;
    Uptime frozen_at;
  };

  // Changes a run that has started and not ended, and tells its observer.
  void change(const RunKey& key, const std::function<void(Run&)>& edit);
  void finish(const RunKey& key, Exit exit);

  Clock& clock_;
  std::mutex mutex_;
  std::map<RunKey, Run> runs_;
};

}  // namespace troupe
