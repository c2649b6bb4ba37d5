#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/frameworks/workloads.hpp"

namespace troupe {

namespace {

// As Slurm lists a number for each node: "4(x2),3".
std::string run_lengths(const std::vector<std::int64_t>& counts) {
  Strings runs;
  for (auto first = counts.begin(); first != counts.end();) {
    const auto next = std::find_if(first, counts.end(), [&](std::int64_t count) { return count != *first; });
    runs.push_back(next - first == 1 ? text("{}", *first) : text("{}(x{})", *first, next - first));
    first = next;
  }
  return join(runs, ",");
}

// Scripts connect to these, and a node's name need be in no DNS. On one machine each gets an address of its
// own.
std::string host_of(const Gang& gang, std::uint32_t index) {
  const std::string& address = gang.peers[index].address;
  const bool repeated = index > 0 && address.starts_with("127.") && address == gang.peers.front().address;
  return repeated ? text("127.0.{}.{}", index / 250, 1 + (index % 250)) : address;
}

std::int64_t cpus_of(const Role& role) { return std::max<std::int64_t>(role.resources.cpus / one_cpu, 1); }

void add_layout(StringMap& env, const Seat& seat) {
  const Gang& gang = seat.gang;
  const SlurmJob& job = gang.plan.slurm;
  Strings hosts;
  std::vector<std::int64_t> tasks;
  std::vector<std::int64_t> cpus;
  std::int64_t all_tasks = 0;
  std::int64_t all_gpus = 0;
  for (ReplicaIndex index; index.value < gang.peers.size(); ++index.value) {
    hosts.push_back(host_of(gang, index.value));
    all_tasks += tasks.emplace_back(slots_in(gang, index));
    all_gpus += gang.peers[index.value].gpus;
    cpus.push_back(cpus_of(gang.plan.role_of(index)));
  }
  const auto set = [&](std::initializer_list<const char*> names, const auto& value) {
    for (const char* name : names) env[name] = text("{}", value);
  };
  const Role& role = seat.role();
  set({"SLURM_JOB_NODELIST", "SLURM_NODELIST"}, join(hosts, ","));
  set({"SLURM_JOB_NUM_NODES", "SLURM_NNODES"}, hosts.size());
  set({"SLURM_TASKS_PER_NODE"}, run_lengths(tasks));
  set({"SLURM_JOB_CPUS_PER_NODE"}, run_lengths(cpus));
  set({"SLURMD_NODENAME"}, hosts.at(seat.index.value));
  set({"SLURM_NODEID"}, seat.index);
  set({"SLURM_CPUS_ON_NODE"}, cpus_of(role));
  // Libraries take these as signs of what was asked for.
  if (job.tasks != 0 || role.slots != 0) set({"SLURM_NTASKS", "SLURM_NPROCS"}, all_tasks);
  if (role.slots != 0) set({"SLURM_NTASKS_PER_NODE"}, role.slots);
  if (job.cpus_per_task != 0) set({"SLURM_CPUS_PER_TASK"}, job.cpus_per_task);
  if (job.gpus_per_task != 0) set({"SLURM_GPUS_PER_TASK"}, job.gpus_per_task);
  if (role.resources.memory) set({"SLURM_MEM_PER_NODE"}, role.resources.memory / one_mebibyte);
  if (seat.peer().gpus == 0) return;
  set({"SLURM_GPUS_ON_NODE", "SLURM_GPUS_PER_NODE"}, seat.peer().gpus);
  set({"SLURM_GPUS"}, all_gpus);
}

void add_array(StringMap& env, const Gang& gang) {
  const auto range = parse_array(gang.plan.array);
  if (!gang.member || !range) return;
  const std::vector<std::uint32_t>& all = range->indexes;
  env.insert({{"SLURM_ARRAY_JOB_ID", text("{}", gang.member->array)},
              {"SLURM_ARRAY_TASK_ID", text("{}", gang.member->index)},
              {"SLURM_ARRAY_TASK_COUNT", text("{}", all.size())},
              {"SLURM_ARRAY_TASK_MIN", text("{}", all.front())},
              {"SLURM_ARRAY_TASK_MAX", text("{}", all.back())},
              {"SLURM_ARRAY_TASK_STEP", text("{}", all.size() > 1 ? all[1] - all[0] : 1)}});
}

}  // namespace

StringMap slurm_variables(const Seat& seat, const RunKey& run, const NodeName& node) {
  const Gang& gang = seat.gang;
  // `mpirun` in a script takes Troupe's way to the other nodes, and not Slurm's.
  StringMap env = mpi_variables(seat);
  env.insert({{"OMPI_MCA_ras", "^slurm"},
              {"OMPI_MCA_plm", "rsh"},
              {"MASTER_ADDR", gang.peers.front().address},
              {"MASTER_PORT", text("{}", seat.prepared.port.value_or(Port{}))},
              {"SLURM_JOB_ID", text("{}", run.task)},
              {"SLURM_JOBID", text("{}", run.task)},
              {"SLURM_JOB_NAME", gang.name},
              {"SLURM_JOB_USER", gang.owner.value},
              {"SLURM_JOB_PARTITION", gang.plan.pool.value},
              {"SLURM_CLUSTER_NAME", "troupe"},
              {"SLURM_TOPOLOGY_ADDR", node.value},
              {"SLURM_PROCID", "0"},
              {"SLURM_LOCALID", "0"},
              {"SLURM_TMPDIR", seat.prepared.scratch},
              {"TROUPE_INTERFACE", seat.on_loopback() ? "lo" : seat.prepared.interface}});
  if (!gang.plan.project.empty()) env["SLURM_JOB_ACCOUNT"] = gang.plan.project;
  if (run.attempt.value > 1) env["SLURM_RESTART_COUNT"] = std::to_string(run.attempt.value - 1);
  add_layout(env, seat);
  add_array(env, gang);
  // A login shell sets PATH anew.
  for (const char* tool : {"srun", "scontrol"}) {
    env[text("BASH_FUNC_{}%%", tool)] =
        text(R"(() {{ {} "$@"; }})", shell_words({text("{}/{}", seat.prepared.tools(), tool)}));
  }
  if (seat.index != ReplicaIndex{}) return env;
  const SlurmJob& job = gang.plan.slurm;
  env.insert({{"TROUPE_HOSTS", env["SLURM_JOB_NODELIST"]},
              {"TROUPE_BATCH_OUTPUT", job.output},
              {"TROUPE_BATCH_ERROR", job.error},
              {"TROUPE_BATCH_INPUT", job.input},
              {"TROUPE_BATCH_APPEND", job.append || run.attempt.value > 1 ? "1" : ""}});
  if (job.signal != 0 && gang.time_left) {
    env["TROUPE_BATCH_SIGNAL"] =
        text("{} {} {}", job.signal, std::max(*gang.time_left - job.signal_before, Duration{1s}) / 1ms,
             job.signal_shell ? "shell" : "steps");
  }
  return env;
}

Command slurm_command(const Seat& seat) {
  if (seat.index != ReplicaIndex{}) return mpi_command(seat);
  const Role& role = seat.role();
  Strings argv{seat.prepared.tools() + "/troupe-guest", "batch", endpoint_of(seat.peer(), 0)};
  if (role.command.argv.empty()) argv.push_back(seat.prepared.batch_script());
  argv.insert(argv.end(), role.command.argv.begin(), role.command.argv.end());
  argv.insert(argv.end(), role.own.args.begin(), role.own.args.end());
  return {.argv = std::move(argv)};
}

}  // namespace troupe
