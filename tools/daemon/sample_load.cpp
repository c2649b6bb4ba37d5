#include "tools/daemon/sample_load.hpp"

#include <random>
#include <thread>

#include "actors/system/system.hpp"
#include "persistence/logs/file_log_store.hpp"
#include "persistence/records/cluster.hpp"
#include "persistence/records/keys.hpp"
#include "persistence/records/series.hpp"
#include "persistence/rocks/rocks_store.hpp"
#include "runtime/base/format.hpp"
#include "runtime/codec/codec.hpp"
#include "runtime/link/local_link.hpp"
#include "runtime/model/vitals.hpp"
#include "runtime/posix/system_ports.hpp"
#include "tools/daemon/process.hpp"

namespace troupe {
namespace {

constexpr std::uint32_t gpus_of_node = 8;
constexpr Duration interval = MetricsSettings{}.interval;
// Real nodes are spread over the interval, and so many fall into one write.
constexpr std::uint32_t nodes_at_once = 50;

class LeapingClock final : public Clock {
 public:
  [[nodiscard]] Time now() const override { return wall_time() + Duration{ahead_}; }
  [[nodiscard]] Uptime uptime() const override { return boot_time(); }
  // The pauses between writes are cut short. A longer timer repeats a message to an agent, and there is none
  // to answer.
  Lifetime after(Duration delay, std::function<void()> fire) override {
    return delay > 100ms ? nullptr : real_.after(delay / 100, std::move(fire));
  }

  void leap_to(Time time) { ahead_ = (time - wall_time()).count(); }
  void stop() { real_.stop(); }

 private:
  SystemClock real_;
  std::atomic<std::int64_t> ahead_ = 0;
};

Usage invent_usage(std::uint32_t gpus, std::mt19937_64& dice) {
  Usage usage{.span = interval};
  const auto add = [&](Metric metric, std::optional<GpuId> gpu) {
    const double value = std::uniform_real_distribution(1.0, 100.0)(dice);
    usage.figures.push_back({.metric = metric,
                             .gpu = gpu,
                             .average = value,
                             .least = std::floor(value),
                             .most = std::ceil(value),
                             .measured = interval});
  };
  for (GpuId gpu; gpu.value < gpus; ++gpu.value) {
    add(Metric::GpuUtilisation, gpu);
    add(Metric::GpuMemory, gpu);
  }
  for (auto metric = static_cast<unsigned>(Metric::Cpu);
       metric <= static_cast<unsigned>(Metric::CheckpointAge); ++metric)
    add(static_cast<Metric>(metric), std::nullopt);
  return usage;
}

RunKey run_of(std::uint32_t node, std::uint32_t replica) {
  return {.task = {node + 1}, .attempt = {1}, .replica = {replica}};
}

Duration cpu_time() {
  timespec used{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
  return std::chrono::seconds{used.tv_sec} + Duration{used.tv_nsec / 1000};
}

}  // namespace

SampleCost bear_samples(const Home& home, const SampleLoad& load) {
  if (std::filesystem::exists(home.store())) {
    throw Failure(Fault::Conflict,
                  text("{} already has a store; set TROUPE_HOME to a new folder", home.root.string()));
  }
  must(make_folder(home.root));
  const Lifetime tidied = on_drop([&] { std::ignore = remove_tree(home.store()); });
  const auto store = must(open_rocks_store(home.store()));
  ClusterConfig config;
  config.pools = {{.name = {"default"}}};
  std::map<NodeName, LocalLink> links;
  Batch placed;
  for (std::uint32_t node = 0; node < load.nodes; ++node) {
    const NodeName& name =
        config.nodes.emplace_back(Node{.name = {text("n{}", node)}, .pool = {"default"}}).name;
    links[name];
    for (std::uint32_t replica = 0; replica < load.replicas; ++replica) {
      const RunKey run = run_of(node, replica);
      placed.push_back({.key = keys::replicas(run.task, run.attempt) + keys::number(replica),
                        .value = encode(Replica{.slot = {.node = name}})});
    }
  }
  const Boot boot = plan_boot(*store->snapshot(), config);
  for (const Batch& batch : {boot.batch, placed})
    must(answer_to([&](const Reply<>& done) { store->write(batch, done); }).get());

  FileLogStore logs(home.logs());
  LeapingClock clock;
  System system(clock);
  const Lifetime stopped = on_drop([&] { clock.stop(); });
  system.run_controller(
      {.store = store.get(),
       .logs = &logs,
       .config = config,
       .epoch = boot.epoch,
       .link_to = [&](const NodeName& node) -> Link& { return links.at(node).node_end(); }});
  while (!answer_to([&](const Reply<>& done) { system.configure(config, false, done); }).get())
    std::this_thread::sleep_for(10ms);

  const Vitals& vitals = system.vitals();
  const Duration before = cpu_time();
  const Time began = wall_time();
  std::mt19937_64 dice(load.nodes);
  std::uint64_t sent = 0;
  for (Duration passed = interval; passed <= load.span; passed += interval) {
    for (std::uint32_t node = 0; node < load.nodes; ++node) {
      clock.leap_to(began + passed + (interval * node / load.nodes));
      UsageReport report{.sent_at = Uptime{passed}};
      for (std::uint32_t replica = 0; replica < load.replicas; ++replica, ++sent) {
        report.runs.push_back({.key = run_of(node, replica),
                               .until = report.sent_at,
                               .usage = invent_usage(gpus_of_node / load.replicas, dice)});
      }
      links.at(config.nodes[node].name).agent_end().send(encode<AgentMessage>(report));
      const bool pause = (node + 1) % nodes_at_once == 0 || node + 1 == load.nodes;
      while (pause && vitals.samples + vitals.dropped_samples < sent) std::this_thread::sleep_for(500us);
    }
  }
  while (next_to_fold(read_series_state(*store->snapshot()), clock.now())) std::this_thread::sleep_for(100ms);
  return {.stored = vitals.samples, .dropped = vitals.dropped_samples, .cpu = cpu_time() - before};
}

}  // namespace troupe
