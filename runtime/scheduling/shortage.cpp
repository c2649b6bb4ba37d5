#include "runtime/scheduling/shortage.hpp"

#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/scheduling/placement.hpp"

namespace troupe {

namespace {

std::string count_of(std::int64_t count, std::string_view one, std::string_view several) {
  return text("{} {}", count, count == 1 ? one : several);
}

std::optional<Resource> first_lacking(const Resources& needed, const Resources& available) {
  return Quota{.gpus = available.gpus, .cpus = available.cpus, .memory = available.memory}.short_of({},
                                                                                                    needed);
}

// How one role, or all of them together, stands against some rooms.
struct Survey {
  const Demand::Part* part = nullptr;  // Null for the roles together.
  Resources needed;
  Resources available;
  Resources largest;  // The most of each on any one node.
  std::int64_t room_for = 0;
  std::int64_t nodes = 0;  // That it may use, and that take work.
  std::int64_t with_room = 0;
};

class Inquiry {
 public:
  Inquiry(const Demand& demand, const PoolState& state)
      : demand_(demand), state_(state), ledger_(state.ledger), pool_(state.pool.name) {}

  [[nodiscard]] std::optional<Wait> run() const {
    const Sketch free(ledger_);
    if (fits(demand_, free)) return std::nullopt;
    Against level = Against::FreeRoom;
    if (!feasible(demand_, ledger_)) {
      level = fits(demand_, Sketch(ledger_, Against::EmptyNodes)) ? Against::ReadyNodes : Against::EmptyNodes;
    }
    std::optional<Wait> wait = by_rule(Sketch(ledger_, level));
    if (!wait && level == Against::EmptyNodes) wait = never_fits();
    if (!wait) wait = level == Against::ReadyNodes ? needs_absent_nodes() : no_room();
    if (level != Against::FreeRoom) wait->detail += "; it holds up no other task";
    return wait;
  }

 private:
  [[nodiscard]] Demand loosened(const std::function<void(Bounds&)>& loosen) const {
    Demand loose = demand_;
    for (Demand::Part& part : loose.parts) {
      Bounds bounds = part.fence->bounds;
      loosen(bounds);
      part.fence = state_.queue.fences().fence(bounds, ledger_, state_.rules);
    }
    return loose;
  }

  // The rule without which it would fit these rooms.
  [[nodiscard]] std::optional<Wait> by_rule(const Sketch& rooms) const {
    const auto any = [&](Strings Fence::* names) { return !named(names).empty(); };
    const auto no_policies = [](Bounds& bounds) { bounds.policies.clear(); };
    const auto no_reservations = [](Bounds& bounds) { bounds.reservations.clear(); };
    if (any(&Fence::policies) && fits(loosened(no_policies), rooms)) return by_policy();
    if (any(&Fence::reservations) && fits(loosened(no_reservations), rooms)) return by_reservation();
    if (demand_.one_group || !group().empty()) {
      Demand anywhere = loosened([](Bounds& bounds) { bounds.group.clear(); });
      anywhere.one_group = false;
      if (fits(anywhere, rooms)) return by_network();
    }
    if (any(&Fence::policies) && any(&Fence::reservations)) {
      const Demand loose = loosened([&](Bounds& bounds) { no_policies(bounds), no_reservations(bounds); });
      if (fits(loose, rooms)) return by_policy();
    }
    return std::nullopt;
  }

  [[nodiscard]] const std::string& group() const { return demand_.parts.front().fence->bounds.group; }

  [[nodiscard]] Strings named(Strings Fence::* names) const {
    Strings all;
    for (const Demand::Part& part : demand_.parts) {
      std::ranges::copy_if((*part.fence).*names, std::back_inserter(all),
                           [&](const std::string& name) { return std::ranges::count(all, name) == 0; });
    }
    return all;
  }

  [[nodiscard]] std::string nodes_barred(Bar bar) const {
    Strings names;
    for (const NodeNumber node : ledger_.nodes()) {
      const auto barred = [&](const Demand::Part& part) { return part.fence->bars[node] == bar; };
      if (std::ranges::any_of(demand_.parts, barred)) names.push_back(ledger_.node(node).name.value);
    }
    return abridged(names, 16);
  }

  [[nodiscard]] std::string policies() const {
    const Strings names = named(&Fence::policies);
    return text("{} {}", names.size() == 1 ? "policy" : "policies", abridged(names, 4));
  }

  [[nodiscard]] Wait with_census(Reason reason, const std::string& summary) const {
    return {.reason = reason, .summary = summary, .detail = text("{}; {}", summary, census())};
  }

  [[nodiscard]] Wait by_policy() const {
    Wait wait = with_census(Reason::NodePolicy, text("quota check failed due to node blacklist: {} ({})",
                                                     nodes_barred(Bar::Policy), policies()));
    wait.policies = named(&Fence::policies);
    return wait;
  }

