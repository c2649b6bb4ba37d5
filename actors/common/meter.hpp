#pragma once

#include <atomic>
#include <mutex>

#include "runtime/model/probe.hpp"

namespace troupe {

// Counts one actor's messages, across its restarts, and keeps them while somebody watches.
class Meter {
 public:
  std::atomic<std::uint64_t> sent = 0;
  std::atomic<std::uint64_t> handled = 0;

  [[nodiscard]] bool tracing() const { return tracing_; }
  void record(TraceLine line, Uptime now);
  // Also keeps the trace going for a few seconds.
  Findings fetch(std::uint64_t after, Uptime now);
  [[nodiscard]] bool watched(Uptime now);

 private:
  std::atomic<bool> tracing_ = false;
  std::mutex mutex_;
  Uptime watched_until_;
  std::vector<TraceLine> lines_;
  std::uint64_t first_ = 1;  // The number of the first of them.
};

// "Offer" for troupe::Offer, and "Loaded" for any Loaded<T>.
std::string short_name(const std::type_info& type);

}  // namespace troupe
