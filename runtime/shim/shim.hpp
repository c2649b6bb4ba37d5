#pragma once

#include <unistd.h>

#include <chrono>
#include <map>
#include <optional>
#include <vector>

#include "runtime/model/session.hpp"
#include "runtime/posix/log_files.hpp"
#include "runtime/shim/checker.hpp"
#include "runtime/shim/freezer.hpp"
#include "runtime/shim/masker.hpp"
#include "runtime/shim/program.hpp"
#include "runtime/shim/run_folder.hpp"

namespace troupe {

// The parent of one run. As a subreaper it inherits every orphan of the program, so when it has no
// children left, the whole tree is gone.
class Shim {
 public:
  Shim(Launch launch, RunFolder folder, const Path& log_root, Fd control);

  // Returns when the run is over and its exit is recorded.
  void run();

 private:
  using Steady = std::chrono::steady_clock;

  Result<> start();
  void follow_lease();
  void stop();
  void wait_for_events();
  void learn_start();
  bool copy_output();
  void log(std::string_view bytes);
  void follow_health();
  void watch_memory();
  [[nodiscard]] Exit final_exit() const;
  void take_signals();
  void reap();
  void accept_agent();
  bool serve(const Fd& agent);
  Result<> spawn(const SessionRequest& request, const Fd& frames);
  void terminate(Duration grace);
  void enforce_deadlines();
  void notify(const Fd& agent) const;
  void finish(Exit exit);

  pid_t parent_ = getppid();
  Launch launch_;
  RunFolder folder_;
  LogWriter log_;
  Fd control_;
  Fd signals_;
  std::vector<Fd> agents_;
  std::map<pid_t, bool> ushers_;  // Whether each one's session is vital.
  Program program_;
  Freezer freezer_;
  Started started_;
  RunStatus status_;
  std::optional<Exit> exit_;  // Of the program itself; its children may live on.
  StartOutcome outcome_;
  Masker masker_;
  Checker checker_;
  bool unhealthy_ = false;  // It was ended for that.
  std::optional<Steady::time_point> memory_due_;
  std::int64_t memory_kills_ = 0;  // When it began.
  std::string tail_;
  bool told_to_stop_ = false;
  bool all_gone_ = false;
  std::optional<Steady::time_point> sweep_at_;
  std::optional<Steady::time_point> kill_at_;
};

}  // namespace troupe
