#include "runtime/scheduling/ledger.hpp"

#include <algorithm>
#include <utility>

#include "runtime/base/text.hpp"

namespace troupe {

void Ledger::Entry::take(const Slot& slot, Footing footing) {
  room.take(slot);
  for (auto level = static_cast<std::size_t>(footing); level < cleared.size(); ++level) {
    cleared.at(level).take(slot);
  }
}

void Ledger::Entry::give_back(const Slot& slot, Footing footing) {
  room.give_back(slot);
  for (auto level = static_cast<std::size_t>(footing); level < cleared.size(); ++level) {
    cleared.at(level).give_back(slot);
  }
}

bool Ledger::any_from(Footing footing) const {
  return std::any_of(by_footing_.begin() + static_cast<int>(footing), by_footing_.end(),
                     [](std::size_t count) { return count > 0; });
}

NodeNumber Ledger::enrol(const NodeName& name) {
  if (const auto* known = numbers_.find(name)) return known->second;
  const auto number = static_cast<NodeNumber>(entries_.size());
  numbers_.insert({name, number});
  entries_.grow();
  likeness_.push_back(like_no_other);
  return number;
}

void Ledger::liken(NodeNumber node) {
  const Entry& entry = entries_[node];
  const Likeness now = entry.ready
                           ? likenesses_.take(entry.hardware->model, entry.holders.empty(), entry.room)
                           : like_no_other;
  likenesses_.give_back(std::exchange(likeness_[node], now));
}

void Ledger::liken_nodes_of(const Holder& holder) {
  for (std::size_t index = 0; index < holder.nodes.size(); ++index) {
    if (index == 0 || holder.nodes[index] != holder.nodes[index - 1]) liken(holder.nodes[index]);
  }
}

std::vector<std::uint32_t> Ledger::groups_of(const std::string& path) {
  std::vector<std::uint32_t> groups;
  std::string prefix;
  for (const auto& part : split(path, '/')) {
    if (part.empty()) continue;
    prefix += part + '/';
    groups.push_back(groups_.try_emplace(prefix, static_cast<std::uint32_t>(groups_.size())).first->second);
  }
  return groups;
}

void Ledger::set_node(const Node& node) {
  const NodeNumber number = enrol(node.name);
  Entry& entry = entries_.change(number);
  if (!entry.hardware) {
    const auto name_of_node = [&](NodeNumber each) -> std::string_view {
      return this->node(each).name.value;
    };
    by_name_.insert(
        std::ranges::upper_bound(by_name_, std::string_view(node.name.value), natural_less, name_of_node),
        number);
  }
  entry.hardware = std::make_shared<const Hardware>(Hardware{.node = node,
                                                             .empty = Room(node),
                                                             .clean = Room({.capacity = node.capacity}),
                                                             .model = lower(node.capacity.gpu_model),
                                                             .groups = groups_of(node.network_group)});
  entry.ready = node.status == NodeStatus::Ready;
  entry.room = entry.hardware->empty;
  entry.cleared.assign(by_footing_.size() - 1, entry.room);
  for (const Holder* holder : entry.holders) {
    for (const Slot& slot : holder->placement) {
      if (slot.node == node.name) entry.take(slot, holder->footing());
    }
  }
  liken(number);
}

void Ledger::remove_node(const NodeName& name) {
  if (find_node(name) == nullptr) return;
  const NodeNumber number = number_of(name);
  entries_.change(number).hardware = nullptr;
  entries_.change(number).ready = false;
  liken(number);
  std::erase(by_name_, number);
}

const Node* Ledger::find_node(const NodeName& name) const {
  const auto* known = numbers_.find(name);
  return known == nullptr || !entries_[known->second].hardware ? nullptr : &node(known->second);
}

const Holder* Ledger::find(TaskId task) const {
  const auto* held = holders_.find(task);
  return held == nullptr ? nullptr : held->second.get();
}

void Ledger::hold(Holder holder) {
  release(holder.task);
  const auto kept = std::make_shared<Holder>(std::move(holder));
  kept->nodes.clear();
  for (const Slot& slot : kept->placement) {
    Entry& entry = entries_.change(kept->nodes.emplace_back(enrol(slot.node)));
    entry.take(slot, kept->footing());
    if (entry.holders.empty() || entry.holders.back() != kept.get()) entry.holders.push_back(kept.get());
  }
  liken_nodes_of(*kept);
  holders_.insert({kept->task, kept});
  ++by_footing_.at(static_cast<std::size_t>(kept->footing()));
}

std::shared_ptr<const Holder> Ledger::release(TaskId task) {
  const auto held = holders_.take(task);
  if (!held) return nullptr;
  const Holder& holder = *held->second;
  for (std::size_t index = 0; index < holder.nodes.size(); ++index) {
    Entry& entry = entries_.change(holder.nodes[index]);
    entry.give_back(holder.placement[index], holder.footing());
    std::erase(entry.holders, &holder);
  }
  liken_nodes_of(holder);
  --by_footing_.at(static_cast<std::size_t>(holder.footing()));
  return held->second;
}

}  // namespace troupe
