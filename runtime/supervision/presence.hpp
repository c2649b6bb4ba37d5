#pragma once

#include <deque>
#include <optional>

#include "runtime/model/config.hpp"
#include "runtime/model/protocol.hpp"
#include "runtime/model/task.hpp"

namespace troupe {

// Whether one node is heard, and since when its leases have surely lapsed. All times are the controller's.
class Presence {
 public:
  // A controller before this one may have just granted `longest_lease`.
  Presence(Uptime start, Duration longest_lease, bool known_silent);

  // So many nodes come back to a controller that has started, and take their turns at its door.
  void expect_among(std::size_t nodes);
  void heard(Uptime now);
  void hung_up() { hung_up_ = true; }
  // From the agent's heartbeat. Until it has taken up a shorter beat, it is judged by its own.
  void renewal(const Renewal& renewal);
  void granted(Uptime asked_at, Duration length, Uptime now);
  // Called at every heartbeat or sooner. A late call shows that the controller itself stood still.
  void tick(Uptime now, const ClusterSettings& settings);
  // While the controller suspects itself, and for a lease afterwards, no node is given up.
  void doubt(bool doubting, Uptime now, const ClusterSettings& settings);

  // Fills in `reach`, `lapsed` and `lost`.
  [[nodiscard]] Contact judge(Uptime now, const ClusterSettings& settings) const;
  [[nodiscard]] Uptime last_heard() const { return heard_at_; }
  [[nodiscard]] bool doubting() const { return doubting_; }
  // Of those that may still be in force.
  [[nodiscard]] Duration longest_lease(Uptime now) const;

 private:
  struct Lease {
    std::optional<Uptime> asked_at;  // On the agent's clock; unknown for that of an earlier controller.
    Duration length{};
    Uptime ends;
  };

  Uptime heard_at_;
  Uptime ticked_at_;
  Uptime excused_until_;
  Duration agents_beat_{};
  Duration time_to_return_{};
  Duration tick_period_{};
  bool ever_heard_ = false;
  bool hung_up_;
  bool doubting_ = false;
  std::deque<Lease> leases_;
};

// Whether most nodes fell silent together. Each entry is when one silent node was last heard.
bool suspects_controller(std::vector<Uptime> silences, std::size_t heard, const ClusterSettings& settings);

}  // namespace troupe
