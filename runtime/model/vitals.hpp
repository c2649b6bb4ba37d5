#pragma once

#include <algorithm>
#include <array>
#include <atomic>

#include "runtime/base/time.hpp"

namespace troupe {

// How long something takes, as a histogram. Any thread may use it.
struct Timings {
  static constexpr std::array<Duration, 8> bounds{100us, 1ms, 3ms, 10ms, 30ms, 100ms, 1s, 10s};

  std::array<std::atomic<std::uint64_t>, bounds.size() + 1> counts{};
  std::atomic<std::int64_t> microseconds = 0;

  void add(Duration taken) {
    ++counts.at(static_cast<std::size_t>(std::ranges::lower_bound(bounds, taken) - bounds.begin()));
    microseconds += taken.count();
  }
};

// What a controller counts of itself, since it started. No decision reads it.
struct Vitals {
  Timings rounds;
  Timings syncs;
  std::atomic<std::uint64_t> offers = 0;
  std::atomic<std::uint64_t> evictions = 0;
  std::atomic<std::uint64_t> failed_syncs = 0;
  std::atomic<std::uint64_t> samples = 0;
  std::atomic<std::uint64_t> dropped_samples = 0;
  std::atomic<std::uint64_t> notices = 0;
  std::atomic<std::uint64_t> failed_posts = 0;
};

}  // namespace troupe
