#pragma once

#include "runtime/monitoring/curves.hpp"
#include "runtime/views/task_view.hpp"

namespace troupe {

// No reply has more points. Its trends are made coarser to fit.
inline constexpr std::size_t most_points = 100'000;

// A number of seven digits. JSON has no NaN and no infinity, so those are text.
struct Measure {
  double value = 0;
};
TROUPE_FORM(Measure);

struct RangeQuery {
  std::optional<Time> since;
  std::optional<Time> until;
  std::uint32_t points = 120;

  // With `from` and `to` for what is left out, and for so many trends. It throws Failure.
  [[nodiscard]] Grid grid(Time from, Time to, Duration least_step, std::size_t trends = 1) const;
};

enum class Detail : std::uint8_t { Task, Replica, Gpu };
constexpr auto names(Detail /*tag*/) { return name_list("task", "replica", "gpu"); }

struct MetricsQuery : RangeQuery {
  std::vector<Metric> metric;
  Detail by = Detail::Task;
  std::optional<ReplicaIndex> replica;
};

struct PointView {
  Time time;
  std::optional<Measure> average;
  std::optional<Measure> minimum;
  std::optional<Measure> maximum;
};

struct SeriesView : PointView {
  Metric metric{};
  Unit unit = Unit::Number;
  std::optional<ReplicaIndex> replica;
  std::optional<GpuId> gpu;
  std::optional<Measure> last;
  std::optional<Measure> total;
  std::vector<PointView> points;
};

struct MetricsView {
  TaskId task;
  std::string name;
  UserName owner;
  Status status = Status::Pending;
  std::uint32_t replica_count = 0;
  Time since;
  Time until;
  Duration step{};
  std::optional<Time> checkpoint_at;
  std::vector<Time> attempts_started_at;
  std::vector<SeriesView> series;
};

const Fields& table(const MetricsQuery* type);
const Fields& table(const PointView* type);
const Fields& table(const SeriesView* type);
const Fields& table(const MetricsView* type);

// Those that are shown even if they are unknown.
std::vector<Metric> metrics_expected_of(const TaskPlan& plan);

// With no curve, all of it is unknown.
SeriesView view_of(const CurveKey& key, const Curve* curve, const Grid& grid, bool with_points);

}  // namespace troupe
