#pragma once

#include <bitset>
#include <optional>
#include <string>
#include <vector>

#include "runtime/model/plan.hpp"
#include "runtime/model/run.hpp"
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
  std::uint32_t event_count = 0;
  Time created_at;
  Time updated_at;
  std::optional<Time> started_at;
  std::optional<Time> finished_at;
  friend bool operator==(const TaskState&, const TaskState&) = default;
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
  friend bool operator==(const Attempt&, const Attempt&) = default;
};

struct Replica {
  ReplicaIndex index;
  RunNumber run{1};
  Slot slot;
  bool prepared = false;
  std::string activity;  // What it is preparing.
  RunStatus process;
  friend bool operator==(const Replica&, const Replica&) = default;

  [[nodiscard]] ReplicaStatus status() const;
  [[nodiscard]] bool failed() const {
    return status() == ReplicaStatus::Failed || status() == ReplicaStatus::Lost;
  }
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

struct Task {
  TaskState state;
  SharedPlan plan;
  std::vector<Attempt> attempts;
  std::vector<Replica> replicas;  // Of the latest attempt.

  // The attempt that holds room on nodes, if there is one.
  [[nodiscard]] const Attempt* live_attempt() const {
    return attempts.empty() || attempts.back().finished_at ? nullptr : &attempts.back();
  }
};

// The Supervisor's judgement of an attempt whose replicas are all gone.
struct Verdict {
  AttemptNumber attempt;
  Status status = Status::Failed;
  Cause cause;
};

}  // namespace troupe
