#include "runtime/scheduling/trial.hpp"

#include "runtime/scheduling/placement.hpp"

namespace troupe {

Trial::Trial(const PoolState& state, const LineKey& line, const Demand& demand, Sketch rooms)
    : state_(&state), line_(&line), demand_(&demand), rooms_(std::move(rooms)) {
  for (const Demand::Part& part : demand.parts) room_for_.push_back(room_for(part, rooms_));
}

void Trial::count(NodeNumber node, const Room& room, std::int64_t sign) {
  for (std::size_t index = 0; index < room_for_.size(); ++index) {
    const Demand::Part& part = demand_->parts[index];
    if (part.fence->bars[node] == Bar::None) room_for_[index] += sign * part.fitting(&room);
  }
}

void Trial::shift(const Holder& holder, std::int64_t sign) {
  for (std::size_t index = 0; index < holder.nodes.size(); ++index) {
    Room* room = rooms_.change(holder.nodes[index]);
    if (room == nullptr) continue;
    count(holder.nodes[index], *room, -1);
    sign > 0 ? room->give_back(holder.placement[index]) : room->take(holder.placement[index]);
    count(holder.nodes[index], *room, 1);
  }
  for (std::size_t place = 0; place < freed_.size() && counts_toward_quota(holder.task_class); ++place) {
    if (holder.tallies.at(place) == line_->tallies.at(place)) freed_.at(place) += holder.total * sign;
  }
}

std::pair<const Demand::Part*, std::int64_t> Trial::lack() const {
  for (std::size_t index = 0; index < room_for_.size(); ++index) {
    const Demand::Part& part = demand_->parts[index];
    if (std::cmp_less(room_for_[index], part.replicas)) return {&part, part.replicas - room_for_[index]};
  }
  return {nullptr, 0};
}

bool Trial::fits() const {
  if (lack().first != nullptr) return false;
  for (std::size_t place = 0; place < freed_.size() && counts_toward_quota(line_->task_class); ++place) {
    const Tally& tally = state_->tallies[line_->tallies.at(place)];
    if (tally.quota.short_of(tally.used - freed_.at(place), demand_->total)) return false;
  }
  return (demand_->parts.size() == 1 && !demand_->one_group) || troupe::fits(*demand_, rooms_);
}

}  // namespace troupe
