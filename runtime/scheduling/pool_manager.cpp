#include "runtime/scheduling/pool_manager.hpp"

#include <tuple>
#include <utility>

namespace troupe {

PoolManager::Turn PoolManager::turn_of(const Claim& claim) {
  return {.rank = (-2 * static_cast<int>(claim.priority)) - (claim.returning ? 1 : 0), .task = claim.task};
}

void PoolManager::set_node(const Node& node) {
  const auto bearing = [](const Node& each) {
    return std::tie(each.status, each.capacity, each.strays, each.address);
  };
  const auto known = ledger_.nodes().find(node.name);
  if (known != ledger_.nodes().end() && bearing(known->second.node) == bearing(node)) return;
  ledger_.set_node(node);
  examine_again();
}

void PoolManager::remove_node(const NodeName& name) {
  ledger_.remove_node(name);
  examine_again();
}

void PoolManager::examine_again() {
  queue_.clear();
  for (const auto& [task, entry] : claims_) {
    if (!ledger_.holdings().contains(task)) unexamined_.insert(task);
  }
}

void PoolManager::set_claim(Claim claim) {
  const TaskId task = claim.task;
  if (const auto known = claims_.find(task); known != claims_.end()) {
    const Claim& before = known->second.claim;
    // A repeat must not cancel an offer that is on its way.
    if (claim.kind == Claim::Kind::Waiting && claim.ticket == before.ticket) return;
    queue_.erase(turn_of(before));
    unexamined_.erase(task);
    claims_.erase(known);
  }
  ledger_.release(task);
  movers_.erase(task);
  if (claim.kind == Claim::Kind::Moving) movers_[task] = claim;
  if (claim.kind == Claim::Kind::Holding || claim.kind == Claim::Kind::Moving) {
    ledger_.hold(task, std::move(claim.placement));
  } else if (claim.kind == Claim::Kind::Waiting) {
    claims_[task] = {.claim = std::move(claim)};
    unexamined_.insert(task);
  }
}

void PoolManager::find_room_for_movers(PoolDecisions& decisions) {
  for (auto& [task, claim] : std::exchange(movers_, {})) {
    // What it holds on healthy nodes comes free when it moves.
    ledger_.release(task);
    Placement held = claim.placement;
    if (const auto elsewhere = place(ledger_, *claim.plan, Against::FreeRoom)) {
      held.insert(held.end(), elsewhere->begin(), elsewhere->end());
      decisions.moves.push_back({.task = task, .ticket = claim.ticket});
    } else {
      movers_[task] = std::move(claim);
    }
    ledger_.hold(task, std::move(held));
  }
}

std::vector<TaskId> PoolManager::queue() const {
  std::vector<TaskId> tasks;
  tasks.reserve(queue_.size());
  for (const Turn& turn : queue_) tasks.push_back(turn.task);
  return tasks;
}

PoolDecisions PoolManager::decide() {
  PoolDecisions decisions;
  find_room_for_movers(decisions);
  const std::set<TaskId> arrivals = std::exchange(unexamined_, {});
  // A burst is mostly tasks of a few plans, and each plan is tried once.
  std::map<const TaskPlan*, bool> feasible;
  for (const TaskId task : arrivals) {
    const Claim& claim = claims_.at(task).claim;
    const auto [known, first] = feasible.try_emplace(claim.plan.get());
    if (first) known->second = place(ledger_, *claim.plan, Against::ReadyNodes).has_value();
    if (known->second) queue_.insert(turn_of(claim));
  }
  offer_in_order(decisions);
  std::map<const TaskPlan*, Wait> waits;
  for (const TaskId task : arrivals) {
    if (ledger_.holdings().contains(task)) continue;
    const Claim& claim = claims_.at(task).claim;
    const auto [known, first] = waits.try_emplace(claim.plan.get());
    if (first) known->second = diagnose(claim);
    tell(task, known->second, decisions);
  }
  return decisions;
}

void PoolManager::offer_in_order(PoolDecisions& decisions) {
  while (!queue_.empty()) {
    const Claim& claim = claims_.at(queue_.begin()->task).claim;
    auto placement = place(ledger_, *claim.plan, Against::FreeRoom);
    if (!placement) {
      tell(claim.task, no_room(placement.error(), *claim.plan, ledger_), decisions);
      return;
    }
    ledger_.hold(claim.task, *placement);
    decisions.offers.push_back(
        {.task = claim.task, .ticket = claim.ticket, .pool = name_, .placement = std::move(*placement)});
    queue_.erase(queue_.begin());
  }
}

void PoolManager::tell(TaskId task, const Wait& wait, PoolDecisions& decisions) {
  if (std::exchange(claims_.at(task).told, wait.summary) == wait.summary) return;
  decisions.waits.push_back({.task = task, .reason = wait.reason, .message = wait.summary});
}

Wait PoolManager::diagnose(const Claim& claim) const {
  const TaskPlan& plan = *claim.plan;
  if (!queue_.contains(turn_of(claim))) {
    const auto ever = place(ledger_, plan, Against::EmptyNodes);
    return ever ? needs_absent_nodes(plan, ledger_) : never_fits(ever.error(), plan);
  }
  const auto now = place(ledger_, plan, Against::FreeRoom);
  return now ? behind(queue_.begin()->task) : no_room(now.error(), plan, ledger_);
}

std::optional<Wait> PoolManager::explain(TaskId task) const {
  const auto entry = claims_.find(task);
  if (entry == claims_.end() || unexamined_.contains(task) || ledger_.holdings().contains(task)) {
    return std::nullopt;
  }
  Wait wait = diagnose(entry->second.claim);
  if (const auto turn = queue_.find(turn_of(entry->second.claim)); turn != queue_.end()) {
    wait.position = static_cast<std::uint32_t>(std::distance(queue_.begin(), turn) + 1);
  }
  return wait;
}

}  // namespace troupe
