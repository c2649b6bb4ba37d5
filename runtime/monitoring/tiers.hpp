#pragma once

#include "runtime/model/config.hpp"
#include "runtime/model/series.hpp"

namespace troupe {

struct TierRules {
  Duration resolution;
  Duration segment;
  Duration kept;
  std::int64_t quarters;  // Of the size limit.

  [[nodiscard]] std::int64_t segment_at(Time time) const { return time.time_since_epoch() / segment; }
  [[nodiscard]] Time start_of(std::int64_t number) const { return Time{segment * number}; }
};

inline constexpr std::array<TierRules, series_tiers> tier_rules{
    {{.resolution = 0s, .segment = 30min, .kept = 24h, .quarters = 2},
     {.resolution = 2min, .segment = 6h, .kept = 14 * 24h, .quarters = 1},
     {.resolution = 30min, .segment = 48h, .kept = Duration::max(), .quarters = 1}}};

// No sample is longer, and none arrives later than this after its start.
inline constexpr Duration longest_sample = 3min;

struct SegmentId {
  std::size_t tier = 0;
  std::int64_t number = 0;

  friend bool operator==(const SegmentId&, const SegmentId&) = default;
};

// Counts a record, after taking the oldest segments out of `state` and into `dropped` if there is no room for
// it. False if there is none even so.
bool make_room(SeriesState& state, SegmentId segment, Bytes size, const MetricsSettings& settings,
               std::vector<SegmentId>& dropped);
// The same for those that are too old.
void expire(SeriesState& state, Time now, const MetricsSettings& settings, std::vector<SegmentId>& dropped);

std::optional<SegmentId> next_to_fold(const SeriesState& state, Time now);

// The records of one segment that start in a range.
struct Stretch {
  SegmentId segment;
  Time from;
  Time until;
};

// What to read for a range, oldest first: each moment from one tier, the coarsest that is as fine as `step`.
std::vector<Stretch> stretches_of(const SeriesState& state, Time since, Time until, Duration step);

Bytes size_of(const SeriesState& state);

}  // namespace troupe
