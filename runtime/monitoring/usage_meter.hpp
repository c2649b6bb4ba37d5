#pragma once

#include "runtime/model/reading.hpp"
#include "runtime/monitoring/spread.hpp"

namespace troupe {

// What a run's log and output folder have shown, as of one reading.
struct Shown {
  Steps steps;
  Spread losses;  // Since the reading before.
  std::optional<Duration> saved_ago;
};

// Turns the totals in one run's readings into rates, and gathers them until they are sent.
class UsageMeter {
 public:
  // Of a run that has only just started, all that is found counts. Of any other, the first reading is the
  // mark.
  UsageMeter(Uptime now, bool just_started);

  void take(const Reading& reading, const Shown& shown, Uptime now);

  // The first comes early, so that a new task soon shows something.
  [[nodiscard]] bool due(Duration interval) const;
  // Empty if nothing was measured.
  std::optional<RunUsage> flush(const RunKey& key);

 private:
  template <class T>
  struct Mark {
    Uptime at;
    T totals;
  };

  void add_rate(Metric metric, double before, double after, Duration span);
  void follow_tree(const TreeUse& tree, Uptime now);
  void follow_page(const Served& served);

  Gathering gathering_;
  Uptime from_;
  Uptime read_at_;
  bool flushed_ = false;
  std::optional<Mark<TreeUse>> tree_;
  std::optional<Mark<Traffic>> traffic_;
  std::optional<Mark<Steps>> steps_;
  std::optional<Served> served_;
};

}  // namespace troupe