  [[nodiscard]] Wait by_reservation() const {
    Strings periods;
    Time leaving;
    const Strings names = named(&Fence::reservations);
    for (const NodeReservation& each : state_.rules.reservations) {
      if (std::ranges::count(names, each.name) == 0) continue;
      if (each.departure) {
        leaving = std::max(leaving, each.from);
        continue;
      }
      periods.push_back(text("{} for {} from {} until {}", each.name,
                             each.project ? "project " + *each.project : "maintenance", each.from,
                             each.until));
    }
    if (periods.empty()) {
      return with_census(
          Reason::Reserved,
          text("it could outlast the nodes that have room, which leave by {}: {}; it needs a time "
               "limit that ends before then",
               leaving, nodes_barred(Bar::SetAside)));
    }
    return with_census(Reason::Reserved,
                       text("waiting for nodes that are set aside while it could run: {} (reservation {})",
                            nodes_barred(Bar::SetAside), abridged(periods, 3)));
  }

  [[nodiscard]] Wait by_network() const {
    if (!demand_.one_group) {
      const bool exists = std::ranges::any_of(ledger_.nodes(), [&](NodeNumber node) {
        return (ledger_.node(node).network_group + '/').starts_with(group() + '/');
      });
      return with_census(Reason::NetworkGroup,
                         exists ? text("waiting for room in network group {} of pool {}", group(), pool_)
                                : text("pool {} has no node in network group {}", pool_, group()));
    }
    const Demand::Part& part = *std::ranges::max_element(demand_.parts, {}, &Demand::Part::size);
    const Sketch free(ledger_);
    std::map<std::string, std::int64_t> room;
    for (const NodeNumber node : part.fence->open) {
      room[ledger_.node(node).network_group] += part.fitting(free.find(node));
    }
    const auto best = std::ranges::max_element(room, {}, [](const auto& entry) { return entry.second; });
    Wait wait =
        with_census(Reason::NetworkGroup,
                    text("waiting for one network group of pool {} to have room for all replicas", pool_));
    wait.detail += text("; the group with the most, {}, has room for {}",
                        best->first.empty() ? "that of the nodes in none" : best->first, best->second);
    return wait;
  }

  [[nodiscard]] Survey survey(const Demand::Part* part, const Sketch& rooms) const {
    Survey result{.part = part, .needed = part != nullptr ? part->size * part->replicas : demand_.total};
    std::vector<NodeNumber> for_any;
    if (part == nullptr) {
      std::ranges::copy_if(ledger_.nodes(), std::back_inserter(for_any), [&](NodeNumber node) {
        return std::ranges::any_of(
            demand_.parts, [&](const Demand::Part& each) { return each.fence->bars[node] == Bar::None; });
      });
    }
    for (const auto& [room, nodes] : rooms.alike_among(part != nullptr ? part->fence->open : for_any)) {
      result.nodes += nodes;
      result.available += room->free() * nodes;
      result.largest = most_of(result.largest, room->free());
      const std::int64_t holds = part != nullptr ? part->fitting(room) : 0;
      result.room_for += holds * nodes;
      result.with_room += holds > 0 ? nodes : 0;
    }
    return result;
  }

  // Of the first role that does not fit even alone, or else of all.
  [[nodiscard]] Survey binding(const Sketch& rooms) const {
    for (const Demand::Part& part : demand_.parts) {
      if (demand_.parts.size() == 1 || std::cmp_less(room_for(part, rooms), part.replicas)) {
        return survey(&part, rooms);
      }
    }
    return survey(nullptr, rooms);
  }

  [[nodiscard]] std::string subject(const Survey& found) const {
    const std::string spec = demand_.spec.empty() ? "" : text("as {}, ", demand_.spec);
    return spec + (found.part != nullptr && demand_.parts.size() > 1 ? "role " + found.part->role : "it");
  }

  // "it needs 4 nodes with 8 free GPUs and 1 CPU; 2 have them, 3 are denied by policy flaky, 11 are busy"
  [[nodiscard]] std::string census() const {
    const Survey now = binding(Sketch(ledger_));
    if (now.part == nullptr) return totals(now, " free");
    const Demand::Part& part = *now.part;
    std::array<std::int64_t, 7> barred{};
    std::int64_t absent = 0;
    std::int64_t small = 0;
    std::int64_t most = 0;
    for (const NodeNumber node : ledger_.nodes()) {
      const Bar bar = part.fence->bars[node];
      const std::int64_t holds = part.fitting(&ledger_[node].hardware->clean);
      most = std::max(most, holds);
      ++barred.at(static_cast<std::size_t>(bar));
      if (bar == Bar::None && !ledger_[node].ready) ++absent;
      if (bar == Bar::None && ledger_[node].ready && holds == 0) ++small;
    }

    const bool node_each = most <= 1 || part.replicas == 1;
    Strings counts{
        node_each ? count_of(now.with_room, "has them", "have them")
                  : text("{} room for {}", count_of(now.with_room, "node has", "nodes have"), now.room_for)};
    const auto add = [&](std::int64_t count, const std::string& what) {
      if (count > 0) counts.push_back(text("{} {}", count_of(count, "is", "are"), what));
    };
    const auto by = [&](Bar bar) { return barred.at(static_cast<std::size_t>(bar)); };
    add(by(Bar::Policy), "denied by " + policies());
    add(by(Bar::SetAside), "set aside");
    add(by(Bar::Excluded), "excluded");
    add(by(Bar::Model), "of another GPU model");
    add(by(Bar::Group), "in another network group");
    add(absent, "not ready");
    add(small, "too small");
    add(now.nodes - now.with_room - small, "busy");
    return text("{} needs {}; {}", subject(now),
                node_each ? text("{} with {}", counted(part.replicas, "node"), free_amounts(part.size))
                          : text("room for {} of {}", counted(part.replicas, "replica"), describe(part.size)),
                join(counts, ", "));
  }

