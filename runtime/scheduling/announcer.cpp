#include "runtime/scheduling/announcer.hpp"

#include <algorithm>

namespace troupe {

namespace {

constexpr Duration pace = 250ms;
constexpr std::size_t most_nodes_looked_at = 2000;
constexpr std::size_t most_told = 250;
constexpr std::size_t most_looked_at = 250;

std::size_t hash_of(const Wait& wait) { return std::hash<std::string>{}(wait.summary); }

// A task's reason is that of its own pool, not of one that it falls back to.
void tell(Queue::Entry& entry, const Wait& wait, const Pool& pool, std::vector<Waiting>& waits) {
  if (entry.claim->plan->pool != pool.name || std::exchange(entry.told, hash_of(wait)) == hash_of(wait)) {
    return;
  }
  waits.push_back({.task = entry.claim->task, .reason = wait.reason, .message = wait.summary});
}

}  // namespace

void Announcer::changed() {
  looked_at_ = 0;
  put_off_until_.reset();
  next_ = last_sweep_ + pace;
}

std::vector<Waiting> Announcer::announce(PoolState& state) {
  std::vector<Waiting> waits;
  Diagnosis diagnosis(state);
  std::erase_if(promised_, [&](TaskId task) { return !state.promises.contains(task); });
  for (const auto& [task, promise] : state.promises) {
    if (!promised_.insert(task).second) continue;
    const Wait wait = diagnosis.of(promise);
    waits.push_back({.task = task, .reason = wait.reason, .message = wait.summary});
  }
  for (const TaskId task : std::exchange(arrivals_, {})) {
    Queue::Entry* entry = state.queue.change(task);
    if (entry == nullptr) continue;
    Line& line = state.queue.line(entry->line);
    tell(*entry, diagnosis.of(line, waiter_of(*entry->claim)), state.pool, waits);
    if (line.told != entry->told) line.told = 0;
  }
  if (state.queue.entries().empty()) next_.reset();
  if (next_ && *next_ <= state.now) sweep(state, diagnosis, waits);
  return waits;
}

bool Announcer::retell(Line& line, PoolState& state, Diagnosis& diagnosis,
                       std::vector<Waiting>& waits) const {
  const Wait first = diagnosis.of(line, line.shortest);
  const std::size_t reach = reach_of(state.rules, line.shortest.time_limit, state.now);
  if (line.told == hash_of(first) && state.rules.reservations.empty()) return true;
  const std::size_t before = waits.size();
  for (const Waiter& waiter : state.queue.waiters(cursor_)) {
    if (waits.size() >= most_told) return false;
    const bool same = reach_of(state.rules, waiter.time_limit, state.now) == reach;
    tell(*state.queue.change(waiter.task), same ? first : diagnosis.of(line, waiter), state.pool, waits);
  }
  line.told = hash_of(first);
  // In a busy pool the reason flickers with every release.
  if (waits.size() > before) line.quiet_until = state.now + ((state.now - line.oldest.since) / 10);
  return true;
}

void Announcer::sweep(PoolState& state, Diagnosis& diagnosis, std::vector<Waiting>& waits) {
  const std::size_t lines = state.queue.lines().size();
  if (looked_at_ >= lines) changed();
  last_sweep_ = state.now;
  next_ = state.now + pace;
  const std::size_t effort = diagnosis.effort() + 1 + (most_nodes_looked_at / (state.ledger.extent() + 100));
  for (std::size_t turn = 0; looked_at_ < lines; ++looked_at_, ++cursor_) {
    if (++turn > most_looked_at || diagnosis.effort() >= effort) return;
    cursor_ %= lines;
    Line& line = state.queue.line(cursor_);
    if (line.length == 0) continue;
    if (line.quiet_until > state.now) {
      put_off_until_ = std::min(line.quiet_until, put_off_until_.value_or(Time::max()));
      continue;
    }
    if (!retell(line, state, diagnosis, waits)) return;
  }
  next_ = put_off_until_;
}

}  // namespace troupe
