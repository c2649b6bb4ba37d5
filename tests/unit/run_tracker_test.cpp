#include "runtime/monitoring/run_tracker.hpp"

#include <catch2/catch.hpp>

namespace troupe {

TEST_CASE("a file from the run's first tick is its checkpoint, and an older one is not") {
  const Time started = Time{} + 1h;
  const auto saved = [&](Duration before_start) {
    RunTracker tracker({.started_at = started}, {});
    tracker.take({.output = FolderState{.newest = started - before_start}}, Uptime{} + 1s, started + 1s);
    return tracker.report().saved_ago.has_value();
  };
  CHECK(saved(4ms));
  CHECK_FALSE(saved(30ms));
}

}  // namespace troupe
