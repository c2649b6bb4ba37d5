#pragma once

#include <cmath>
#include <limits>

#include "runtime/model/metrics.hpp"

namespace troupe {

// A weighted average, with its extremes. A NaN spoils the average, and leaves the extremes alone.
struct Spread {
  double sum = 0;
  double weight = 0;
  double least = std::numeric_limits<double>::quiet_NaN();
  double most = std::numeric_limits<double>::quiet_NaN();

  static Spread of(double value, double weight = 1) {
    return {.sum = value * weight, .weight = weight, .least = value, .most = value};
  }
  // Of this part of the figure's time.
  static Spread of(const Figure& figure, double part = 1) {
    const double weight = seconds_in(figure.measured) * part;
    return {.sum = figure.average * weight, .weight = weight, .least = figure.least, .most = figure.most};
  }

  [[nodiscard]] bool known() const { return weight > 0; }
  [[nodiscard]] double average() const { return sum / weight; }

  // Of another time.
  void add(const Spread& other) {
    if (!other.known()) return;
    sum += other.sum;
    weight += other.weight;
    least = std::fmin(least, other.least);
    most = std::fmax(most, other.most);
  }
  // Of another GPU or replica, at the same time.
  void blend(const Spread& other, Blend how);
};

// Gathers what is measured bit by bit into one Usage.
class Gathering {
 public:
  // Its weight is in seconds.
  void add(Metric metric, const Spread& spread, std::optional<GpuId> gpu = std::nullopt);
  void add(const Usage& usage);

  // It begins anew.
  Usage take(Duration span);

 private:
  struct Entry {
    Metric metric;
    std::optional<GpuId> gpu;
    Spread spread;
  };

  std::vector<Entry> entries_;
};

}  // namespace troupe
