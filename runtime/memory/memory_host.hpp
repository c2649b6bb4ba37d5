#pragma once

#include <map>
#include <set>

#include "runtime/memory/memory_log_store.hpp"
#include "runtime/ports/host.hpp"

namespace troupe {

// What a simulated program does.
struct Behaviour {
  std::string output;
  Duration runs_for{};
  std::int32_t exit_status = 0;
  bool ignores_sigterm = false;
  std::string refusal;  // If set, it cannot be started.
  // What it has printed and done by this age, given the reading before. Without it, it computes in silence.
  std::function<void(Duration age, Reading& reading)> script;
};

// A machine whose programs are timers. As on a real one, they outlive the agent's process.
class MemoryHost final : public Host {
 public:
  struct Execution {
    Launch launch;
    RunStatus status;
    std::vector<std::pair<Time, Time>> spells;  // When it ran, between freezes. The last may be open.
  };
  using Programs = std::function<Behaviour(const Launch&)>;

  MemoryHost(World& world, MemoryLogStore& logs, Programs programs, Clock* clock = nullptr)
      : world_(world),
        clock_(clock != nullptr ? *clock : world.clock),
        logs_(logs),
        programs_(std::move(programs)),
        lane_(world) {}

  void list(Reply<std::vector<FoundRun>> found) override;
  void attach(const RunKey& run, std::function<void(RunStatus)> observe) override;
  void prepare(const PreparationStep& step, Reply<Prepared> done) override;
  void launch(Launch launch) override;
  void renew(std::vector<RunKey> runs, Uptime until, Reply<> done) override;
  void stop(const RunKey& run) override;
  void kill_after(const RunKey& run, Duration delay) override;
  void read(std::vector<ReadingRequest> requests, Reply<std::vector<Reading>> done) override;
  void discard(const RunKey& run, Reply<> done) override;

  // The agent's process died: what it asked for and was not yet done never will be.
  void crash();
  // The machine lost its processes.
  void reboot();
  // The machine lost its disk and its processes.
  void wipe();
  void set_preparation_time(Duration time) { preparation_time_ = time; }
  void set_disk_full(bool full) { disk_full_ = full; }
  void remove_folder(const std::string& folder) { missing_.insert(folder); }

  // What a running program does, beyond its Behaviour.
  void print(const RunKey& key, const std::string& bytes);
  void end(const RunKey& key, Exit exit);

  // What a registry would answer.
  std::function<ImageDigest(const std::string&)> resolve_image = [](const std::string& name) {
    return ImageDigest{name};
  };

  // The evidence of what happens here. A change is a start, a freeze, a thaw or an end.
  std::function<void(const RunKey&)> on_prepared = [](const RunKey& /*key*/) {};
  std::function<void(const Execution&)> on_change = [](const Execution& /*execution*/) {};

  // Every program that ever ran here, discarded or not.
  [[nodiscard]] const std::vector<Execution>& history() const { return history_; }
  [[nodiscard]] bool empty() const { return runs_.empty(); }

 private:
  struct Run {
    std::optional<std::size_t> execution;  // In `history_`.
    Behaviour behaviour;
    std::optional<Port> port;
    std::vector<Port> ports;
    bool stopping = false;
    std::optional<Launch> gated;  // It waits for its first lease.
    Duration left{};              // Of its running time, when its last spell began.
    Uptime lease;
    Lifetime lapse;
    Lifetime natural_end;
    Lifetime kill;
    Lifetime early_kill;
    Reading reading;
  };

  Result<Prepared> take_step(const PreparationStep& step);
  void start(const Launch& launch);
  void resume(const RunKey& key);
  void follow_lease(const RunKey& key);
  void changed(const RunKey& key);
  void report(const RunKey& key);
  Reading take_reading(const ReadingRequest& request);
  [[nodiscard]] RunStatus status_of(const RunKey& key) const;

  World& world_;
  Clock& clock_;
  MemoryLogStore& logs_;
  Programs programs_;
  Lane lane_;
  std::map<RunKey, Run> runs_;
  std::map<RunKey, std::function<void(RunStatus)>> observers_;
  std::vector<Execution> history_;
  std::set<std::string> missing_;
  Duration preparation_time_{};
  bool disk_full_ = false;
  std::uint16_t last_port_ = 20000;
};

}  // namespace troupe
