#pragma once

#include <memory>
#include <vector>

#include "runtime/scheduling/holder.hpp"
#include "runtime/scheduling/shared_set.hpp"

namespace troupe {

// How long a pool's tasks have run. Tasks are alike if they have the same size; more so with the same owner;
// and most with the same name too, apart from its digits.
class History {
 public:
  // The last few run times of one kind of task.
  struct Runs {
    std::vector<double> seconds;
    double usual = 0;  // Their geometric mean.

    // How likely another is to run as long as a typical task, counting shorter runs in proportion.
    [[nodiscard]] double overrun(Duration typical) const;
  };

  History() { runs_.grow(); }

  // Only with `learn` is a name new to it given a place.
  HistoryNumbers numbers_of(const UserName& owner, const std::string& name, const TaskPlan& plan, bool learn);
  void record(const HistoryNumbers& numbers, Duration ran);
  // Of the closest likeness that has any, or else of all tasks. Null if none has ended.
  [[nodiscard]] const Runs* runs_like(const HistoryNumbers& numbers) const;

  void set_running(std::size_t count, Time now);
  // For a run from before this History began.
  void add_busy_time(Duration ran) { busy_seconds_ += seconds_in(ran); }
  // All running time so far, over the tasks that have ended: a mean that does not wait for the long ones to
  // end.
  [[nodiscard]] Duration typical(Time now) const;

 private:
  SharedMap<std::string, std::uint32_t> numbers_;
  SharedArray<Runs> runs_;  // The first is of all tasks.
  double busy_seconds_ = 0;
  double ended_ = 0;
  std::size_t running_ = 0;
  Time counted_until_;
};

}  // namespace troupe
