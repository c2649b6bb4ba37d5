#pragma once

#include <algorithm>
#include <optional>

#include "runtime/model/protocol.hpp"

namespace troupe {

// How long a side waits for its state to be acknowledged before it sends it again.
inline constexpr Duration resend_after = 1s;
// How long an acknowledgement, or news that nobody waits for, waits for a message to go along with.
inline constexpr Duration linger_for = 400ms;

enum class Haste : std::uint8_t { None, Soon, Now };

// One side's bookkeeping for exchanging whole states over a link that loses, repeats and reorders.
class Exchange {
 public:
  Exchange(Epoch epoch, Incarnation incarnation)
      : own_{.epoch = epoch, .incarnation = incarnation, .version = 1} {}

  void changed(Haste haste = Haste::Now) {
    ++own_.version;
    due_ = std::max(due_, haste);
  }

  // Whether the message carries a newer state than any before it.
  bool receive(const Header& header);
  // Whether the sender had heard from this very actor. A message that is older than the actor may
  // describe a world that its predecessor has since left behind.
  [[nodiscard]] bool addresses_me(const Header& header) const;

  void introduce() { due_ = Haste::Now; }
  // What was to go soon goes now.
  void hurry() {
    if (lingers()) due_ = Haste::Now;
  }
  void timed_out() {
    if (lingers() || !acknowledged()) due_ = Haste::Now;
  }
  [[nodiscard]] bool lingers() const { return due_ == Haste::Soon; }
  [[nodiscard]] bool acknowledged() const { return acknowledged_ == own_; }

  [[nodiscard]] const Stamp& own() const { return own_; }
  [[nodiscard]] const Stamp& seen() const { return seen_; }
  // The header of the next message, if one is due now.
  std::optional<Header> send();

 private:
  Stamp own_;
  Stamp seen_;
  Stamp acknowledged_;
  Haste due_ = Haste::Now;
};

}  // namespace troupe
