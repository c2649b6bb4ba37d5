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
                {"PET_NPROC_PER_NODE", std::to_string(slots_in(gang, replica.key.replica))}};
  // Libraries take RANK as the sign of a distributed run, which a lone command is not.
  if (gang.plan.type == WorkloadType::Command && gang.peers.size() == 1 && !gang.plan.is_probe()) return env;
  env["RANK"] = rank;
  env["WORLD_SIZE"] = size;
  if (gpus == 1) env["LOCAL_RANK"] = "0";
  return env;
}

StringMap workload_variables(const Seat& seat, const DesiredReplica& replica, const NodeName& node) {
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
    case WorkloadType::Slurm: return slurm_variables(seat, replica.key, node);
    case WorkloadType::Service: return {};
    default: return rendezvous(gang, replica, port);
  }
}

// One container of a replica, or its program on the node.
struct Part {
  const std::string& name;  // Of its role or init step.
  const Variation& own;
  const ImageConfig& image;
  std::optional<Container> container;
};

std::string workdir_of(const TaskPlan& plan, const Prepared& prepared, const Part& part) {
  const std::string& workdir = part.own.workdir.empty() ? plan.workdir : part.own.workdir;
  if (workdir.starts_with('/')) return workdir;
  if (!plan.surroundings.upload.empty()) return joined_path(prepared.upload(), workdir);
  return joined_path(part.image.workdir.empty() ? "/" : part.image.workdir, workdir);
}

Command command_of(const Seat& seat) {
  Command command = seat.role().command;
  if (seat.gang.plan.type == WorkloadType::Mpi) command = mpi_command(seat);
  if (seat.gang.plan.type == WorkloadType::Ray) command = ray_command(seat);
  if (seat.gang.plan.type == WorkloadType::Slurm) command = slurm_command(seat);
  return command;
}

StringMap identity(const Gang& gang, const DesiredReplica& replica, const NodeName& node,
                   const Prepared& prepared) {
  std::uint64_t total_gpus = 0;
  for (const Peer& peer : gang.peers) total_gpus += peer.gpus;
  const Role& role = gang.plan.role_of(replica.key.replica);
  StringMap env{
      {"TROUPE_TASK", text("{}", replica.key.task)},
      {"TROUPE_ATTEMPT", text("{}", replica.key.attempt)},
      {"TROUPE_REPLICA", text("{}", replica.key.replica)},
      {"TROUPE_REPLICAS", std::to_string(gang.peers.size())},
      {"TROUPE_ROLE", role.name},
      {"TROUPE_ROLE_INDEX", std::to_string(replica.key.replica.value - gang.plan.first_of(role).value)},
      {"TROUPE_NODE", node.value},
      {"TROUPE_GPUS", std::to_string(replica.gpus.gpus.size())},
      {"TROUPE_TOTAL_GPUS", std::to_string(total_gpus)},
      {"TROUPE_HOSTFILE", prepared.hostfile},
      {"TROUPE_SCRATCH", prepared.scratch},
      {"CUDA_VISIBLE_DEVICES", comma_separated(prepared.visible_gpus.value_or(replica.gpus.gpus))},
      {"CUDA_DEVICE_ORDER", "PCI_BUS_ID"},
      {"TROUPE_ADDRESS", gang.peers.at(replica.key.replica.value).address}};
  if (gang.member) {
    env.insert({{"TROUPE_ARRAY", text("{}", gang.member->array)},
                {"TROUPE_ARRAY_INDEX", text("{}", gang.member->index)}});
  }
  for (const auto& [name, port] : named_ports(gang.plan, gang.peers.at(replica.key.replica.value).ports)) {
    env[port_variable(name)] = text("{}", port);
  }
  return env;
}

std::string variable_for(std::string variable, const std::string& name) {
  for (const unsigned char letter : name)
    variable += std::isalnum(letter) != 0 ? static_cast<char>(std::toupper(letter)) : '_';
  return variable;
}

// Replaces `$(NAME)`. The lists of hosts are no variables, since those of a large gang would not fit, and
// are made only if they are asked for.
class Filler {
 public:
  Filler(const Gang& gang, char separator) : gang_(gang), separator_(1, separator) {}

  std::string operator()(const std::string& word, const StringMap& env) {
    if (word.find("$(TROUPE_HOST") == std::string::npos) return expand(word, env);
    if (hosts_.empty()) list_hosts();
    return expand(expand(word, env), hosts_);
  }

 private:
  void list_hosts() {
    hosts_["TROUPE_HOSTLIST"] = hostfile(gang_);
    ReplicaIndex next;
    for (const Role& role : gang_.plan.roles) {
      Strings hosts;
      const std::string& first = gang_.peers.at(next.value).address;
      for (; hosts.size() < role.replicas; ++next.value) {
        hosts.push_back(gang_.plan.type == WorkloadType::Mpi ? mpi_host(next)
                                                             : gang_.peers.at(next.value).address);
      }
      hosts_[host_variable(role.name, false)] = first;
      hosts_[host_variable(role.name, true)] = join(hosts, separator_);
    }
  }

