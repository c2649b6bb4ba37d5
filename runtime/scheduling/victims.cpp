#include "runtime/scheduling/victims.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace troupe {

namespace {

// Lost work by kind of victim, the gravest first, so that any amount of a lesser kind is preferred.
struct Loss {
  std::array<double, 4> kinds{};
  friend auto operator<=>(const Loss&, const Loss&) = default;

  void add(const Loss& other, double times = 1) {
    for (std::size_t kind = 0; kind < kinds.size(); ++kind) kinds.at(kind) += other.kinds.at(kind) * times;
  }
};

Loss loss_of(const Holder& holder, Time now) {
  Loss loss;
  if (holder.standing.leaving_since) return loss;
  std::size_t kind = holder.standing.priority == Priority::Low ? 1 : 0;
  if (holder.task_class == TaskClass::Spot) kind = 2;
  if (holder.task_class == TaskClass::Idle) kind = 3;
  loss.kinds.at(kind) =
      weight_of(holder.total) *
      seconds_in(std::max<Duration>(
          now - std::max(holder.standing.since, holder.standing.saved_at.value_or(Time{})), 1ms));
  return loss;
}

// A good choice from the cheapest nodes, and then the best one among a few candidates.
class Chooser {
 public:
  Chooser(Trial& trial, const std::vector<const Holder*>& candidates, Time now) : trial_(trial) {
    victims_.reserve(candidates.size());
    for (const Holder* holder : candidates) {
      victims_.push_back({.holder = holder, .loss = loss_of(*holder, now)});
    }
  }

  std::optional<std::vector<const Holder*>> run() {
    while (!trial_.fits() && clear_cheapest_nodes()) {
    }
    if (!trial_.fits() && !add_any()) return std::nullopt;
    spare_the_needless();
    improve();
    spare_the_needless();
    std::vector<const Holder*> chosen;
    for (const Victim& victim : victims_) {
      if (victim.gone) chosen.push_back(victim.holder);
    }
    return chosen;
  }

 private:
  struct Victim {
    const Holder* holder = nullptr;
    Loss loss;
    bool gone = false;
  };
  using Victims = std::vector<Victim*>;
  struct Option {
    Loss each;  // For one more replica.
    Victims victims;
  };

  static constexpr std::size_t most_compared = 12;

  void set(Victim& victim, bool gone) {
    if (std::exchange(victim.gone, gone) == gone) return;
    gone ? trial_.release(*victim.holder) : trial_.restore(*victim.holder);
  }

  static void sort_dearest_first(Victims& victims) {
    std::ranges::sort(victims, std::greater{}, [](const Victim* victim) {
      return std::pair(victim->loss, ~victim->holder->task.value);
    });
  }

  // What it takes to fit one more replica on a node.
  static std::optional<Option> option_on(NodeNumber node, Room room, Victims victims,
                                         const Demand::Part& part, std::int64_t missing) {
    const auto shift = [&](const Victim* victim, bool gone) {
      const Holder& holder = *victim->holder;
      for (std::size_t index = 0; index < holder.nodes.size(); ++index) {
        if (holder.nodes[index] == node) {
          gone ? room.give_back(holder.placement[index]) : room.take(holder.placement[index]);
        }
      }
    };
    const std::int64_t before = part.fitting(&room);
    for (const Victim* victim : victims) shift(victim, true);
    if (part.fitting(&room) == before) return std::nullopt;
    sort_dearest_first(victims);
    std::erase_if(victims, [&](const Victim* victim) {
      shift(victim, false);
      if (part.fitting(&room) > before) return true;
      shift(victim, true);
      return false;
    });
    Option option{.victims = std::move(victims)};
    const std::int64_t gain = part.fitting(&room) - before;
    for (const Victim* victim : option.victims) {
      // A gang frees its other nodes too.
      const auto reach = std::max(gain, victim->holder->total.gpus / std::max(part.size.gpus, Gpus{1}));
      option.each.add(victim->loss, 1 / static_cast<double>(std::min(reach, missing)));
    }
    return option;
  }

