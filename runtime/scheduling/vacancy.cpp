#include "runtime/scheduling/vacancy.hpp"

#include <algorithm>
#include <utility>

#include "runtime/scheduling/placement.hpp"

namespace troupe {

namespace {

bool within(const Resources& size, const Resources& most) {
  return size.gpus <= most.gpus && size.cpus <= most.cpus && size.memory <= most.memory;
}

bool within_any(const Resources& size, const std::vector<Resources>& largest) {
  return std::ranges::any_of(largest, [&](const Resources& most) { return within(size, most); });
}

}  // namespace

const Vacancy::Summary& Vacancy::summary_of(const std::shared_ptr<const Fence>& fence) {
  const auto [known, fresh] = summaries_.try_emplace(fence.get());
  Summary& summary = known->second;
  if (!fresh) return summary;
  summary.fence = fence;
  for (const auto& [room, nodes] : rooms_.alike_among(fence->open)) {
    const auto whole = static_cast<std::size_t>(room->whole_gpus());
    if (whole >= summary.nodes_with.size()) summary.nodes_with.resize(whole + 1);
    summary.nodes_with[whole] += nodes;
    if (within_any(room->free(), summary.largest)) continue;
    const Resources most = room->largest();
    if (within_any(most, summary.largest)) continue;
    std::erase_if(summary.largest, [&](const Resources& other) { return within(other, most); });
    summary.largest.push_back(most);
  }
  return summary;
}

bool Vacancy::fits(const Demand& demand) {
  for (const Demand::Part& part : demand.parts) {
    const Summary& summary = summary_of(part.fence);
    if (!within_any(part.size, summary.largest)) return false;
    if (part.size.gpus < one_gpu) continue;
    std::int64_t count = 0;
    for (std::int64_t whole = part.size.cards(); whole < std::ssize(summary.nodes_with); ++whole) {
      count += summary.nodes_with[whole] * (whole / part.size.cards());
    }
    if (std::cmp_less(count, part.replicas)) return false;
  }
  if (!stale_ && demand.parts.size() == 1 && demand.parts.front().replicas == 1) return true;
  if (troupe::fits(demand, rooms_)) return true;
  if (std::exchange(stale_, false)) summaries_.clear();
  return false;
}

}  // namespace troupe
