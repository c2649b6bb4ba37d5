#include "runtime/scheduling/pool_manager.hpp"

#include <algorithm>

#include "runtime/scheduling/placement.hpp"
#include "runtime/scheduling/probes.hpp"
#include "runtime/scheduling/promises.hpp"
#include "runtime/scheduling/round.hpp"

namespace troupe {

namespace {

std::vector<TaskId> promised(const PoolState& state) {
  std::vector<TaskId> tasks;
  tasks.reserve(state.promises.size());
  for (const auto& [task, promise] : state.promises) tasks.push_back(task);
  return tasks;
}

// A rule ends, or spot work loses its protection.
std::optional<Time> first_change(const PoolState& state) {
  std::optional<Time> first;
  const auto note = [&](Time time) {
    if (time > state.now) first = std::min(time, first.value_or(time));
  };
  for (const NodePolicy& policy : state.rules.policies) note(policy.expires.value_or(Time{}));
  for (const NodeReservation& reservation : state.rules.reservations) {
    if (!reservation.departure) note(reservation.until);
  }
  if (state.pool.spot_protection == Duration{} || state.queue.entries().empty() ||
      !state.ledger.any_from(Footing::Spot)) {
    return first;
  }
  for (const auto& [task, holder] : state.ledger.holders()) {
    if (holder->task_class == TaskClass::Spot) note(holder->standing.since + state.pool.spot_protection);
  }
  return first;
}

}  // namespace

void PoolManager::advance_to(Time now) {
  state_.now = now;
  if (!next_change_ || now < *next_change_) return;
  changed_ = true;
  configure(state_.pool, state_.rules);
}

void PoolManager::configure(const Pool& pool, NodeRules rules) {
  std::erase_if(rules.policies, [&](const NodePolicy& policy) { return policy.expired(state_.now); });
  std::erase_if(rules.reservations,
                [&](const NodeReservation& each) { return each.departure || each.until <= state_.now; });
  std::map<Time, Choices> leaving;
  for (const auto& [node, at] : departures_) leaving[at].each.push_back(node.value);
  for (const auto& [at, nodes] : leaving) {
    rules.reservations.push_back(
        {.name = "end of allocation", .nodes = nodes, .from = at, .until = Time::max(), .departure = true});
  }
  std::ranges::stable_sort(rules.reservations, {}, &NodeReservation::from);
  if (pool == state_.pool && rules == state_.rules) return;

  for (const TaskId task : promised(state_)) break_promise(task, state_);
  state_.pool = pool;
  state_.rules = std::move(rules);
  state_.tallies.set_quotas(pool);
  const Queue before = std::exchange(state_.queue, {});
  for (const auto& [task, entry] : before.entries()) state_.enqueue(entry);
  next_change_ = first_change(state_);
  changed_ = true;
}

void PoolManager::break_promises_on(const NodeName& node) {
  const auto is_there = [&](TaskId task) {
    return std::ranges::count(state_.ledger.find(task)->placement, node, &Slot::node) != 0;
  };
  for (const TaskId task : promised(state_)) {
    if (is_there(task) || std::ranges::any_of(state_.promises.at(task).victims, is_there)) {
      break_promise(task, state_);
    }
  }
  state_.queue.forget_demands();
  changed_ = true;
}

void PoolManager::note_departure(const NodeName& node, std::optional<Time> at) {
  if (departures_.erase(node) == 0 && !at) return;
  if (at) departures_[node] = *at;
  configure(state_.pool, state_.rules);
}

void PoolManager::set_node(const Node& node) {
  const auto bearing = [](const Node& each) {
    return std::tie(each.status, each.capacity, each.strays, each.profile.condition.cards, each.address,
                    each.network_group, each.profile.leaves_at);
  };
  if (const Node* known = state_.ledger.find_node(node.name);
      known != nullptr && bearing(*known) == bearing(node)) {
    return;
  }
  state_.ledger.set_node(node);
  note_departure(node.name, node.profile.leaves_at);
  break_promises_on(node.name);
}

void PoolManager::remove_node(const NodeName& name) {
  state_.ledger.remove_node(name);
  note_departure(name, std::nullopt);
  break_promises_on(name);
}

void PoolManager::remember(const PastRun& run) {
  state_.history.record(state_.history.numbers_of(run.owner, run.name, *run.plan, true),
                        run.until - run.from);
  state_.history.add_busy_time(run.until - run.from);
  state_.tallies.add_past(state_.tallies.numbers_of(run.owner, run.plan->project, state_.pool),
                          run.plan->total(), run.from, run.until, state_.now);
  for (const Role& role : run.plan->roles) state_.mix.observe(role.resources, role.gpu_models, role.replicas);
}

void PoolManager::set_claim(Claim claim) {
  movers_.erase(claim.task);
  if (claim.kind == Claim::Kind::Waiting) {
    wait(std::move(claim));
  } else if (claim.kind == Claim::Kind::Nothing) {
    state_.queue.remove(claim.task);
    let_go(claim.task);
  } else {
    hold(std::move(claim));
  }
}

void PoolManager::wait(Claim claim) {
  const TaskId task = claim.task;
  const Holder* held = state_.ledger.find(task);
  // A repeat must not cancel an offer that is on its way.
  if (held != nullptr && !held->confirmed && held->ticket == claim.ticket) return;
  Queue::Entry entry = state_.queue.remove(task).value_or(Queue::Entry{});
  if (claim.plan->is_probe()) {
    probes_.insert(task);
  } else if (!entry.claim && held == nullptr) {
    for (const Role& role : claim.plan->roles) {
      state_.mix.observe(role.resources, role.gpu_models, role.replicas);
    }
  }
  entry.favoured = entry.favoured || state_.promises.contains(task);
  entry.told = 0;
  entry.claim = std::make_shared<const Claim>(std::move(claim));
  let_go(task);
  state_.enqueue(std::move(entry));
  announcer_.arrived(task);
}

void PoolManager::hold(Claim claim) {
  Holder holder = state_.holder_for(claim, claim.placement);
  const Holder* before = state_.ledger.find(claim.task);
  if (before == nullptr) {
    state_.tallies.add_past(holder.tallies, holder.total, claim.since, state_.now, state_.now);
    state_.history.add_busy_time(std::max(state_.now - claim.since, Duration{}));
  } else {
    holder.overrun = before->overrun;
  }
  // Mostly a task only says that it has taken an offer, or has started, and nothing follows from that.
  const bool evictable =
      !counts_toward_quota(holder.task_class) || state_.pool.preemption == Preemption::Priority;
  changed_ = changed_ || before == nullptr || before->placement != holder.placement || evictable ||
             !state_.promises.empty() || claim.kind == Claim::Kind::Moving ||
             claim.time_left != before->standing.time_left;
  if (claim.preempted_by) preemptors_.insert(*claim.preempted_by);
  state_.queue.remove(claim.task);
  state_.promises.erase(claim.task);
  state_.hold(std::move(holder));
  if (claim.kind == Claim::Kind::Moving) movers_[claim.task] = std::move(claim);
}

void PoolManager::let_go(TaskId task) {
  changed_ = true;
  state_.promises.erase(task);
  const auto holder = state_.release(task);
  if (!holder) return;
  for (auto& [preemptor, promise] : state_.promises) std::erase(promise.victims, task);
  if (holder->confirmed && !holder->standing.preempted_by && !holder->probe) {
    state_.history.record(holder->history, state_.now - holder->standing.since);
  }
}

// Their promises were lost with the manager before this one.
void PoolManager::favour_preemptors() {
  for (const TaskId task : std::exchange(preemptors_, {})) {
    if (auto entry = state_.queue.remove(task)) {
      entry->favoured = true;
      state_.enqueue(std::move(*entry));
    }
  }
}

void PoolManager::place_probes(PoolDecisions& decisions) {
  std::erase_if(probes_, [&](TaskId task) {
    return state_.queue.find(task) == nullptr && !state_.promises.contains(task);
  });
  for (const TaskId task : probes_) {
    const Queue::Entry* entry = state_.queue.find(task);
    auto placement = entry == nullptr ? std::nullopt : place_probe(*entry->claim->plan, state_.ledger);
    if (!placement) continue;
    const auto claim = entry->claim;
    state_.queue.remove(task);
    state_.hold(state_.holder_for(*claim, *placement));
    decisions.offers.push_back({.task = task,
                                .ticket = claim->ticket,
                                .pool = state_.pool.name,
                                .placement = std::move(*placement)});
  }
}

void PoolManager::find_room_for_movers(PoolDecisions& decisions) {
  for (auto& [task, claim] : std::exchange(movers_, {})) {
    // What it holds on healthy nodes comes free when it moves.
    Holder holder = *state_.release(task);
    std::optional<Placement> elsewhere;
    for (const Demand& demand : state_.demands_of(claim)) {
      if (!elsewhere) {
        elsewhere = place(demand, Sketch(state_.ledger), packing(state_.mix, state_.ledger, state_.now));
      }
    }
    if (elsewhere) {
      holder.placement.insert(holder.placement.end(), elsewhere->begin(), elsewhere->end());
      decisions.moves.push_back({.task = task, .ticket = claim.ticket});
    } else {
      movers_[task] = std::move(claim);
    }
    state_.hold(std::move(holder));
  }
}

PoolDecisions PoolManager::decide() {
  PoolDecisions decisions;
  if (!std::exchange(changed_, false)) return decisions;
  place_probes(decisions);
  if (!state_.pool.paused) {
    favour_preemptors();
    follow_promises(state_, decisions);
    find_room_for_movers(decisions);
    run_round(state_, decisions);
  }
  next_change_ = first_change(state_);
  announcer_.changed();
  return decisions;
}

const Claim* PoolManager::claim_of(TaskId task) const {
  if (const auto promise = state_.promises.find(task); promise != state_.promises.end()) {
    return promise->second.claim.get();
  }
  const Queue::Entry* entry = state_.queue.find(task);
  return entry == nullptr ? nullptr : entry->claim.get();
}

std::optional<Wait> PoolManager::explain(TaskId task) const {
  Diagnosis diagnosis(state_);
  if (const auto promise = state_.promises.find(task); promise != state_.promises.end()) {
    return diagnosis.of(promise->second);
  }
  const Queue::Entry* entry = state_.queue.find(task);
  if (entry == nullptr) return std::nullopt;
  return diagnosis.in_full(state_.queue.lines()[entry->line], waiter_of(*entry->claim));
}

}  // namespace troupe
