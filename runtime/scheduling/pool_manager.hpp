#pragma once

#include <map>
#include <vector>

#include "runtime/model/config.hpp"
#include "runtime/scheduling/announcer.hpp"

namespace troupe {

// One pool's queue and ledger. A copy costs little, and can be tried on in another thread.
class PoolManager {
 public:
  explicit PoolManager(const Pool& pool) { state_.pool = pool; }

  // Whatever follows happens at this time.
  void advance_to(Time now);
  // `rules` has the cluster file's policies too.
  void configure(const Pool& pool, NodeRules rules);
  void set_node(const Node& node);
  void remove_node(const NodeName& name);
  void set_claim(Claim claim);
  // The oldest first.
  void remember(const PastRun& run);

  // Offered room counts as held until the task's next claim.
  PoolDecisions decide();
  // After `decide`: the tasks whose reason for waiting is new.
  std::vector<Waiting> announce() { return announcer_.announce(state_); }
  // When either may have something new to say, with nothing else having happened.
  [[nodiscard]] std::optional<Time> next_change() const { return next_change_; }
  [[nodiscard]] std::optional<Time> next_announcement() const { return announcer_.next(); }

  // After `decide`. It has no remedies and no estimate; those are `advise`'s.
  [[nodiscard]] std::optional<Wait> explain(TaskId task) const;
  // Null unless it waits.
  [[nodiscard]] const Claim* claim_of(TaskId task) const;
  [[nodiscard]] const PoolState& state() const { return state_; }
  [[nodiscard]] bool idle() const {
    return state_.queue.entries().empty() && state_.ledger.holders().empty();
  }

 private:
  void wait(Claim claim);
  void hold(Claim claim);
  void let_go(TaskId task);
  void break_promises_on(const NodeName& node);
  void note_departure(const NodeName& node, std::optional<Time> at);
  void favour_preemptors();
  void place_probes(PoolDecisions& decisions);
  void find_room_for_movers(PoolDecisions& decisions);

  PoolState state_;
  Announcer announcer_;
  std::map<NodeName, Time> departures_;
  std::map<TaskId, Claim> movers_;  // Those that have no room elsewhere yet.
  std::set<TaskId> preemptors_;     // As their victims name them.
  std::set<TaskId> probes_;         // That may be in the queue.
  bool changed_ = false;
  std::optional<Time> next_change_;
};

}  // namespace troupe
