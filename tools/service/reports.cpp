#include "persistence/records/accounts.hpp"
#include "persistence/records/search.hpp"
#include "persistence/records/series.hpp"
#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/scheduling/pool_manager.hpp"
#include "runtime/views/report_view.hpp"
#include "tools/service/handlers.hpp"
#include "tools/service/monitoring.hpp"

namespace troupe {
namespace {

constexpr std::size_t metrics_of_place = 10;

Grid grid_of(const Service& service, const RangeQuery& query, Duration least_step, std::size_t trends = 1) {
  const Time now = service.clock->now();
  return query.grid(query.until.value_or(now) - default_report_range, now, least_step, trends);
}

// An account outlives its task, and with it any sharing.
void each_account(const Service& service, const Snapshot& snapshot, const ReportQuery& query,
                  const Principal& who, Time since, const std::function<void(const TaskAccount&)>& visit) {
  scan_accounts(snapshot, since, service.clock->now(), [&](const TaskAccount& task) {
    if ((!query.user || query.user == task.owner) &&
        may_read(who, {.owner = task.owner, .project = task.project}))
      visit(task);
  });
}

PlaceView place_of(const std::string& name, const Usage& now, const Curves& curves, const Grid& grid,
                   bool with_points) {
  PlaceView view{.name = name};
  for (const Figure& figure : now.figures)
    view.now.emplace_back(name_of(figure.metric), Measure{figure.average});
  for (const auto& [key, curve] : curves) view.series.push_back(view_of(key, &curve, grid, with_points));
  return view;
}

ResourceReport resources_of(const Service& service, const Snapshot& snapshot, const ResourceQuery& query,
                            const Principal& who, const std::map<PoolName, Census>& pools) {
  std::vector<const std::pair<NodeName, Usage>*> nodes;
  for (const auto& [pool, census] : pools) {
    for (const auto& node : census.nodes) {
      if (query.nodes || std::ranges::count(query.node, node.first) != 0) nodes.push_back(&node);
    }
  }
  const Grid grid = grid_of(service, query, 6 * service.system->config()->metrics.interval,
                            metrics_of_place * (pools.size() + nodes.size()));
  GpuReckoner reckoner(grid.since, grid.until, query.pool);
  each_account(service, snapshot, query, who, grid.since,
               [&](const TaskAccount& task) { reckoner.add(task); });

  ResourceReport report{reckoner.finish(), grid.since, grid.until, grid.step};
  const SeriesReader series(snapshot, read_series_state(snapshot), grid);
  const bool trends = query.points != 0;
  for (const auto& [pool, census] : pools)
    report.pools.push_back(place_of(pool.value, census.pool, series.read(series_of(pool)), grid, trends));
  for (const auto* node : nodes) {
    report.nodes.push_back(
        place_of(node->first.value, node->second, series.read(series_of(node->first)), grid, trends));
  }
  return report;
}

// The live ones, and then those that ended in the range.
std::vector<TaskState> services_in(const Snapshot& snapshot, const ServicesQuery& query, const Principal& who,
                                   Time since, Time now) {
  using enum Status;
  std::vector<TaskState> states;
  for (const auto& statuses : {std::vector{Pending, Queued, PartiallyPending, Running, Stopping},
                               std::vector{Failed, Error, Stopped}}) {
    const Search search{.filter = {.status = statuses,
                                   .name = query.name,
                                   .pool = query.pool,
                                   .type = WorkloadType::Service,
                                   .user = query.user,
                                   .until = query.until,
                                   .sort = SortKey::Updated},
                        .visible = std::bind_front(may_read, who),
                        .most = query.limit,
                        .now = now};
    for (const Hit& hit : find_tasks(snapshot, search).hits) {
      const auto state = TaskReader(snapshot).state(hit.task);
      if (state && state->finished_at.value_or(Time::max()) >= since && states.size() < query.limit)
        states.push_back(*state);
    }
  }
  return states;
}

}  // namespace

void take_census(Service& service, const std::vector<PoolName>& pools,
                 const std::function<void(const std::map<PoolName, Census>&)>& then) {
  // Each pool fills in a place of its own.
  const auto counted = std::make_shared<std::map<PoolName, Census>>();
  for (const PoolName& pool : pools) (*counted)[pool];
  const Lifetime all = on_drop([counted, then] {
    std::erase_if(*counted, [](const auto& entry) { return entry.second.pool.figures.empty(); });
    then(*counted);
  });
  for (const PoolName& pool : pools) {
    const auto fill = [all, &census = counted->at(pool),
                       &board = service.system->board()](const Result<const PoolManager*>& manager) {
      if (manager) census = census_of((*manager)->state(), board, 1s);
    };
    service.system->consult(pool, Reply<const PoolManager*>(fill));
  }
}

void report_resources(Service& service, const Call& call, const Reply<Answer>& done) {
  const auto query = from_value<ResourceQuery>(call.query);
  const SharedConfig config = service.system->config();
  if (query.pool && !config->has_pool(*query.pool)) {
    throw Failure(Fault::NotFound,
                  text("there is no pool {}; `troupe pools` lists them", in_quotes(query.pool->value)));
  }
  for (const NodeName& node : query.node) check_nodes(service, {node.value});
  take_census(service, query.pool ? std::vector{*query.pool} : config->pool_names(),
              [&service, query, who = call.who, done](const auto& pools) {
                reckon(service, done, [&service, query, who, pools](const Snapshot& snapshot) {
                  return Answer{.json = to_value(resources_of(service, snapshot, query, who, pools))};
                });
              });
}

void report_idle(Service& service, const Call& call, const Reply<Answer>& done) {
  reckon(service, done,
         [&service, query = from_value<ReportQuery>(call.query), who = call.who](const Snapshot& snapshot) {
           const Grid grid = grid_of(service, query, 1s);
           IdleReckoner reckoner(grid, query.pool);
           each_account(service, snapshot, query, who, grid.since,
                        [&](const TaskAccount& task) { reckoner.add(task); });
           IdleReport report = reckoner.finish();
           if (query.points == 0) report.trend.clear();
           return Answer{.json = to_value(report)};
         });
}

void report_services(Service& service, const Call& call, const Reply<Answer>& done) {
  reckon(service, done,
         [&service, query = from_value<ServicesQuery>(call.query), who = call.who](const Snapshot& snapshot) {
           const Time now = service.clock->now();
           const Grid range = query.grid(query.until.value_or(now) - 1h, now, 1s);
           const std::vector<TaskState> states = services_in(snapshot, query, who, range.since, now);
           const std::size_t room =
               most_points / std::max<std::size_t>(states.size() * names(Metric{}).size(), 1);
           const MetricsQuery each{
               {.since = range.since,
                .until = range.until,
                .points = static_cast<std::uint32_t>(std::min<std::size_t>(query.points, room))}};
           Value views = Value::list();
           for (const TaskState& state : states)
             views.items.push_back(to_value(metrics_of(service, snapshot, state, each)));
           return Answer{.json = std::move(views)};
         });
}

}  // namespace troupe
