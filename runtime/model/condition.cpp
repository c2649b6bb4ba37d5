#include "runtime/model/condition.hpp"

#include <algorithm>

namespace troupe {

DiskLevel level_of(DiskSpace disk, DiskLevel before) {
  const Bytes least = std::min(Bytes{disk.size.value / 20}, one_gibibyte);
  if (disk.free < least * (before == DiskLevel::Critical ? 2 : 1)) return DiskLevel::Critical;
  const Bytes ample = std::min(Bytes{disk.size.value / 100 * 15}, one_gibibyte * 50);
  return disk.free < ample ? DiskLevel::Warning : DiskLevel::Normal;
}

DiskLevel level_of(const StorageUse& use, Bytes quota) {
  const bool crowds = use.used * 2 > use.disk_size;
  const DiskLevel by_disk =
      crowds ? level_of({.size = use.disk_size, .free = use.disk_free}) : DiskLevel::Normal;
  if (!quota) return by_disk;
  if (use.used > quota) return DiskLevel::Critical;
  return std::max(by_disk, use.used * 5 >= quota * 4 ? DiskLevel::Warning : DiskLevel::Normal);
}

std::vector<GpuId> Condition::cards_that_are(CardState state) const {
  std::vector<GpuId> ids;
  for (const Card& card : cards) {
    if (card.state == state) ids.push_back(card.id);
  }
  return ids;
}

}  // namespace troupe
