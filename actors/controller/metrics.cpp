#include "actors/controller/monitors.hpp"
#include "actors/controller/transactions.hpp"
#include "persistence/records/series.hpp"
#include "runtime/codec/codec.hpp"
#include "runtime/monitoring/usage_board.hpp"

namespace troupe {
namespace {

constexpr std::size_t most_waiting = 100'000;
constexpr std::size_t most_in_batch = 2000;

// The one writer of series. What arrives during a write or just after it shares the next.
class MetricsShell {
 public:
  MetricsShell(Self<MetricsActor> self, const Controller* controller)
      : self_(std::move(self)), controller_(controller), transactions_(self_) {}

  void on(const Measured& measured) {
    if (waiting_.size() + measured.data->size() > most_waiting || controller_->store->nearly_full()) {
      controller_->vitals->dropped_samples += measured.data->size();
      return;
    }
    std::ranges::move(*measured.data, std::back_inserter(waiting_));
    if (!busy_) write();
  }

  void on(Tick /*tick*/) {
    busy_ = false;
    if (more_ || !waiting_.empty()) write();
  }

  void on(Loaded<Batch> decided) { transactions_.on(std::move(decided)); }
  void on(const Written& written) { transactions_.on(written); }

  [[nodiscard]] Facts facts() const {
    return {{"waiting", fact(waiting_.size())},
            {"stored", fact(controller_->vitals->samples.load())},
            {"dropped", fact(controller_->vitals->dropped_samples.load())},
            {"folding", fact(more_)}};
  }

 private:
  void write() {
    busy_ = true;
    const std::size_t count = std::min(waiting_.size(), most_in_batch);
    const auto end = waiting_.begin() + static_cast<std::ptrdiff_t>(count);
    const auto data =
        std::make_shared<std::vector<Datum>>(std::move_iterator(waiting_.begin()), std::move_iterator(end));
    waiting_.erase(waiting_.begin(), end);

    const auto update = std::make_shared<SeriesUpdate>();
    const auto decide = [data, update, settings = controller_->config->get()->metrics,
                         now = self_.now()](const Snapshot& snapshot) {
      *update = update_series(snapshot, std::move(*data), settings, now);
      return std::move(update->batch);
    };
    const auto then = [this, update, count](const Result<>& result) {
      const std::size_t stored = result ? update->stored : 0;
      controller_->vitals->samples += stored;
      controller_->vitals->dropped_samples += count - stored;
      more_ = result && update->more;
      pause_ = self_.after<Tick>(more_ || waiting_.size() >= most_in_batch ? 2ms : 100ms);
    };
    transactions_.add({.decide = decide, .then = then});

    if (self_.uptime() < sweep_at_) return;
    sweep_at_ = self_.uptime() + 1min;
    controller_->usage->forget_before(self_.now() - longest_sample);
  }

  Self<MetricsActor> self_;
  const Controller* controller_;
  Transactions<MetricsActor> transactions_;
  std::deque<Datum> waiting_;
  bool busy_ = false;
  bool more_ = false;
  Uptime sweep_at_;
  Lifetime pause_;
};

}  // namespace

void start_metrics(Directory& directory, const Controller* controller) {
  start_actor<MetricsShell>(directory, metrics_address(), cluster_address().name, controller);
}

void take_usage(Directory& directory, const Controller& controller, const NodeName& node,
                UsageReport report) {
  const Time now = directory.clock().now();
  const Measured measured{std::make_shared<std::vector<Datum>>()};
  Stirred stirred;
  for (RunUsage& run : report.runs) {
    const bool plausible = run.usage.span > Duration{} && run.usage.span <= longest_sample &&
                           run.until >= Uptime{} && run.until <= report.sent_at &&
                           report.sent_at - run.until <= longest_sample;
    if (!plausible) continue;
    const Time until = now - (report.sent_at - run.until);
    Datum datum{.name = series_of(run.key.task, run.key.replica),
                .from = until - run.usage.span,
                .usage = encode(run.usage),
                .run = run.key,
                .node = node};
    const TaskId task = run.key.task;
    if (!controller.usage->post({.node = node, .run = std::move(run), .until = until})) continue;
    measured.data->push_back(std::move(datum));
    stirred.tasks.push_back(task);
  }
  directory.send(metrics_address(), measured);
  directory.send(alerts_address(), std::move(stirred));
}

}  // namespace troupe
