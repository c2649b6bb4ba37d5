#include "runtime/monitoring/log_cursor.hpp"

#include <algorithm>
#include <utility>

namespace troupe {

LogCursor::LogCursor(const LogStore& logs, const RunKey& run, LogFilter filter, bool whole_lines,
                     std::size_t read_size)
    : logs_(&logs),
      run_(run),
      filter_(std::move(filter)),
      whole_lines_(whole_lines || filter_.drops_lines()),
      // A read is one bounded step, so a costly pattern gets short ones.
      read_size_(filter_.pattern ? std::min(read_size, 4 * longest_line / filter_.pattern->weight())
                                 : read_size),
      first_size_(filter_.tail ? logs.size(run) : 0),
      neighbours_(filter_.around) {
  if (!filter_.tail || first_size_ == 0) return;
  if (*filter_.tail == 0) {
    offset_ = first_size_;
  } else if (!filter_.drops_lines()) {
    offset_ = first_size_ - 1;  // A break at the very end starts no line.
    breaks_to_pass_ = filter_.tail;
  } else {
    matches_.emplace();
  }
}

void LogCursor::seek_backwards() {
  // Aligned, so that no read straddles two segments and comes back short.
  const std::uint64_t from = offset_ == 0 ? 0 : (offset_ - 1) / longest_line * longest_line;
  const std::string bytes = logs_->read(run_, from, offset_ - from).bytes;
  std::uint64_t left = breaks_to_pass_.value_or(0);
  std::size_t at = bytes.size();
  while (left > 0 && at > 0 && (at = bytes.rfind('\n', at - 1)) != std::string::npos) --left;
  offset_ = left == 0 ? from + at + 1 : from;
  breaks_to_pass_ = left == 0 || from == 0 ? std::nullopt : std::optional(left);
}

LogCursor::State LogCursor::advance(bool last) {
  if (!ready_.empty()) return State::Ready;
  if (breaks_to_pass_) {
    seek_backwards();
    return State::Working;
  }
  const std::optional<std::uint64_t> end = matches_ ? first_size_ : end_;
  const std::uint64_t most =
      end ? std::min<std::uint64_t>(read_size_, *end - std::min(*end, offset_)) : read_size_;
  const LogChunk chunk = most == 0 ? LogChunk{} : logs_->read(run_, offset_, most);
  take(chunk);
  if (chunk.bytes.empty() && (last || matches_)) emit();
  if (chunk.bytes.empty() && matches_) {
    if (!matches_->empty()) offset_ = matches_->front();
    matches_.reset();
    next_skip_ = 0;
    return State::Working;
  }
  if (!ready_.empty()) return State::Ready;
  return chunk.bytes.empty() ? State::CaughtUp : State::Working;
}

// Passes over whole lines that cannot be wanted, far faster than they could be taken apart.
std::size_t LogCursor::skip(std::string_view rest, bool in_range) {
  if (!open_.bytes.empty() || offset_ < next_skip_) return 0;
  Skip skip;
  if (!in_range) {
    skip.length = skip.reach = rest.rfind('\n') + 1;
  } else if (!filter_.grep.empty() && !neighbours_.owes()) {
    skip = lines_to_skip(rest, filter_);
  }
  next_skip_ = offset_ + skip.reach + 1;
  offset_ += skip.length;
  return skip.length;
}

void LogCursor::take(const LogChunk& chunk) {
  const bool in_range = chunk.marks.empty() || std::ranges::any_of(chunk.marks, [&](const LogMark& each) {
                          return filter_.covers(each.time);
                        });
  auto mark = chunk.marks.begin();
  for (std::string_view rest = chunk.bytes; !rest.empty();) {
    rest.remove_prefix(skip(rest, in_range));
    if (rest.empty()) break;
    if (open_.bytes.empty()) {
      while (mark != chunk.marks.end() && std::next(mark) != chunk.marks.end() &&
             std::next(mark)->offset <= offset_) {
        ++mark;
      }
      if (mark != chunk.marks.end()) open_.time = mark->time;
      open_offset_ = offset_;
    }
    const std::string_view room = rest.substr(0, longest_line - open_.bytes.size());
    const std::string_view part = room.substr(0, std::min(room.find('\n'), room.size() - 1) + 1);
    open_.bytes += part;
    offset_ += part.size();
    rest.remove_prefix(part.size());
    if (part.ends_with('\n') || open_.bytes.size() == longest_line) emit();
  }
  const bool redraws = !filter_.drops_lines() && open_.bytes.find('\r') != std::string::npos;
  if (!whole_lines_ || redraws) emit();
}

void LogCursor::emit() {
  LogPiece piece{.bytes = std::exchange(open_.bytes, {}), .time = open_.time};
  if (piece.bytes.empty() || !filter_.covers(piece.time)) return;
  const bool matches = filter_.matches(piece.bytes);
  if (!matches_) {
    neighbours_.pass(std::move(piece), matches, ready_);
    return;
  }
  if (!matches) return;
  matches_->push_back(open_offset_);
  if (matches_->size() > filter_.tail) matches_->pop_front();
}

LogPiece LogCursor::pop() {
  LogPiece piece = std::move(ready_.front());
  ready_.pop_front();
  return piece;
}

}  // namespace troupe
