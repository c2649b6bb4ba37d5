#include "runtime/monitoring/log_reader.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/base/text.hpp"
#include "runtime/model/log_signs.hpp"

namespace troupe {
namespace {

constexpr std::size_t longest_line = 2048;
constexpr std::size_t longest_quote = 160;
constexpr std::size_t most_remembered = 1024;
constexpr unsigned longest_report = 500;

std::size_t digest(const std::string& text) { return std::hash<std::string>{}(text); }

// Without the sequences that colour it or move the cursor.
std::string plain(std::string_view line) {
  std::string kept;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (line.substr(at, 2) != "\x1b[") {
      kept += line[at];
      continue;
    }
    at = line.find_first_not_of("0123456789;?", at + 2);
    if (at == std::string_view::npos) break;
  }
  return std::string(trim(kept));
}

}  // namespace

LogReader::LogReader(const std::string& progress_pattern) {
  if (progress_pattern.empty()) return;
  if (auto pattern = ProgressPattern::compile(progress_pattern)) pattern_ = std::move(*pattern);
}

bool LogReader::read(std::string_view bytes) {
  bool progress = false;
  while (!bytes.empty()) {
    const auto end = bytes.find_first_of("\r\n\b");
    open_line_ += bytes.substr(0, std::min(end, longest_line - open_line_.size()));
    if (end == std::string_view::npos) {
      // A bar stays open until it is redrawn. A row of dots stays open while it grows.
      const bool bar = open_line_.ends_with("/s]") || open_line_.ends_with("/it]");
      if (bar) return take_line(std::exchange(open_line_, {})) || progress;
      return progress || (bytes.find_first_not_of(".#=*") == std::string_view::npos);
    }
    progress = take_line(std::exchange(open_line_, {})) || progress;
    bytes.remove_prefix(end + 1);
  }
  return progress;
}

bool LogReader::take_line(std::string_view written) {
  const std::string text = plain(written);
  if (text.empty()) return false;
  last_line_ = text.substr(0, longest_quote);
  if (reports_collective_timeout(text)) {
    timeout_lines_ = longest_report;
    return false;
  }
  if (timeout_lines_ > 0) --timeout_lines_;
  const ParsedLine line = parse_line(text, pattern_);
  if (!line.counters.empty()) {
    if (!advances(line)) return false;
    count(line);
    return true;
  }
  // Until a program shows steps, a changing number may be all that it has to show.
  if (seen_.size() >= most_remembered) seen_.clear();
  const bool reworded = seen_.insert(digest(line.wording)).second;
  return (!steps_.shown() && seen_.insert(digest(line.wording + line.numbers)).second) || reworded;
}

// Counters may begin again, with each epoch, so only the latest are known to be repeats.
bool LogReader::advances(const ParsedLine& line) {
  if (counters_.size() >= most_remembered) counters_.clear();
  auto& last = counters_[digest(line.wording)];
  const std::size_t now = digest(line.counters);
  if (now == last[0] || now == last[1]) return false;
  last = {now, last[0]};
  return true;
}

void LogReader::count(const ParsedLine& line) {
  if (line.loss) steps_.loss = std::isfinite(*line.loss) ? line.loss : std::nullopt;
  if (line.loss) losses_.add(Spread::of(*line.loss));
  if (line.source == StepSource::None || line.source < steps_.source) return;
  if (std::exchange(steps_.source, line.source) != line.source) steps_.first = line.step;
  steps_.last = line.step;
  timeout_lines_ = 0;
}

}  // namespace troupe