  // "8 free GPUs, 1 CPU"
  static std::string free_amounts(const Resources& size) {
    std::string amounts = describe(size);
    return amounts.insert(amounts.find(' '), " free");
  }

  [[nodiscard]] std::string totals(const Survey& found, std::string_view state) const {
    if (found.nodes == 0) {
      const Strings models = found.part != nullptr ? found.part->fence->bounds.models : Strings{};
      return text("pool {} has no {} that it may use", pool_,
                  models.empty() ? "node" : "node with " + join(models, " or ") + " GPUs");
    }
    if (const auto lacking = first_lacking(found.needed, found.available)) {
      return text("{} needs {} in all, and pool {} has {}{}{}", subject(found),
                  describe(found.needed, *lacking), pool_, describe(found.available, *lacking), state,
                  std::cmp_less(found.nodes, ledger_.nodes().size()) ? " on the nodes that it may use" : "");
    }
    if (found.part == nullptr) return text("its roles do not fit together on the nodes of pool {}", pool_);
    return text("{} needs {} of {}{}, and the nodes of pool {} have room for {}", subject(found),
                counted(found.part->replicas, "replica"), describe(found.part->size),
                found.part->alone ? ", each on a node of its own" : "", pool_, found.room_for);
  }

  [[nodiscard]] Wait never_fits() const {
    const Survey ever = binding(Sketch(ledger_, Against::EmptyNodes));
    const auto oversize =
        ever.part == nullptr || ever.nodes == 0 ? std::nullopt : first_lacking(ever.part->size, ever.largest);
    const std::string summary =
        oversize
            ? text("no node could ever hold it: a replica needs {}, and the largest node of pool {} has {}",
                   describe(ever.part->size, *oversize), pool_, describe(ever.largest, *oversize))
            : "the nodes could never hold it, even if empty: " + totals(ever, "");
    return {.summary = summary, .detail = summary};
  }

  [[nodiscard]] Wait needs_absent_nodes() const {
    Strings absent;
    for (const NodeNumber number : ledger_.nodes()) {
      const Node& node = ledger_.node(number);
      if (node.status != NodeStatus::Ready) {
        absent.push_back(text("{} is {}", node.name, node.status));
      } else if (!node.strays.empty()) {
        absent.push_back(text("{} has stray replicas", node.name));
      } else if (const auto foreign = node.profile.condition.cards_that_are(CardState::Foreign);
                 !foreign.empty()) {
        absent.push_back(text("{} has foreign processes on GPUs {}", node.name, comma_separated(foreign)));
      }
    }
    const std::string summary = text("waiting for nodes of pool {} that take no work now", pool_);
    return {.summary = summary, .detail = text("{}: {}; {}", summary, abridged(absent, 8), census())};
  }

  [[nodiscard]] Wait no_room() const {
    constexpr auto awaited = name_list("free GPUs", "free CPUs", "free memory");
    const Survey now = binding(Sketch(ledger_));
    const auto lacking = first_lacking(now.needed, now.available);
    Wait wait{
        .reason = lacking ? Reason::InsufficientResources : Reason::Fragmentation,
        .summary =
            text("waiting for {} in pool {}",
                 lacking ? awaited.at(static_cast<std::size_t>(*lacking)) : "room for whole replicas", pool_),
        .detail = census()};
    if (now.part == nullptr) return wait;
    const Resource shown = lacking.value_or(now.needed.gpus ? Resource::Gpu : Resource::Cpu);
    wait.detail += text("; that is {} in all, and they have {} free{}", describe(now.needed, shown),
                        describe(now.available, shown), lacking ? "" : ", but not in pieces that fit");
    return wait;
  }

  const Demand& demand_;
  const PoolState& state_;
  const Ledger& ledger_;
  const PoolName& pool_;
};

}  // namespace

std::optional<Wait> shortage_of(const Demand& demand, const PoolState& state) {
  return Inquiry(demand, state).run();
}

}  // namespace troupe
