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
  if (const auto role = std::ranges::find(plan.roles, plan.decider, &Role::name); role != plan.roles.end()) {
    return plan.first_of(*role);
  }
  const bool first = plan.type == WorkloadType::Tensorflow || has_launcher(plan.type);
  return first ? std::optional(ReplicaIndex{}) : std::nullopt;
}

bool ends_by_itself(const TaskPlan& plan, ReplicaIndex replica) {
  return plan.type == WorkloadType::Pytorch ||
         (plan.type == WorkloadType::Tensorflow && lower(plan.role_of(replica).name) != "ps");
}

std::vector<Port> ports_wanted(const TaskPlan& plan, ReplicaIndex replica) {
  std::vector<Port> ports;
  if (plan.type == WorkloadType::Tensorflow || has_launcher(plan.type)) ports.resize(1);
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

bool needs_imports(const TaskPlan& plan) {
  const auto varies = [](const Role& role) {
    const auto lists_hosts = [](const std::string& word) {
      const auto has = [&](const char* start) { return word.find(start) != std::string::npos; };
      return has("$(TROUPE_HOST_") || has("$(TROUPE_HOSTS_") || has("$(TROUPE_HOSTLIST)");
    };
    return role.slots != 0 || role.own != Variation{} || !role.init.empty() ||
           std::ranges::any_of(role.command.argv, lists_hosts);
  };
  const auto is_new = [](const Mount& mount) { return mount.scratch || !mount.only.empty(); };
  const auto refers = [](const auto& variable) {
    return variable.second.find("$(TROUPE_") != std::string::npos;
  };
  return plan.type == WorkloadType::Slurm || !plan.array.empty() || !plan.surroundings.files.empty() ||
         std::ranges::any_of(plan.roles, varies) || std::ranges::any_of(plan.surroundings.mounts, is_new) ||
         std::ranges::any_of(plan.env, refers);
}

std::uint32_t slots_in(const Gang& gang, ReplicaIndex replica) {
  const auto nodes = static_cast<std::uint32_t>(gang.peers.size());
  if (const std::uint32_t tasks = gang.plan.slurm.tasks; tasks != 0) {
    return std::max((tasks / nodes) + (replica.value < tasks % nodes ? 1 : 0), 1U);
  }
  if (const std::uint32_t slots = gang.plan.role_of(replica).slots; slots != 0) return slots;
  return gang.plan.type == WorkloadType::Slurm ? 1 : std::max(gang.peers.at(replica.value).gpus, 1U);
}

Surroundings surroundings_of(const TaskPlan& plan, const Role& role) {
  Surroundings around = plan.surroundings;
  if (!role.own.image.empty()) around.image = role.own.image;
  std::erase_if(around.mounts, [&](const Mount& mount) {
    const auto has_it = [&](const InitStep& step) { return mount.is_for(step.name); };
    return !mount.is_for(role.name) && std::ranges::none_of(role.init, has_it);
  });
  return around;
}

ReplicaIndex image_resolver(const TaskPlan& plan) {
  const auto role = std::ranges::find_if(plan.roles, [](const Role& each) { return each.own.image.empty(); });
  return role == plan.roles.end() ? ReplicaIndex{} : plan.first_of(*role);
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
