#include "runtime/scheduling/placement.hpp"

#include <algorithm>
#include <numeric>
#include <set>
#include <span>
#include <utility>

#include "runtime/scheduling/topology.hpp"

namespace troupe {

namespace {

using Berths = std::vector<Berth>;

// Places the largest role first, filling its nodes in turn. The first try succeeds for one role; roles of
// different shapes can get in each other's way, so it backtracks, for a bounded number of steps.
class Search {
 public:
  Search(const Demand& demand, const Sketch& rooms, const std::vector<std::size_t>& order)
      : demand_(demand), base_(rooms), order_(order) {
    for (const Demand::Part& part : demand.parts) {
      firsts_.push_back(placement_.size());
      placement_.resize(placement_.size() + part.replicas);
    }
  }

  std::optional<Placement> run(const std::vector<Berths>& berths) {
    berths_ = &berths;
    if (!place_part(0)) return std::nullopt;
    for (std::size_t part = 0; part < firsts_.size(); ++part) {
      number_ranks(std::span(placement_).subspan(firsts_[part], demand_.parts[part].replicas));
    }
    return placement_;
  }

 private:
  // By network group and then by node, so that neighbouring ranks sit together.
  void number_ranks(std::span<Slot> slots) const {
    std::ranges::stable_sort(slots, [&](const Slot& a, const Slot& b) {
      if (a.node == b.node) return false;
      if (base_.ledger().group_count() == 0) return natural_less(a.node.value, b.node.value);
      const std::string first = base_.ledger().find_node(a.node)->network_group + '/';
      const std::string second = base_.ledger().find_node(b.node)->network_group + '/';
      return first == second ? natural_less(a.node.value, b.node.value) : first < second;
    });
  }

  [[nodiscard]] std::int64_t holds(NodeNumber node, const Demand::Part& part) const {
    const auto changed = changed_.find(node);
    if (changed == changed_.end()) return part.fitting(base_.find(node));
    return part.alone && changed->second != *base_.find(node) ? 0 : part.fitting(&changed->second);
  }

  bool place_part(std::size_t turn) {
    if (turn == order_.size()) return true;
    const Demand::Part& part = demand_.parts[order_[turn]];
    std::int64_t missing = part.replicas;
    for (const Berth& berth : (*berths_)[order_[turn]]) {
      missing -= holds(berth.node, part);
      if (missing <= 0) return fill(turn, 0, 0);
      --patience_;
    }
    return false;
  }

  // Puts the part's replicas from `done` on onto its nodes from `position` on.
  bool fill(std::size_t turn, std::size_t position, std::size_t done) {
    const Demand::Part& part = demand_.parts[order_[turn]];
    const Berths& berths = (*berths_)[order_[turn]];
    if (done == part.replicas) return place_part(turn + 1);
    const std::size_t first = firsts_[order_[turn]] + done;
    for (; position < berths.size() && patience_ > 0; ++position) {
      const NodeNumber number = berths[position].node;
      const auto most = std::min<std::size_t>(holds(number, part), part.replicas - done);
      if (most == 0) continue;
      const Node& node = base_.ledger().node(number);
      Room& room = changed_.try_emplace(number, *base_.find(number)).first->second;
      for (std::size_t count = 0; count < most; ++count) {
        placement_[first + count] = {.node = node.name,
                                     .address = node.address,
                                     .gpus = room.choose_gpus(part.size, &base_.ledger()[number].room),
                                     .resources = part.size};
        room.take(placement_[first + count]);
      }
      for (std::size_t count = most; count > 0; --count) {
        if (patience_ > 0 && fill(turn, position + 1, done + count)) return true;
        room.give_back(placement_[first + count - 1]);
        patience_ -= 4;
      }
    }
    return false;
  }

