#include "runtime/monitoring/usage_meter.hpp"

#include <utility>

#include "runtime/monitoring/metrics_page.hpp"
#include "runtime/monitoring/tiers.hpp"

namespace troupe {
namespace {

// The kernel counts CPU time in hundredths of a second, so a shorter rate would be mostly error.
constexpr Duration shortest_rate = 500ms;

double number(Bytes bytes) { return static_cast<double>(bytes.value); }

}  // namespace

UsageMeter::UsageMeter(Uptime now, bool just_started) : from_(now), read_at_(now) {
  if (!just_started) return;
  tree_ = {.at = now, .totals = {.disk_read = Bytes{}, .disk_written = Bytes{}}};
  traffic_ = {.at = now, .totals = {}};
}

// A total that falls has lost a process or begun again, and says nothing of that span.
void UsageMeter::add_rate(Metric metric, double before, double after, Duration span) {
  if (after < before || span <= Duration{}) return;
  gathering_.add(metric, Spread::of((after - before) / seconds_in(span), seconds_in(span)));
}

void UsageMeter::take(const Reading& reading, const Shown& shown, Uptime now) {
  const double seconds = seconds_in(now - std::exchange(read_at_, now));
  const auto level = [&](Metric metric, double value, std::optional<GpuId> gpu = std::nullopt) {
    gathering_.add(metric, Spread::of(value, seconds), gpu);
  };
  for (const CardUse& card : reading.cards) {
    if (card.percent) level(Metric::GpuUtilisation, *card.percent, card.id);
    if (card.memory) level(Metric::GpuMemory, number(*card.memory), card.id);
  }
  if (reading.tree) {
    level(Metric::Memory, number(reading.tree->memory));
    level(Metric::IoWait, reading.tree->blocked ? 100 : 0);
    follow_tree(*reading.tree, now);
  }
  if (reading.traffic) {
    if (const auto last = traffic_) {
      const Duration passed = now - last->at;
      add_rate(Metric::NetworkSent, number(last->totals.sent), number(reading.traffic->sent), passed);
      add_rate(Metric::NetworkReceived, number(last->totals.received), number(reading.traffic->received),
               passed);
    }
    traffic_ = {.at = now, .totals = *reading.traffic};
  }
  if (shown.steps.counted()) {
    const auto step = static_cast<double>(shown.steps.last);
    level(Metric::Step, step);
    if (steps_ && steps_->totals.source == shown.steps.source) {
      add_rate(Metric::StepRate, static_cast<double>(steps_->totals.last), step, now - steps_->at);
    }
    steps_ = {.at = now, .totals = shown.steps};
  }
  if (const Spread& losses = shown.losses; losses.known()) {
    gathering_.add(
        Metric::Loss,
        {.sum = losses.average() * seconds, .weight = seconds, .least = losses.least, .most = losses.most});
  }
  if (shown.saved_ago) level(Metric::CheckpointAge, seconds_in(*shown.saved_ago));
  if (reading.served) follow_page(*reading.served);
}

void UsageMeter::follow_tree(const TreeUse& tree, Uptime now) {
  if (tree_) {
    const Duration span = now - tree_->at;
    if (span < shortest_rate) return;
    const TreeUse& before = tree_->totals;
    const auto add_bytes = [&](Metric metric, const std::optional<Bytes>& then,
                               const std::optional<Bytes>& since) {
      if (then && since) add_rate(metric, number(*then), number(*since), span);
    };
    add_rate(Metric::Cpu, seconds_in(before.cpu), seconds_in(tree.cpu), span);
    add_bytes(Metric::DiskRead, before.disk_read, tree.disk_read);
    add_bytes(Metric::DiskWritten, before.disk_written, tree.disk_written);
  }
  tree_ = {.at = now, .totals = tree};
}

void UsageMeter::follow_page(const Served& served) {
  const auto before = std::exchange(served_, served);
  if (!before || before->read_at >= served.read_at) return;
  const Duration span = served.read_at - before->read_at;
  // Servers show a counter only once it has counted something.
  if (served.requests) add_rate(Metric::RequestRate, before->requests.value_or(0), *served.requests, span);
  if (served.errors) add_rate(Metric::ErrorRate, before->errors.value_or(0), *served.errors, span);
  const double timed = served.timed.value_or(0) - before->timed.value_or(0);
  if (timed <= 0 || served.seconds < before->seconds) return;
  gathering_.add(Metric::Latency, Spread::of((served.seconds - before->seconds) / timed, seconds_in(span)));
  if (const auto slow = quantile_between(*before, served, 0.95)) {
    gathering_.add(Metric::LatencyP95, Spread::of(*slow, seconds_in(span)));
  }
}

bool UsageMeter::due(Duration interval) const {
  return read_at_ - from_ >= (flushed_ ? interval : std::min<Duration>(interval, 2s)) - 100ms;
}

std::optional<RunUsage> UsageMeter::flush(const RunKey& key) {
  Usage usage = gathering_.take(read_at_ - std::exchange(from_, read_at_));
  flushed_ = true;
  if (usage.figures.empty() || usage.span > longest_sample) return std::nullopt;
  return RunUsage{.key = key, .until = read_at_, .usage = std::move(usage)};
}

}  // namespace troupe
