#pragma once

#include <cstdint>

#include "runtime/model/plan.hpp"
#include "runtime/model/status.hpp"

// What a Task and its Pool tell each other.
namespace troupe {

// Names the two actors that agreed on a claim. An offer counts only while both still live, so one that a
// crashed Pool left behind, or that was meant for a crashed Task, is never taken.
struct Ticket {
  Incarnation pool;
  Incarnation task;
  friend bool operator==(const Ticket&, const Ticket&) = default;
};

// All that a task wants of a pool. Each claim replaces the one before.
struct Claim {
  // Moving: it holds room, some of it on a node whose lease has lapsed, and asks whether it would fit
  // elsewhere.
  enum class Kind : std::uint8_t { Nothing, Waiting, Holding, Moving };

  TaskId task;
  Ticket ticket;
  Kind kind = Kind::Nothing;
  Priority priority = Priority::Medium;
  bool returning = false;  // It has had an attempt, and goes ahead of its priority's queue.
  SharedPlan plan;
  Placement placement;  // What it holds.
};

struct Waiting {
  TaskId task;
  Reason reason = Reason::None;
  std::string message;
};

// The answer to Moving. The room is kept until the task's next claim.
struct RoomElsewhere {
  TaskId task;
  Ticket ticket;
};

struct Offer {
  TaskId task;
  Ticket ticket;
  PoolName pool;
  Placement placement;
};

}  // namespace troupe
