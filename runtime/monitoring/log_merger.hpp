#pragma once

#include <functional>
#include <set>
#include <vector>

#include "runtime/monitoring/log_cursor.hpp"

namespace troupe {

// Reads several runs' logs as one, in the order in which they were written.
class LogMerger {
 public:
  using Sink = std::function<void(const RunKey&, const LogPiece&)>;

  // Without `follow`, it reads only what is there now.
  LogMerger(const LogStore& logs, const std::vector<RunKey>& runs, const LogFilter& filter, bool whole_lines,
            bool follow);

  // For a log that is followed, and that began after the others.
  void add(const LogStore& logs, const RunKey& run, const LogFilter& filter, bool whole_lines) {
    cursors_.emplace_back(logs, run, filter, whole_lines, longest_line);
  }

  // Does a bounded amount of work. False once it has caught up with every log; the next call looks at
  // them all again. With `last`, the logs are complete.
  bool pump(const Sink& sink, bool last);

 private:
  std::vector<LogCursor> cursors_;
  std::vector<std::size_t> unread_;                 // Cursors whose next piece is not known yet.
  std::set<std::pair<Time, std::size_t>> ordered_;  // Those whose next piece is.
  bool last_ = false;
};

// Turns pieces into text, with the time, attempt and replica at the start of each line if they are wanted.
class LogPrinter {
 public:
  LogPrinter(bool prefixes, bool timestamps, bool attempts = false, bool marks = false)
      : prefixes_(prefixes || attempts), timestamps_(timestamps), attempts_(attempts), marks_(marks) {}

  void print(std::string& out, const RunKey& run, const LogPiece& piece);
  // Ends an unfinished line, unless the output is the bytes as they were written.
  void finish(std::string& out);

 private:
  bool prefixes_;
  bool timestamps_;
  bool attempts_;
  bool marks_;  // Of the lines that another writer interrupts.
  std::optional<std::pair<AttemptNumber, ReplicaIndex>> mid_line_;
};

}  // namespace troupe
