#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/frameworks/workloads.hpp"

namespace troupe {

namespace {

// Only the head has more than the first.
enum OwnPort : std::uint8_t { Raylet, Gcs, Dashboard, Client, HeadPorts };

enum class Part : std::uint8_t { Head, Worker, Submitter };

Part part_of(const Role& role) {
  if (lower(role.name) == "head") return Part::Head;
  return lower(role.name) == "submitter" ? Part::Submitter : Part::Worker;
}

// All nodes use the head's path for their files, and it must be short enough for sockets. So it is a link to
// the scratch folder of the first replica on each machine, which removes it when it is stopped.
constexpr std::string_view link_folder = R"sh(
folder=/tmp/troupe-ray-$(printf %s "$TROUPE_GANG_KEY" | sha256sum | cut -c1-12)
if ln -sn "$TROUPE_SCRATCH" "$folder" 2>/dev/null; then
  ( (trap 'rm -f "$folder"; exit' TERM; while :; do sleep 86400 & wait; done) & )
elif [ "$(stat -c %u "$folder")" != "$(id -u)" ]; then
  echo "troupe: cannot make $folder, which Ray needs" >&2
  exit 1
fi
)sh";

constexpr std::string_view await_port = R"sh(python3 -c '
import socket, sys, time
while True:
    try:
        socket.create_connection(sys.argv[1:], 5).close()
        break
    except OSError:
        time.sleep(0.1)
')sh";

constexpr std::string_view await_nodes = R"sh(python3 -W ignore -c '
import os, ray, time
ray.init(logging_level="ERROR", log_to_driver=False)
while sum(node["Alive"] for node in ray.nodes()) < int(os.environ["TROUPE_REPLICAS"]):
    time.sleep(0.2)
')sh";

// Nodes that start on one machine at the same time pick the same names for their sockets. So each waits for
// the one before it there, or else for the head.
std::string await_turn(const Seat& seat) {
  const std::vector<Peer>& peers = seat.gang.peers;
  std::size_t before = seat.index.value - 1;
  while (before > 0 && peers[before].address != seat.peer().address) --before;
  return text("echo 'troupe: waiting for the Ray node of replica {}'\n{} {} {} || exit", before, await_port,
              peers[before].address, peers[before].ports.at(Raylet));
}

// What Ray would otherwise take from the whole machine.
std::string size_options(const Role& role) {
  // A driver needs a node on its machine, but no work should go there.
  if (part_of(role) == Part::Submitter) return "--num-cpus=0 --num-gpus=0";
  const Resources& size = role.resources;
  std::string options =
      text("--num-cpus={} --num-gpus={}", std::max<std::int64_t>(size.cpus / one_cpu, 1), size.cards());
  if (size.memory == Bytes{}) return options;
  // Ray's own share for objects, and the least that it accepts.
  const std::int64_t objects = std::max(size.memory.value / 10 * 3, 75 * one_mebibyte.value);
  return text("{} --memory={} --object-store-memory={}", options, size.memory.value / 10 * 7, objects);
}

// Later options win.
std::string own_options(const Seat& seat) {
  const StringMap& env = seat.role().own.env;
  const auto options = env.find("TROUPE_RAY_OPTIONS");
  return options == env.end() ? "" : " " + options->second;
}

std::string start_script(const Seat& seat) {
  const Peer& own = seat.peer();
  const std::string start = text(
      "ray start --node-ip-address={} --node-manager-port={} --min-worker-port=0 --max-worker-port=0 "
      "--dashboard-agent-listen-port=0 {}{}",
      own.address, own.ports.at(Raylet), size_options(seat.role()), own_options(seat));
  if (part_of(seat.role()) == Part::Head) {
    return text(R"({}exec {} --block --head --temp-dir="$folder" --port={} --dashboard-host={} )"
                "--dashboard-port={} --ray-client-server-port={}",
                link_folder, start, own.ports.at(Gcs), own.address, own.ports.at(Dashboard),
                own.ports.at(Client));
  }
  const std::string join = text("{} --address={}", start, endpoint_of(seat.gang.peers.front(), Gcs));
  if (part_of(seat.role()) == Part::Worker)
    return text("{}{}exec {} --block", await_turn(seat), link_folder, join);
  return text("{}{}{} >/dev/null || exit\necho 'troupe: waiting for all Ray nodes'\n{}", await_turn(seat),
              link_folder, join, await_nodes);
}

}  // namespace

Result<> arrange_ray(TaskPlan& plan, bool named) {
  std::vector<Role>& roles = plan.roles;
  const auto lacks = [&](Part part) { return std::ranges::count(roles, part, part_of) == 0; };
  const Role small{.resources = {.cpus = {100}}};
  if (lacks(Part::Head)) {
    Role head = named ? small : roles.front();
    head.name = "head";
    head.replicas = 1;
    if (!named && --roles.front().replicas == 0) roles.clear();
    roles.push_back(head);
  }
  if (lacks(Part::Submitter)) roles.emplace_back(small).name = "submitter";
  std::ranges::stable_sort(roles, {}, part_of);
  if (roles.front().replicas == 1 && roles.back().replicas == 1) return {};
  return failure(Fault::Invalid, "Ray has one head and one submitter; make the others workers");
}

std::size_t ray_port_count(const Role& role) { return part_of(role) == Part::Head ? HeadPorts : 1; }

StringMap ray_variables(const Seat& seat) {
  const Peer& head = seat.gang.peers.front();
  return {{"RAY_ADDRESS", endpoint_of(head, Gcs)},
          {"RAY_API_SERVER_ADDRESS", "http://" + endpoint_of(head, Dashboard)},
          {"RAY_AUTH_MODE", "token"},
          {"RAY_AUTH_TOKEN", seat.prepared.supplies.gang_key},
          {"RAY_USAGE_STATS_ENABLED", "0"},
          {"TROUPE_RAY_START", start_script(seat)}};
}

Command ray_command(const Seat& seat) {
  const std::string start = R"(eval "$TROUPE_RAY_START")";
  Command command = seat.role().command;
  if (part_of(seat.role()) != Part::Submitter) return command.empty() ? Command{.script = start} : command;
  const std::string first = text("({}) || exit; ", start);
  if (!command.script.empty()) return {.script = first + command.script};
  if (command.empty()) command.argv = seat.prepared.image.argv;
  command.argv.insert(command.argv.begin(), {"/bin/sh", "-c", first + R"(exec "$@")", "sh"});
  return command;
}

}  // namespace troupe
