#pragma once

#include "runtime/model/reading.hpp"
#include "runtime/monitoring/log_reader.hpp"
#include "runtime/monitoring/usage_meter.hpp"

namespace troupe {

// Turns the readings of one run into samples, and paces both.
class RunTracker {
 public:
  RunTracker(WatchedRun subject, Uptime now, bool just_started = false);

  void update(WatchedRun subject, Uptime now);
  void take(const Reading& reading, Uptime now, Time wall);

  [[nodiscard]] ReadingRequest request() const { return {.subject = subject_, .log_from = log_size_}; }
  [[nodiscard]] Duration interval() const;
  [[nodiscard]] Uptime due() const { return read_at_ + interval(); }

  // Whether the controller should hear now: it has not for long, or a verdict may turn on this sample.
  [[nodiscard]] bool has_news() const;
  Sample report();

  [[nodiscard]] bool usage_due() const { return meter_.due(subject_.usage_interval); }
  // What it has used since the last call. Empty if the controller has not asked for that.
  std::optional<RunUsage> take_usage();

 private:
  struct Window {
    Uptime from;
    TreeUse use;
    std::uint64_t log_size = 0;
  };

  void follow_tree(const TreeUse& use, Uptime now);
  void follow_output(const FolderState& folder, Uptime now, Time wall);
  [[nodiscard]] Sample sample() const;

  WatchedRun subject_;
  LogReader log_;
  UsageMeter meter_;
  std::uint64_t log_size_ = 0;
  Uptime read_at_;
  Uptime moved_at_;
  Uptime worked_at_;
  Uptime free_at_;  // When none of its processes was last seen stopped.
  Uptime io_at_;    // When its I/O counters last changed.
  std::optional<Uptime> saved_at_;
  std::optional<FolderState> folder_;
  std::optional<StorageUse> storage_;
  std::optional<Window> window_;
  TreeUse use_;
  bool busy_ = false;
  std::optional<Sample> reported_;
};

}  // namespace troupe
