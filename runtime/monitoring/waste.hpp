#pragma once

#include "runtime/model/plan.hpp"
#include "runtime/monitoring/curves.hpp"

namespace troupe {

enum class Waste : std::uint8_t {
  NodeFault,
  TooManyReplicas,
  OversizedSpec,
  NotTraining,
  SlowReplica,
  Storage,
  Data,
  Communication,
  Unknown
};
constexpr auto names(Waste /*tag*/) {
  return name_list("NodeFault", "TooManyReplicas", "OversizedSpec", "NotTraining", "SlowReplica", "Storage",
                   "Data", "Communication", "Unknown");
}

// One replica, over the time for which its task's GPUs were little used.
struct ReplicaUse {
  ReplicaIndex index;
  NodeName node;
  Cpus cpus;          // That it asked for.
  std::string fault;  // Of its node.
  Curves curves;      // Each GPU apart.
};

struct LikelyCause {
  Waste cause = Waste::Unknown;
  std::string message;
};

// docs/monitoring.md lists the signs of each. `low` is the percentage under which a GPU is little used.
LikelyCause likely_cause(const std::vector<ReplicaUse>& replicas, bool service, double low);

// The time for which its GPUs were measured, less that for which they worked.
double idle_gpu_hours(const Curves& of_replica);

}  // namespace troupe
