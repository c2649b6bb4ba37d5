#pragma once

#include <bitset>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runtime/model/failure_rule.hpp"
#include "runtime/model/plan.hpp"
#include "runtime/model/protocol.hpp"
#include "runtime/model/run.hpp"
#include "runtime/model/search.hpp"
#include "runtime/model/status.hpp"

namespace troupe {

enum class Origin : std::uint8_t { User, Probe, Array };
constexpr auto names(Origin /*tag*/) { return name_list("user", "probe", "array"); }

enum class AttemptKind : std::uint8_t { Initial, Restart, Resubmit, Requeue };
constexpr auto names(AttemptKind /*tag*/) { return name_list("initial", "restart", "resubmit", "requeue"); }

// Why a task waits, or why it or one of its attempts ended.
struct Cause {
  Reason reason = Reason::None;
  std::string message;
  std::optional<ReplicaIndex> replica;  // Who is blamed.
  std::optional<NodeName> node;
  std::optional<std::int32_t> exit_code;
  HangStage stage = HangStage::None;
  std::string rule;  // The failure rule that matched, and its advice.
  std::string advice;
  friend bool operator==(const Cause&, const Cause&) = default;
};

struct TaskState {
  TaskId id;
  UserName owner;
  Origin origin = Origin::User;
  std::string key;  // Of idempotency; empty if none was given.
  PlanDigest plan;
  TaskSettings settings;
  Status status = Status::Pending;
  Substatus substatus = Substatus::None;
  std::bitset<names(Status{}).size()> reached;
  Cause cause;
  AttemptNumber attempt;
  RunNumber first_run{1};  // Of its next attempts. A restore raises it past any that may have been used.
  std::uint32_t event_count = 0;
  Time created_at;
  Time updated_at;
  std::optional<Time> started_at;
  std::optional<Time> finished_at;
  PoolName actual_pool;  // Of the latest attempt, as is the spec; empty for its own.
  std::string spec;
  std::optional<TaskId> parent;  // The task that it is a resubmission or a clone of.
  ImageDigest image;             // What its tag stood for when it was first placed.
  bool cloned = false;
  bool awaits_turn = false;   // Its array has not let it queue yet.
  std::uint32_t members = 0;  // Of an array.
  std::vector<Dependency> after;
  std::optional<ArrayPlace> member;
  std::optional<Time> eligible_at;  // When its array and its dependencies ceased to hold it back.
  friend bool operator==(const TaskState&, const TaskState&) = default;

  [[nodiscard]] bool is_array() const { return origin == Origin::Array; }
};

struct Attempt {
  AttemptNumber number;
  AttemptKind kind = AttemptKind::Initial;
  PoolName pool;
  std::vector<NodeName> nodes;  // Each once, in the order of the ranks.
  std::optional<Port> port;
  Time placed_at;
  std::optional<Time> released_at;  // All replicas were prepared, so their commands may start.
  std::optional<Time> started_at;
  std::optional<Time> ending_at;  // Its replicas are being stopped, for `cause`.
  std::optional<Time> finished_at;
  Cause cause;
  bool forced = false;   // Its stop does not wait for a silent node.
  bool excused = false;  // It ended through no fault of its own, so the next one costs no budget.
  Duration frozen_for{};
  std::string spec;
  std::optional<TaskId> preempted_by;
  Headway progress;                // Stored now and then, and when it ends.
  std::vector<NodeName> faulty;    // The nodes that its failure was laid on.
  bool diagnosed = false;          // Its nodes are being probed, or were.
  std::uint32_t earned = 0;        // Retries of each kind, by its length.
  std::optional<Time> retry_at;    // The next attempt does not start before.
  std::optional<Time> decided_at;  // The replica that decides for the gang has ended.
  friend bool operator==(const Attempt&, const Attempt&) = default;
};

// How much of the budget for this kind of attempt is used.
std::uint32_t spent(const std::vector<Attempt>& attempts, AttemptKind kind);
inline bool resubmit_left(const std::vector<Attempt>& attempts, const Recovery& budget) {
  return spent(attempts, AttemptKind::Resubmit) < budget.resubmits;
}

struct Replica {
  ReplicaIndex index;
  RunNumber run{1};
  Slot slot;
  bool prepared = false;
  std::string activity;  // What it is preparing.
  RunStatus process;
  bool unreachable = false;      // Its node is silent, or was when the replica was given up.
  bool unconfirmed = false;      // It came from a backup, and its node has not shown it since.
  std::optional<Sample> sample;  // The latest. It is stored only with an exit.
  std::vector<Port> ports;
  std::uint32_t milestones = 0;    // How many are on record.
  std::uint32_t restarts = 0;      // Of a service's replica, as are the next two: its runs before this one,
  std::uint32_t quick_ends = 0;    // how many of them in a row were short,
  std::optional<Time> not_before;  // and until when it waits for that.
  friend bool operator==(const Replica&, const Replica&) = default;

