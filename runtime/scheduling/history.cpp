#include "runtime/scheduling/history.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "runtime/base/format.hpp"

namespace troupe {

namespace {

constexpr std::size_t runs_kept = 32;
constexpr std::size_t most_kinds = 100'000;
constexpr double memory_span = 8192;  // Tasks; older ones count half.
constexpr Duration longest_typical = 8h;

}  // namespace

double History::Runs::overrun(Duration typical) const {
  double sum = 0;
  for (const double each : seconds) sum += std::min(1.0, each / seconds_in(typical));
  return sum / static_cast<double>(seconds.size());
}

HistoryNumbers History::numbers_of(const UserName& owner, const std::string& name, const TaskPlan& plan,
                                   bool learn) {
  const auto number = [&](const std::string& kind, bool add, std::uint32_t otherwise) {
    if (const auto* known = numbers_.find(kind)) return known->second;
    if (!add || runs_.size() >= most_kinds) return otherwise;
    const auto fresh = static_cast<std::uint32_t>(runs_.size());
    runs_.grow();
    numbers_.insert({kind, fresh});
    return fresh;
  };
  const Resources total = plan.total();
  const std::string size =
      text("{}x{}", plan.replica_count(), total.gpus ? total.gpus.value : -total.cpus.value);
  std::string stem = name;
  std::erase_if(stem, [](char letter) { return letter >= '0' && letter <= '9'; });

  const std::uint32_t by_size = number(size, true, 0);
  const std::uint32_t by_owner = number(size + ':' + owner.value, true, by_size);
  return {number(size + ':' + owner.value + ':' + stem, learn, by_owner), by_owner, by_size};
}

void History::record(const HistoryNumbers& numbers, Duration ran) {
  for (const std::uint32_t number : std::set<std::uint32_t>{0, numbers[0], numbers[1], numbers[2]}) {
    Runs& runs = runs_.change(number);
    if (runs.seconds.size() == runs_kept) runs.seconds.erase(runs.seconds.begin());
    runs.seconds.push_back(std::max(seconds_in(ran), 0.001));
    double logarithms = 0;
    for (const double each : runs.seconds) logarithms += std::log(each);
    runs.usual = std::exp(logarithms / static_cast<double>(runs.seconds.size()));
  }
  if (++ended_ >= memory_span) {
    ended_ /= 2;
    busy_seconds_ /= 2;
  }
}

const History::Runs* History::runs_like(const HistoryNumbers& numbers) const {
  for (const std::uint32_t number : numbers) {
    if (!runs_[number].seconds.empty()) return &runs_[number];
  }
  return runs_[0].seconds.empty() ? nullptr : &runs_[0];
}

void History::set_running(std::size_t count, Time now) {
  busy_seconds_ += static_cast<double>(running_) * seconds_in(std::max(now - counted_until_, Duration{}));
  running_ = count;
  counted_until_ = now;
}

Duration History::typical(Time now) const {
  const double busy = busy_seconds_ + (static_cast<double>(running_) * seconds_in(now - counted_until_));
  return of_seconds(std::clamp(busy / std::max(ended_, 1.0), 0.5, seconds_in(longest_typical)));
}

}  // namespace troupe
