#include "runtime/views/metrics_view.hpp"

#include "runtime/base/format.hpp"

namespace troupe {
namespace {

PointView point_of(Time time, const Spread& spread) {
  if (!spread.known()) return {.time = time};
  return {.time = time,
          .average = Measure{spread.average()},
          .minimum = Measure{spread.least},
          .maximum = Measure{spread.most}};
}

}  // namespace

void Form<Measure>::read(Self& out, const Place& place, const Rule& rule) {
  Form<double>::read(out.value, place, rule);
}

Value Form<Measure>::write(const Self& value, Side /*side*/) {
  const double number = value.value;
  if (!std::isfinite(number)) return Value::of(amount_of(number, Unit::Number));
  const bool whole = std::abs(number) >= 1e6 && std::abs(number) < 1e18;
  return Value::literal(whole ? text("{:.0f}", number) : text("{:.7g}", number));
}

Value Form<Measure>::schema(const Rule& /*rule*/, Side /*side*/, Schemas& /*schemas*/) {
  return any_of(typed("number"), enum_schema({"NaN", "Infinity", "-Infinity"}));
}

Grid RangeQuery::grid(Time from, Time to, Duration least_step, std::size_t trends) const {
  if (since && until && *until <= *since) throw Failure(Fault::Invalid, "--until must be later than --since");
  to = until.value_or(to);
  return Grid::over(std::min(since.value_or(from), to), to,
                    std::min<std::size_t>(points, most_points / std::max<std::size_t>(trends, 1)),
                    least_step);
}

std::vector<Metric> metrics_expected_of(const TaskPlan& plan) {
  using enum Metric;
  std::vector<Metric> all{Cpu, Memory, NetworkSent, NetworkReceived, DiskRead, DiskWritten, IoWait};
  if (plan.total().gpus) all.insert(all.begin(), {GpuUtilisation, GpuMemory});
  if (!plan.is_service()) all.insert(all.end(), {Step, Loss, StepRate});
  if (!plan.monitoring.output.empty()) all.push_back(CheckpointAge);
  if (plan.monitoring.page) all.insert(all.end(), {RequestRate, ErrorRate, Latency, LatencyP95});
  if (plan.is_service()) all.insert(all.end(), {Ready, Restarts});
  return all;
}

SeriesView view_of(const CurveKey& key, const Curve* curve, const Grid& grid, bool with_points) {
  SeriesView view{point_of(grid.since, curve != nullptr ? curve->whole : Spread{}), key.metric,
                  unit_of(key.metric), std::nullopt, key.gpu};
  if (curve == nullptr) return view;
  view.last = Measure{curve->last.average()};
  if (view.unit == Unit::SizeRate || key.metric == Metric::Cpu || key.metric == Metric::RequestRate ||
      key.metric == Metric::ErrorRate) {
    view.total = Measure{curve->total};
  }
  for (std::size_t bin = 0; with_points && bin < curve->bins.size(); ++bin)
    view.points.push_back(point_of(grid.start_of(bin), curve->bins[bin]));
  return view;
}

const Fields& table(const MetricsQuery* /*type*/) {
  using T = MetricsQuery;
  static const auto fields =
      Table<T>("MetricsQuery", Side::Input)
          .field<&T::since>("since", "From then on; by default, from its first placement.")
          .field<&T::until>("until", "Before then; by default, until its end or now.")
          .field<&T::points>("points", "At most so many in a trend; 0 for none.", {.most = 1000})
          .field<&T::metric>("metric", "Only these.", {.most = 64})
          .field<&T::by>("by", "One series of each metric for the task, each replica or each GPU.")
          .field<&T::replica>("replica", "Only this replica's.");
  return fields;
}

const Fields& table(const PointView* /*type*/) {
  using T = PointView;
  static const auto fields = Table<T>("Point", Side::Output)
                                 .field<&T::time>("time", "When its step begins.")
                                 .field<&T::average>("average", "Null where nothing was measured.")
                                 .field<&T::minimum>("minimum", "The least reading.")
                                 .field<&T::maximum>("maximum", "The greatest reading.");
  return fields;
}

const Fields& table(const SeriesView* /*type*/) {
  using T = SeriesView;
  static const auto fields =
      Table<T>("Series", Side::Output)
          .field<&T::metric>("metric", "What is measured.")
          .field<&T::unit>("unit", "In what.")
          .field<&T::replica>("replica", "Null for all together.")
          .field<&T::gpu>("gpu", "Null for all together.")
          .field<&T::average>("average", "Null where nothing was measured.")
          .field<&T::minimum>("minimum", "The least reading.")
          .field<&T::maximum>("maximum", "The greatest reading.")
          .field<&T::last>("last", "The latest in the range.")
          .field<&T::total>("total", "Of a rate: the bytes, CPU seconds or requests in the range.")
          .field<&T::points>("points", "One for each step; none if nothing was measured.");
  return fields;
}

const Fields& table(const MetricsView* /*type*/) {
  using T = MetricsView;
  static const auto fields =
      Table<T>("Metrics", Side::Output)
          .field<&T::task>("task", "Its id.")
          .field<&T::name>("name", "Its name.")
          .field<&T::owner>("owner", "Who submitted it.")
          .field<&T::status>("status", "Its status.")
          .field<&T::replica_count>("replica_count", "Over all roles.")
          .field<&T::since>("since", "The start of the range.")
          .field<&T::until>("until", "Its end.")
          .field<&T::step>("step", "Seconds from one point to the next.")
          .field<&T::checkpoint_at>("checkpoint_at", "When it last wrote under its output folder.")
          .field<&T::attempts_started_at>("attempts_started_at", "When each attempt started.")
          .field<&T::series>("series", "By replica, metric and GPU.");
  return fields;
}

}  // namespace troupe
