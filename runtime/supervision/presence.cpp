#include "runtime/supervision/presence.hpp"

#include <algorithm>

#include "runtime/base/rare.hpp"

namespace troupe {

namespace {

// For clocks that run at different speeds, and for the signal to arrive.
Duration with_margin(Duration lease) { return lease == Duration{} ? lease : lease + (lease / 20) + 1s; }

}  // namespace

Presence::Presence(Uptime start, Duration longest_lease, bool known_silent)
    : heard_at_(start),
      ticked_at_(start),
      hung_up_(known_silent),
      leases_{{.length = longest_lease, .ends = start + with_margin(longest_lease)}} {}

void Presence::expect_among(std::size_t nodes) { time_to_return_ = 10ms * static_cast<std::int64_t>(nodes); }

void Presence::heard(Uptime now) {
  time_to_return_ = {};
  heard_at_ = now;
  ever_heard_ = true;
  hung_up_ = false;
}

void Presence::renewal(const Renewal& renewal) {
  agents_beat_ = std::min(renewal.heartbeat, ClusterSettings{}.heartbeat());
  // Once the agent holds one of these leases, it has let go of all that came before.
  const auto held = std::ranges::find(leases_, std::optional(renewal.held_from), &Lease::asked_at);
  if (renewal.held_for != Duration{} && held != leases_.end()) leases_.erase(leases_.begin(), held);
}

void Presence::granted(Uptime asked_at, Duration length, Uptime now) {
  std::erase_if(leases_, [&](const Lease& lease) { return lease.ends <= now; });
  leases_.push_back({.asked_at = asked_at, .length = length, .ends = now + with_margin(length)});
}

void Presence::tick(Uptime now, const ClusterSettings& settings) {
  const Duration gap = now - std::exchange(ticked_at_, now);
  const Duration expected = std::exchange(tick_period_, settings.heartbeat());
  if (gap <= 3 * std::max(expected, tick_period_)) return;
  reached(Rare::ControllerStalled);
  heard_at_ = std::min(now, heard_at_ + gap);
  excused_until_ = now + settings.lease;
}

void Presence::doubt(bool doubting, Uptime now, const ClusterSettings& settings) {
  if (std::exchange(doubting_, doubting)) excused_until_ = now + settings.lease;
}

Contact Presence::judge(Uptime now, const ClusterSettings& settings) const {
  const Duration silence = now - heard_at_;
  if (!hung_up_ && silence < std::max({settings.patience(), 5 * agents_beat_,
                                       std::min(time_to_return_, settings.lease)})) {
    return {.reach = ever_heard_ ? Contact::Reach::Heard : Contact::Reach::Unknown};
  }
  const bool excused = doubting_ || now < excused_until_;
  return {.reach = Contact::Reach::Silent,
          .lapsed = !excused && silence >= settings.lease && longest_lease(now) == Duration{},
          .lost = !excused && silence >= settings.node_timeout};
}

Duration Presence::longest_lease(Uptime now) const {
  Duration longest{};
  for (const Lease& lease : leases_) {
    if (lease.ends > now) longest = std::max(longest, lease.length);
  }
  return longest;
}

bool suspects_controller(std::vector<Uptime> silences, std::size_t heard, const ClusterSettings& settings) {
  std::ranges::sort(silences);
  const std::size_t most = std::max<std::size_t>(heard + 1, 2);
  for (std::size_t first = 0; first + most <= silences.size(); ++first) {
    if (silences[first + most - 1] - silences[first] <= settings.patience()) return true;
  }
  return false;
}

}  // namespace troupe