  bool clear_cheapest_nodes() {
    const auto [part, missing] = trial_.lack();
    if (part == nullptr) return false;
    std::vector<Victims> by_node(trial_.rooms().ledger().extent());
    for (Victim& victim : victims_) {
      for (const NodeNumber node : victim.holder->nodes) {
        if (!victim.gone && (by_node[node].empty() || by_node[node].back() != &victim)) {
          by_node[node].push_back(&victim);
        }
      }
    }
    std::vector<Option> options;
    for (const NodeNumber node : part->fence->open) {
      const Room* room = by_node[node].empty() ? nullptr : trial_.rooms().find(node);
      auto option = room == nullptr ? std::nullopt : option_on(node, *room, by_node[node], *part, missing);
      if (!option) continue;
      options.push_back(std::move(*option));
    }
    std::ranges::stable_sort(options, {}, &Option::each);
    for (const Option& option : options) {
      const bool needed = trial_.lack().first == part;
      if (!needed && runners_up_.size() >= most_compared) break;
      for (Victim* victim : option.victims) needed ? set(*victim, true) : runners_up_.push_back(victim);
    }
    return !options.empty();
  }

  // For quota, or for roles and network groups that need more than each role's count.
  bool add_any() {
    Victims all = those(false);
    sort_dearest_first(all);
    return std::ranges::any_of(all.rbegin(), all.rend(), [&](Victim* victim) {
      set(*victim, true);
      return trial_.fits();
    });
  }

  Victims those(bool gone) {
    Victims found;
    for (Victim& victim : victims_) {
      if (victim.gone == gone) found.push_back(&victim);
    }
    return found;
  }

  void spare_the_needless() {
    Victims gone = those(true);
    sort_dearest_first(gone);
    for (Victim* victim : gone) {
      set(*victim, false);
      if (!trial_.fits()) set(*victim, true);
    }
  }

  void improve() {
    Victims few = best_ = those(true);
    if (few.size() > most_compared) return;
    for (const Victim* victim : best_) least_.add(victim->loss);
    if (victims_.size() <= most_compared) runners_up_ = those(false);
    std::ranges::copy_if(runners_up_, std::back_inserter(few), [&](const Victim* victim) {
      return few.size() < most_compared && std::ranges::count(few, victim) == 0;
    });
    sort_dearest_first(few);
    for (Victim* victim : few) set(*victim, true);
    compare(few, 0, {});
    for (Victim* victim : few) set(*victim, std::ranges::count(best_, victim) != 0);
  }

  // Those before `next` are decided, at this loss; the rest are gone, and with that the task fits.
  void compare(const Victims& few, std::size_t next, Loss loss) {
    if (loss >= least_) return;
    if (next == few.size()) {
      least_ = loss;
      best_.clear();
      std::ranges::copy_if(few, std::back_inserter(best_), &Victim::gone);
      return;
    }
    set(*few[next], false);
    if (trial_.fits()) compare(few, next + 1, loss);
    set(*few[next], true);
    loss.add(few[next]->loss);
    compare(few, next + 1, loss);
  }

