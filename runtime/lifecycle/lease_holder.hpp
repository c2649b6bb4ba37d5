#pragma once

#include <optional>

#include "runtime/lifecycle/exchange.hpp"

namespace troupe {

// The lease that one node holds, on its own clock.
class LeaseHolder {
 public:
  void receive(const Grant& grant, const Exchange& exchange);
  // Takes up the latest grant if the state that goes with it has arrived. Whether the lease changed.
  bool settle(const Exchange& exchange);
  // The host has passed the lease on to its shims.
  void passed_on(const Grant& grant) { passed_on_ = grant; }

  [[nodiscard]] Renewal renewal(const Exchange& exchange, Uptime now, bool wanted, bool parting) const;
  [[nodiscard]] const Grant& held() const { return held_; }
  [[nodiscard]] Uptime until() const { return held_.asked_at + held_.length; }
  [[nodiscard]] Duration heartbeat() const { return heartbeat_; }

 private:
  std::optional<Grant> offered_;
  Grant held_;
  Grant passed_on_;
  Duration heartbeat_ = 1s;
};

}  // namespace troupe
