#include "actors/common/meter.hpp"

#include <caf/detail/pretty_type_name.hpp>

#include <algorithm>

namespace troupe {

void Meter::record(TraceLine line, Uptime now) {
  constexpr std::ptrdiff_t most = 4096;
  const std::scoped_lock lock(mutex_);
  lines_.push_back(std::move(line));
  tracing_ = now < watched_until_;
  if (tracing_ && std::ssize(lines_) < most) return;
  const std::ptrdiff_t dropped = tracing_ ? most / 2 : std::ssize(lines_);
  lines_.erase(lines_.begin(), lines_.begin() + dropped);
  first_ += static_cast<std::uint64_t>(dropped);
}

Findings Meter::fetch(std::uint64_t after, Uptime now) {
  const std::scoped_lock lock(mutex_);
  tracing_ = true;
  watched_until_ = now + 5s;
  const std::uint64_t end = first_ + lines_.size();
  const std::uint64_t from = after == 0 ? end : std::clamp(after, first_, end);
  return {.lines = {lines_.begin() + static_cast<std::ptrdiff_t>(from - first_), lines_.end()},
          .missed = after == 0 ? 0 : from - std::min(after, from),
          .next = end};
}

bool Meter::watched(Uptime now) {
  const std::scoped_lock lock(mutex_);
  return now < watched_until_;
}

std::string short_name(const std::type_info& type) {
  std::string name = caf::detail::pretty_type_name(type);
  name = name.substr(0, name.find('<'));
  return name.substr(name.find_last_of(":.") + 1);
}

}  // namespace troupe
