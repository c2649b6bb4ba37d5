#include "runtime/scheduling/room.hpp"

#include <algorithm>
#include <limits>
#include <tuple>

namespace troupe {

Room::Room(const Node& node) : cpus_(node.capacity.cpus), memory_(node.capacity.memory) {
  gpus_.reserve(node.capacity.gpus.size());
  for (const Gpu& gpu : node.capacity.gpus) gpus_.emplace_back(gpu.id, one_gpu);
  std::ranges::sort(gpus_);
  count();
  if (const auto foreign = node.profile.condition.cards_that_are(CardState::Foreign); !foreign.empty()) {
    take({.gpus = foreign, .resources = {.gpus = one_gpu}});
  }
  for (const Stray& stray : node.strays) {
    take({.gpus = stray.gpus.gpus, .resources = {.gpus = stray.gpus.share}});
  }
}

void Room::count() {
  whole_ = 0;
  in_pieces_ = {};
  for (const auto& [id, free] : gpus_) {
    if (free >= one_gpu) {
      ++whole_;
    } else if (free > Gpus{}) {
      in_pieces_ += free;
    }
  }
}

void Room::limit_to(const Room& other) {
  cpus_ = std::min(cpus_, other.cpus_);
  memory_ = std::min(memory_, other.memory_);
  for (std::size_t index = 0; index < gpus_.size(); ++index) {
    gpus_[index].second = std::min(gpus_[index].second, other.gpus_.at(index).second);
  }
  count();
}

void Room::add(const Slot& slot, std::int64_t sign) {
  cpus_ += slot.resources.cpus * sign;
  memory_ += slot.resources.memory * sign;
  for (const GpuId id : slot.gpus) {
    const auto gpu = std::ranges::lower_bound(gpus_, id, {}, &std::pair<GpuId, Gpus>::first);
    if (gpu != gpus_.end() && gpu->first == id) {
      gpu->second += slot.resources.card_share() * sign;
    }
  }
  count();
}

std::int64_t Room::holds(const Resources& size) const {
  std::int64_t most = std::numeric_limits<std::int32_t>::max();
  if (size.gpus > (one_gpu * whole_) + in_pieces_ || (size.cpus && size.cpus > cpus_)) return 0;
  if (size.gpus >= one_gpu) {
    most = whole_ / size.cards();
  } else if (size.gpus) {
    most = 0;
    for (const auto& [id, free] : gpus_) most += free < size.gpus ? 0 : free / size.gpus;
  }
  if (size.cpus) most = std::min(most, cpus_ / size.cpus);
  if (size.memory) most = std::min(most, memory_ / size.memory);
  return std::max<std::int64_t>(most, 0);
}

std::vector<GpuId> Room::choose_gpus(const Resources& size, const Room* present) const {
  std::vector<std::tuple<Gpus, Gpus, GpuId>> usable;
  for (std::size_t index = 0; size.gpus && index < gpus_.size(); ++index) {
    const auto& [id, free] = gpus_[index];
    if (free >= size.card_share()) {
      usable.emplace_back(free, present != nullptr ? present->gpus_.at(index).second : free, id);
    }
  }
  std::ranges::sort(usable);
  usable.resize(static_cast<std::size_t>(size.cards()));
  std::vector<GpuId> chosen;
  chosen.reserve(usable.size());
  for (const auto& gpu : usable) chosen.push_back(std::get<GpuId>(gpu));
  return chosen;
}

std::vector<Gpus> Room::pieces() const {
  std::vector<Gpus> left;
  if (!in_pieces_) return left;
  for (const auto& [id, free] : gpus_) {
    if (free > Gpus{} && free < one_gpu) left.push_back(free);
  }
  std::ranges::sort(left);
  return left;
}

Resources Room::largest() const {
  Resources most = free();
  most.gpus = one_gpu * whole_;
  if (whole_ > 0 || !in_pieces_) return most;
  for (const auto& [id, free] : gpus_) most.gpus = std::max(most.gpus, free);
  return most;
}

}  // namespace troupe
