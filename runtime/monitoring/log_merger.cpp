#include "runtime/monitoring/log_merger.hpp"

#include <algorithm>
#include <utility>

#include "runtime/base/format.hpp"

namespace troupe {

LogMerger::LogMerger(const LogStore& logs, const std::vector<RunKey>& runs, const LogFilter& filter,
                     bool whole_lines, bool follow) {
  // Each cursor holds one read, so many replicas get small ones.
  const std::size_t read_size = std::clamp<std::size_t>(
      (std::size_t{1} << 20U) / std::max<std::size_t>(runs.size(), 1), 1024, longest_line);
  for (const RunKey& run : runs) {
    cursors_.emplace_back(logs, run, filter, whole_lines, read_size);
    if (!follow) cursors_.back().stop_at_present_end();
  }
}

bool LogMerger::pump(const Sink& sink, bool last) {
  // Cursors that were caught up get another look now and then, so that a flood cannot starve them.
  if (std::exchange(last_, last) != last || unread_.empty()) {
    std::vector<bool> busy(cursors_.size());
    for (const auto& [time, index] : ordered_) busy[index] = true;
    unread_.clear();
    for (std::size_t index = 0; index < cursors_.size(); ++index) {
      if (!busy[index]) unread_.push_back(index);
    }
  }

  std::size_t work = 0;
  while (!unread_.empty() || !ordered_.empty()) {
    if (unread_.empty()) {
      if (work >= 4 * longest_line) return true;
      const std::size_t index = ordered_.extract(ordered_.begin()).value().second;
      const LogPiece piece = cursors_[index].pop();
      sink(cursors_[index].run(), piece);
      work += piece.bytes.size();
      unread_.push_back(index);
      continue;
    }
    const std::size_t index = unread_.back();
    const auto state = cursors_[index].advance(last);
    if (state == LogCursor::State::Working) {
      work += longest_line / 4;
      if (work >= 4 * longest_line) return true;
      continue;
    }
    unread_.pop_back();
    if (state == LogCursor::State::Ready) ordered_.emplace(cursors_[index].front().time, index);
  }
  return false;
}

void LogPrinter::print(std::string& out, const RunKey& run, const LogPiece& piece) {
  const std::pair writer(run.attempt, run.replica);
  if (mid_line_ && *mid_line_ != writer) {
    if (marks_ && prefixes_) out += '\x1f';
    finish(out);
  }
  std::string start = timestamps_ ? to_text(piece.time) + " " : "";
  if (prefixes_) start += attempts_ ? text("[{}/{}] ", run.attempt, run.replica) : text("[{}] ", run.replica);
  if (!mid_line_) out += start;
  std::string_view rest = piece.bytes;
  // A progress bar goes back to the start of the line, where the prefix must stay.
  for (auto at = rest.find('\r'); !start.empty() && at != std::string_view::npos; at = rest.find('\r')) {
    out += rest.substr(0, at + 1);
    rest.remove_prefix(at + 1);
    if (!rest.starts_with('\n')) out += start;
  }
  out += rest;
  mid_line_ = piece.bytes.ends_with('\n') ? std::nullopt : std::optional(writer);
}

void LogPrinter::finish(std::string& out) {
  if (std::exchange(mid_line_, std::nullopt) && (prefixes_ || timestamps_)) out += '\n';
}

}  // namespace troupe