  const Demand& demand_;
  const Sketch& base_;
  const std::vector<std::size_t>& order_;
  const std::vector<Berths>* berths_ = nullptr;
  std::map<NodeNumber, Room> changed_;
  std::vector<std::size_t> firsts_;  // Each part's first replica.
  Placement placement_;
  std::int64_t patience_ = 200'000;
};

std::uint8_t reluctance(const Demand::Part& part, NodeNumber node) {
  return part.fence->reluctance.empty() ? 0 : part.fence->reluctance[node];
}

// With `only_so_many`, the replicas go to the first that have room, and nodes beyond those are left out.
Berths berths_for(const Demand::Part& part, const Sketch& rooms, const Taste& taste, bool only_so_many) {
  using enum Sketch::Onward;
  struct Rated {
    std::uint8_t reluctance = 0;
    std::tuple<double, Gpus, Duration> rating;
    Berth berth;
  };
  const Ledger& ledger = rooms.ledger();
  const bool sparing = only_so_many && part.fence->reluctance.empty();
  const bool single = only_so_many && part.replicas == 1;
  std::vector<Rated> rated;
  std::vector<std::int64_t> found(ledger.likeness_extent());
  std::optional<std::pair<double, Gpus>> best;
  rooms.go_through(part.fence->open, [&](NodeNumber node, const Room& room, Likeness likeness) {
    const std::int64_t holds = part.fitting(&room);
    if (holds == 0) return NoneAlike;
    Rated& each = rated.emplace_back(
        Rated{.reluctance = reluctance(part, node), .berth = {.node = node, .holds = holds}});
    if (taste) each.rating = taste(node, room, part.size);
    const std::pair coarse(std::get<double>(each.rating), std::get<Gpus>(each.rating));
    best = std::min(coarse, best.value_or(coarse));
    const bool enough =
        ledger[node].holders.empty() && std::cmp_greater_equal(found[likeness] += holds, part.replicas);
    return sparing && (enough || (single && coarse > *best)) ? NoneAlike : Next;
  });
  const auto rank = [](const Rated& each) { return std::tie(each.reluctance, each.rating); };
  if (single && !rated.empty()) return {std::ranges::min(rated, {}, rank).berth};
  std::ranges::stable_sort(rated, {}, rank);
  Berths berths;
  berths.reserve(rated.size());
  for (const Rated& each : rated) berths.push_back(each.berth);
  return berths;
}

// `order` has the parts, largest first.
std::optional<Placement> place_near(const Demand& demand, const Sketch& rooms,
                                    const std::vector<Berths>& berths,
                                    const std::vector<std::size_t>& order) {
  const Ledger& ledger = rooms.ledger();
  if (ledger.group_count() == 0) return Search(demand, rooms, order).run(berths);
  constexpr std::size_t most_tries = 32;
  std::vector<Span> spans =
      spans_for(berths[order.front()], demand.parts[order.front()].replicas, demand.one_group, ledger);
  if (spans.size() > most_tries && !demand.one_group) {
    spans.erase(spans.begin() + most_tries, std::prev(spans.end()));
  }
  for (const Span& span : spans) {
    std::vector<Berths> within(berths.size());

    for (const std::size_t part : order) {
      std::ranges::copy_if(berths[part], std::back_inserter(within[part]),
                           [&](const Berth& berth) { return span.contains(*ledger[berth.node].hardware); });
      within[part] = by_nearness(std::move(within[part]), demand.parts[part].replicas, span.depth, ledger);
    }
    if (auto placement = Search(demand, rooms, order).run(within)) return placement;
  }
  return std::nullopt;
}

bool may_fit(const Demand& demand, const Sketch& rooms) {
  const auto alone = [&](const Demand::Part& part) {
    std::int64_t missing = part.replicas;
    rooms.go_through(part.fence->open, [&](NodeNumber /*node*/, const Room& room, Likeness /*likeness*/) {
      const std::int64_t holds = part.fitting(&room);
      if (holds == 0) return Sketch::Onward::NoneAlike;
      return (missing -= holds) <= 0 ? Sketch::Onward::Stop : Sketch::Onward::Next;
    });
    return missing <= 0;
  };
  if (!std::ranges::all_of(demand.parts, alone)) return false;
  if (demand.parts.size() == 1) return true;
  Resources free;
  for (const auto& [room, nodes] : rooms.alike_among(rooms.ledger().nodes())) free += room->free() * nodes;
  return most_of(free, demand.total) == free;
}

}  // namespace

Taste packing(const SizeMix& mix, const Ledger& ledger, Time now) {
  struct Last {
    const Room* room = nullptr;
    const std::string* model = nullptr;
    Resources size;
    double harm = 0;
    std::optional<std::pair<double, Gpus>> best;
  };
  // Neighbours are often alike, and empty ones nearly always.
  return
      [&mix, &ledger, now, last = Last{}](NodeNumber node, const Room& room, const Resources& size) mutable {
        const std::string& model = ledger[node].hardware->model;
        if (last.room == nullptr || last.size != size || *last.room != room || *last.model != model) {
          last = {.room = &room,
                  .model = &model,
                  .size = size,
                  .harm = mix.harm(room, model, size),
                  .best = last.size == size ? last.best : std::nullopt};
        }
        const std::pair rating(last.harm, room.free().gpus);
        // The rest is costly, and only breaks ties.
        if (last.best && rating > *last.best) return std::tuple(rating.first, rating.second, Duration{});
        last.best = rating;
        Time busy_until = now;
        for (const Holder* holder : ledger[node].holders) {
          busy_until = std::max(busy_until, holder->standing.time_left
                                                ? holder->expected_end
                                                : outlook(holder->standing.since, holder->expected_end, now));
        }
        return std::tuple(last.harm, room.free().gpus, now - busy_until);
      };
}

std::optional<Placement> place(const Demand& demand, const Sketch& rooms, const Taste& taste) {
  const bool single = demand.parts.size() == 1 && demand.parts.front().replicas == 1;
  if (!single && !may_fit(demand, rooms)) return std::nullopt;
  std::vector<std::size_t> order(demand.parts.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](std::size_t part) { return demand.parts[part].size; });

