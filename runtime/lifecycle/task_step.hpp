#pragma once

#include <variant>
#include <vector>

#include "runtime/model/changes.hpp"
#include "runtime/model/claim.hpp"
#include "runtime/model/protocol.hpp"

namespace troupe {

struct Observed {
  std::vector<Observation> replicas;
};

struct StopRequest {
  UserName by;
};

// Time has passed.
struct Tick {};

using TaskInput = std::variant<Offer, Waiting, Observed, StopRequest, Verdict, Tick>;

struct Moment {
  Time now;
  Time awake_since;  // An outage of the controller does not count toward the start deadline.
  Duration start_timeout{};
};

// Applies one input, and adds to `changes` what must be stored before anything acts on the result. An
// input that is stale or repeated changes nothing.
void step(Task& task, const TaskInput& input, const Moment& moment, Changes& changes);

// When the next Tick is due.
std::optional<Time> next_deadline(const Task& task, const Moment& moment);

}  // namespace troupe
