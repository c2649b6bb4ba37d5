#include "runtime/memory/memory_log_store.hpp"
#include "runtime/monitoring/log_cursor.hpp"
#include "tests/support/property.hpp"

namespace troupe {
namespace {

// Line by line, with nothing skipped.
Strings plain_search(std::vector<LogPiece> lines, const LogFilter& filter, const std::string& word) {
  std::erase_if(lines, [&](const LogPiece& line) { return !filter.covers(line.time); });
  Strings kept;
  for (std::size_t at = 0; at < lines.size(); ++at) {
    bool near = false;
    for (std::size_t other = at - std::min<std::size_t>(at, filter.around);
         other < lines.size() && other <= at + filter.around; ++other) {
      near = near || lines[other].bytes.find(word) != std::string::npos;
    }
    if (near) kept.push_back(lines[at].bytes);
  }
  while (filter.tail && kept.size() > *filter.tail) kept.erase(kept.begin());
  return kept;
}

LogFilter any_filter(const std::string& word) {
  LogFilter filter{.around = static_cast<std::uint32_t>(word.empty() ? 0 : pick(0, 3))};
  if (pick(0, 2) == 0 && !word.empty()) {
    filter.pattern = must(LinePattern::compile(word, LinePattern::Syntax::Regular, false));
  } else {
    filter.grep = word;
  }
  if (pick(0, 1) == 0) filter.since = Time{} + (1ms * pick(0, 40));
  if (pick(0, 1) == 0) filter.until = Time{} + (1ms * pick(20, 90));
  if (filter.around == 0 && pick(0, 1) == 0) filter.tail = pick(0, 5);
  return filter;
}

}  // namespace

TEST_CASE("a search finds the same lines however the log is read") {
  check_property(
      [] {
        World world{1};
        MemoryLogStore store{world};
        std::vector<LogPiece> lines(static_cast<std::size_t>(pick(0, 80)));
        Time now;
        for (std::size_t index = 0; index < lines.size(); ++index) {
          const Strings shapes{"", "x", "xy", "yx", "zzzzzz", "z", "zz", "y"};
          const bool ends = index + 1 < lines.size() || pick(0, 1) == 0;
          lines[index] = {.bytes = shapes.at(static_cast<std::size_t>(pick(0, 7))) +
                                   (pick(0, 3) == 0 && ends ? "" : std::to_string(index)) +
                                   (ends ? "\n" : ""),
                          .time = now += 1ms};
          store.append({}, lines[index].bytes, now);
        }
        const std::string word = Strings{"", "xy", "x"}.at(static_cast<std::size_t>(pick(0, 2)));
        const LogFilter filter = any_filter(word);
        LogCursor cursor(store, {}, filter, true, static_cast<std::size_t>(pick(1, 200)));
        Strings found;
        for (auto state = cursor.advance(true); state != LogCursor::State::CaughtUp;
             state = cursor.advance(true)) {
          if (state == LogCursor::State::Ready) found.push_back(cursor.pop().bytes);
        }
        RC_ASSERT(found == plain_search(lines, filter, word));
      },
      1000);
}

}  // namespace troupe
