#pragma once

#include <set>

#include "runtime/model/task.hpp"
#include "runtime/monitoring/curves.hpp"
#include "runtime/monitoring/tiers.hpp"
#include "runtime/ports/store.hpp"

namespace troupe {

// Whom a series is about, as a part of its keys.
using SeriesName = Strong<struct SeriesTag, std::string>;

SeriesName series_of(TaskId task, ReplicaIndex replica);
SeriesName series_of(TaskId service);  // For what no one replica has.
SeriesName series_of(const NodeName& node);
SeriesName series_of(const PoolName& pool);

// One usage on its way to the store.
struct Datum {
  SeriesName name;
  Time from;
  std::string usage;  // Encoded.
  // It is stored only while this task exists, and only if that replica is on `node`, if one is given.
  std::optional<RunKey> run;
  std::optional<NodeName> node;
};

struct SeriesUpdate {
  Batch batch;
  std::size_t stored = 0;
  bool more = false;  // There is more to fold.
};

// Adds the data, deletes what is too old, and does a bounded piece of downsampling. It takes a single writer.
SeriesUpdate update_series(const Snapshot& snapshot, std::vector<Datum> data, const MetricsSettings& settings,
                           Time now);

void remove_series(Batch& batch, const Snapshot& snapshot, const TaskState& finished);

SeriesState read_series_state(const Snapshot& snapshot);

// Reads series on one grid, from one snapshot. A record that lies partly outside the range counts by its
// share, so none is used that is coarse beside the range.
class SeriesReader {
 public:
  SeriesReader(const Snapshot& snapshot, const SeriesState& state, const Grid& grid)
      : snapshot_(snapshot),
        grid_(grid),
        stretches_(stretches_of(state, grid.since, grid.until,
                                std::min(grid.step, (grid.until - grid.since) / 12))) {}

  [[nodiscard]] Curves read(const SeriesName& name) const;
  // Of all its replicas, blended, and of the service as a whole. `each` sees each replica's own.
  Curves read(TaskId task, const TaskPlan& plan,
              const std::function<void(ReplicaIndex, const Curves&)>& each = nullptr) const;

 private:
  const Snapshot& snapshot_;
  Grid grid_;
  std::vector<Stretch> stretches_;
};

}  // namespace troupe
