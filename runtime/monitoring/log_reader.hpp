#pragma once

#include <array>
#include <map>
#include <set>
#include <utility>

#include "runtime/monitoring/log_line.hpp"
#include "runtime/monitoring/spread.hpp"

namespace troupe {

// Follows one run's log, in bounded memory, and tells progress from repetition.
class LogReader {
 public:
  explicit LogReader(const std::string& progress_pattern);

  // Takes the next bytes, cut anywhere, and says whether they show progress.
  bool read(std::string_view bytes);

  [[nodiscard]] const Steps& steps() const { return steps_; }
  // All since the last call, finite or not.
  Spread take_losses() { return std::exchange(losses_, {}); }
  [[nodiscard]] const std::string& last_line() const { return last_line_; }
  [[nodiscard]] bool timed_out() const { return timeout_lines_ > 0; }

 private:
  bool take_line(std::string_view written);
  bool advances(const ParsedLine& line);
  void count(const ParsedLine& line);

  std::optional<ProgressPattern> pattern_;
  std::string open_line_;
  std::set<std::size_t> seen_;
  std::map<std::size_t, std::array<std::size_t, 2>> counters_;  // The last two, for each wording.
  Steps steps_;
  Spread losses_;
  std::string last_line_;
  unsigned timeout_lines_ = 0;  // How many more may follow a collective's timeout as part of its report.
};

}  // namespace troupe
