#include "runtime/monitoring/curves.hpp"

namespace troupe {

Grid Grid::over(Time since, Time until, std::size_t most, Duration least_step) {
  const auto bins = static_cast<std::int64_t>(std::max<std::size_t>(most, 1));
  const Duration even = (until - since + Duration{bins - 1}) / bins;
  return {.since = since,
          .until = until,
          .step = std::chrono::ceil<std::chrono::seconds>(std::max({even, least_step, Duration{1s}}))};
}

void plot(Curves& curves, const Grid& grid, Time from, const Usage& usage) {
  grid.share(from, from + usage.span, [&](std::size_t bin, Duration shared) {
    for (const Figure& figure : usage.figures) {
      const Spread part = Spread::of(figure, seconds_in(shared) / seconds_in(usage.span));
      if (!part.known()) continue;
      Curve& curve = curves[{.metric = figure.metric, .gpu = figure.gpu}];
      curve.bins.resize(grid.size());
      curve.bins[bin].add(part);
      curve.whole.add(part);
      curve.total += part.sum;
      const bool counts_up = figure.metric == Metric::Step || figure.metric == Metric::Restarts;
      curve.last = Spread::of(counts_up ? figure.most : figure.average);
    }
  });
}

void blend(Curves& into, const Curves& part) {
  for (const auto& [key, curve] : part) {
    const Blend how = blend_of(key.metric);
    Curve& all = into[{.metric = key.metric}];
    all.bins.resize(curve.bins.size());
    for (std::size_t bin = 0; bin < curve.bins.size(); ++bin) all.bins[bin].blend(curve.bins[bin], how);
    all.whole.blend(curve.whole, how);
    all.last.blend(curve.last, how);
    all.total += curve.total;
  }
}

const Curve* curve_of(const Curves& curves, Metric metric) {
  const auto found = curves.find({.metric = metric});
  return found == curves.end() ? nullptr : &found->second;
}

std::optional<double> average_of(const Curves& curves, Metric metric) {
  const Curve* curve = curve_of(curves, metric);
  return curve == nullptr ? std::nullopt : std::optional(curve->whole.average());
}

}  // namespace troupe
