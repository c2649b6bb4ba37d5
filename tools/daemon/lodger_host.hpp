#pragma once

#include <atomic>
#include <map>

#include "runtime/ports/host.hpp"
#include "runtime/posix/worker.hpp"

namespace troupe {

// Slurm signals all processes of a job, in no order, so a replica may end before its agent knows why. This
// holds each exit back for a moment, and counts the replica as stopped if the agent's signal has come by
// then.
class LodgerHost final : public Host {
 public:
  // `host` reports on that thread, which must be stopped before this is destroyed.
  LodgerHost(Host& host, Worker& thread) : host_(host), thread_(thread) {}

  // Any thread may call it.
  void signalled(Time at) { signalled_at_ = at; }

  void list(Reply<std::vector<FoundRun>> found) override { host_.list(std::move(found)); }
  void attach(const RunKey& run, std::function<void(RunStatus)> observe) override;
  void prepare(const PreparationStep& step, Reply<Prepared> done) override {
    host_.prepare(step, std::move(done));
  }
  void launch(Launch launch) override { host_.launch(std::move(launch)); }
  void renew(std::vector<RunKey> runs, Uptime until, Reply<> done) override {
    host_.renew(std::move(runs), until, std::move(done));
  }
  void stop(const RunKey& run) override { host_.stop(run); }
  void kill_after(const RunKey& run, Duration delay) override { host_.kill_after(run, delay); }
  void read(std::vector<ReadingRequest> requests, Reply<std::vector<Reading>> done) override {
    host_.read(std::move(requests), std::move(done));
  }
  void discard(const RunKey& run, Reply<> done) override;

 private:
  Host& host_;
  Worker& thread_;
  std::atomic<Time> signalled_at_ = Time::max();
  std::map<RunKey, Lifetime> held_;
};

}  // namespace troupe
