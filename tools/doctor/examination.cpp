#include "tools/doctor/examination.hpp"

#include <arpa/inet.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/images/cdi.hpp"
#include "runtime/images/tool.hpp"
#include "runtime/machine/cgroup_tree.hpp"
#include "runtime/machine/machine.hpp"
#include "runtime/posix/disk_use.hpp"
#include "runtime/posix/sockets.hpp"
#include "runtime/sandbox/mounts.hpp"
#include "runtime/tls/issuer.hpp"
#include "runtime/views/cluster_view.hpp"
#include "tools/client/client.hpp"
#include "tools/daemon/late_libraries.hpp"

namespace troupe::doctor {

namespace {

constexpr Duration patience = 5s;

bool present(const Path& path) {
  std::error_code unreadable;
  return std::filesystem::exists(path, unreadable);
}

// Empty if it works.
std::string obstacle_to(const std::function<void()>& attempt) {
  const auto result = guarded(attempt);
  return result ? "" : result.error().message;
}

// For what would change this process.
std::string obstacle_in_child(const std::function<void()>& attempt) {
  Pipe said = make_pipe();
  const pid_t child = said.read ? fork() : -1;
  if (child < 0) return system_failure("cannot start a process").value().message;
  if (child == 0) {
    write_all(said.write.get(), obstacle_to(attempt));
    _exit(0);
  }
  said.write = {};
  const std::string obstacle = read_all(said.read.get(), "a pipe").value_or("");
  int status = 0;
  waitpid(child, &status, 0);
  return obstacle.empty() && status != 0 ? "the attempt was killed" : obstacle;
}

// A home is made when it is first needed, so the folder that would hold it stands in.
void examine_home(const Home& home, Facts& facts) {
  Path folder = home.root;
  while (!present(folder) && folder.has_relative_path()) folder = folder.parent_path();
  facts.home = home.root;
  std::error_code unreadable;
  if (!is_directory(folder, unreadable)) {
    facts.home_obstacle = folder.string() + " is not a folder";
  } else if (access(folder.c_str(), W_OK | X_OK) != 0) {
    facts.home_obstacle = system_failure("cannot write in " + folder.string()).value().message;
  }
  facts.disk = disk_space(folder);
  struct statvfs disk{};
  facts.disk_runs_programs = statvfs(folder.c_str(), &disk) != 0 || (disk.f_flag & ST_NOEXEC) == 0;
}

std::size_t cards_on_bus() {
  std::error_code absent;
  return static_cast<std::size_t>(std::ranges::count_if(
      std::filesystem::directory_iterator("/sys/bus/pci/devices", absent), [](const auto& device) {
        const auto has = [&](const char* file, std::string_view start) {
          return read_file(device.path() / file).value_or("").starts_with(start);
        };
        // NVIDIA, and a display controller.
        return has("vendor", "0x10de") && has("class", "0x03");
      }));
}

void examine_cards(Facts& facts) {
  const std::vector<CardSight> sights = look_at_cards();
  std::vector<std::pair<GpuId, std::string>> wanted;
  for (const CardFacts& found : find_cards()) {
    Card& card = facts.cards.emplace_back(found.card);
    if (card.id.value < sights.size()) card.fault = sights[card.id.value].fault;
    wanted.emplace_back(card.id, found.uuid);
  }
  facts.cards_watched = !nvml_cards().empty();
  facts.cards_on_bus = cards_on_bus();
  facts.cdi_obstacle = obstacle_to([&] { edits_for_cards(wanted); });
}

ControllerFacts::Kind kind_of(const Endpoint& endpoint) {
  using enum ControllerFacts::Kind;
  if (!endpoint.server.empty()) return Remote;
  if (endpoint.system) return Service;
  if (endpoint.is_local_mode()) return LocalMode;
  return present(endpoint.home.authority()) ? OwnController : OwnAgent;
}

Result<StatusView> status_at(const Endpoint& endpoint) {
  return guarded([&] {
    Client client(endpoint);
    client.set_deadline(std::chrono::steady_clock::now() + patience);
    return from_value<StatusView>(client.get("/status"));
  });
}

// Binding without listening disturbs nobody.
PortFacts examine_port(std::uint16_t number, bool for_agents, const std::string& controller_has) {
  PortFacts port{
      .number = number, .for_agents = for_agents, .ours = controller_has.ends_with(text(":{}", number))};
  if (!bind_tcp({htonl(for_agents ? INADDR_ANY : INADDR_LOOPBACK)}, number, true)) {
    port.obstacle = system_failure("cannot listen there").value().message;
  }
  return port;
}

void examine_controller(const Endpoint& endpoint, Facts& facts) {
  const auto status = status_at(endpoint);
  const bool nearby = endpoint.server.empty();
  facts.controller = {.kind = kind_of(endpoint),
                      .place = nearby ? endpoint.home.socket().string() : endpoint.server,
                      .error = status ? std::nullopt : std::optional(status.error()),
                      .absent = nearby && !status && !connect_unix(endpoint.home.socket(), SOCK_STREAM),
                      .version = status ? status->version : ""};
  const StatusView own = status && nearby ? *status : StatusView{};
  facts.ports = {examine_port(7420, false, own.http), examine_port(7421, true, own.listen.value_or(""))};
}

// That of the token, else of the cluster that the home has joined.
std::optional<Certificate> expected_authority(const Patient& patient) {
  const Path kept = Home::locate().membership() / "credential.pem";
  const Credential credential = patient.token.value_or(
      guarded([&] { return from_pem(must(read_file(kept)), kept); }).value_or(Credential{}));
  return credential.chain.empty() ? std::nullopt : std::optional(credential.chain.back());
}

JoinFacts examine_join(const HostPort& address, const std::optional<Certificate>& authority) {
  using enum JoinFacts::Answer;
  const auto socket = connect_tcp(address, patience);
  if (!socket) return {.address = address.describe(), .obstacle = socket.error().message};
  const std::vector<Certificate> chain = presented_by(socket->get(), patience);
  // The API's port shows the authority's certificate too.
  if (chain.size() != 1 || chain.front().value.find(controller_name) == std::string::npos) {
    return {.address = address.describe(), .answer = Stranger};
  }
  const bool expected = !authority || issued_by(chain.front(), *authority);
  return {.address = address.describe(), .answer = expected ? Controller : OtherCluster};
}

}  // namespace

Facts examine(const Patient& patient) {
  Facts facts{.root = geteuid() == 0,
              .missing_library = obstacle_in_child(try_actor_library),
              .jemalloc = has_jemalloc(),
              .namespace_obstacle = obstacle_in_child([] { leave_mount_namespace(Obstacle::MountRefused); })};
  examine_home(Home::locate(), facts);
  for (const char* tool : {"runc", "skopeo", "umoci"}) {
    if (!obstacle_to([&] { find_tool(tool); }).empty()) facts.missing_tools.emplace_back(tool);
  }
  examine_cards(facts);
  facts.unenforced = foresee_cgroups("/").unenforced(!facts.cards.empty());
  examine_controller(patient.endpoint, facts);
  for (const HostPort& address : patient.joins) {
    facts.joins.push_back(examine_join(address, expected_authority(patient)));
  }
  return facts;
}

}  // namespace troupe::doctor
