#pragma once

#include <optional>
#include <string>

#include "runtime/model/status.hpp"
#include "runtime/scheduling/placement.hpp"

namespace troupe {

// Why a task is queued.
struct Wait {
  Reason reason = Reason::InsufficientResources;
  std::string summary;  // Stays true while others come and go, so the task records it.
  std::string detail;   // With the numbers of this moment.
  Strings remedies;
  std::optional<std::uint32_t> position;  // From 1; none for a task that can never fit.
};

Wait never_fits(const Shortage& shortage, const TaskPlan& plan);
Wait no_room(const Shortage& shortage, const TaskPlan& plan, const Ledger& ledger);
// It would fit, if nodes that are not ready were, or if their strays were gone.
Wait needs_absent_nodes(const TaskPlan& plan, const Ledger& ledger);
Wait behind(TaskId first);

}  // namespace troupe
