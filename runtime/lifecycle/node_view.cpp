#include "runtime/lifecycle/node_view.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace troupe {

namespace {

// A gang follows from its attempt, which the replicas' keys name.
bool same(const Assignment& a, const Assignment& b) {
  return std::tie(a.goal, a.port, a.replicas, a.leased, a.image) ==
         std::tie(b.goal, b.port, b.replicas, b.leased, b.image);
}

}  // namespace

// The agent knows which replicas have started and ended, and the port matters only once they may run.
Haste NodeView::haste_of(const Assignment& before, const Assignment& now) const {
  const auto keys_of = [&](const Assignment& assignment) {
    std::vector<RunKey> keys;
    for (const DesiredReplica& replica : assignment.replicas) {
      const auto seen = observed_.find(replica.key);
      if (seen == observed_.end() || !seen->second.process.exit) keys.push_back(replica.key);
    }
    return keys;
  };
  const std::vector<RunKey> live = keys_of(now);
  const bool same_terms =
      std::tie(before.goal, before.leased, before.image) == std::tie(now.goal, now.leased, now.image);
  return live == keys_of(before) && (live.empty() || same_terms) ? Haste::Soon : Haste::Now;
}

void NodeView::assign(TaskId task, Incarnation from, const Stamp& quoted, Assignment assignment) {
  const Share before =
      std::exchange(shares_[task], {.from = from, .quoted = quoted, .assignment = std::move(assignment)});
  const Assignment& now = shares_[task].assignment;
  if (!same(before.assignment, now)) exchange_.changed(haste_of(before.assignment, now));
  for (const DesiredReplica& replica : before.assignment.replicas) {
    const auto seen = observed_.find(replica.key);
    if (!wanted(replica.key) && (seen == observed_.end() || !seen->second.process.exit)) {
      abandoned_.push_back({.key = replica.key, .gpus = replica.gpus});
    }
  }
  if (now.replicas.empty()) {
    shares_.erase(task);
    return;
  }
  if (before.from != from) {
    for (const DesiredReplica& replica : now.replicas) untold_.insert(replica.key);
  }
  if (quoted != contact_.serial) uncontacted_.insert(task);
}

bool NodeView::wanted(const RunKey& key) const {
  const auto share = shares_.find(key.task);
  // A task lists its replicas in order.
  return share != shares_.end() &&
         std::ranges::binary_search(share->second.assignment.replicas, key, {}, &DesiredReplica::key);
}

void NodeView::set_contact(Contact contact) {
  contact.serial = contact_.serial;
  if (contact == contact_) return;
  ++contact.serial.version;
  contact_ = std::move(contact);
  for (const auto& [task, share] : shares_) uncontacted_.insert(task);
}

void NodeView::set_terms(const Terms& terms, const std::vector<Stray>& strays) {
  std::vector<RunKey> spared;
  for (const Stray& stray : strays) {
    if (stray.spared) spared.push_back(stray.key);
  }
  if (terms == terms_ && spared == spared_) return;
  terms_ = terms;
  spared_ = std::move(spared);
  exchange_.changed();
}

bool NodeView::agreed() const {
  return std::ranges::all_of(shares_, [&](const auto& entry) {
    return !entry.second.assignment.leased || entry.second.quoted == contact_.serial;
  });
}

std::vector<Stray> NodeView::strays(const std::vector<Stray>& known, bool spare) const {
  std::vector<Stray> found;
  for (const auto& [key, observation] : observed_) {
    if (observation.process.exit || wanted(key)) continue;
    const auto old = std::ranges::find(known, key, &Stray::key);
    found.push_back(
        {.key = key, .gpus = observation.holds, .spared = old == known.end() ? spare : old->spared});
  }
  return found;
}

std::set<GpuId> NodeView::gpus_in_use() const {
  std::set<GpuId> gpus;
  for (const auto& [task, share] : shares_) {
    for (const DesiredReplica& replica : share.assignment.replicas) {
      gpus.insert(replica.gpus.gpus.begin(), replica.gpus.gpus.end());
    }
  }
  return gpus;
}

std::vector<TaskId> NodeView::tasks() const {
  std::vector<TaskId> all;
  all.reserve(shares_.size());
  for (const auto& [task, share] : shares_) all.push_back(task);
  return all;
}

void NodeView::receive(Report report) {
  if (!exchange_.receive(report.header)) return;
  profile_ = std::move(report.profile);
  const auto before = std::exchange(observed_, {});
  for (Observation& observation : report.replicas) {
    const RunKey key = observation.key;
    if (const auto old = before.find(key); old == before.end() || old->second != observation) {
      untold_.insert(key);
    }
    observed_[key] = std::move(observation);
  }
}

std::map<TaskId, std::vector<Observation>> NodeView::take_news() {
  std::map<TaskId, std::vector<Observation>> news;
  for (const RunKey& key : std::exchange(untold_, {})) {
    const auto observation = observed_.find(key);
    if (observation != observed_.end() && wanted(key)) {
      news[key.task].push_back(observation->second);
    }
  }
  return news;
}

std::optional<Desired> NodeView::take_message() {
  const auto header = exchange_.send();
  if (!header) return std::nullopt;
  Desired desired{.header = *header, .spared = spared_, .terms = terms_};
  desired.assignments.reserve(shares_.size());
  for (const auto& [task, share] : shares_) desired.assignments.push_back(share.assignment);
  return desired;
}

}  // namespace troupe