  [[nodiscard]] ReplicaStatus status() const;
  [[nodiscard]] bool failed() const {
    return status() == ReplicaStatus::Failed || status() == ReplicaStatus::Lost;
  }
  // It was given up with its node, and nobody saw it end.
  [[nodiscard]] bool written_off() const { return unreachable && status() == ReplicaStatus::Lost; }
  // A restored store and its node disagree, so it may have run to its end since the backup.
  [[nodiscard]] bool unaccounted() const { return unconfirmed && status() == ReplicaStatus::Lost; }
};

struct Event {
  Time time;
  std::string reason;
  std::string message;
  std::optional<ReplicaIndex> replica;
  std::optional<NodeName> node;
  std::optional<AttemptNumber> attempt;
  friend bool operator==(const Event&, const Event&) = default;
};

// A Node's word to a task that has replicas there.
struct Contact {
  enum class Reach : std::uint8_t { Unknown, Heard, Silent };

  NodeName node;
  Stamp serial;  // The task quotes it, once it has acted on this.
  Reach reach = Reach::Unknown;
  bool lapsed = false;  // Whatever ran there under a lease is surely frozen.
  bool lost = false;    // It has been silent for node_timeout, or was removed.

  bool evict = false;
  std::vector<Card> failed_cards;

  friend bool operator==(const Contact&, const Contact&) = default;
};
constexpr auto names(Contact::Reach /*tag*/) { return name_list("Unknown", "Heard", "Silent"); }

// What a Task remembers of its live attempt's samples. It is not stored: the nodes say it again.
struct Vigil {
  AttemptNumber attempt;
  std::map<ReplicaIndex, Time> heard_at;
  Time since;  // From then on, all replicas were in sight and free to run.
  Headway progress;
  Time stored_at;
  std::optional<Cause> stall;
  Duration longest_stall{};
  Time prepared_further_at;
  std::map<ReplicaIndex, Uptime> warned_of_storage;  // On the reading of that time.
  bool warned_of_volume = false;
};

struct KnownMember : Tiding {
  bool granted = false;  // It has been given its turn, though it may not have heard yet.
};

struct Task {
  TaskState state;
  SharedPlan plan;
  std::vector<Attempt> attempts;
  std::vector<Replica> replicas;         // Of the latest attempt.
  std::map<NodeName, Contact> contacts;  // Not stored: the nodes say it again.
  Vigil vigil;
  std::vector<KnownMember> members;  // Of an array. Not stored: they are read again.

  // Whether it may yet be placed anew. Its replicas then run under a lease.
  [[nodiscard]] bool may_resubmit() const { return resubmit_left(attempts, plan->recovery); }
  // The attempt that holds room on nodes, if there is one.
  [[nodiscard]] const Attempt* live_attempt() const {
    return attempts.empty() || attempts.back().finished_at ? nullptr : &attempts.back();
  }
};

inline Audience audience_of(const TaskState& state, const TaskPlan& plan) {
  return {.owner = state.owner,
          .project = plan.project,
          .visibility = state.settings.visibility,
          .shared = state.settings.shared};
}

// The Supervisor's judgement of an attempt whose replicas are all gone.
struct Verdict {
  AttemptNumber attempt;
  Status status = Status::Failed;
  Cause cause;
  std::optional<AttemptKind> next;  // If it is tried again; `status` then does not count.
  bool excused = false;
  bool held = false;      // The next attempt waits for an administrator.
  bool diagnose = false;  // It is not final: the nodes are to be probed first.
  Handling handling = Handling::Restart;
  std::vector<NodeName> faulty;
  std::uint32_t earned = 0;
  Duration pause{};          // Before the next attempt starts.
  std::vector<Event> notes;  // How it was reached.
};

}  // namespace troupe
