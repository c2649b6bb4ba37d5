#include "runtime/scheduling/reservation.hpp"

#include <algorithm>

#include "runtime/scheduling/placement.hpp"
#include "runtime/scheduling/victims.hpp"

namespace troupe {

namespace {

// Lets holders go in the order in which they are expected to.
class Future {
 public:
  Future(const Reserving& request, Sketch rooms, const PoolState& state)
      : trial_(state, *request.line, *request.demand, std::move(rooms)),
        free_at_(state.ledger.extent(), state.now),
        waits_until_(state.ledger.extent(), state.now) {}

  void release(const Departure& departure) {
    trial_.release(*departure.holder);
    for (const NodeNumber node : departure.holder->nodes) {
      free_at_[node] = std::max(free_at_[node], departure.time);
      // Or else those that took reserved room on an estimate could make way for each other without end.
      if (departure.holder->overrun == 0) waits_until_[node] = std::max(waits_until_[node], departure.time);
    }
  }

  [[nodiscard]] const Trial& trial() const { return trial_; }
  [[nodiscard]] Time free_at(NodeNumber node) const { return free_at_[node]; }
  [[nodiscard]] Time waits_until(NodeNumber node) const { return waits_until_[node]; }

 private:
  Trial trial_;
  std::vector<Time> free_at_;
  std::vector<Time> waits_until_;
};

// The earliest first, and as the task sees them: what it may evict is gone as soon as it may be.
std::vector<Departure> departures_from(const std::vector<NodeNumber>& nodes, const Reserving& request,
                                       const PoolState& state) {
  std::vector<Departure> departures;
  for (const NodeNumber node : nodes) {
    for (const Holder* holder : state.ledger[node].holders) {
      Departure departure = departure_of(*holder, state.now);
      const auto from = evictable_from(*holder, *request.line, state.pool);
      if (from && (*from < departure.time || !departure.certain)) {
        departure = {.time = std::max(*from, state.now), .certain = true, .holder = holder};
      }
      if (departure.certain || !request.certain) departures.push_back(departure);
    }
  }
  std::ranges::sort(departures, [](const Departure& a, const Departure& b) {
    return a.time != b.time ? a.time < b.time : a.holder->task < b.holder->task;
  });
  departures.erase(std::ranges::unique(departures, {}, &Departure::holder).begin(), departures.end());
  return departures;
}

// In a large pool, a reservation improves from round to round: it compares the nodes that it had, those that
// have room now, and a stretch of the others that moves on each time.
std::vector<NodeNumber> shortlist(const Reserving& request, const Sketch& rooms, const PoolState& state) {
  constexpr std::size_t stretch = 192;
  std::vector<NodeNumber> nodes = request.before;
  for (const Demand::Part& part : request.demand->parts) {
    const std::vector<NodeNumber>& open = part.fence->open;
    std::size_t wanted = stretch + (request.before.empty() ? 2 * std::size_t{part.replicas} : 0);
    for (std::size_t step = 0; step < open.size(); ++step) {
      const NodeNumber node = open[(step + (state.changes * stretch)) % open.size()];
      const bool sampled = wanted > 0 && rooms.find(node) != nullptr &&
                           state.ledger[node].hardware->empty.holds(part.size) > 0;
      wanted -= sampled ? 1 : 0;
      if (sampled || part.fitting(rooms.find(node)) > 0) nodes.push_back(node);
    }
  }
  return nodes;
}

std::optional<Reservation> reserve_among(const std::vector<NodeNumber>& nodes, const Reserving& request,
                                         Sketch rooms, const PoolState& state) {
  rooms.close_all_but(nodes);
  Future future(request, std::move(rooms), state);
  const bool short_of_quota = state.over_quota(*request.line, request.demand->total).has_value();
  Reservation reservation{.task = request.task, .line = *request.line, .start = state.now};
  Time horizon = state.now;
  bool certain = true;
  for (const Departure& departure : departures_from(nodes, request, state)) {
    if (departure.time > horizon && future.trial().fits()) break;
    future.release(departure);
    horizon = departure.time;
    certain = certain && departure.certain;
    if (short_of_quota && departure.holder->overrun == 0) reservation.start = horizon;
  }
  if (!future.trial().fits()) return std::nullopt;

  // If the times are sure, the nodes that come free last, so that others can be used meanwhile. If they are
  // guesses, those that come free first.
  const auto placement =
      place(*request.demand, future.trial().rooms(),
            [&](NodeNumber node, const Room& room, const Resources& /*size*/) {
              return std::tuple(seconds_in(future.free_at(node) - state.now) * (certain ? -1 : 1),
                                room.free().gpus, Duration{});
            });
  for (const Slot& slot : placement.value_or(Placement{})) {
    const NodeNumber node = state.ledger.number_of(slot.node);
    reservation.spare.try_emplace(node, *future.trial().rooms().find(node)).first->second.take(slot);
    reservation.start = std::max(reservation.start, future.waits_until(node));
  }
  for (const Scope scope : scopes) {
    if (!counts_toward_quota(request.line->task_class)) break;
    reservation.quota.at(place_of(scope)) = most_of(request.demand->total - future.trial().freed(scope), {});
  }
  return reservation;
}

}  // namespace

Departure departure_of(const Holder& holder, Time now) {
  const Standing& standing = holder.standing;
  if (standing.leaving_since) {
    return {
        .time = std::max(*standing.leaving_since + holder.grace, now), .certain = true, .holder = &holder};
  }
  if (standing.time_left) {
    return {.time = std::max(holder.expected_end, now), .certain = true, .holder = &holder};
  }
  return {.time = outlook(standing.since, holder.expected_end, now), .holder = &holder};
}

std::optional<Reservation> reserve(const Reserving& request, const Sketch& rooms, const PoolState& state) {
  constexpr std::size_t small_pool = 256;
  if (state.ledger.nodes().size() > small_pool) {
    auto reservation = reserve_among(shortlist(request, rooms, state), request, rooms, state);
    if (reservation || request.certain) return reservation;
  }
  return reserve_among(state.ledger.nodes(), request, rooms, state);
}

}  // namespace troupe
