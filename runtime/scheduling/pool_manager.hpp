#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "runtime/model/claim.hpp"
#include "runtime/model/task.hpp"
#include "runtime/scheduling/ledger.hpp"
#include "runtime/scheduling/wait.hpp"

namespace troupe {

struct PoolDecisions {
  std::vector<Offer> offers;
  std::vector<RoomElsewhere> moves;
  std::vector<Waiting> waits;  // Only those whose reason is new.
};

// One pool's queue: by priority, then by order of submission. Nothing passes a task that waits for room,
// unless the ready nodes could not hold that task even if they were empty.
class PoolManager {
 public:
  explicit PoolManager(PoolName name) : name_(std::move(name)) {}

  void set_node(const Node& node);
  void remove_node(const NodeName& name);
  void set_claim(Claim claim);
  // Offered room counts as held until the task's next claim.
  PoolDecisions decide();

  [[nodiscard]] std::optional<Wait> explain(TaskId task) const;
  [[nodiscard]] const Ledger& ledger() const { return ledger_; }

  [[nodiscard]] std::vector<TaskId> queue() const;
  [[nodiscard]] bool idle() const { return claims_.empty() && ledger_.holdings().empty(); }

 private:
  struct Turn {
    int rank = 0;  // Lower goes first.
    TaskId task;
    friend auto operator<=>(const Turn&, const Turn&) = default;
  };
  struct Entry {
    Claim claim;
    std::string told;
  };

  static Turn turn_of(const Claim& claim);
  void examine_again();
  void find_room_for_movers(PoolDecisions& decisions);
  void offer_in_order(PoolDecisions& decisions);
  void tell(TaskId task, const Wait& wait, PoolDecisions& decisions);
  [[nodiscard]] Wait diagnose(const Claim& claim) const;

  PoolName name_;
  Ledger ledger_;
  std::map<TaskId, Entry> claims_;  // Waiting, or offered and not yet answered.
  std::map<TaskId, Claim> movers_;  // Those that have no room elsewhere yet.
  std::set<TaskId> unexamined_;
  std::set<Turn> queue_;
};

}  // namespace troupe
