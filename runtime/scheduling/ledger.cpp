#include "runtime/scheduling/ledger.hpp"

namespace troupe {

void Ledger::set_node(const Node& node) {
  Room room(node);
  for (const auto& [task, placement] : holdings_) {
    for (const Slot& slot : placement) {
      if (slot.node == node.name) room.take(slot);
    }
  }
  nodes_.insert_or_assign(node.name, Entry{.node = node, .room = std::move(room)});
}

void Ledger::hold(TaskId task, Placement placement) {
  release(task);
  for (const Slot& slot : placement) {
    if (const auto entry = nodes_.find(slot.node); entry != nodes_.end()) entry->second.room.take(slot);
  }
  holdings_[task] = std::move(placement);
}

void Ledger::release(TaskId task) {
  const auto held = holdings_.extract(task);
  if (!held) return;
  for (const Slot& slot : held.mapped()) {
    if (const auto entry = nodes_.find(slot.node); entry != nodes_.end()) entry->second.room.give_back(slot);
  }
}

}  // namespace troupe
