#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>

#include "runtime/base/result.hpp"
#include "runtime/model/log_parcel.hpp"

namespace troupe {

// A regular expression for single lines.
class LinePattern {
 public:
  enum class Syntax : std::uint8_t { Literal, Regular };
  static Result<LinePattern> compile(const std::string& written, Syntax syntax, bool ignore_case);

  [[nodiscard]] bool matches(std::string_view line) const;
  // In proportion to the most work that one byte can take.
  [[nodiscard]] std::size_t weight() const;

 private:
  struct Compiled;
  std::shared_ptr<const Compiled> compiled_;
};

// A line must pass all of its parts.
struct LogFilter {
  std::string grep;
  std::optional<std::uint64_t> tail;  // Of the lines that the rest leaves.
  std::optional<LinePattern> pattern;
  std::uint32_t around = 0;  // Lines that are kept before and after each that matches.
  std::optional<Time> since;
  std::optional<Time> until;

  [[nodiscard]] bool drops_lines() const { return !grep.empty() || pattern || since || until; }
  [[nodiscard]] bool covers(Time time) const {
    return time >= since.value_or(time) && (!until || time < *until);
  }
  [[nodiscard]] bool matches(std::string_view line) const;
};

// How many bytes of whole lines, at the start of `lines`, neither hold `grep` nor come just before a line
// that may; and then, how far the first that may reaches.
struct Skip {
  std::size_t length = 0;
  std::size_t reach = 0;
};
Skip lines_to_skip(std::string_view lines, const LogFilter& filter);

// Keeps the lines that match, and so many on each side.
template <class Line>
class Neighbours {
 public:
  explicit Neighbours(std::size_t around) : around_(around) {}

  void pass(Line line, bool matches, std::deque<Line>& kept) {
    if (!matches && owed_ == 0) {
      if (around_ != 0) before_.push_back(std::move(line));
      if (before_.size() > around_) before_.pop_front();
      return;
    }
    owed_ = matches ? around_ : owed_ - 1;
    for (Line& earlier : before_) kept.push_back(std::move(earlier));
    before_.clear();
    kept.push_back(std::move(line));
  }

  // Whether the next line is kept in any case.
  [[nodiscard]] bool owes() const { return owed_ != 0; }

 private:
  std::size_t around_;
  std::size_t owed_ = 0;
  std::deque<Line> before_;
};

}  // namespace troupe
