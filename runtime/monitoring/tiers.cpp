#include "runtime/monitoring/tiers.hpp"

namespace troupe {
namespace {

Bytes size_of(const Tier& tier) {
  Bytes size;
  for (const auto& [number, part] : tier.segments) size += part;
  return size;
}

void drop_oldest(SeriesState& state, std::size_t index, std::vector<SegmentId>& dropped) {
  Tier& tier = state.tiers.at(index);
  dropped.push_back({.tier = index, .number = tier.segments.begin()->first});
  tier.segments.erase(tier.segments.begin());
}

bool is_dispensable(const SeriesState& state, std::size_t index, std::int64_t number) {
  return index + 1 == series_tiers || number < state.tiers.at(index).folded;
}

}  // namespace

bool make_room(SeriesState& state, SegmentId segment, Bytes size, const MetricsSettings& settings,
               std::vector<SegmentId>& dropped) {
  Tier& tier = state.tiers.at(segment.tier);
  const Bytes share{settings.size.value / 4 * tier_rules.at(segment.tier).quarters};
  while (size_of(tier) + size > share) {
    if (tier.segments.empty()) return false;
    const std::int64_t oldest = tier.segments.begin()->first;
    if (oldest >= segment.number || !is_dispensable(state, segment.tier, oldest)) return false;
    drop_oldest(state, segment.tier, dropped);
  }
  tier.segments[segment.number] += size;
  return true;
}

void expire(SeriesState& state, Time now, const MetricsSettings& settings, std::vector<SegmentId>& dropped) {
  for (std::size_t index = 0; index < series_tiers; ++index) {
    const TierRules& rules = tier_rules.at(index);
    Tier& tier = state.tiers.at(index);
    // The clock was set back. Folding a segment again does no harm.
    tier.folded = std::min(tier.folded, rules.segment_at(now));
    while (!tier.segments.empty()) {
      const std::int64_t oldest = tier.segments.begin()->first;
      const Duration age = now - rules.start_of(oldest + 1);
      if (age < settings.retention && (age < rules.kept || !is_dispensable(state, index, oldest))) break;
      drop_oldest(state, index, dropped);
    }
  }
}

// The finer tier goes first, so a segment is whole by its turn.
std::optional<SegmentId> next_to_fold(const SeriesState& state, Time now) {
  for (std::size_t index = 0; index + 1 < series_tiers; ++index) {
    const Tier& tier = state.tiers.at(index);
    const auto next = tier.segments.lower_bound(tier.folded);
    if (next != tier.segments.end() &&
        tier_rules.at(index).start_of(next->first + 1) + 2 * longest_sample <= now) {
      return SegmentId{.tier = index, .number = next->first};
    }
  }
  return std::nullopt;
}

std::vector<Stretch> stretches_of(const SeriesState& state, Time since, Time until, Duration step) {
  std::vector<Stretch> all;
  for (std::size_t index = 0; index < series_tiers; ++index) {
    const TierRules& rules = tier_rules.at(index);
    const Tier& tier = state.tiers.at(index);
    std::int64_t first = index + 1 == series_tiers ? 0 : tier.folded;
    if (index + 1 < series_tiers && step < tier_rules.at(index + 1).resolution && !tier.segments.empty()) {
      first = std::min(first, tier.segments.begin()->first);
    }
    const Time from = std::max(rules.start_of(first), since - rules.resolution - longest_sample);
    std::vector<Stretch> own;
    for (auto each = tier.segments.lower_bound(rules.segment_at(from));
         from < until && each != tier.segments.end() && rules.start_of(each->first) < until; ++each) {
      own.push_back({.segment = {.tier = index, .number = each->first}, .from = from, .until = until});
    }
    all.insert(all.begin(), own.begin(), own.end());
    until = std::min(until, rules.start_of(first));
  }
  return all;
}

Bytes size_of(const SeriesState& state) {
  Bytes size;
  for (const Tier& tier : state.tiers) size += size_of(tier);
  return size;
}

}  // namespace troupe
