#include "runtime/scheduling/queue.hpp"

namespace troupe {

namespace {

// A number that is not in use: a spare one, or else one at the end of `items`.
template <class Item>
std::uint32_t take_number(std::vector<Item>& items, std::vector<std::uint32_t>& spare) {
  if (spare.empty()) {
    items.emplace_back();
    return static_cast<std::uint32_t>(items.size() - 1);
  }
  const std::uint32_t number = spare.back();
  spare.pop_back();
  items[number] = {};
  return number;
}

}  // namespace

void Queue::add(Entry entry, LineKey key, Shape shape) {
  const auto [shaped, new_shape] = shape_numbers_.try_emplace(std::move(shape));
  if (new_shape) {
    shaped->second = take_number(shapes_, spare_shapes_);
    shapes_[shaped->second].shape = std::make_shared<const Shape>(shaped->first);
  }
  key.shape = shaped->second;

  const Claim& claim = *entry.claim;
  if (const auto* known = line_numbers_.find(key)) {
    entry.line = known->second;
  } else {
    entry.line = take_number(lines_, spare_lines_);
    line_numbers_.insert({key, entry.line});
    if (members_.size() < lines_.size()) members_.grow();
    Line& line = lines_[entry.line] = {key};
    line.gang = claim.plan->replica_count() > 1;
    line.total = claim.plan->total();
    ++shapes_[key.shape].lines;
  }
  Members& members = members_.change(entry.line);
  members.by_age.insert(waiter_of(claim));
  if (claim.time_left) members.by_limit.insert({*claim.time_left, waiter_of(claim)});
  refresh(entry.line);
  entries_.insert({claim.task, std::move(entry)});
}

std::optional<Queue::Entry> Queue::remove(TaskId task) {
  auto found = entries_.take(task);
  if (!found) return std::nullopt;
  const std::uint32_t number = found->second.line;
  const Waiter waiter = waiter_of(*found->second.claim);
  members_.change(number).by_age.take(waiter);
  if (waiter.time_limit) members_.change(number).by_limit.take({*waiter.time_limit, waiter});
  refresh(number);

  if (const Line& line = lines_[number]; line.length == 0) {
    line_numbers_.take(line);
    spare_lines_.push_back(number);
    if (--shapes_[line.shape].lines == 0) {
      shape_numbers_.erase(*shapes_[line.shape].shape);
      spare_shapes_.push_back(line.shape);
    }
  }
  return std::move(found->second);
}

void Queue::refresh(std::uint32_t number) {
  Line& line = lines_[number];
  const Members& members = members_[number];
  line.length = static_cast<std::uint32_t>(members.by_age.size());
  if (line.length == 0) return;
  line.oldest = members.by_age.front();
  line.shortest = line.limited ? members.by_limit.front().second : line.oldest;
}

const Queue::Entry* Queue::find(TaskId task) const {
  const auto* found = entries_.find(task);
  return found == nullptr ? nullptr : &found->second;
}

Queue::Entry* Queue::change(TaskId task) {
  auto* found = entries_.change(task);
  return found == nullptr ? nullptr : &found->second;
}

const std::vector<Demand>& Queue::demands(std::uint32_t shape, std::size_t reach, const Ledger& ledger,
                                          const NodeRules& rules) const {
  const auto [known, fresh] = shapes_[shape].by_reach.try_emplace(reach);
  if (fresh) known->second = fences_.demands_of(*shapes_[shape].shape, reach, ledger, rules);
  return known->second;
}

void Queue::forget_demands() {
  fences_.clear();
  for (const Shaped& shaped : shapes_) shaped.by_reach.clear();
}

}  // namespace troupe
