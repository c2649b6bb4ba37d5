#include "runtime/memory/timer_host.hpp"

#include <csignal>

namespace troupe {

namespace {

struct Fate {
  std::optional<Duration> after;  // Without it, the run goes on until it is stopped.
  std::int32_t status = 0;
};

Fate fate_of(const Launch& launch, Time now) {
  const Strings& words = launch.argv;
  if (words.size() != 2 || (words[0] != "sleep" && words[0] != "crash")) return {.after = Duration{}};
  if (words[0] == "sleep") return {.after = parse_duration(words[1]).value_or(Duration{})};
  const bool first = launch.key.attempt == AttemptNumber{1} && launch.key.replica == ReplicaIndex{};
  return first ? Fate{.after = parse_time(words[1]).value_or(now) - now, .status = 1} : Fate{};
}

}  // namespace

void TimerHost::list(Reply<std::vector<FoundRun>> found) {
  const std::scoped_lock lock(mutex_);
  std::vector<FoundRun> all;
  all.reserve(runs_.size());
  for (const auto& [key, run] : runs_)
    all.push_back({.key = key, .gpus = run.status.exit ? GpuUse{} : run.gpus});
  found(std::move(all));
}

void TimerHost::attach(const RunKey& run, std::function<void(RunStatus)> observe) {
  const std::scoped_lock lock(mutex_);
  Run& own = runs_[run];
  own.observe = std::move(observe);
  own.observe(own.status);
}

void TimerHost::prepare(const PreparationStep& step, Reply<Prepared> done) {
  Prepared prepared = step.so_far;
  if (step.kind == PreparationStep::Kind::ClaimPort) {
    constexpr Port any{20000};
    if (step.key.replica == ReplicaIndex{}) prepared.port = step.port.value_or(any);
    prepared.ports.assign(step.ports.size(), any);
  }
  done(std::move(prepared));
}

void TimerHost::launch(Launch launch) {
  const std::scoped_lock lock(mutex_);
  Run& run = runs_[launch.key];
  if (run.status.started) return;
  run.status.started = {.pid = {1}, .time = clock_.now()};
  run.gpus = launch.gpus;
  run.observe(run.status);
  if (const Fate fate = fate_of(launch, clock_.now()); fate.after) {
    run.end =
        clock_.after(*fate.after, [this, key = launch.key, fate] { finish(key, {.number = fate.status}); });
  }
}

void TimerHost::change(const RunKey& key, const std::function<void(Run&)>& edit) {
  const std::scoped_lock lock(mutex_);
  const auto found = runs_.find(key);
  if (found == runs_.end() || !found->second.status.started || found->second.status.exit) return;
  Run& run = found->second;
  const RunStatus before = run.status;
  edit(run);
  if (run.status != before) run.observe(run.status);
}

void TimerHost::finish(const RunKey& key, Exit exit) {
  exit.time = clock_.now();
  change(key, [&](Run& run) { run.status.exit = exit; });
}

void TimerHost::renew(std::vector<RunKey> runs, Uptime until, Reply<> done) {
  const auto freeze = [this](Run& run) {
    run.status.frozen = true;
    run.frozen_at = clock_.uptime();
  };
  for (const RunKey& key : runs) {
    change(key, [&](Run& run) {
      if (std::exchange(run.status.frozen, false)) run.status.frozen_for += clock_.uptime() - run.frozen_at;
      run.lapse = clock_.after(until - clock_.uptime(), [this, key, freeze] { change(key, freeze); });
    });
  }
  done({});
}

void TimerHost::stop(const RunKey& run) {
  finish(run, {.kind = ExitKind::Signaled, .number = SIGTERM, .stopped = true});
}

// Each run keeps one CPU busy.
void TimerHost::read(std::vector<ReadingRequest> requests, Reply<std::vector<Reading>> done) {
  std::vector<Reading> readings;
  readings.reserve(requests.size());
  for (const ReadingRequest& request : requests) {
    readings.push_back(
        {.key = request.subject.key,
         .tree = TreeUse{.cpu = clock_.now() - request.subject.started_at, .memory = one_gibibyte}});
  }
  done(std::move(readings));
}

void TimerHost::discard(const RunKey& run, Reply<> done) {
  const std::scoped_lock lock(mutex_);
  runs_.erase(run);
  done({});
}

}  // namespace troupe
