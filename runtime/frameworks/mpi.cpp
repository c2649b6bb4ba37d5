#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/frameworks/workloads.hpp"

namespace troupe {
namespace {

// Open MPI names its session folder and shared memory after the host, which replicas may share. mpirun passes
// its own OMPI_* variables on to all ranks, so the first replica sets none of these.
StringMap private_folders(const Seat& seat) {
  const std::string& scratch = seat.prepared.scratch;
  StringMap env{{"TMPDIR", scratch}};
  const bool shares_host =
      &*std::ranges::find(seat.gang.peers, seat.peer().address, &Peer::address) != &seat.peer();
  if (shares_host && !seat.prepared.container) {
    env.insert({{"OMPI_MCA_btl_vader_backing_directory", scratch},
                {"OMPI_MCA_osc_sm_backing_directory", scratch},
                {"OMPI_MCA_osc_rdma_backing_directory", scratch}});
  }
  return env;
}

// mpirun starts all ranks in its $PWD, but each replica has an upload at a path of its own.
Command in_own_upload(Command command) {
  for (const std::string_view launcher : {"mpirun", "mpiexec"}) {
    if (!command.script.empty()) {
      command.script.insert(0, text(R"({0}() {{ env PWD=/proc/self/cwd {0} "$@"; }}; )", launcher));
    } else if (!command.argv.empty() && command.argv.front() == launcher) {
      command.argv.insert(command.argv.begin(), {"env", "PWD=/proc/self/cwd"});
    }
  }
  return command;
}

}  // namespace

// Names and not addresses, since several replicas may be on one machine.
std::string mpi_host(ReplicaIndex replica) {
  return replica == ReplicaIndex{} ? "localhost" : text("troupe-replica-{}", replica);
}

std::string mpi_hostfile(const Gang& gang) {
  std::string content;
  const bool only_launches = lower(gang.plan.roles.front().name) == "launcher" && gang.peers.size() > 1;
  for (ReplicaIndex index{only_launches ? 1U : 0U}; index.value < gang.peers.size(); ++index.value) {
    content += text("{} slots={}\n", mpi_host(index), slots_in(gang, index));
  }
  return content;
}

StringMap mpi_variables(const Seat& seat) {
  StringMap env{{"OMPI_MCA_plm_rsh_agent", "troupe-rsh"},
                {"OMPI_MCA_plm_rsh_no_tree_spawn", "1"},
                {"OMPI_MCA_orte_default_hostfile", seat.prepared.hostfile},
                // As a daemon, orted would take what it has to say out of the replica's log.
                {"OMPI_MCA_orte_leave_session_attached", "1"},
                // The host file's names are in no DNS.
                {"OMPI_MCA_if_base_do_not_resolve", "1"},
                // Every replica on a machine would bind to the same first cores.
                {"OMPI_MCA_hwloc_base_binding_policy", "none"},
                {"OMPI_ALLOW_RUN_AS_ROOT", "1"},
                {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"}};
  env.merge(private_folders(seat));
  if (seat.on_loopback())
    env.insert({{"OMPI_MCA_btl_tcp_if_include", "lo"}, {"OMPI_MCA_oob_tcp_if_include", "lo"}});
  if (seat.index != ReplicaIndex{}) return env;
  Strings peers;
  for (const Peer& peer : seat.gang.peers) peers.push_back(endpoint_of(peer, 0));
  env["TROUPE_PEERS"] = join(peers, ",");
  return env;
}

Command mpi_command(const Seat& seat) {
  if (seat.index != ReplicaIndex{}) {
    return {.argv = {seat.prepared.tools() + "/troupe-guest", "serve", endpoint_of(seat.peer(), 0)}};
  }
  const TaskPlan& plan = seat.gang.plan;
  const bool in_upload = !plan.surroundings.upload.empty() && !plan.workdir.starts_with('/');
  return in_upload ? in_own_upload(seat.role().command) : seat.role().command;
}

}  // namespace troupe
