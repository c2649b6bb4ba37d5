#include "runtime/lifecycle/agent_state.hpp"

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

namespace troupe {
namespace {

int stage_of(const Observation& seen) {
  if (seen.process.exit) return 3;
  if (seen.process.started) return 2;
  return seen.prepared ? 1 : 0;
}

}  // namespace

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
  usage_interval_ = desired.terms.usage_interval;
  std::set<RunKey> wanted;
  for (const Assignment& assignment : desired.assignments) {
    for (const DesiredReplica& replica : assignment.replicas) {
      wanted.insert(replica.key);
      set_order(replica.key, {.replica = replica,
                              .goal = assignment.goal,
                              .port = assignment.port,
                              .gang = assignment.gang,
                              .terms = desired.terms,
                              .leased = assignment.leased,
                              .monitoring = assignment.monitoring,
                              .owner = assignment.owner,
                              .grace = assignment.grace,
                              .image = assignment.image,
                              .storage = assignment.storage});
    }
  }
  for (const auto& [key, run] : runs_) {
    if (wanted.contains(key)) continue;
    set_order(key, {.replica = {.key = key}, .spared = std::ranges::count(desired.spared, key) != 0});
  }
}

void AgentState::set_order(const RunKey& key, RunOrder order) {
  Run& run = runs_[key];
  run.observation.key = key;
  const auto& old = run.order;
  if (old && old->replica == order.replica && old->goal == order.goal && old->port == order.port &&
      old->spared == order.spared && old->image == order.image) {
    return;
  }
  run.order = std::move(order);
  run.order_due = true;
}

// A gang moves on only with its last replica, so the news of the others here can go along with that one's.
Haste AgentState::haste_of(const Run& run, const Observation& now) const {
  const auto rest = [](const Observation& seen) {
    return std::tie(seen.image, seen.milestones, seen.process.frozen, seen.process.frozen_for,
                    seen.process.healthy);
  };
  const auto& exit = now.process.exit;
  const bool stopped = run.order && run.order->goal == Goal::Stop;
  if (rest(run.observation) != rest(now) ||
      (exit && !stopped && (exit->code() != 0 || exit->out_of_memory))) {
    return Haste::Now;
  }
  if (stage_of(run.observation) == stage_of(now)) return Haste::Soon;
  for (auto other = runs_.lower_bound({.task = now.key.task, .attempt = now.key.attempt});
       other != runs_.end() && other->first.task == now.key.task; ++other) {
    if (other->first != now.key && stage_of(other->second.observation) < stage_of(now)) return Haste::Soon;
  }
  return Haste::Now;
}

void AgentState::observe(Observation observation) {
  Run& run = runs_[observation.key];
  observation.sample = run.observation.sample;
  if (run.observation == observation) return;
  exchange_.changed(haste_of(run, observation));
  run.observation = std::move(observation);
}

void AgentState::note(const RunKey& key, Sample sample, Haste haste) {
  const auto run = runs_.find(key);
  if (run == runs_.end() || run->second.observation.process.exit) return;
  run->second.observation.sample = std::move(sample);
  exchange_.changed(haste);
}

std::optional<WatchedRun> AgentState::subject(const RunKey& key) const {
  const auto run = runs_.find(key);
  if (run == runs_.end()) return std::nullopt;
  const auto& order = run->second.order;
  const RunStatus& process = run->second.observation.process;
  if (!order || !order->monitoring || !process.started || process.exit) return std::nullopt;
  const auto& quotas = order->storage.quotas;
  const auto quota = std::ranges::find(quotas, key.replica, &std::pair<ReplicaIndex, Bytes>::first);
  return WatchedRun{.key = key,
                    .owner = order->owner,
                    .monitoring = *order->monitoring,
                    .started_at = process.started->time,
                    .frozen = process.frozen,
                    .frozen_for = process.frozen_for,
                    .stopping = order->goal == Goal::Stop,
                    .storage_quota = quota == quotas.end() ? Bytes{} : quota->second,
                    .folder_quotas = order->storage.folders,
                    .page_at = order->replica.page_at,
                    .usage_interval = usage_interval_};
}

std::vector<WatchedRun> AgentState::subjects() const {
  std::vector<WatchedRun> all;
  for (const auto& [key, run] : runs_) {
    if (auto one = subject(key)) all.push_back(std::move(*one));
  }
  return all;
}

void AgentState::forget(const RunKey& key) {
  const auto run = runs_.extract(key);
  // The controller takes a run with no exit for a stray.
  if (run && !run.mapped().observation.process.exit) exchange_.changed();
}

std::vector<RunKey> AgentState::leased() const {
  std::vector<RunKey> keys;
  for (const auto& [key, run] : runs_) {
    if (run.order && run.order->leased && !run.observation.process.exit) keys.push_back(key);
  }
  return keys;
}

void AgentState::repeat_order(const RunKey& key) {
  if (const auto run = runs_.find(key); run != runs_.end()) run->second.order_due = true;
}

void AgentState::describe(Profile profile, std::vector<CardUse> cards) {
  cards_ = std::move(cards);
  profile_ = std::move(profile);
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

std::vector<RunOrder> AgentState::take_orders() {
  grant_gpus();
  std::vector<RunOrder> orders;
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
  Report report{.header = *header, .profile = profile_, .cards = cards_};
  report.replicas.reserve(runs_.size());
  for (const auto& [key, run] : runs_) {
    report.replicas.emplace_back(run.observation).holds = run.owns.value_or(GpuUse{});
  }
  return report;
}

}  // namespace troupe
