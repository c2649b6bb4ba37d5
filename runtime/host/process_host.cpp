#include "runtime/host/process_host.hpp"

#include <unistd.h>

#include <algorithm>
#include <thread>

#include "runtime/base/format.hpp"

namespace troupe {
namespace {

// From the name of its folder.
std::optional<RunKey> parse_key(const std::string& name) {
  std::vector<std::uint64_t> numbers;
  for (const auto& part : split(name, '.')) {
    const auto number = parse_integer(part);
    if (!number) return std::nullopt;
    numbers.push_back(static_cast<std::uint64_t>(*number));
  }
  if (numbers.size() != 4) return std::nullopt;
  const auto small = [&](std::size_t index) { return static_cast<std::uint32_t>(numbers[index]); };
  return RunKey{.task = {numbers[0]}, .attempt = {small(1)}, .replica = {small(2)}, .run = {small(3)}};
}

std::vector<FoundRun> find_runs(const Path& folder) {
  must(make_folder(folder));
  std::vector<FoundRun> runs;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const auto key = parse_key(entry.path().filename());
    if (!key) continue;
    const auto record = must(RunFolder(entry.path()).read());
    runs.push_back(
        {.key = *key, .gpus = record && record->marker && !record->exit ? record->marker->gpus : GpuUse{}});
  }
  std::ranges::sort(runs, {}, &FoundRun::key);
  return runs;
}

// A dead file server or directory service never answers, and must hold up no other task and no shutdown.
void run_apart(const std::function<Result<Prepared>()>& work, const Reply<Prepared>& done) {
  constexpr long most = 4096;
  static const auto counted_by = std::make_shared<bool>();
  const auto started = guarded([&] {
    if (counted_by.use_count() > most) {
      throw Failure(Fault::Unavailable, "too many replicas wait for the node's file systems");
    }
    std::thread([work, done, count = counted_by] { done(work()); }).detach();
  });
  if (!started) done(failure(started.error()));
}

}  // namespace

std::set<GpuId> gpus_held(const Path& nodes) {
  std::set<GpuId> held;
  std::error_code absent;
  for (const auto& node : std::filesystem::directory_iterator(nodes, absent)) {
    for (const FoundRun& run : find_runs(node.path()))
      held.insert(run.gpus.gpus.begin(), run.gpus.gpus.end());
  }
  return held;
}

RunFolder ProcessHost::folder_of(const RunKey& key) const {
  return RunFolder(options_.runs / text("{}.{}.{}.{}", key.task, key.attempt, key.replica, key.run));
}

ProcessRun& ProcessHost::run_of(const RunKey& key) {
  return runs_.try_emplace(key, folder_of(key), threads_.control).first->second;
}

void ProcessHost::list(Reply<std::vector<FoundRun>> found) {
  threads_.control.post(
      [this, found = std::move(found)] { found(guarded([&] { return find_runs(options_.runs); })); });
}

void ProcessHost::attach(const RunKey& run, std::function<void(RunStatus)> observe) {
  threads_.control.post([this, run, observe = std::move(observe)] { run_of(run).attach(observe); });
}

void ProcessHost::prepare(const PreparationStep& step, Reply<Prepared> done) {
  using Kind = PreparationStep::Kind;
  if (step.kind == Kind::ClaimPort) {
    threads_.control.post(
        [this, step, done = std::move(done)] { done(run_of(step.key).claim_ports(step, random_)); });
    return;
  }
  const auto take = [step, folder = folder_of(step.key),
                     options = options_](const std::shared_ptr<Workbench>& bench) {
    return take_step(step, folder, options, *bench);
  };
  if (step.kind == Kind::MakeFolders) {
    threads_.prepare.post([take, done = std::move(done)] { done(take(std::make_shared<Workbench>())); });
  } else if (step.kind < Kind::MakeFolders) {
    run_apart(std::bind_front(take, std::make_shared<Workbench>()), done);
  } else {
    threads_.control.post([this, key = step.key, take, done = std::move(done)] {
      run_apart(std::bind_front(take, run_of(key).bench()), done);
    });
  }
}

void ProcessHost::launch(Launch launch) {
  threads_.control.post(
      [this, launch = std::move(launch)] { run_of(launch.key).launch(launch, log_root(launch.key)); });
}

void ProcessHost::renew(std::vector<RunKey> runs, Uptime until, Reply<> done) {
  threads_.control.post([this, runs = std::move(runs), until, done = std::move(done)] {
    for (const RunKey& run : runs) run_of(run).renew(until);
    done({});
  });
}

void ProcessHost::stop(const RunKey& run) {
  threads_.control.post([this, run] { run_of(run).stop(); });
}

void ProcessHost::kill_after(const RunKey& run, Duration delay) {
  threads_.control.post([this, run, delay] { run_of(run).kill_after(delay); });
}

void ProcessHost::read(std::vector<ReadingRequest> requests, Reply<std::vector<Reading>> done) {
  threads_.sample.post([this, requests = std::move(requests), done = std::move(done)] {
    done(guarded([&] {
      std::vector<Reading> readings;
      readings.reserve(requests.size());
      reader_.begin_round();
      for (const ReadingRequest& request : requests) {
        const RunKey& key = request.subject.key;
        readings.push_back(reader_.read(request, folder_of(key), log_root(key)));
      }
      return readings;
    }));
  });
}

void ProcessHost::spawn(const RunKey& run, const SessionRequest& request, const Reply<Fd>& done) {
  threads_.control.post([this, run, request, done] {
    const auto found = runs_.find(run);
    done(found == runs_.end() ? failure(Fault::Unavailable, "the node does not know it; try again")
                              : found->second.spawn(request));
  });
}

void ProcessHost::discard(const RunKey& run, Reply<> done) {
  threads_.sample.post([this, run] { reader_.forget(run); });
  threads_.control.post([this, run, done = std::move(done)] {
    runs_.erase(run);
    // In a restart, the next attempt starts just now, and would wait for the kernel's lock on control groups.
    const auto timer = std::make_shared<Lifetime>();
    *timer =
        threads_.cleanup.after(40ms, [folder = folder_of(run), done, timer] { done(remove_run(folder)); });
  });
}

}  // namespace troupe