  Trial& trial_;
  std::vector<Victim> victims_;
  Victims runners_up_;
  Victims best_;
  Loss least_;
};

bool may_go(const Holder& holder, const LineKey& line, const PoolState& state) {
  const auto from = evictable_from(holder, line, state.pool);
  return holder.confirmed && (holder.standing.leaving_since || (from && *from <= state.now));
}

constexpr std::size_t shortlist_length = 128;

// For each role: those where all that may go loses least, and those with the single cheapest victim.
std::vector<NodeNumber> cheapest_nodes(const LineKey& line, const PoolState& state, const Demand& demand,
                                       const Sketch& cleared) {
  std::vector<NodeNumber> nodes;
  for (const Demand::Part& part : demand.parts) {
    std::array<std::vector<std::pair<Loss, NodeNumber>>, 2> rankings;
    for (const NodeNumber node : part.fence->open) {
      if (part.fitting(cleared.find(node)) <= part.fitting(&state.ledger[node].room)) continue;
      Loss all;
      std::optional<Loss> least;
      for (const Holder* holder : state.ledger[node].holders) {
        if (!may_go(*holder, line, state)) continue;
        const Loss loss = loss_of(*holder, state.now);
        all.add(loss);
        least = std::min(loss, least.value_or(loss));
      }
      if (!least) continue;
      rankings[0].emplace_back(all, node);
      rankings[1].emplace_back(*least, node);
    }
    for (auto& ranking : rankings) {
      const auto end =
          ranking.begin() +
          std::min<std::ptrdiff_t>(std::ssize(ranking), static_cast<std::ptrdiff_t>(shortlist_length / 2) +
                                                            (2 * std::ptrdiff_t{part.replicas}));
      std::ranges::nth_element(ranking, end);
      std::transform(ranking.begin(), end, std::back_inserter(nodes),
                     [](const auto& entry) { return entry.second; });
    }
  }
  return nodes;
}

bool on_a_silent_node(const Holder& holder, const Ledger& ledger) {
  return std::ranges::any_of(holder.nodes, [&](NodeNumber node) {
    return !ledger[node].ready &&
           (!ledger[node].hardware || ledger.node(node).status == NodeStatus::Unreachable);
  });
}

}  // namespace

Footing reach_down(const LineKey& line, const Pool& pool) {
  if (pool.preemption == Preemption::None || line.task_class == TaskClass::Idle) return Footing::Firm;
  if (line.task_class == TaskClass::Spot) return Footing::Idle;
  if (pool.preemption != Preemption::Priority || line.priority == Priority::Low) return Footing::Spot;
  return line.priority == Priority::High ? Footing::Medium : Footing::Low;
}

std::optional<Time> evictable_from(const Holder& holder, const LineKey& line, const Pool& pool) {
  if (pool.preemption == Preemption::None || line.task_class == TaskClass::Idle) return std::nullopt;
  if (holder.task_class == TaskClass::Idle) return Time{};
  if (line.task_class == TaskClass::Spot) return std::nullopt;
  if (holder.task_class == TaskClass::Spot) {
    return pool.spot_protection > Duration{} ? holder.standing.since + pool.spot_protection : Time{};
  }
  const bool outranked = pool.preemption == Preemption::Priority && holder.standing.priority < line.priority;
  return outranked && holder.task_class == TaskClass::Standard ? std::optional(Time{}) : std::nullopt;
}

std::vector<const Holder*> candidates_for(const LineKey& line, const PoolState& state, const Demand* demand,
                                          const Sketch& cleared) {
  const bool few = demand == nullptr || state.ledger.nodes().size() <= shortlist_length;
  std::vector<const Holder*> candidates;
  for (const NodeNumber node : few ? state.ledger.nodes() : cheapest_nodes(line, state, *demand, cleared)) {
    for (const Holder* holder : state.ledger[node].holders) {
      if (may_go(*holder, line, state)) candidates.push_back(holder);
    }
  }
  std::ranges::sort(candidates, {}, &Holder::task);
  candidates.erase(std::ranges::unique(candidates).begin(), candidates.end());
  // One that cannot be told to stop would keep its preemptor waiting.
  std::erase_if(candidates, [&](const Holder* holder) { return on_a_silent_node(*holder, state.ledger); });
  return candidates;
}

std::optional<std::vector<const Holder*>> choose_victims(Trial& trial,
                                                         const std::vector<const Holder*>& candidates,
                                                         Time now) {
  return Chooser(trial, candidates, now).run();
}

}  // namespace troupe
