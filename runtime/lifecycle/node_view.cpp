#include "runtime/lifecycle/node_view.hpp"

#include <utility>

namespace troupe {

void NodeView::assign(TaskId task, Incarnation from, Assignment assignment) {
  const auto known = shares_.find(task);
  if (assignment.replicas.empty()) {
    if (shares_.erase(task) != 0) exchange_.changed();
    return;
  }
  if (known == shares_.end() || known->second.from != from) {
    for (const DesiredReplica& replica : assignment.replicas) untold_.insert(replica.key);
  }
  shares_[task] = {.from = from, .assignment = std::move(assignment)};
  exchange_.changed();
}

void NodeView::receive(Report report) {
  if (!exchange_.receive(report.header)) return;
  capacity_ = std::move(report.capacity);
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
    if (observation != observed_.end() && shares_.contains(key.task)) {
      news[key.task].push_back(observation->second);
    }
  }
  return news;
}

std::optional<Desired> NodeView::take_message() {
  const auto header = exchange_.send();
  if (!header) return std::nullopt;
  Desired desired{.header = *header};
  for (const auto& [task, share] : shares_) desired.assignments.push_back(share.assignment);
  return desired;
}

}  // namespace troupe
