#include "runtime/scheduling/sketch.hpp"

#include <utility>

namespace troupe {

std::vector<std::pair<const Room*, std::int64_t>> Sketch::alike_among(
    const std::vector<NodeNumber>& nodes) const {
  std::vector<std::pair<const Room*, std::int64_t>> rooms;
  std::vector<std::uint32_t> places(ledger_->likeness_extent());  // In `rooms`, from 1.
  for (const NodeNumber node : nodes) {
    const Likeness alike = likeness(node);
    if (places[alike] != 0) {
      ++rooms[places[alike] - 1].second;
    } else if (const Room* room = find(node)) {
      rooms.emplace_back(room, 1);
      if (alike != like_no_other) places[alike] = static_cast<std::uint32_t>(rooms.size());
    }
  }
  return rooms;
}

Room* Sketch::change(NodeNumber node) {
  const Room* room = find(node);
  if (room == nullptr) return nullptr;
  places_.resize(ledger_->extent());
  if (places_[node] == unchanged) {
    changed_.push_back(*room);
    places_[node] = static_cast<std::uint32_t>(changed_.size());
  }
  return &changed_[places_[node] - 1];
}

void Sketch::close(NodeNumber node) {
  places_.resize(ledger_->extent());
  places_[node] = closed;
}

void Sketch::close_all_but(const std::vector<NodeNumber>& nodes) {
  places_.resize(ledger_->extent());
  const std::vector<std::uint32_t> before = std::exchange(places_, std::vector(places_.size(), closed));
  for (const NodeNumber node : nodes) places_[node] = before[node];
}

}  // namespace troupe