  const bool only_so_many = single || (demand.parts.size() == 1 && rooms.ledger().group_count() == 0);
  std::vector<Berths> berths;
  std::set<std::uint8_t> levels;
  for (const Demand::Part& part : demand.parts) {
    for (const Berth& berth : berths.emplace_back(berths_for(part, rooms, taste, only_so_many))) {
      levels.insert(reluctance(part, berth.node));
    }
  }
  if (single) return Search(demand, rooms, order).run(berths);
  for (const std::uint8_t level : levels) {
    std::vector<Berths> willing = berths;
    for (std::size_t part = 0; part < willing.size(); ++part) {
      std::erase_if(willing[part],
                    [&](const Berth& berth) { return reluctance(demand.parts[part], berth.node) > level; });
    }
    if (auto placement = place_near(demand, rooms, willing, order)) return placement;
  }
  // A search is bounded, so another order may find what this one missed; `fits` has promised that one.
  return taste && demand.parts.size() > 1 ? place(demand, rooms, nullptr) : std::nullopt;
}

bool fits(const Demand& demand, const Sketch& rooms) {
  if (demand.parts.size() == 1 && !demand.one_group) return may_fit(demand, rooms);
  return place(demand, rooms, nullptr).has_value();
}

std::int64_t room_for(const Demand::Part& part, const Sketch& rooms) {
  std::int64_t count = 0;
  for (const auto& [room, nodes] : rooms.alike_among(part.fence->open)) count += part.fitting(room) * nodes;
  return count;
}

bool feasible(const Demand& demand, const Ledger& ledger) {
  if (!demand.feasible) demand.feasible = fits(demand, Sketch(ledger, Against::ReadyNodes));
  return *demand.feasible;
}

bool could_hold(const std::vector<Node>& nodes, const TaskPlan& plan) {
  Ledger ledger;
  for (const Node& node : nodes) ledger.set_node(node);
  return std::ranges::any_of(
      Fences().demands_of(shape_of(plan, {}, {}), 0, ledger, {}),
      [&](const Demand& demand) { return fits(demand, Sketch(ledger, Against::EmptyNodes)); });
}

}  // namespace troupe
