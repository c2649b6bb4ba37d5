#pragma once

#include <map>

#include "runtime/base/text.hpp"
#include "runtime/scheduling/room.hpp"

namespace troupe {

// The nodes of a pool and who holds what on them. It is only an index of the stored attempts.
class Ledger {
 public:
  struct Entry {
    Node node;
    Room room;
    friend bool operator==(const Entry&, const Entry&) = default;
  };
  struct ByName {
    bool operator()(const NodeName& a, const NodeName& b) const { return natural_less(a.value, b.value); }
  };
  using Entries = std::map<NodeName, Entry, ByName>;

  friend bool operator==(const Ledger&, const Ledger&) = default;

  void set_node(const Node& node);
  void remove_node(const NodeName& name) { nodes_.erase(name); }
  // In place of whatever the task held before.
  void hold(TaskId task, Placement placement);
  void release(TaskId task);

  [[nodiscard]] const Entries& nodes() const { return nodes_; }
  [[nodiscard]] const std::map<TaskId, Placement>& holdings() const { return holdings_; }

 private:
  Entries nodes_;
  std::map<TaskId, Placement> holdings_;
};

}  // namespace troupe
