#pragma once

#include <deque>
#include <optional>
#include <string>

#include "runtime/monitoring/log_filter.hpp"
#include "runtime/ports/log_store.hpp"

namespace troupe {

// A line that is longer is handled in pieces of this size.
inline constexpr std::size_t longest_line = 65536;

struct LogPiece {
  std::string bytes;  // With its line break, if it has one.
  Time time;
};

// Reads one run's log, a bounded amount at a time.
class LogCursor {
 public:
  // With `whole_lines`, the start of a line is held back until its end is there. A carriage return
  // counts as an end, so that progress bars move.
  LogCursor(const LogStore& logs, const RunKey& run, LogFilter filter, bool whole_lines,
            std::size_t read_size);

  enum class State : std::uint8_t { Ready, Working, CaughtUp };

  // Reads once, unless a piece is ready. With `last`, the log will not be read again once it is caught
  // up, so an unfinished line is given as it is.
  State advance(bool last);
  [[nodiscard]] const LogPiece& front() const { return ready_.front(); }
  LogPiece pop();

  [[nodiscard]] const RunKey& run() const { return run_; }
  // Ignores whatever is written from now on.
  void stop_at_present_end() { end_ = logs_->size(run_); }

 private:
  void seek_backwards();
  std::size_t skip(std::string_view rest, bool in_range);
  void take(const LogChunk& chunk);
  void emit();

  const LogStore* logs_;
  RunKey run_;
  LogFilter filter_;
  bool whole_lines_;
  std::size_t read_size_;

  std::uint64_t offset_ = 0;
  std::optional<std::uint64_t> end_;
  std::uint64_t first_size_;
  std::optional<std::uint64_t> breaks_to_pass_;       // While it looks backwards for the tail's start.
  std::optional<std::deque<std::uint64_t>> matches_;  // While it looks forwards for it, with a filter.
  LogPiece open_;
  std::uint64_t open_offset_ = 0;
  std::uint64_t next_skip_ = 0;  // Up to here, lines are looked at one by one.
  Neighbours<LogPiece> neighbours_;
  std::deque<LogPiece> ready_;
};

}  // namespace troupe
