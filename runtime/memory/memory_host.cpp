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
  using Kind = PreparationStep::Kind;
  Prepared prepared = step.so_far;
  if (step.kind == Kind::CheckWorkdir && missing_.contains(step.workdir)) {
    return failure(Fault::NotFound, "working folder " + step.workdir + ": No such file or directory");
  }
  if (step.kind == Kind::ResolveImage) prepared.digest = resolve_image(step.surroundings.image);
  if (step.kind == Kind::PullImage) prepared.image.env = {"IMAGE=" + prepared.digest.value};
  if (step.kind != Kind::MakeFolders && step.kind != Kind::ClaimPort) return prepared;
  if (disk_full_) return failure(Fault::Storage, "cannot make its folder: No space left on device");
  Run& run = runs_[step.key];
  if (step.kind == Kind::MakeFolders) {
    on_prepared(step.key);
    prepared.scratch = "/scratch";
    prepared.hostfile = "/hostfile";
    return prepared;
  }
  if (step.port) run.port = step.port;
  if (!run.port) run.port = Port{++last_port_};
  if (step.key.replica == ReplicaIndex{}) prepared.port = run.port;
  if (run.ports.empty() || step.agreed) run.ports = step.ports;
  for (Port& port : run.ports) {
    if (port == Port{}) port = {++last_port_};
  }
  prepared.ports = run.ports;
  return prepared;
}

void MemoryHost::launch(Launch launch) {
  lane_.post([this, launch = std::move(launch)] { start(launch); });
}

void MemoryHost::start(const Launch& launch) {
  const RunKey key = launch.key;
  Run& run = runs_[key];
  if (run.execution) return;
  if (launch.leased && run.lease <= clock_.uptime()) {
    run.gated = launch;
    return;
  }
  run.execution = history_.size();
  run.behaviour = programs_(launch);
  history_.push_back({.launch = launch});
  if (!run.behaviour.refusal.empty()) {
    end(key, {.kind = ExitKind::StartFailed, .message = run.behaviour.refusal});
    return;
  }
  history_.back().status.started = {.pid = {static_cast<std::int32_t>(1000 + history_.size())},
                                    .time = clock_.now()};
  if (!run.behaviour.output.empty()) logs_.append(key, run.behaviour.output, world_.clock.now());
  run.left = run.behaviour.runs_for;
  resume(key);
  follow_lease(key);
}

void MemoryHost::resume(const RunKey& key) {
  Run& run = runs_.at(key);
  history_[run.execution.value_or(0)].spells.emplace_back(world_.clock.now(), Time::max());
  const Exit exit{.number = run.behaviour.exit_status,
                  .message = run.behaviour.exit_status == 0 ? "" : run.behaviour.output};
  run.natural_end = world_.clock.after(run.left, [this, key, exit] { end(key, exit); });
  changed(key);
}

void MemoryHost::renew(std::vector<RunKey> runs, Uptime until, Reply<> done) {
  lane_.post([this, runs = std::move(runs), until, done = std::move(done)] {
    for (const RunKey& key : runs) {
      runs_[key].lease = until;
      if (const auto launch = std::exchange(runs_[key].gated, std::nullopt)) start(*launch);
      follow_lease(key);
    }
    done({});
  });
}

void MemoryHost::follow_lease(const RunKey& key) {
  Run& run = runs_.at(key);
  if (!run.execution || status_of(key).exit || !history_[*run.execution].launch.leased) return;
  auto& [launch, status, spells] = history_[*run.execution];
  const Duration left = run.lease - clock_.uptime();
  run.lapse = left > Duration{} ? clock_.after(left, [this, key] { follow_lease(key); }) : nullptr;
  if (std::exchange(status.frozen, !run.lapse) == !run.lapse) return;
  if (run.lapse) {
    status.frozen_for += world_.clock.now() - spells.back().second;
    resume(key);
    return;
  }
  spells.back().second = world_.clock.now();
  run.left -= spells.back().second - spells.back().first;
  run.natural_end.reset();
  changed(key);
}

void MemoryHost::stop(const RunKey& run) {
  lane_.post([this, key = run] {
    const auto found = runs_.find(key);
    if (found == runs_.end()) return;
    Run& target = found->second;
    if (const auto launch = std::exchange(target.gated, std::nullopt)) {
      target.execution = history_.size();
      history_.push_back({.launch = *launch});
      end(key, {.kind = ExitKind::NeverStarted});
      return;
    }
    if (!target.execution || std::exchange(target.stopping, true)) return;
    if (status_of(key).frozen) {
      end(key, {.kind = ExitKind::Signaled, .number = SIGKILL});
      return;
    }
    const bool deaf = target.behaviour.ignores_sigterm;
    const Exit exit{.kind = ExitKind::Signaled, .number = deaf ? SIGKILL : SIGTERM};
    target.kill = world_.clock.after(deaf ? history_[*target.execution].launch.grace : world_.latency(),
                                     [this, key, exit] { end(key, exit); });
  });
}

void MemoryHost::kill_after(const RunKey& run, Duration delay) {
  lane_.post([this, key = run, delay] {
    if (!runs_.contains(key)) return;
    runs_.at(key).early_kill =
        world_.clock.after(delay, [this, key] { end(key, {.kind = ExitKind::Signaled, .number = SIGKILL}); });
  });
}

void MemoryHost::read(std::vector<ReadingRequest> requests, Reply<std::vector<Reading>> done) {
  lane_.post([this, requests = std::move(requests), done = std::move(done)] {
    std::vector<Reading> readings;
    readings.reserve(requests.size());
    for (const ReadingRequest& request : requests) readings.push_back(take_reading(request));
    done(std::move(readings));
  });
}

Reading MemoryHost::take_reading(const ReadingRequest& request) {
  const RunKey& key = request.subject.key;
  const auto found = runs_.find(key);
  if (found == runs_.end()) return {.key = key, .log_size = request.log_from};
  Run& run = found->second;
  if (!run.execution) return {.key = key, .log_size = request.log_from};
  Duration age{};
  for (const auto& [from, until] : history_[*run.execution].spells)
    age += std::min(until, world_.clock.now()) - from;
  run.reading.tree = TreeUse{.cpu = age};
  if (run.behaviour.script) run.behaviour.script(age, run.reading);

  Reading reading = run.reading;
  reading.key = key;
  reading.log.insert(0, run.behaviour.output);
  reading.log_size = reading.log.size();
  reading.log.erase(0, request.log_from);
  if (status_of(key).exit || request.subject.stopping) reading.tree.reset();
  return reading;
}

void MemoryHost::end(const RunKey& key, Exit exit) {
  const Run& run = runs_.at(key);
  if (!run.execution || status_of(key).exit) return;
  exit.time = clock_.now();
  exit.stopped = run.stopping;
  auto& [launch, status, spells] = history_[*run.execution];
  if (!spells.empty()) spells.back().second = std::min(spells.back().second, world_.clock.now());
  status.exit = std::move(exit);
  changed(key);
}

void MemoryHost::print(const RunKey& key, const std::string& bytes) {
  runs_.at(key).reading.log += bytes;
  logs_.append(key, bytes, clock_.now());
}

void MemoryHost::changed(const RunKey& key) {
  on_change(history_[runs_.at(key).execution.value_or(0)]);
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

void MemoryHost::reboot() {
  crash();
  for (auto& [key, run] : runs_) {
    run.gated.reset();
    end(key, {.kind = ExitKind::Lost});
  }
}

void MemoryHost::wipe() {
  reboot();
  runs_.clear();
}

}  // namespace troupe
