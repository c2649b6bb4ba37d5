#include "runtime/monitoring/log_filter.hpp"

#include <re2/re2.h>

#include <cstring>

#include "runtime/base/format.hpp"
#include "runtime/monitoring/patterns.hpp"

namespace troupe {
namespace {

constexpr int heaviest_pattern = 400;

std::size_t find_text(std::string_view bytes, std::string_view wanted) {
  const void* found = memmem(bytes.data(), bytes.size(), wanted.data(), wanted.size());
  return found == nullptr ? std::string_view::npos
                          : static_cast<std::size_t>(static_cast<const char*>(found) - bytes.data());
}

// Of the line that the byte at `at` is in.
std::size_t start_of_line(std::string_view lines, std::size_t at) {
  return at == 0 ? 0 : lines.rfind('\n', at - 1) + 1;
}

}  // namespace

struct LinePattern::Compiled : RE2 {
  using RE2::RE2;
};

Result<LinePattern> LinePattern::compile(const std::string& written, Syntax syntax, bool ignore_case) {
  if (const auto valid = syntax == Syntax::Regular ? check_pattern(written) : Result<>{}; !valid) {
    return failure(valid.error());
  }
  RE2::Options options(RE2::Quiet);
  options.set_literal(syntax == Syntax::Literal);
  options.set_case_sensitive(!ignore_case);
  options.set_never_capture(true);
  LinePattern pattern;
  pattern.compiled_ = std::make_shared<const Compiled>(written, options);
  if (!pattern.compiled_->ok()) return failure(Fault::Invalid, "the text to look for is not valid UTF-8");
  if (pattern.compiled_->ProgramSize() > heaviest_pattern) {
    return failure(
        Fault::Invalid,
        text("the search takes {} steps for each byte, and the limit is {}; shorten it, or write + in "
             "place of a large count",
             pattern.compiled_->ProgramSize(), heaviest_pattern));
  }
  return pattern;
}

bool LinePattern::matches(std::string_view line) const {
  // So that $ is the end of the line, however that is written.
  if (line.ends_with('\n')) line.remove_suffix(1);
  if (line.ends_with('\r')) line.remove_suffix(1);
  return RE2::PartialMatch({line.data(), line.size()}, *compiled_);
}

std::size_t LinePattern::weight() const { return static_cast<std::size_t>(compiled_->ProgramSize()); }

bool LogFilter::matches(std::string_view line) const {
  return (grep.empty() || find_text(line, grep) != std::string_view::npos) &&
         (!pattern || pattern->matches(line));
}

Skip lines_to_skip(std::string_view lines, const LogFilter& filter) {
  lines = lines.substr(0, lines.rfind('\n') + 1);
  const std::size_t reach = std::min(find_text(lines, filter.grep), lines.size());
  std::size_t length = start_of_line(lines, reach);
  for (std::uint32_t line = 0; line < filter.around && length != 0; ++line) {
    length = start_of_line(lines, length - 1);
  }
  return {.length = length, .reach = reach};
}

}  // namespace troupe
