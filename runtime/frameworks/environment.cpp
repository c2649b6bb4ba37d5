#include "runtime/frameworks/environment.hpp"

#include <algorithm>
#include <ranges>

#include "runtime/base/format.hpp"
#include "runtime/frameworks/inheritance.hpp"
#include "runtime/frameworks/workloads.hpp"
#include "runtime/model/bisect.hpp"

namespace troupe {
namespace {

// Defaults that the submitter's environment may override.
StringMap conveniences(const Seat& seat) {
  StringMap env{{"PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"},
                {"PYTHONUNBUFFERED", "1"},
                // The torchrun of PyTorch 1.13 crashes on its own defaults for these two.
                {"PET_REDIRECTS", "1"},
                {"PET_TEE", "1"}};

  // Gloo would otherwise use whatever address the host name resolves to.
  if (!seat.prepared.interface.empty()) env["GLOO_SOCKET_IFNAME"] = seat.prepared.interface;
  if (seat.on_loopback()) env["GLOO_SOCKET_IFNAME"] = "lo";
  return env;
}

StringMap rendezvous(const Gang& gang, const DesiredReplica& replica, Port port) {
  const std::string rank = text("{}", replica.key.replica);
  const std::string size = std::to_string(gang.peers.size());
  const std::size_t gpus = replica.gpus.gpus.size();
  StringMap env{{"MASTER_ADDR", gang.peers.front().address},
                {"MASTER_PORT", text("{}", port)},
                {"NODE_RANK", rank},
                {"PET_MASTER_ADDR", gang.peers.front().address},
                {"PET_MASTER_PORT", text("{}", port)},
                {"PET_NNODES", size},
                {"PET_NODE_RANK", rank},
                {"PET_NPROC_PER_NODE", std::to_string(std::max<std::size_t>(gpus, 1))}};
  // Libraries take RANK as the sign of a distributed run, which a lone command is not.
  if (gang.plan.type == WorkloadType::Command && gang.peers.size() == 1 && !gang.plan.is_probe()) return env;
  env["RANK"] = rank;
  env["WORLD_SIZE"] = size;
  if (gpus == 1) env["LOCAL_RANK"] = "0";
  return env;
}

StringMap workload_variables(const Seat& seat, const DesiredReplica& replica) {
  const Gang& gang = seat.gang;
  const Port port = seat.prepared.port.value_or(Port{});
  switch (gang.plan.type) {
    case WorkloadType::Tensorflow: return tensorflow_variables(seat);
    case WorkloadType::Jax:
      return {{"JAX_COORDINATOR_ADDRESS",
               endpoint_of({.address = gang.peers.front().address, .ports = {port}}, 0)},
              {"JAX_NUM_PROCESSES", std::to_string(gang.peers.size())},
              {"JAX_PROCESS_ID", text("{}", seat.index)}};
    case WorkloadType::Mpi: {
      StringMap env = mpi_variables(seat);
      env.insert({{"MASTER_ADDR", gang.peers.front().address}, {"MASTER_PORT", text("{}", port)}});
      return env;
    }
    case WorkloadType::Ray: return ray_variables(seat);
    case WorkloadType::Service: return {};
    default: return rendezvous(gang, replica, port);
  }
}

std::string workdir_of(const TaskPlan& plan, const Prepared& prepared) {
  if (plan.workdir.starts_with('/')) return plan.workdir;
  if (!plan.surroundings.upload.empty()) return joined_path(prepared.upload(), plan.workdir);
  return joined_path(prepared.image.workdir.empty() ? "/" : prepared.image.workdir, plan.workdir);
}

Command command_of(const Seat& seat) {
  Command command = seat.role().command;
  if (seat.gang.plan.type == WorkloadType::Mpi) command = mpi_command(seat);
  if (seat.gang.plan.type == WorkloadType::Ray) command = ray_command(seat);
  return command;
}

StringMap identity(const Gang& gang, const DesiredReplica& replica, const NodeName& node,
                   const Prepared& prepared) {
  std::uint64_t total_gpus = 0;
  for (const Peer& peer : gang.peers) total_gpus += peer.gpus;
  return {{"TROUPE_TASK", text("{}", replica.key.task)},
          {"TROUPE_ATTEMPT", text("{}", replica.key.attempt)},
          {"TROUPE_REPLICA", text("{}", replica.key.replica)},
          {"TROUPE_REPLICAS", std::to_string(gang.peers.size())},
          {"TROUPE_ROLE", gang.plan.role_of(replica.key.replica).name},
          {"TROUPE_NODE", node.value},
          {"TROUPE_GPUS", std::to_string(replica.gpus.gpus.size())},
          {"TROUPE_TOTAL_GPUS", std::to_string(total_gpus)},
          {"TROUPE_HOSTFILE", prepared.hostfile},
          {"TROUPE_SCRATCH", prepared.scratch},
          {"CUDA_VISIBLE_DEVICES", comma_separated(prepared.visible_gpus.value_or(replica.gpus.gpus))},
          {"CUDA_DEVICE_ORDER", "PCI_BUS_ID"},
          {"TROUPE_ADDRESS", gang.peers.at(replica.key.replica.value).address},
          {"PWD", workdir_of(gang.plan, prepared)}};
}

// `merge` keeps what is already there, so the strongest source comes first.
StringMap variables(const Seat& seat, const DesiredReplica& replica, const NodeName& node) {
  const TaskPlan& plan = seat.gang.plan;
  const Prepared& prepared = seat.prepared;
  StringMap env = identity(seat.gang, replica, node, prepared);
  if (plan.is_probe()) env[probe_program_variable] = prepared.program();
  if (needs_gang_key(plan.type)) env["TROUPE_GANG_KEY"] = prepared.supplies.gang_key;
  for (const auto& [name, port] : named_ports(plan, seat.peer().ports))
    env[port_variable(name)] = text("{}", port);
  env.merge(StringMap(prepared.supplies.secrets));
  env.merge(StringMap(plan.env));
  env.merge(workload_variables(seat, replica));
  if (const auto& account = prepared.account) {
    env.merge(StringMap{{"USER", account->name.value}, {"LOGNAME", account->name.value}});
    if (!prepared.container) env.emplace("HOME", account->home);
  }
  env.merge(inheritable(plan.inherited_env));
  for (const std::string& each : std::views::reverse(prepared.image.env)) {
    if (const auto equals = each.find('='); equals != std::string::npos)
      env.emplace(each.substr(0, equals), each.substr(equals + 1));
  }
  env.merge(conveniences(seat));
  if (plan.type == WorkloadType::Mpi) env["PATH"] += ":" + prepared.tools();
  return env;
}

}  // namespace

std::string port_variable(const std::string& name) {
  std::string variable = "TROUPE_PORT_";
  for (const unsigned char letter : name)
    variable += std::isalnum(letter) != 0 ? static_cast<char>(std::toupper(letter)) : '_';
  return variable;
}

std::string hostfile(const Gang& gang) {
  if (gang.plan.type == WorkloadType::Mpi) return mpi_hostfile(gang);
  std::string content;
  for (const Peer& peer : gang.peers) {
    content.append(peer.address).append(" slots=").append(std::to_string(std::max(peer.gpus, 1U))) += '\n';
  }
  return content;
}

std::string expand(std::string_view word, const StringMap& env) {
  std::string result;
  for (auto open = word.find("$("); open != std::string_view::npos; open = word.find("$(")) {
    result += word.substr(0, open);
    word.remove_prefix(open);
    const auto close = word.find_first_of("$)", 2);
    const bool closed = close != std::string_view::npos && word[close] == ')';
    const auto variable = closed ? env.find(std::string(word.substr(2, close - 2))) : env.end();
    if (variable == env.end()) {
      result += "$(";
      word.remove_prefix(2);
      continue;
    }
    const bool escaped = open > 0 && result.ends_with('$');
    result += escaped ? word.substr(1, close) : variable->second;
    word.remove_prefix(close + 1);
  }
  return result += word;
}

Launch make_launch(const Gang& gang, const DesiredReplica& replica, const NodeName& node,
                   const Prepared& prepared) {
  const Seat seat{.gang = gang, .index = replica.key.replica, .prepared = prepared};
  const Surroundings& around = gang.plan.surroundings;
  const StringMap env = variables(seat, replica, node);
  const Command command = command_of(seat);
  Launch launch{.key = replica.key,
                .script = command.script,
                .workdir = env.at("PWD"),
                .grace = gang.plan.grace,
                .gpus = replica.gpus,
                .account = prepared.account,
                .confinement = prepared.confinement,
                .container = prepared.container,
                .mounts = around.mounts,
                .health_check = around.health_check};
  for (const auto& word : command.argv) launch.argv.push_back(expand(word, env));
  if (command.empty()) launch.argv = prepared.image.argv;
  for (const auto& [name, value] : env) launch.env.push_back(text("{}={}", name, value));
  for (const auto& [name, value] : prepared.supplies.secrets) launch.masked.push_back(value);
  if (needs_gang_key(gang.plan.type)) launch.masked.push_back(prepared.supplies.gang_key);
  if (auto& check = launch.health_check) {
    for (auto& word : check->command.argv) word = expand(word, env);
    check->port = endpoint_of(
        {.address = seat.peer().address, .ports = {named_ports(gang.plan, seat.peer().ports)[check->port]}},
        0);
  }
  return launch;
}

}  // namespace troupe
