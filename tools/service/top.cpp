#include <bit>

#include "persistence/records/cluster.hpp"
#include "persistence/records/keys.hpp"
#include "persistence/records/search.hpp"
#include "persistence/records/series.hpp"
#include "runtime/access/task_actions.hpp"
#include "runtime/alerts/findings.hpp"
#include "runtime/base/format.hpp"
#include "runtime/views/top_view.hpp"
#include "tools/service/cursors.hpp"
#include "tools/service/monitoring.hpp"

namespace troupe {
namespace {

Grid one_bin(Time since, Time until) { return Grid::over(since, until, 1, 1s); }

class Lister {
 public:
  Lister(const Snapshot& snapshot, const LiveQuery& query, const Principal& who, const Household& household,
         Time now)
      : snapshot_(snapshot),
        reader_(snapshot),
        query_(query),
        who_(who),
        household_(household),
        now_(now),
        series_(read_series_state(snapshot)) {}

  LiveTaskView view_of(const TaskState& state) {
    const SharedPlan plan = reader_.plan(state);
    const bool visible = may_read(who_, audience_of(state, *plan));
    LiveTaskView view = live_view_of(state, *plan, visible);
    view.actions = actions_on(state, *plan, who_, household_);
    if (!state.started_at || state.status == Status::Queued) return view;

    const Curves use = read(state.id, *plan, std::max(now_ - query_.range, state.created_at));
    add_use(view, use, query_.statistic);
    if (!view.gpu_utilisation || now_ - *state.started_at < query_.low_for) return view;
    const auto lately =
        average_of(query_.low_for == query_.range ? use : read(state.id, *plan, now_ - query_.low_for),
                   Metric::GpuUtilisation);
    if (lately && *lately < query_.low_below) view.low = low_use_of(reader_.whole(state), visible);
    return view;
  }

 private:
  Curves read(TaskId task, const TaskPlan& plan, Time since,
              const std::function<void(ReplicaIndex, const Curves&)>& each = nullptr) const {
    return SeriesReader(snapshot_, series_, one_bin(since, now_)).read(task, plan, each);
  }

  [[nodiscard]] std::string fault_of(const Replica& replica) const {
    if (replica.process.frozen) return text("it is frozen until {} has a lease again", replica.slot.node);
    const Finding finding = finding_of(replica.slot.node, read_node(snapshot_, replica.slot.node));
    return finding.holds == true ? finding.news : "";
  }

  [[nodiscard]] std::optional<LowUseView> low_use_of(const Task& task, bool visible) const {
    const Attempt* attempt = task.live_attempt();
    if (attempt == nullptr || now_ - attempt->placed_at < query_.low_for) return std::nullopt;
    LowUseView view;
    read(task.state.id, *task.plan, attempt->placed_at, [&](ReplicaIndex /*any*/, const Curves& own) {
      view.wasted_gpu_hours.value += idle_gpu_hours(own);
    });
    if (!visible) return view;

    std::vector<ReplicaUse> replicas;
    read(task.state.id, *task.plan, now_ - query_.low_for, [&](ReplicaIndex index, const Curves& own) {
      const Replica& replica = task.replicas.at(index.value);
      replicas.push_back({.index = index,
                          .node = replica.slot.node,
                          .cpus = replica.slot.resources.cpus,
                          .fault = fault_of(replica),
                          .curves = own});
    });
    const LikelyCause likely = likely_cause(replicas, task.plan->is_service(), query_.low_below);
    view.cause = likely.cause;
    view.message = likely.message;
    return view;
  }

  const Snapshot& snapshot_;
  TaskReader reader_;
  const LiveQuery& query_;
  const Principal& who_;
  const Household& household_;
  Time now_;
  SeriesState series_;
};

std::string order_of(const LiveQuery& query) {
  return text("live-{}{}", query.sort, query.reverse ? "-reversed" : "");
}

std::string cursor_at(const LiveRank& rank, const LiveQuery& query) {
  return write_cursor(order_of(query), keys::number(std::bit_cast<std::uint64_t>(rank.number)) +
                                           keys::number(static_cast<std::uint64_t>(rank.id)) + rank.word);
}

LiveRank rank_at(const std::string& cursor, const LiveQuery& query) {
  const std::string place = read_cursor(order_of(query), cursor, 16);
  return {.number = std::bit_cast<double>(keys::last_number(place.substr(0, 8))),
          .word = place.substr(16),
          .id = static_cast<std::int64_t>(keys::last_number(place.substr(0, 16)))};
}

Answer page_of(const Service& service, const Snapshot& snapshot, const LiveQuery& query,
               const Principal& who) {
  const Time now = service.clock->now();
  using enum Status;
  Search search{.filter = {.status = query.status,
                           .name = query.name,
                           .pool = query.pool,
                           .spec = query.spec,
                           .type = query.type,
                           .user = query.user},
                .most = std::numeric_limits<std::size_t>::max(),
                .now = now};
  search.filter.reverse = query.reverse;
  if (query.status.empty()) search.filter.status = {Pending, Queued, PartiallyPending, Running, Stopping};
  // A match would give away what is hidden.
  if (query.name || query.spec || query.type) search.visible = std::bind_front(may_read, who);

  const auto earlier = [&](const LiveRank& a, const LiveRank& b) { return query.reverse ? b < a : a < b; };
  const auto after = query.cursor ? std::optional(rank_at(*query.cursor, query)) : std::nullopt;
  const std::size_t limit = query.limit == 0 ? std::numeric_limits<std::size_t>::max() : query.limit;
  Lister lister(snapshot, query, who, service.household, now);
  std::vector<std::pair<LiveRank, LiveTaskView>> rows;
  for (const Hit& hit : find_tasks(snapshot, search).hits) {
    // They come in the order of their ids.
    if (query.sort <= LiveOrder::Id && rows.size() > limit) break;
    const auto state = TaskReader(snapshot).state(hit.task);
    // An array holds nothing but what its members do.
    if (!state || state->is_array()) continue;
    LiveTaskView view = lister.view_of(*state);
    LiveRank rank = rank_of(view, query.sort);
    if ((view.low || !query.low) && (!after || earlier(*after, rank)))
      rows.emplace_back(std::move(rank), std::move(view));
  }
  std::ranges::sort(rows, earlier, [](const auto& row) -> const LiveRank& { return row.first; });

  Answer answer{.json = Value::list()};
  if (rows.size() > limit) {
    rows.resize(limit);
    answer.next_cursor = cursor_at(rows.back().first, query);
  }
  for (const auto& [rank, view] : rows) answer.json.items.push_back(to_value(view));
  return answer;
}

}  // namespace

void list_live_tasks(Service& service, const Call& call, const Reply<Answer>& done) {
  const auto query = from_value<LiveQuery>(call.query);
  if (std::ranges::any_of(query.status, is_final)) {
    throw Failure(Fault::Invalid, "status: this lists live tasks; `troupe ls` has the finished ones");
  }
  reckon(service, done, [&service, query, who = call.who](const Snapshot& snapshot) {
    return page_of(service, snapshot, query, who);
  });
}

}  // namespace troupe
