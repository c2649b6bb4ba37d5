#pragma once

#include "runtime/model/invariant.hpp"
#include "tools/trial/evidence.hpp"

namespace troupe::trial {

struct Violation {
  Invariant invariant = Invariant::TaskKept;
  std::string message;
  std::set<TaskId> tasks;
  std::optional<Uptime> at;  // If it has a moment.
};
using Finding = std::optional<Violation>;

// It may be asked at any time, if the evidence has all notes that were written before its latest sighting.
Finding check(const Evidence& evidence);

}  // namespace troupe::trial
