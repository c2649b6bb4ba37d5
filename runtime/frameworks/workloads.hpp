#pragma once

#include <optional>

#include "runtime/base/result.hpp"
#include "runtime/model/protocol.hpp"

namespace troupe {

// What differs between the workload types. docs/workloads.md is the manual.

inline constexpr Duration default_ray_hold = 600s;

// Checks the roles' names, puts the roles in the order of their ranks, and adds those that the type needs.
// `named` says whether the task wrote them itself.
Result<> arrange_roles(TaskPlan& plan, bool named);

// Whether Troupe gives a role of this name its command, unless the role has one of its own.
bool has_built_in_command(WorkloadType type, const std::string& role);

// The replica whose end is the task's, where the others only serve it.
std::optional<ReplicaIndex> decider_of(const TaskPlan& plan);

// Whether a replica is expected to end by itself soon after the decider.
bool ends_by_itself(const TaskPlan& plan, ReplicaIndex replica);

// Those that the type needs, and then the named ones; 0 is any.
std::vector<Port> ports_wanted(const TaskPlan& plan, ReplicaIndex replica);

// The named ones among the ports that a replica got.
std::map<std::string, Port> named_ports(const TaskPlan& plan, const std::vector<Port>& own);

// Only the first replica runs the command, and starts processes in the others.
constexpr bool has_launcher(WorkloadType type) {
  return type == WorkloadType::Mpi || type == WorkloadType::Slurm;
}

constexpr bool needs_gang_key(WorkloadType type) { return has_launcher(type) || type == WorkloadType::Ray; }

// How many processes a launcher starts in a replica.
std::uint32_t slots_in(const Gang& gang, ReplicaIndex replica);

// With the role's own image, and only the mounts that it or its init steps have.
Surroundings surroundings_of(const TaskPlan& plan, const Role& role);
// The replica that looks up the task's image for all that use it.
ReplicaIndex image_resolver(const TaskPlan& plan);

// Whether an agent that knows only commands and variables would run something else than it asks for.
bool needs_surroundings(const TaskPlan& plan);
// The same for what came with imported files: arrays, batch scripts, files, and what only some roles have.
bool needs_imports(const TaskPlan& plan);

// One replica, as it is about to be launched.
struct Seat {
  const Gang& gang;
  ReplicaIndex index;
  const Prepared& prepared;

  [[nodiscard]] const Role& role() const { return gang.plan.role_of(index); }
  [[nodiscard]] const Peer& peer() const { return gang.peers.at(index.value); }
  [[nodiscard]] bool on_loopback() const;
};

// ADDRESS:PORT, of the peer's own port of that number.
std::string endpoint_of(const Peer& peer, std::size_t port);

// tensorflow.cpp
Result<> arrange_tensorflow(TaskPlan& plan);
StringMap tensorflow_variables(const Seat& seat);

// mpi.cpp
std::string mpi_host(ReplicaIndex replica);
std::string mpi_hostfile(const Gang& gang);
StringMap mpi_variables(const Seat& seat);
Command mpi_command(const Seat& seat);

// slurm.cpp
StringMap slurm_variables(const Seat& seat, const RunKey& run, const NodeName& node);
Command slurm_command(const Seat& seat);

// ray.cpp
Result<> arrange_ray(TaskPlan& plan, bool named);
std::size_t ray_port_count(const Role& role);
StringMap ray_variables(const Seat& seat);
Command ray_command(const Seat& seat);

}  // namespace troupe
