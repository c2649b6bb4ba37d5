#include "runtime/frameworks/workloads.hpp"

#include <algorithm>

#include "runtime/base/format.hpp"

namespace troupe {

Result<> arrange_roles(TaskPlan& plan, bool named) {
  if (plan.type == WorkloadType::Ray) return arrange_ray(plan, named);
  // Rank 0 hosts the rendezvous, whatever the order of the keys.
  std::ranges::stable_partition(plan.roles, [&](const Role& role) {
    const std::string name = lower(role.name);
    return name == "master" || name == "chief" || (name == "launcher" && plan.type == WorkloadType::Mpi);
  });
  return plan.type == WorkloadType::Tensorflow ? arrange_tensorflow(plan) : Result<>{};
}

bool has_built_in_command(WorkloadType type, const std::string& role) {
  return type == WorkloadType::Ray && lower(role) != "submitter";
}

std::optional<ReplicaIndex> decider_of(const TaskPlan& plan) {
  if (plan.type == WorkloadType::Ray) return ReplicaIndex{plan.replica_count() - 1};
  const bool first = plan.type == WorkloadType::Tensorflow || plan.type == WorkloadType::Mpi;
  return first ? std::optional(ReplicaIndex{}) : std::nullopt;
}

bool ends_by_itself(const TaskPlan& plan, ReplicaIndex replica) {
  return plan.type == WorkloadType::Tensorflow && lower(plan.role_of(replica).name) != "ps";
}

std::vector<Port> ports_wanted(const TaskPlan& plan, ReplicaIndex replica) {
  std::vector<Port> ports;
  if (plan.type == WorkloadType::Tensorflow || plan.type == WorkloadType::Mpi) ports.resize(1);
  if (plan.type == WorkloadType::Ray) ports.resize(ray_port_count(plan.role_of(replica)));
  for (const auto& [name, port] : plan.surroundings.ports) ports.push_back(port);
  return ports;
}

std::map<std::string, Port> named_ports(const TaskPlan& plan, const std::vector<Port>& own) {
  std::map<std::string, Port> ports = plan.surroundings.ports;
  std::size_t next = own.size() - std::min(own.size(), ports.size());
  for (auto& [name, port] : ports) {
    if (next < own.size()) port = own[next++];
  }
  return ports;
}

bool needs_surroundings(const TaskPlan& plan) {
  return plan.surroundings != Surroundings{} ||
         (plan.type != WorkloadType::Command && plan.type != WorkloadType::Pytorch);
}

bool Seat::on_loopback() const {
  return std::ranges::all_of(gang.peers, [](const Peer& each) { return each.address.starts_with("127."); });
}

std::string endpoint_of(const Peer& peer, std::size_t port) {
  const bool ipv6 = peer.address.find(':') != std::string::npos;
  return text("{}:{}", ipv6 ? "[" + peer.address + "]" : peer.address,
              port < peer.ports.size() ? peer.ports[port] : Port{});
}

}  // namespace troupe
