#include "runtime/scheduling/diagnosis.hpp"

#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/scheduling/order.hpp"
#include "runtime/scheduling/placement.hpp"
#include "runtime/scheduling/shortage.hpp"

namespace troupe {

namespace {

constexpr std::array<Reason, 3> quota_reasons{Reason::UserQuota, Reason::ProjectQuota, Reason::PoolQuota};

// Of equals, the oldest.
std::vector<Occupant> largest(std::vector<const Holder*> holders, const Tallies& tallies) {
  const auto last = holders.begin() + std::min<std::ptrdiff_t>(std::ssize(holders), 20);
  std::ranges::partial_sort(holders, last, [](const Holder* a, const Holder* b) {
    return std::tie(b->total, a->task) < std::tie(a->total, b->task);
  });
  holders.erase(last, holders.end());
  std::vector<Occupant> occupants;
  occupants.reserve(holders.size());
  for (const Holder* holder : holders) {
    occupants.push_back(
        {.task = holder->task, .owner = {tallies[holder->tallies.front()].name}, .resources = holder->total});
  }
  return occupants;
}

std::string tasks_named(const std::vector<TaskId>& tasks) {
  Strings ids;
  for (const TaskId task : tasks) ids.push_back(text("{}", task));
  return text("task{} {}", ids.size() == 1 ? "" : "s", abridged(ids, 8));
}

}  // namespace

const std::optional<Wait>& Diagnosis::shortage(const Demand& demand) {
  const auto [known, fresh] = shortages_.try_emplace(&demand);
  if (fresh) known->second = shortage_of(demand, state_);
  return known->second;
}

// The spec that it is likeliest to start with.
const Demand& Diagnosis::nearest(const Line& line, const Waiter& waiter) {
  return *std::ranges::min_element(state_.demands(line, waiter), {}, [&](const Demand& demand) {
    return std::pair(!feasible(demand, state_.ledger), state_.over_quota(line, demand.total).has_value());
  });
}

Wait Diagnosis::by_quota(const Tally& tally, const Demand& demand, const Kept::Allowance* kept) const {
  const Resources taken = tally.used + (kept != nullptr ? kept->amount : Resources{});
  const Resource which = tally.quota.short_of(taken, demand.total).value_or(Resource::Gpu);
  const std::string whose = tally.scope == Scope::Pool
                                ? text("pool {}", state_.pool.name)
                                : text("{} {} in pool {}", tally.scope == Scope::User ? "user" : "project",
                                       tally.name, state_.pool.name);
  const std::string quota = text("the quota of {} is {}", whose, describe(tally.quota.amounts(), which));
  Wait wait{
      .reason = quota_reasons.at(place_of(tally.scope)),
      .summary = text("waiting for quota: {}, and it needs {}{}", quota, describe(demand.total, which),
                      tally.quota.short_of({}, demand.total) ? "" : " of that"),
      .detail = text("{}, with {} in use and {} left, and it needs {}", quota, describe(tally.used, which),
                     describe(most_of(tally.quota.amounts() - tally.used, {}), which),
                     describe(demand.total, which))};
  if (kept != nullptr) {
    wait.detail += text("; what is left is kept for task {}, which is ahead of it", kept->task);
  }
  return wait;
}

Wait Diagnosis::behind(const Waiter& waiter) const {
  std::vector<TaskId> tasks;
  std::set<NodeNumber> nodes;
  for (const auto& [task, reserved] : state_.kept.room) {
    if (task == waiter.task) continue;
    if (std::ranges::count(tasks, task) == 0) tasks.push_back(task);
    nodes.insert(reserved.begin(), reserved.end());
  }
  Strings names;
  for (const NodeNumber node : nodes) {
    if (state_.ledger[node].hardware) names.push_back(state_.ledger.node(node).name.value);
  }
  std::ranges::sort(names, natural_less);
  const std::string summary = "waiting for its turn: the free room is kept for a task ahead of it";
  return {.reason = Reason::Reserved,
          .summary = summary,
          .detail = tasks.empty() ? summary
                                  : text("it would fit, but room on {} is reserved for {}, and it {}",
                                         abridged(names, 8), tasks_named(tasks),
                                         waiter.time_limit
                                             ? "could still run when that is needed"
                                             : "has no time limit to show that it would be gone in time")};
}

Wait Diagnosis::of(const Line& line, const Waiter& waiter) {
  if (state_.pool.paused) {
    const std::string paused =
        text("pool {} is paused, and starts nothing until an administrator resumes it", state_.pool.name);
    return {.reason = Reason::PoolPaused, .summary = paused, .detail = paused};
  }
  const Demand& demand = nearest(line, waiter);
  const auto scope = state_.over_quota(line, demand.total);
  if (scope && feasible(demand, state_.ledger)) {
    return by_quota(state_.tallies[line.tallies.at(place_of(*scope))], demand, nullptr);
  }
  if (const auto& lack = shortage(demand)) return *lack;
  for (const std::uint32_t number : line.tallies) {
    const Tally& tally = state_.tallies[number];
    const auto kept = state_.kept.quota.find(number);
    if (counts_toward_quota(line.task_class) && kept != state_.kept.quota.end() &&
        kept->second.task != waiter.task &&
        tally.quota.short_of(tally.used + kept->second.amount, demand.total)) {
      return by_quota(tally, demand, &kept->second);
    }
  }
  return behind(waiter);
}

Wait Diagnosis::of(const Promise& promise) const {
  Wait wait{.reason = Reason::Preempting,
            .summary = "its room is held for it, and the tasks that it preempts are leaving",
            .detail = text("its room is held for it, and it starts when {} {} left",
                           tasks_named(promise.victims), promise.victims.size() == 1 ? "has" : "have"),
            .position = 1};
  std::vector<const Holder*> victims;
  victims.reserve(promise.victims.size());
  for (const TaskId task : promise.victims) victims.push_back(state_.ledger.find(task));
  wait.occupants = largest(std::move(victims), state_.tallies);
  return wait;
}

std::uint32_t Diagnosis::position_of(const Line& line, const Waiter& waiter) const {
  Order order(state_);
  const auto turn = [&](const Line& in, const Waiter& each) {
    const Time due = order.due(in, each);
    const bool overdue = due <= state_.now || in.earned == each.task;
    return std::tuple(in.rank, overdue ? due : Time::max(), overdue ? 0 : order.cost(in, each), each.since,
                      each.task);
  };
  const auto own = turn(line, waiter);
  auto position = static_cast<std::uint32_t>(1 + state_.promises.size());
  for (std::uint32_t number = 0; number < state_.queue.lines().size(); ++number) {
    const Line& other = state_.queue.lines()[number];
    const auto possible = [&](const Demand& demand) { return feasible(demand, state_.ledger); };
    if (other.length == 0 || other.rank > line.rank ||
        std::ranges::none_of(state_.demands(other, other.shortest), possible)) {
      continue;
    }
    const auto ahead = [&](const Waiter& each) { return turn(other, each) < own; };
    // Without time limits, a line's tasks take their turns by age.
    const auto& waiters = state_.queue.waiters(number);
    position += other.limited ? std::ranges::count_if(waiters, ahead) : waiters.count_while(ahead);
  }
  return position;
}

Wait Diagnosis::in_full(const Line& line, const Waiter& waiter) {
  Wait wait = of(line, waiter);
  const Demand& demand = nearest(line, waiter);
  if (!feasible(demand, state_.ledger)) return wait;
  wait.position = position_of(line, waiter);

  const auto scope =
      static_cast<std::size_t>(std::ranges::find(quota_reasons, wait.reason) - quota_reasons.begin());
  std::vector<const Holder*> occupants;
  for (const auto& [task, holder] : state_.ledger.holders()) {
    const auto usable = [&](NodeNumber node) {
      return std::ranges::any_of(
          demand.parts, [&](const Demand::Part& part) { return part.fence->bars[node] == Bar::None; });
    };
    const bool in_the_way = scope < scopes.size() ? counts_toward_quota(holder->task_class) &&
                                                        holder->tallies.at(scope) == line.tallies.at(scope)
                                                  : std::ranges::any_of(holder->nodes, usable);
    if (in_the_way) occupants.push_back(holder.get());
  }
  wait.occupants = largest(std::move(occupants), state_.tallies);
  return wait;
}

}  // namespace troupe
