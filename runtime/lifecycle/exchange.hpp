#pragma once

#include <optional>

#include "runtime/model/protocol.hpp"

namespace troupe {

// How long a side waits for its state to be acknowledged before it sends it again.
inline constexpr Duration resend_after = 500ms;

// One side's bookkeeping for exchanging whole states over a link that loses, repeats and reorders.
class Exchange {
 public:
  Exchange(Epoch epoch, Incarnation incarnation)
      : own_{.epoch = epoch, .incarnation = incarnation, .version = 1} {}

  void changed() {
    ++own_.version;
    due_ = true;
  }

  // Whether the message carries a newer state than any before it.
  bool receive(const Header& header);
  // Whether the sender had heard from this very actor. A message that is older than the actor may
  // describe a world that its predecessor has since left behind.
  [[nodiscard]] bool addresses_me(const Header& header) const;

  void introduce() { due_ = true; }
  void timed_out() { due_ = due_ || !acknowledged(); }
  [[nodiscard]] bool acknowledged() const { return acknowledged_ == own_; }

  [[nodiscard]] const Stamp& own() const { return own_; }
  [[nodiscard]] const Stamp& seen() const { return seen_; }
  // The header of the next message, if one is due.
  std::optional<Header> send();

 private:
  Stamp own_;
  Stamp seen_;
  Stamp acknowledged_;
  bool due_ = true;
};

}  // namespace troupe
