#include "runtime/lifecycle/agent_state.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace troupe {

void AgentState::adopt(const RunKey& key, GpuUse gpus) {
  Run& run = runs_[key];
  run.observation.key = key;
  if (!gpus.gpus.empty()) run.owns = std::move(gpus);
}

void AgentState::receive(const Desired& desired) {
  if (!exchange_.addresses_me(desired.header)) {
    exchange_.introduce();
    return;
  }
  if (!exchange_.receive(desired.header)) return;
  std::set<RunKey> wanted;
  for (const Assignment& assignment : desired.assignments) {
    for (const DesiredReplica& replica : assignment.replicas) {
      wanted.insert(replica.key);
      set_order(
          replica.key,
          {.replica = replica, .goal = assignment.goal, .port = assignment.port, .gang = assignment.gang});
    }
  }
  for (const auto& [key, run] : runs_) {
    if (!wanted.contains(key)) set_order(key, {.replica = {.key = key}});
  }
}

void AgentState::set_order(const RunKey& key, Order order) {
  Run& run = runs_[key];
  run.observation.key = key;
  const auto& old = run.order;
  if (old && old->replica == order.replica && old->goal == order.goal && old->port == order.port) return;
  run.order = std::move(order);
  run.order_due = true;
}

void AgentState::observe(Observation observation) {
  Run& run = runs_[observation.key];
  if (run.observation == observation) return;
  run.observation = std::move(observation);
  exchange_.changed();
}

void AgentState::forget(const RunKey& key) { runs_.erase(key); }

void AgentState::repeat_order(const RunKey& key) {
  if (const auto run = runs_.find(key); run != runs_.end()) run->second.order_due = true;
}

void AgentState::resize(Capacity capacity) {
  capacity_ = std::move(capacity);
  exchange_.changed();
}

// The last line of defence: whatever the controller believes, a GPU has one owner here.
void AgentState::grant_gpus() {
  std::map<GpuId, Gpus> used;
  const auto count = [&](const GpuUse& use) {
    for (const GpuId gpu : use.gpus) used[gpu] += use.share;
  };
  for (const auto& [key, run] : runs_) {
    if (run.owns && !run.observation.process.exit) count(*run.owns);
  }
  for (auto& [key, run] : runs_) {
    if (run.owns || !run.order || !run.order->goal || run.observation.process.exit) continue;
    const GpuUse& wish = run.order->replica.gpus;
    if (std::ranges::any_of(wish.gpus, [&](GpuId gpu) { return used[gpu] + wish.share > one_gpu; })) continue;
    count(wish);
    run.owns = wish;
    run.order_due = true;
  }
}

std::vector<Order> AgentState::take_orders() {
  grant_gpus();
  std::vector<Order> orders;
  for (auto& [key, run] : runs_) {
    if (!run.order || !std::exchange(run.order_due, false)) continue;
    run.order->owns_gpus = run.owns.has_value();
    orders.push_back(*run.order);
  }
  return orders;
}

std::optional<Report> AgentState::take_message() {
  const auto header = exchange_.send();
  if (!header) return std::nullopt;
  Report report{.header = *header, .capacity = capacity_};
  for (const auto& [key, run] : runs_) report.replicas.push_back(run.observation);
  return report;
}

}  // namespace troupe
