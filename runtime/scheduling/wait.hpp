#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/base/time.hpp"
#include "runtime/model/resources.hpp"
#include "runtime/model/status.hpp"

namespace troupe {

// Something that the scheduler was seen to start, or at least to have room for, on a copy of its state.
struct Remedy {
  std::string message;
  Strings options;      // Of `submit`, if it is another way to submit the task.
  std::string command;  // Or the one that does it, without `troupe`.
};

struct Occupant {
  TaskId task;
  UserName owner;
  Resources resources;
};

// Why a task is queued.
struct Wait {
  Reason reason = Reason::InsufficientResources;
  std::string summary;                    // Stays true while others come and go, so the task records it.
  std::string detail;                     // With the numbers of this moment.
  Strings policies;                       // Those in its way.
  std::optional<std::uint32_t> position;  // From 1; none for a task that holds up no other.
  std::vector<Occupant> occupants;        // The largest holders of what it waits for.
  std::optional<Time> estimated_start;
  std::vector<Remedy> remedies;
};

}  // namespace troupe
