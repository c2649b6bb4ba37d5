#include "persistence/records/cluster.hpp"
#include "persistence/records/series.hpp"
#include "runtime/views/exposition.hpp"
#include "tools/service/monitoring.hpp"

namespace troupe {
namespace {

class Page final : public Stream {
 public:
  explicit Page(std::string content) : content_(std::move(content)) {}

  Flow next(std::string& out) override {
    out = std::move(content_);
    return Flow::Done;
  }

 private:
  std::string content_;
};

struct PoolGauge {
  Metric metric;
  const char* name;
  const char* help;
  double scale = 1;
};

constexpr auto pool_gauges = std::to_array<PoolGauge>({
    {Metric::GpuCapacity, "pool_gpus", "GPUs of its nodes."},
    {Metric::GpuAllocation, "pool_allocated_gpus", "GPUs that tasks hold."},
    {Metric::GpuUtilisation, "pool_gpu_utilisation_ratio", "The mean of its real GPUs.", 0.01},
    {Metric::Fragmentation, "pool_fragmentation_ratio", "Free GPUs that are on partly used nodes.", 0.01},
    {Metric::CpuCapacity, "pool_cpus", "CPUs of its nodes."},
    {Metric::CpuAllocation, "pool_allocated_cpus", "CPUs that tasks hold."},
    {Metric::MemoryCapacity, "pool_memory_bytes", "Memory of its nodes."},
    {Metric::MemoryAllocation, "pool_allocated_memory_bytes", "Memory that tasks hold."},
    {Metric::QueuedTasks, "pool_queued_tasks", "Tasks that wait."},
    {Metric::QueuedGpus, "pool_queued_gpus", "GPUs that they ask for."},
});

template <class Count>
double number(const Count& count) {
  return static_cast<double>(count);
}

void write_usage(Exposition& page, const Snapshot& snapshot, const std::map<PoolName, Census>& pools) {
  for (const PoolGauge& gauge : pool_gauges) {
    page.family(gauge.name, gauge.help);
    for (const auto& [pool, census] : pools) {
      const auto figure = std::ranges::find(census.pool.figures, gauge.metric, &Figure::metric);
      if (figure != census.pool.figures.end())
        page.sample(figure->average * gauge.scale, {{"pool", pool.value}});
    }
  }
  std::map<PoolName, std::array<unsigned, names(NodeStatus{}).size()>> nodes;
  for (const Node& node : read_nodes(snapshot)) ++nodes[node.pool].at(static_cast<std::size_t>(node.status));
  page.family("nodes", "Nodes, by pool and status.");
  for (const auto& [pool, counts] : nodes) {
    for (std::size_t status = 0; status < counts.size(); ++status) {
      page.sample(counts.at(status),
                  {{"pool", pool.value}, {"status", std::string(names(NodeStatus{}).at(status))}});
    }
  }
  page.family("live_tasks", "Tasks that have not finished, by status.");
  for (const std::string_view name : names(Status{})) {
    if (is_final(from_name<Status>(name).value_or(Status{}))) continue;
    page.sample(number(tasks_in(snapshot, Index::Live, {std::string(name)}).size()),
                {{"status", std::string(name)}});
  }
  page.family("submitted_tasks_total", "Tasks ever submitted.")
      .sample(number(read_last_task(snapshot).value));
}

void write_actors(Exposition& page, const std::vector<ActorSummary>& actors) {
  std::map<std::string, std::array<std::uint64_t, 4>> kinds;
  for (const ActorSummary& actor : actors) {
    auto& [count, waiting, longest, restarts] = kinds[actor.kind()];
    ++count;
    waiting += actor.mailbox;
    longest = std::max(longest, actor.mailbox);
    restarts += actor.restarts;
  }
  constexpr std::array<std::pair<const char*, const char*>, 4> families{
      {{"actors", "Actors in this process, by kind."},
       {"mailbox_messages", "Messages that wait for them."},
       {"mailbox_longest_messages", "The most that wait for one."},
       {"actor_restarts", "Restarts of those that exist now."}}};
  for (std::size_t index = 0; index < families.size(); ++index) {
    page.family(families.at(index).first, families.at(index).second);
    for (const auto& [kind, figures] : kinds) page.sample(number(figures.at(index)), {{"kind", kind}});
  }
}

void write_health(Exposition& page, const Service& service, const Snapshot& snapshot) {
  const Vitals& vitals = service.system->vitals();
  page.family("build_info", "The controller's version.").sample(1, {{"version", service.identity.version}});
  page.family("start_time_seconds", "When it started.")
      .sample(seconds_in(service.identity.started_at.time_since_epoch()));
  page.histogram("scheduler_round_seconds", "How long a pool takes to decide.", vitals.rounds);
  page.family("scheduler_offers_total", "Placements offered to tasks.").sample(number(vitals.offers));
  page.family("scheduler_preemptions_total", "Tasks told to give way.").sample(number(vitals.evictions));
  page.histogram("store_sync_seconds", "How long a batch takes to reach the disk.", vitals.syncs);
  page.family("store_failed_syncs_total", "Batches that could not be stored.")
      .sample(number(vitals.failed_syncs));
  page.family("store_nearly_full", "1 while its disk takes no new task.")
      .sample(service.store->nearly_full() ? 1 : 0);
  if (service.store_size)
    page.family("store_bytes", "Its size on disk.").sample(number(service.store_size().value));
  page.family("series_bytes", "What counts toward the limit of metrics.")
      .sample(number(size_of(read_series_state(snapshot)).value));
  page.family("samples_total", "Samples stored.").sample(number(vitals.samples));
  page.family("dropped_samples_total", "Samples that were not.").sample(number(vitals.dropped_samples));
  page.family("alert_events_total", "Alerts fired or cleared.").sample(number(vitals.notices));
  page.family("webhook_failures_total", "Posts that failed.").sample(number(vitals.failed_posts));
}

Answer page_of(const Service& service, const std::map<PoolName, Census>& pools,
               const std::vector<ActorSummary>& actors) {
  const auto snapshot = service.store->snapshot();
  Exposition page;
  write_usage(page, *snapshot, pools);
  write_health(page, service, *snapshot);
  write_actors(page, actors);
  return {.stream = std::make_shared<Page>(page.take())};
}

}  // namespace

void get_exposition(Service& service, const Call& /*call*/, const Reply<Answer>& done) {
  take_census(service, service.system->config()->pool_names(), [&service, done](const auto& pools) {
    service.search([&service, done, pools] {
      service.system->probe({}, Reply<Findings>([&service, done, pools](const Result<Findings>& found) {
                              done(guarded([&] { return page_of(service, pools, must(found).actors); }));
                            }));
    });
  });
}

}  // namespace troupe
