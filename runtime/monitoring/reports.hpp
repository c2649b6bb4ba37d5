#pragma once

#include "runtime/model/account.hpp"
#include "runtime/monitoring/curves.hpp"

namespace troupe {

// docs/reports.md defines each figure.

struct IdleFigures {
  Time since;
  std::uint64_t submissions = 0;
  double gpu_hours = 0;
  std::optional<double> preemption_rate;
  std::optional<Duration> time_to_first_preemption;
  std::optional<Duration> mean_run_time;
  std::optional<Duration> median_run_time;
};

struct Participant : Resources {
  UserName user;
  std::uint64_t submissions = 0;
  double gpu_hours = 0;
};

struct IdleReport : IdleFigures {
  Time until;
  Duration step{};
  std::vector<IdleFigures> trend;
  std::vector<Participant> users;  // Most submissions first.
};

class IdleReckoner {
 public:
  IdleReckoner(const Grid& grid, std::optional<PoolName> pool)
      : grid_(grid), pool_(std::move(pool)), bins_(grid.size()) {}

  void add(const TaskAccount& task);
  IdleReport finish();

 private:
  struct Sums {
    std::uint64_t submissions = 0;
    double gpu_hours = 0;
    std::int64_t started = 0;
    std::int64_t preempted = 0;
    Duration until_preempted{};
    std::vector<Duration> run_times;

    IdleFigures figures(Time since);
  };

  Grid grid_;
  std::optional<PoolName> pool_;
  Sums whole_;
  std::vector<Sums> bins_;
  std::map<UserName, Participant> users_;
};

struct Hours {
  std::string name;  // Of a user, a project or a reason.
  std::uint64_t count = 0;
  double gpu_hours = 0;
};

struct GpuAccounts {
  double gpu_hours = 0;
  std::optional<double> goodput;
  std::vector<Hours> users;  // Each list has the most hours first.
  std::vector<Hours> projects;
  std::vector<Hours> interruptions;
};

class GpuReckoner {
 public:
  GpuReckoner(Time since, Time until, std::optional<PoolName> pool)
      : since_(since), until_(until), pool_(std::move(pool)) {}

  void add(const TaskAccount& task);
  [[nodiscard]] GpuAccounts finish() const;

 private:
  Time since_;
  Time until_;
  std::optional<PoolName> pool_;
  double held_ = 0;
  double useful_ = 0;
  std::map<std::string, Hours> users_;
  std::map<std::string, Hours> projects_;
  std::map<std::string, Hours> interruptions_;
};

}  // namespace troupe
