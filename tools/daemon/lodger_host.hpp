#pragma once

#include <atomic>
#include <map>

#include "runtime/ports/host_decorator.hpp"
#include "runtime/posix/worker.hpp"

namespace troupe {

// Slurm signals all processes of a job, in no order, so a replica may end before its agent knows why. This
// holds each exit back for a moment, and counts the replica as stopped if the agent's signal has come by
// then.
class LodgerHost final : public HostDecorator {
 public:
  // `host` reports on that thread, which must be stopped before this is destroyed.
  LodgerHost(Host& host, Worker& thread) : HostDecorator(host), thread_(thread) {}

  // Any thread may call it.
  void signalled(Time at) { signalled_at_ = at; }

  void attach(const RunKey& run, std::function<void(RunStatus)> observe) override;
  void discard(const RunKey& run, Reply<> done) override;

 private:
  Worker& thread_;
  std::atomic<Time> signalled_at_ = Time::max();
  std::map<RunKey, Lifetime> held_;
};

}  // namespace troupe
