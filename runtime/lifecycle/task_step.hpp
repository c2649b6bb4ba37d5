#pragma once

#include <variant>

#include "runtime/model/changes.hpp"
#include "runtime/model/claim.hpp"
#include "runtime/model/protocol.hpp"
#include "runtime/model/task.hpp"

namespace troupe {

struct Observed {
  std::vector<Observation> replicas;
};

// What a person, or its array, asks of a live task. Only one that waits can be held.
struct Wish {
  enum class Kind : std::uint8_t { Stop, ForceStop, Hold, Release, Update, Revise, Begin, Abandon };

  Kind kind = Kind::Stop;
  UserName by;
  std::optional<Priority> priority;  // Of an update, as is the time limit.
  std::optional<Duration> time_limit;
  Revision revision;
};
constexpr auto names(Wish::Kind /*tag*/) {
  return name_list("stop", "forced stop", "hold", "release", "update", "revision", "turn", "abandonment");
}

// Of the tasks that it depends on, or of its members.
struct Tidings {
  std::vector<Tiding> each;
  Incarnation reader;
};

// Time has passed.
struct Tick {};

using TaskInput =
    std::variant<Offer, Waiting, RoomElsewhere, Preempt, Observed, Contact, Wish, Verdict, Tidings, Tick>;

struct Moment {
  Time now;
  Time awake_since;  // An outage of the controller does not count toward the start deadline.
  Duration start_timeout{};
};

// Applies one input, and adds to `changes` what must be stored before anything acts on the result. An
// input that is stale or repeated changes nothing.
void step(Task& task, const TaskInput& input, const Moment& moment, Changes& changes);
// The same for each in turn. What follows from a run of nodes' messages is worked out once, since that takes
// a pass over all replicas.
void step_through(Task& task, const std::vector<TaskInput>& inputs, const Moment& moment, Changes& changes);

// When the next Tick is due.
std::optional<Time> next_deadline(const Task& task, const Moment& moment);

// Makes a live task from a backup safe to load: none of it is launched until a node or a person vouches.
void distrust(Task& task, RunNumber first_run, Time now, Changes& changes);

}  // namespace troupe
