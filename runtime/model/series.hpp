#pragma once

#include <array>
#include <map>

#include "runtime/base/quantity.hpp"
#include "runtime/base/time.hpp"

namespace troupe {

// Series are kept in three tiers: as sampled, and twice downsampled. Each tier is cut by time into segments,
// which are folded into the next tier, and deleted, as a whole.
inline constexpr std::size_t series_tiers = 3;

struct Tier {
  std::map<std::int64_t, Bytes> segments;  // All that was written to each.
  std::int64_t folded = 0;                 // Those before this one are in the next tier too.
  std::string cursor;                      // The key from which that one's folding goes on.

  friend bool operator==(const Tier&, const Tier&) = default;
};

struct SeriesState {
  std::array<Tier, series_tiers> tiers;

  friend bool operator==(const SeriesState&, const SeriesState&) = default;
};

}  // namespace troupe
