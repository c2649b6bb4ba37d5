#include "runtime/model/board.hpp"

namespace troupe {

void Board::post(const NodeName& node, const Report& report, Time now) {
  auto readings = std::make_shared<Readings>(Readings{.cards = report.cards});
  for (const Observation& seen : report.replicas) {
    if (!seen.sample || !seen.sample->storage) continue;
    const StorageUse& use = *seen.sample->storage;
    readings->storage[seen.key] = {.use = use, .measured_at = now - (report.sent_at - use.measured_at)};
  }
  const std::scoped_lock lock(mutex_);
  nodes_[node] = std::move(readings);
}

std::shared_ptr<const Board::Readings> Board::of(const NodeName& node) const {
  const std::scoped_lock lock(mutex_);
  const auto found = nodes_.find(node);
  return found == nodes_.end() ? std::make_shared<const Readings>() : found->second;
}

}  // namespace troupe
