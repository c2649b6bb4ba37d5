#include "runtime/monitoring/run_tracker.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace troupe {
namespace {

// Below these, a program polls, logs or sends heartbeats.
constexpr double least_cpus = 0.1;
constexpr unsigned least_gpu_percent = 5;
constexpr double least_stored_per_second = 32 << 10;
constexpr double least_passed_per_second = 1 << 20;

// The kernel stamps files with the time of its last tick.
constexpr Duration file_clock_lag = 10ms;

bool is_busy(const CardUse& card) { return card.percent.value_or(0) >= least_gpu_percent; }

// All that a verdict turns on.
auto marks(const Sample& sample, Duration timeout) {
  return std::tuple(sample.quiet_for >= timeout, sample.idle_for >= timeout, sample.halted_for >= timeout,
                    sample.saved_ago.value_or(timeout) >= timeout, sample.saved_ago.has_value(),
                    sample.steps.source, sample.timed_out);
}

// Each reading past the warning counts, since eviction takes two.
bool storage_is_news(const std::optional<StorageUse>& told, const std::optional<StorageUse>& known,
                     Bytes quota) {
  if (!told || !known || told == known) return told != known;
  const Bytes change{std::abs((known->used - told->used).value)};
  return level_of(*known, quota) != DiskLevel::Normal ||
         told->over_quota.empty() != known->over_quota.empty() ||
         change > std::max(one_mebibyte, Bytes{told->used.value / 10});
}

}  // namespace

RunTracker::RunTracker(WatchedRun subject, Uptime now, bool just_started)
    : subject_(std::move(subject)),
      log_(subject_.monitoring.progress_pattern),
      meter_(now, just_started),
      read_at_(now),
      moved_at_(now),
      worked_at_(now),
      free_at_(now),
      io_at_(now) {}

Duration RunTracker::interval() const {
  return std::clamp<Duration>(subject_.monitoring.hang_timeout / 50, 40ms, 1s);
}

void RunTracker::update(WatchedRun subject, Uptime now) {
  if (subject.frozen != subject_.frozen || subject.frozen_for != subject_.frozen_for) {
    moved_at_ = worked_at_ = free_at_ = read_at_ = now;
  }
  subject_ = std::move(subject);
}

void RunTracker::take(const Reading& reading, Uptime now, Time wall) {
  read_at_ = now;
  log_size_ = reading.log_size;
  if (log_.read(reading.log)) moved_at_ = now;
  if (reading.output) follow_output(*reading.output, now, wall);
  if (reading.storage) storage_ = reading.storage;
  meter_.take(reading,
              {.steps = log_.steps(),
               .losses = log_.take_losses(),
               .saved_ago = saved_at_ ? std::optional(now - *saved_at_) : std::nullopt},
              now);
  // How it takes a stop says nothing about how it was.
  if (subject_.stopping) return;
  if (reading.tree) follow_tree(*reading.tree, now);
  // What cannot be seen is given the benefit of the doubt.
  if (!reading.tree || std::ranges::any_of(reading.cards, is_busy)) {
    worked_at_ = now;
    busy_ = true;
  }
  if (!reading.tree || !reading.tree->halted) free_at_ = now;
  if (subject_.frozen) moved_at_ = worked_at_ = free_at_ = now;
}

// Rates are taken over a window, since the kernel counts CPU time in hundredths of a second.
void RunTracker::follow_tree(const TreeUse& use, Uptime now) {
  if (use.stored != use_.stored || use.written != use_.written) io_at_ = now;
  use_ = use;
  if (window_) {
    const Duration span = now - window_->from;
    if (span < std::clamp<Duration>(subject_.monitoring.hang_timeout / 4, 250ms, 900ms)) return;
    const TreeUse& before = window_->use;
    const auto rate = [&](Bytes bytes) { return static_cast<double>(bytes.value) / seconds_in(span); };
    // A flood of warnings is written too, and maybe copied to a file.
    const Bytes printed{static_cast<std::int64_t>(log_size_ - window_->log_size) * 4};
    if (rate(use.stored - before.stored - printed) >= least_stored_per_second ||
        rate(use.written - before.written - printed) >= least_passed_per_second) {
      moved_at_ = std::max(moved_at_, io_at_);
    }
    busy_ = seconds_in(use.cpu - before.cpu) / seconds_in(span) >= least_cpus ||
            rate(use.read - before.read) >= least_passed_per_second;
    if (busy_) worked_at_ = std::max(worked_at_, window_->from);
  }
  window_ = {.from = now, .use = use, .log_size = log_size_};
}

void RunTracker::follow_output(const FolderState& folder, Uptime now, Time wall) {
  const auto before = std::exchange(folder_, folder);
  if (before && *before != folder) saved_at_ = now;
  // What was there before the run is not its own.
  if (!before && folder.newest >= subject_.started_at - file_clock_lag) {
    saved_at_ = now - std::max(wall - folder.newest, Duration{});
  }
}

Sample RunTracker::sample() const {
  Exertion exertion = busy_ ? Exertion::Busy : Exertion::Idle;
  if (use_.blocked && !busy_) exertion = Exertion::Blocked;
  if (use_.halted && !subject_.frozen) exertion = Exertion::Halted;
  return {.taken_at = read_at_,
          .steps = log_.steps(),
          .quiet_for = read_at_ - moved_at_,
          .idle_for = read_at_ - worked_at_,
          .halted_for = read_at_ - free_at_,
          .saved_ago = saved_at_ ? std::optional(read_at_ - *saved_at_) : std::nullopt,
          .exertion = exertion,
          .waits_in = use_.waits_in,
          .last_line = log_.last_line(),
          .timed_out = log_.timed_out(),
          .storage = storage_};
}

bool RunTracker::has_news() const {
  const Duration timeout = subject_.monitoring.hang_timeout;
  return !reported_ || read_at_ - reported_->taken_at >= std::min<Duration>(timeout / 30, 10s) ||
         marks(*reported_, timeout) != marks(sample(), timeout) ||
         storage_is_news(reported_->storage, storage_, subject_.storage_quota);
}

Sample RunTracker::report() { return reported_.emplace(sample()); }

std::optional<RunUsage> RunTracker::take_usage() {
  auto usage = meter_.flush(subject_.key);
  return subject_.usage_interval > Duration{} ? usage : std::nullopt;
}

}  // namespace troupe
