#include "runtime/scheduling/census.hpp"

namespace troupe {
namespace {

template <class Quantity>
double whole_units(Quantity thousandths) {
  return static_cast<double>(thousandths.value) / 1000;
}

struct Count {
  Resources capacity;
  Resources allocated;
  Gpus free;       // On ready nodes,
  Gpus scattered;  // and on those of them that are partly in use.
  double percents = 0;
  unsigned cards = 0;

  void add(const Count& other) {
    capacity += other.capacity;
    allocated += other.allocated;
    free += other.free;
    scattered += other.scattered;
    percents += other.percents;
    cards += other.cards;
  }

  [[nodiscard]] Usage usage(Duration span) const {
    Usage usage{.span = span};
    const auto put = [&](Metric metric, double value) {
      usage.figures.push_back(steady(metric, value, span));
    };
    put(Metric::GpuCapacity, whole_units(capacity.gpus));
    put(Metric::GpuAllocation, whole_units(allocated.gpus));
    put(Metric::CpuCapacity, whole_units(capacity.cpus));
    put(Metric::CpuAllocation, whole_units(allocated.cpus));
    put(Metric::MemoryCapacity, static_cast<double>(capacity.memory.value));
    put(Metric::MemoryAllocation, static_cast<double>(allocated.memory.value));
    if (capacity.gpus)
      put(Metric::Fragmentation, free ? 100 * whole_units(scattered) / whole_units(free) : 0);
    if (cards != 0) put(Metric::GpuUtilisation, percents / cards);
    return usage;
  }
};

Count count_of(const Ledger::Entry& entry, const Resources& allocated, const Board& board) {
  const Node& node = entry.hardware->node;
  Count count{.capacity = {.gpus = one_gpu * std::ssize(node.capacity.gpus),
                           .cpus = node.capacity.cpus,
                           .memory = node.capacity.memory},
              .allocated = allocated,
              .free = entry.ready ? entry.room.free().gpus : Gpus{}};
  if (count.free < count.capacity.gpus) count.scattered = count.free;
  if (node.status == NodeStatus::Unreachable) return count;
  const auto readings = board.of(node.name);
  for (const CardUse& card : readings->cards) {
    // The nodes of local mode each have some of one machine's cards.
    if (!card.percent || std::ranges::count(node.capacity.gpus, card.id, &Gpu::id) == 0) continue;
    count.percents += *card.percent;
    ++count.cards;
  }
  return count;
}

}  // namespace

Census census_of(const PoolState& state, const Board& board, Duration span) {
  const Ledger& ledger = state.ledger;
  std::vector<Resources> allocated(ledger.extent());
  Gpus queued;
  for (const auto& [task, holder] : ledger.holders()) {
    if (state.promises.contains(task)) {
      queued += holder->total.gpus;
      continue;
    }
    for (std::size_t slot = 0; slot < holder->nodes.size(); ++slot)
      allocated[holder->nodes[slot]] += holder->placement[slot].resources;
  }
  for (const Line& line : state.queue.lines()) queued += line.total.gpus * line.length;

  Census census;
  Count all;
  for (const NodeNumber node : ledger.nodes()) {
    const Count count = count_of(ledger[node], allocated[node], board);
    all.add(count);
    census.nodes.emplace_back(ledger.node(node).name, count.usage(span));
  }
  census.pool = all.usage(span);
  census.pool.figures.push_back(steady(
      Metric::QueuedTasks, static_cast<double>(state.queue.entries().size() + state.promises.size()), span));
  census.pool.figures.push_back(steady(Metric::QueuedGpus, whole_units(queued), span));
  return census;
}

}  // namespace troupe
