#include "persistence/records/series.hpp"
#include "tools/service/handlers.hpp"
#include "tools/service/monitoring.hpp"

namespace troupe {
namespace {

bool is_of_gpu(Metric metric) { return metric == Metric::GpuUtilisation || metric == Metric::GpuMemory; }

// Those that were asked for; or else those that are expected, and any others that were measured.
void add_series(MetricsView& view, Curves curves, const std::vector<Metric>& expected,
                const MetricsQuery& query, const Grid& grid, std::optional<ReplicaIndex> replica) {
  for (const Metric metric : query.metric.empty() ? expected : query.metric) {
    const auto found = curves.lower_bound({.metric = metric});
    if ((found == curves.end() || found->first.metric != metric) && (!replica || is_of_replica(metric)))
      curves[{.metric = metric}];
  }
  for (const auto& [key, curve] : curves) {
    const bool wanted = query.metric.empty() ? query.by != Detail::Gpu || is_of_gpu(key.metric)
                                             : std::ranges::count(query.metric, key.metric) != 0;
    if (wanted) {
      view.series.emplace_back(view_of(key, curve.whole.known() ? &curve : nullptr, grid, query.points != 0))
          .replica = replica;
    }
  }
}

}  // namespace

void reckon(Service& service, const Reply<Answer>& done, std::function<Answer(const Snapshot&)> work) {
  service.reckon([&service, done, work = std::move(work)] {
    done(guarded([&] { return work(*service.store->snapshot()); }));
  });
}

MetricsView metrics_of(const Service& service, const Snapshot& snapshot, const TaskState& state,
                       MetricsQuery query) {
  TaskReader reader(snapshot);
  const TaskPlan plan = reader.plan(state)->sized_as(state.spec);
  const std::vector<Attempt> attempts = reader.attempts(state.id);
  const MetricsSettings settings = service.system->config()->metrics;
  const Time now = service.clock->now();
  if (query.replica && query.by == Detail::Task) query.by = Detail::Replica;

  const std::vector<Metric> expected = metrics_expected_of(plan);
  const std::size_t replicas = query.by == Detail::Task || query.replica ? 1 : plan.replica_count();
  const auto cards =
      static_cast<std::size_t>(query.by == Detail::Gpu ? plan.largest_role().resources.cards() : 0);
  const Time placed = attempts.empty() ? state.created_at : attempts.front().placed_at;
  const Grid grid = query.grid(
      std::max(placed, now - settings.retention), state.finished_at.value_or(now), settings.interval,
      replicas * ((query.metric.empty() ? names(Metric{}).size() : query.metric.size()) + (2 * cards)));

  MetricsView view{.task = state.id,
                   .name = state.settings.name,
                   .owner = state.owner,
                   .status = state.status,
                   .replica_count = plan.replica_count(),
                   .since = grid.since,
                   .until = grid.until,
                   .step = grid.step};
  for (const Attempt& attempt : attempts) {
    if (attempt.started_at) view.attempts_started_at.push_back(*attempt.started_at);
    if (attempt.progress.saved_at) view.checkpoint_at = attempt.progress.saved_at;
  }

  const SeriesReader series(snapshot, read_series_state(snapshot), grid);
  if (query.by == Detail::Task) {
    add_series(view, series.read(state.id, plan), expected, query, grid, std::nullopt);
    return view;
  }
  for (std::uint32_t count = 0; count < replicas; ++count) {
    const ReplicaIndex replica = query.replica.value_or(ReplicaIndex{count});
    Curves own = series.read(series_of(state.id, replica));
    if (query.by == Detail::Replica) blend(own, std::exchange(own, {}));
    add_series(view, std::move(own), expected, query, grid, replica);
  }
  return view;
}

void get_metrics(Service& service, const Call& call, const Reply<Answer>& done) {
  const auto query = from_value<MetricsQuery>(call.query);
  const auto snapshot = service.store->snapshot();
  const TaskState state = find_task(*snapshot, call);
  refuse_array(state);
  check_replica(state, *TaskReader(*snapshot).plan(state), query.replica);
  reckon(service, done, [&service, query, call](const Snapshot& later) {
    return Answer{.json = to_value(metrics_of(service, later, find_task(later, call), query))};
  });
}

}  // namespace troupe
