#pragma once

#include <algorithm>
#include <map>
#include <string>

#include "runtime/base/time.hpp"

namespace troupe {

// A bucket of tokens for each key.
class Throttle {
 public:
  // Whether the key may go on, at `rate` a second after a first `burst`.
  bool admit(const std::string& key, double rate, double burst, Uptime now) {
    // One that is full again says nothing, and need not be kept.
    if (now >= tidy_at_) {
      std::erase_if(full_at_, [&](const auto& bucket) { return bucket.second <= now; });
      tidy_at_ = now + 10s;
    }
    Uptime& full_at = full_at_[key];
    const Uptime next = std::max(full_at, now) + of_seconds(1 / rate);
    if (next - now > of_seconds(burst / rate)) return false;
    full_at = next;
    return true;
  }

 private:
  std::map<std::string, Uptime> full_at_;
  Uptime tidy_at_;
};

}  // namespace troupe
