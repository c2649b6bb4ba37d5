#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "runtime/lifecycle/exchange.hpp"

namespace troupe {

// The controller's view of one machine: the replicas that it should have, and those that it has.
class NodeView {
 public:
  NodeView(Epoch epoch, Incarnation incarnation) : exchange_(epoch, incarnation) {}

  // `from` is the Task actor's incarnation: a new one is told everything again.
  void assign(TaskId task, Incarnation from, Assignment assignment);
  void receive(Report report);

  // What each task has not been told yet.
  std::map<TaskId, std::vector<Observation>> take_news();
  std::optional<Desired> take_message();

  Exchange& exchange() { return exchange_; }
  [[nodiscard]] const std::optional<Capacity>& capacity() const { return capacity_; }

 private:
  struct Share {
    Incarnation from;
    Assignment assignment;
  };

  Exchange exchange_;
  std::optional<Capacity> capacity_;
  std::map<TaskId, Share> shares_;
  std::map<RunKey, Observation> observed_;
  std::set<RunKey> untold_;
};

}  // namespace troupe
