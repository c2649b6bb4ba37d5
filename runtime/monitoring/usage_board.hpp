#pragma once

#include <map>
#include <mutex>

#include "runtime/monitoring/spread.hpp"

namespace troupe {

// The latest usage of each replica, in memory. Any thread may call it.
class UsageBoard {
 public:
  struct Latest {
    NodeName node;
    RunUsage run;
    Time until;  // By the controller's clock.
  };

  // False if it is no news, since a link may repeat a message.
  bool post(Latest latest);
  void forget_before(Time time);

  [[nodiscard]] std::vector<Latest> of(TaskId task) const;

 private:
  mutable std::mutex mutex_;
  std::map<std::pair<TaskId, ReplicaIndex>, Latest> replicas_;
};

}  // namespace troupe
