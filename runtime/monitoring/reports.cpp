#include "runtime/monitoring/reports.hpp"

#include <numeric>

namespace troupe {
namespace {

double hours_of(Gpus gpus, Duration time) {
  return static_cast<double>(gpus.value) / 1000 * seconds_in(time) / 3600;
}

std::vector<Hours> ranked(const std::map<std::string, Hours>& by_name) {
  std::vector<Hours> all;
  all.reserve(by_name.size());
  for (const auto& [name, hours] : by_name) all.emplace_back(hours).name = name;
  std::ranges::stable_sort(all, std::greater{}, &Hours::gpu_hours);
  return all;
}

}  // namespace

void IdleReckoner::add(const TaskAccount& task) {
  bool takes_part = task.idle && pool_.value_or(task.pool) == task.pool;
  std::optional<Duration> ran;
  std::optional<Duration> until_preempted;
  for (const Stint& stint : task.stints) {
    if (!stint.idle || pool_.value_or(stint.pool) != stint.pool) continue;
    takes_part = true;
    grid_.share(stint.placed_at, stint.ended_at, [&](std::size_t bin, Duration shared) {
      const double hours = hours_of(stint.gpus, shared);
      whole_.gpu_hours += hours;
      bins_[bin].gpu_hours += hours;
      users_[task.owner].gpu_hours += hours;
    });
    if (!stint.started_at) continue;
    ran = ran.value_or(Duration{}) + (stint.ended_at - *stint.started_at);
    if (stint.interruption == Reason::Preempted && !until_preempted) until_preempted = ran;
  }
  if (!takes_part || task.created_at < grid_.since || task.created_at >= grid_.until) return;

  Participant& user = users_[task.owner];
  ++user.submissions;
  user += task.requested;
  // Requests that no pool could serve must not overflow the sum.
  user.memory = std::min(user.memory, Bytes{std::int64_t{1} << 61U});
  for (Sums* sums : {&whole_, &bins_[grid_.bin_of(task.created_at)]}) {
    ++sums->submissions;
    sums->started += ran ? 1 : 0;
    sums->preempted += until_preempted ? 1 : 0;
    sums->until_preempted += until_preempted.value_or(Duration{});
    if (ran && task.finished) sums->run_times.push_back(*ran);
  }
}

IdleFigures IdleReckoner::Sums::figures(Time since) {
  IdleFigures all{.since = since, .submissions = submissions, .gpu_hours = gpu_hours};
  if (started != 0) all.preemption_rate = static_cast<double>(preempted) / static_cast<double>(started);
  if (preempted != 0) all.time_to_first_preemption = until_preempted / preempted;
  if (run_times.empty()) return all;
  std::ranges::sort(run_times);
  all.mean_run_time = std::reduce(run_times.begin(), run_times.end()) / std::ssize(run_times);
  all.median_run_time = (run_times[(run_times.size() - 1) / 2] + run_times[run_times.size() / 2]) / 2;
  return all;
}

IdleReport IdleReckoner::finish() {
  IdleReport report{whole_.figures(grid_.since), grid_.until, grid_.step};
  for (std::size_t bin = 0; bin < bins_.size(); ++bin)
    report.trend.push_back(bins_[bin].figures(grid_.start_of(bin)));
  for (const auto& [name, user] : users_) report.users.emplace_back(user).user = name;
  std::ranges::stable_sort(report.users, std::greater{}, &Participant::submissions);
  return report;
}

void GpuReckoner::add(const TaskAccount& task) {
  std::optional<double> held;
  for (const Stint& stint : task.stints) {
    if (pool_.value_or(stint.pool) != stint.pool || stint.ended_at < since_ || stint.placed_at >= until_)
      continue;
    const auto within = [&](Time from, Time to) {
      return hours_of(stint.gpus, std::max(std::min(to, until_) - std::max(from, since_), Duration{}));
    };
    const double whole = within(stint.placed_at, stint.ended_at);
    const double useful = stint.started_at ? within(*stint.started_at, stint.kept_until) : 0;
    held = held.value_or(0) + whole;
    useful_ += useful;
    if (stint.interruption == Reason::None || stint.ended_at >= until_) continue;
    Hours& cause = interruptions_[std::string(name_of(stint.interruption))];
    ++cause.count;
    cause.gpu_hours += whole - useful;
  }
  if (!held) return;
  held_ += *held;
  for (Hours* hours : {&users_[task.owner.value], &projects_[task.project]}) {
    ++hours->count;
    hours->gpu_hours += *held;
  }
}

GpuAccounts GpuReckoner::finish() const {
  return {.gpu_hours = held_,
          .goodput = held_ > 0 ? std::optional(useful_ / held_) : std::nullopt,
          .users = ranked(users_),
          .projects = ranked(projects_),
          .interruptions = ranked(interruptions_)};
}

}  // namespace troupe
