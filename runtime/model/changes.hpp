#pragma once

#include <set>
#include <vector>

#include "runtime/model/task.hpp"

namespace troupe {

// Which of a task's records some steps have changed.
struct Changes {
  bool state = false;
  bool attempt = false;  // The latest.
  std::set<ReplicaIndex> replicas;
  std::vector<Event> events;  // The task's last ones.
};

}  // namespace troupe
