#include "tools/daemon/local_mode.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/base/version.hpp"
#include "runtime/logging/log.hpp"
#include "runtime/posix/sockets.hpp"
#include "tools/daemon/listeners.hpp"
#include "tools/daemon/local_cluster.hpp"
#include "tools/home/home_lock.hpp"
#include "tools/http/server.hpp"

namespace troupe {
namespace {

std::string describe(const ClusterConfig& config) {
  std::size_t gpus = 0;
  std::size_t simulated = 0;
  for (const Node& node : config.nodes) {
    gpus += node.capacity.gpus.size();
    simulated += std::ranges::count(node.capacity.gpus, true, &Gpu::simulated);
  }
  return text("{} and {}{}", counted(config.nodes.size(), "node"), counted(gpus, "GPU"),
              simulated == 0 ? "" : text(" ({} simulated)", simulated));
}

// Whether it has had no client and no task for a second. If so, it takes no more submissions.
bool close_if_idle(LocalCluster& cluster, Service& service, const HttpServer& server, int& quiet_checks) {
  const auto idle = [&] { return server.connections() == 0 && cluster.live_tasks().empty(); };
  quiet_checks = idle() ? quiet_checks + 1 : 0;
  if (quiet_checks < 5) return false;
  service.closed = true;
  cluster.core().settle();
  service.closed = idle();
  return service.closed;
}

std::size_t serve(const LocalOptions& options, const std::function<void(const std::string&)>& ready) {
  const Home& home = options.home;
  Requests requests;
  check_home(home, Daemon::Local);
  const HomeLock lock = must(lock_home(home, options.on_demand ? Tenancy::Passing : Tenancy::Lasting));
  settle_in(home, lock, options.foreground);
  TcpListener tcp = listen_for_http(options.http, true);
  if (!tcp.loopback) {
    throw Failure(Fault::Invalid, text("--http: {} is not a loopback address, and local mode has no TLS; use "
                                       "127.0.0.1 and an SSH tunnel, or `troupe controller`",
                                       printable(options.http.value_or(""))));
  }
  // Clients that come while the store opens wait in the socket's queue. Only root can run others' tasks.
  Fd socket = listen_in_home(home, geteuid() == 0);
  const Lifetime socket_file = on_drop([&] { unlink(home.socket().c_str()); });

  LocalCluster cluster(home, lock, options.shape, false);
  Service& service = cluster.core().service();
  service.shut_down = [&] { requests.ask_down(); };
  service.identity.http = "http://" + tcp.address.describe();
  service.identity.mode = options.on_demand ? "on-demand" : "local";
  if (options.on_demand) {
    cluster.make_room_for_live_tasks();
    service.before_submit = [&](const TaskPlan& plan) { cluster.make_room_for(plan); };
  }

  const std::string greeting = text("Troupe {} is up, as process {}, with {}.", version(), getpid(),
                                    describe(*service.system->config()));
  const HttpServer server(service, {.local = std::move(socket), .tcp = std::move(tcp.socket)});
  log_info(greeting);
  ready(greeting);

  auto request = Requests::Kind::None;
  for (int quiet_checks = 0; request == Requests::Kind::None;) {
    request = requests.wait(options.on_demand ? std::optional(200ms) : std::nullopt);
    if (options.on_demand && request == Requests::Kind::None &&
        close_if_idle(cluster, service, server, quiet_checks)) {
      break;
    }
  }
  service.closed = true;
  if (request == Requests::Kind::Down) {
    cluster.stop_all(service.household.host, [&] { return requests.signalled(); });
  }
  log_info("Troupe is ending.");
  return cluster.live_tasks().size();
}

}  // namespace

Result<std::size_t> run_local_mode(const LocalOptions& options,
                                   const std::function<void(const std::string&)>& ready) {
  return guarded([&] { return serve(options, ready); });
}

Result<std::size_t> stop_orphans(const Home& home) {
  return guarded([&]() -> std::size_t {
    if (!std::filesystem::exists(home.store())) return 0;
    const Requests requests;
    check_home(home, Daemon::Local);
    const HomeLock lock = must(lock_home(home, Tenancy::Lasting));
    settle_in(home, lock, true);
    LocalCluster cluster(home, lock, {}, true);
    const std::size_t count = cluster.live_tasks().size();
    cluster.stop_all(user_name(geteuid()), [&] { return requests.signalled(); });
    if (requests.signalled()) throw Failure(Fault::Conflict, "interrupted; some tasks may still be running");
    return count;
  });
}

}  // namespace troupe
