#include "runtime/monitoring/spread.hpp"

#include <algorithm>
#include <utility>

namespace troupe {

void Spread::blend(const Spread& other, Blend how) {
  if (!other.known()) return;
  const Spread one{.sum = other.average(), .weight = 1, .least = other.least, .most = other.most};
  if (!known() || how == Blend::Mean) {
    add(one);
    return;
  }
  const auto join = [how](double a, double b) {
    if (how == Blend::Sum) return a + b;
    return how == Blend::Highest ? std::fmax(a, b) : std::fmin(a, b);
  };
  *this = {
      .sum = join(sum, one.sum), .weight = 1, .least = join(least, one.least), .most = join(most, one.most)};
}

void Gathering::add(Metric metric, const Spread& spread, std::optional<GpuId> gpu) {
  if (!spread.known()) return;
  const auto same = [&](const Entry& entry) { return entry.metric == metric && entry.gpu == gpu; };
  if (const auto found = std::ranges::find_if(entries_, same); found != entries_.end()) {
    found->spread.add(spread);
  } else {
    entries_.push_back({.metric = metric, .gpu = gpu, .spread = spread});
  }
}

void Gathering::add(const Usage& usage) {
  for (const Figure& figure : usage.figures) add(figure.metric, Spread::of(figure), figure.gpu);
}

Usage Gathering::take(Duration span) {
  Usage usage{.span = span};
  usage.figures.reserve(entries_.size());
  for (const auto& [metric, gpu, spread] : entries_) {
    usage.figures.push_back({.metric = metric,
                             .gpu = gpu,
                             .average = spread.average(),
                             .least = spread.least,
                             .most = spread.most,
                             .measured = of_seconds(spread.weight)});
  }
  entries_.clear();
  return usage;
}

}  // namespace troupe
