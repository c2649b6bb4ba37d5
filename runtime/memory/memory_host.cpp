#include "runtime/memory/memory_host.hpp"

#include <csignal>

namespace troupe {

RunStatus MemoryHost::status_of(const RunKey& key) const {
  const auto run = runs_.find(key);
  const auto execution = run == runs_.end() ? std::nullopt : run->second.execution;
  return execution ? history_[*execution].status : RunStatus{};
}

void MemoryHost::list(Reply<std::vector<FoundRun>> found) {
  lane_.post([this, found = std::move(found)] {
    std::vector<FoundRun> all;
    for (const auto& [key, run] : runs_) {
      const bool alive = run.execution && !status_of(key).exit;
      all.push_back({.key = key, .gpus = alive ? history_[run.execution.value_or(0)].launch.gpus : GpuUse{}});
    }
    found(std::move(all));
  });
}

void MemoryHost::attach(const RunKey& run, std::function<void(RunStatus)> observe) {
  lane_.post([this, run, observe = std::move(observe)] {
    observers_[run] = observe;
    report(run);
  });
}

void MemoryHost::prepare(const PreparationStep& step, Reply<Prepared> done) {
  lane_.post([this, step, done = std::move(done)] {
    world_.clock.schedule(preparation_time_, [done, result = take_step(step)] { done(result); });
  });
}

Result<Prepared> MemoryHost::take_step(const PreparationStep& step) {
  if (step.kind == PreparationStep::Kind::CheckWorkdir) {
    if (!missing_.contains(step.workdir)) return Prepared{};
    return failure(Fault::NotFound, "working folder " + step.workdir + ": No such file or directory");
  }
  Run& run = runs_[step.key];
  if (step.kind == PreparationStep::Kind::MakeFolders) {
    return Prepared{.scratch = "/scratch", .hostfile = "/hostfile"};
  }
  if (step.port) run.port = step.port;
  if (!run.port) run.port = Port{++last_port_};
  return Prepared{.port = run.port};
}

void MemoryHost::launch(Launch launch) {
  lane_.post([this, launch = std::move(launch)] { start(launch); });
}

void MemoryHost::start(const Launch& launch) {
  const RunKey key = launch.key;
  Run& run = runs_[key];
  if (run.execution) return;
  run.execution = history_.size();
  run.behaviour = programs_(launch);
  history_.push_back({.launch = launch});
  if (!run.behaviour.refusal.empty()) {
    end(key, {.kind = ExitKind::StartFailed, .message = run.behaviour.refusal});
    return;
  }
  history_.back().status.started = {.pid = {static_cast<std::int32_t>(1000 + history_.size())},
                                    .time = world_.clock.now()};
  if (!run.behaviour.output.empty()) logs_.append(key, run.behaviour.output, world_.clock.now());
  const Exit exit{.number = run.behaviour.exit_status,
                  .message = run.behaviour.exit_status == 0 ? "" : run.behaviour.output};
  run.natural_end = world_.clock.after(run.behaviour.runs_for, [this, key, exit] { end(key, exit); });
  report(key);
}

void MemoryHost::stop(const RunKey& run) {
  lane_.post([this, key = run] {
    const auto found = runs_.find(key);
    if (found == runs_.end()) return;
    Run& target = found->second;
    if (!target.execution || std::exchange(target.stopping, true)) return;
    const bool deaf = target.behaviour.ignores_sigterm;
    const Exit exit{.kind = ExitKind::Signaled, .number = deaf ? SIGKILL : SIGTERM};
    target.kill = world_.clock.after(deaf ? history_[*target.execution].launch.grace : world_.latency(),
                                     [this, key, exit] { end(key, exit); });
  });
}

void MemoryHost::end(const RunKey& key, Exit exit) {
  const Run& run = runs_.at(key);
  if (!run.execution || status_of(key).exit) return;
  exit.time = world_.clock.now();
  exit.stopped = run.stopping;
  history_[*run.execution].status.exit = std::move(exit);
  report(key);
}

void MemoryHost::report(const RunKey& key) {
  if (const auto observer = observers_.find(key); observer != observers_.end()) {
    observer->second(status_of(key));
  }
}

void MemoryHost::discard(const RunKey& run, Reply<> done) {
  lane_.post([this, run, done = std::move(done)] {
    runs_.erase(run);
    observers_.erase(run);
    done({});
  });
}

void MemoryHost::crash() {
  lane_.drop_pending();
  observers_.clear();
}

void MemoryHost::wipe() {
  crash();
  for (const auto& [key, run] : runs_) end(key, {.kind = ExitKind::Lost});
  runs_.clear();
}

}  // namespace troupe
