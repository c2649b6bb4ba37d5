#include "runtime/scheduling/room.hpp"

#include <algorithm>
#include <limits>

namespace troupe {

Room::Room(const Node& node) : cpus_(node.capacity.cpus), memory_(node.capacity.memory) {
  gpus_.reserve(node.capacity.gpus.size());
  for (const Gpu& gpu : node.capacity.gpus) gpus_.emplace_back(gpu.id, one_gpu);
  std::ranges::sort(gpus_);
  for (const Stray& stray : node.strays) {
    take({.gpus = stray.gpus.gpus, .resources = {.gpus = stray.gpus.share}});
  }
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
}

std::int64_t Room::holds(const Resources& size) const {
  std::int64_t count = std::numeric_limits<std::int32_t>::max();
  if (size.cpus) count = std::min(count, cpus_ / size.cpus);
  if (size.memory) count = std::min(count, memory_ / size.memory);
  if (size.gpus) {
    std::int64_t shares = 0;
    for (const auto& [id, free] : gpus_) shares += std::max<std::int64_t>(free / size.card_share(), 0);
    count = std::min(count, shares / size.cards());
  }
  return std::max<std::int64_t>(count, 0);
}

std::vector<GpuId> Room::choose_gpus(const Resources& size) const {
  std::vector<std::pair<Gpus, GpuId>> usable;
  for (const auto& [id, free] : gpus_) {
    if (size.gpus && free >= size.card_share()) usable.emplace_back(free, id);
  }
  std::ranges::sort(usable);
  usable.resize(static_cast<std::size_t>(size.cards()));
  std::vector<GpuId> chosen;
  chosen.reserve(usable.size());
  for (const auto& [free, id] : usable) chosen.push_back(id);
  return chosen;
}

Resources Room::free() const {
  Resources result{.cpus = std::max(cpus_, Cpus{}), .memory = std::max(memory_, Bytes{})};
  for (const auto& [id, free] : gpus_) result.gpus += std::max(free, Gpus{});
  return result;
}

}  // namespace troupe