  const Gang& gang_;
  std::string separator_;
  StringMap hosts_;
};

// `merge` keeps what is already there, so the strongest source comes first.
StringMap variables(const Seat& seat, const DesiredReplica& replica, const NodeName& node, const Part& part) {
  const TaskPlan& plan = seat.gang.plan;
  const Prepared& prepared = seat.prepared;
  StringMap env = identity(seat.gang, replica, node, prepared);
  StringMap written = part.own.env;
  written.insert(plan.env.begin(), plan.env.end());
  Filler fill(seat.gang, ',');
  for (auto& [name, value] : written) {
    if (value.find("$(TROUPE_") != std::string::npos) value = fill(value, env);
  }
  env["PWD"] = workdir_of(plan, prepared, part);
  if (plan.is_probe()) env[probe_program_variable] = prepared.program();
  if (needs_gang_key(plan.type)) env["TROUPE_GANG_KEY"] = prepared.supplies.gang_key;
  env.merge(StringMap(prepared.supplies.secrets));
  env.merge(written);
  env.merge(workload_variables(seat, replica, node));
  if (const auto& account = prepared.account) {
    env.merge(StringMap{{"USER", account->name.value}, {"LOGNAME", account->name.value}});
    if (!prepared.container) env.emplace("HOME", account->home);
  }
  env.merge(inheritable(plan.inherited_env));
  for (const std::string& each : std::views::reverse(part.image.env)) {
    if (const auto equals = each.find('='); equals != std::string::npos)
      env.emplace(each.substr(0, equals), each.substr(equals + 1));
  }
  env.merge(conveniences(seat));
  if (plan.type == WorkloadType::Mpi) env["PATH"] += ":" + prepared.tools();
  // Ahead of a real Slurm, whose job this is not.
  if (plan.type == WorkloadType::Slurm) env["PATH"].insert(0, prepared.tools() + ":");
  return env;
}

std::vector<Mount> mounts_of(const Seat& seat, const Part& part) {
  std::vector<Mount> mounts;
  for (Mount mount : seat.gang.plan.surroundings.mounts) {
    if (!mount.is_for(part.name)) continue;
    if (mount.scratch) {
      mount.source = {
          .root = seat.prepared.scratch, .folder = joined_path(mount.name, mount.subpath), .create = true};
    }
    mounts.push_back(std::move(mount));
  }
  return mounts;
}

Launch launch_of(const Seat& seat, const Part& part, const Command& command, const StringMap& env) {
  Launch launch{.script = command.script,
                .argv = command.argv,
                .workdir = env.at("PWD"),
                .account = seat.prepared.account,
                .container = part.container,
                .mounts = mounts_of(seat, part),
                .files = seat.gang.plan.surroundings.files};
  if (command.empty()) launch.argv = part.own.args;
  Filler in_words(seat.gang, ',');
  for (std::string& word : launch.argv) word = in_words(word, env);
  if (command.empty()) {
    const Strings& own = part.image.argv;
    const auto kept =
        static_cast<std::ptrdiff_t>(part.own.args.empty() ? own.size() : part.image.entry_words);
    launch.argv.insert(launch.argv.begin(), own.begin(), own.begin() + kept);
  }
  Filler in_files(seat.gang, '\n');
  for (auto& [path, content] : launch.files) content = in_files(content, {});
  for (const auto& [name, value] : env) launch.env.push_back(text("{}={}", name, value));
  return launch;
}

}  // namespace

std::string port_variable(const std::string& name) { return variable_for("TROUPE_PORT_", name); }

std::string host_variable(const std::string& role, bool all) {
  return variable_for(all ? "TROUPE_HOSTS_" : "TROUPE_HOST_", role);
}

std::string hostfile(const Gang& gang) {
  if (has_launcher(gang.plan.type)) return mpi_hostfile(gang);
  std::string content;
  for (ReplicaIndex index; index.value < gang.peers.size(); ++index.value) {
    content.append(gang.peers[index.value].address)
        .append(" slots=")
        .append(std::to_string(slots_in(gang, index))) += '\n';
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
  const Role& role = seat.role();
  const Part main{
      .name = role.name, .own = role.own, .image = prepared.image, .container = prepared.container};
  const StringMap env = variables(seat, replica, node, main);
  Launch launch = launch_of(seat, main, command_of(seat), env);
  launch.key = replica.key;
  launch.grace = gang.plan.grace;
  launch.gpus = replica.gpus;
  launch.confinement = prepared.confinement;
  launch.health_check = gang.plan.surroundings.health_check;
  for (const auto& [container, image] : prepared.init) {
    const InitStep& step = role.init.at(launch.init.size());
    const Part part{.name = step.name, .own = step.own, .image = image, .container = container};
    launch.init.push_back(launch_of(seat, part, step.command, variables(seat, replica, node, part)));
    launch.init.back().name = step.name;
  }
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
