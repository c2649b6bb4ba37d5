#pragma once

#include <algorithm>
#include <string>
#include <utility>

#include "runtime/lifecycle/exchange.hpp"
#include "runtime/ports/clock.hpp"

namespace troupe {

// An encoded message from the other end of a link.
struct Frame {
  std::string bytes;
};

inline std::string trace_of(const Frame& frame) {
  return frame.bytes.empty() ? "the connection changed" : std::to_string(frame.bytes.size()) + " bytes";
}

// The other end has had its time to acknowledge, or what could wait has waited long enough.
struct Resend {};

// Has an actor sent Resend while its exchange has anything left to say.
class Reminder {
 public:
  template <class Actor>
  void follow(const Actor& self, const Exchange& exchange, bool just_sent) {
    if (just_sent) lingering_ = false;
    if (std::exchange(heard_, exchange.seen()) != exchange.seen() || exchange.acknowledged()) unanswered_ = 0;
    if (exchange.lingers()) {
      if (!std::exchange(lingering_, true)) timer_ = self.template after<Resend>(linger_for);
    } else if (exchange.acknowledged()) {
      timer_.reset();
    } else if (just_sent) {
      // A peer that is only slow must not be buried in repeats.
      timer_ = self.template after<Resend>(resend_after * (1U << std::min(unanswered_++, 2U)));
    }
  }

 private:
  Lifetime timer_;
  bool lingering_ = false;
  Stamp heard_;
  unsigned unanswered_ = 0;
};

}  // namespace troupe
