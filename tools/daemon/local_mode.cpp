#include "tools/daemon/local_mode.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "runtime/base/format.hpp"
#include "runtime/base/version.hpp"
#include "runtime/logging/log.hpp"
#include "runtime/posix/sockets.hpp"
#include "tools/daemon/local_cluster.hpp"
#include "tools/daemon/tcp_listener.hpp"
#include "tools/home/home_lock.hpp"
#include "tools/http/server.hpp"

namespace troupe {
namespace {

// What the main thread waits for. It must be made before any thread, since threads inherit its mask.
class Requests {
 public:
  enum class Kind : std::uint8_t { None, Signal, Down };

  Requests() : down_(eventfd(0, EFD_CLOEXEC)) {
    sigset_t signals;
    sigemptyset(&signals);
    for (const int signal : {SIGTERM, SIGINT}) sigaddset(&signals, signal);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    signals_ = Fd(signalfd(-1, &signals, SFD_CLOEXEC));
    for (const int signal : {SIGPIPE, SIGXFSZ}) std::ignore = std::signal(signal, SIG_IGN);
  }

  void ask_down() const { eventfd_write(down_.get(), 1); }

  [[nodiscard]] Kind wait(std::optional<std::chrono::milliseconds> timeout) const {
    std::array<pollfd, 2> fds{{{signals_.get(), POLLIN, 0}, {down_.get(), POLLIN, 0}}};
    poll(fds.data(), fds.size(), timeout ? static_cast<int>(timeout->count()) : -1);
    if (fds[0].revents != 0) return Kind::Signal;
    return fds[1].revents != 0 ? Kind::Down : Kind::None;
  }

  [[nodiscard]] bool signalled() const { return wait(0ms) == Kind::Signal; }

 private:
  Fd signals_;
  Fd down_;
};

// The lock is never released: `down` takes its release as the sign that this process has ended.
void occupy(const Home& home, bool passing, bool echo) {
  must(lock_home(home, passing)).release();
  must(start_logging(home.log(), echo));
  // Each running replica and each client takes a descriptor.
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = std::max(files.rlim_cur, std::min<rlim_t>(files.rlim_max, 65536));
  setrlimit(RLIMIT_NOFILE, &files);
}

Identities identities_of(const Home& home) {
  std::string token(trim(read_file(home.token()).value_or("")));
  if (token.size() < 32) {
    token = SystemRandom().token();
    must(write_file(home.token(), token + "\n"));
  }
  const Principal owner{.user = user_name(geteuid()), .administrator = true};
  const auto of_user = [owner](uid_t user) {
    return user == geteuid() ? owner : Principal{.user = user_name(user), .administrator = user == 0};
  };
  return {.of_user = of_user, .token = token, .token_holder = owner};
}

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
  cluster.settle();
  service.closed = idle();
  return service.closed;
}

std::size_t serve(const LocalOptions& options, const std::function<void(const std::string&)>& ready) {
  const Home& home = options.home;
  const Requests requests;
  occupy(home, options.on_demand, options.foreground);
  TcpListener tcp = must(listen_http(options.http));
  Identities identities = identities_of(home);
  const UserName owner = identities.token_holder.user;
  // Clients that come while the store opens wait in the socket's queue.
  Fd socket = listen_unix(home.socket(), SOCK_STREAM);
  if (!socket) throw Failure(system_failure("cannot listen on " + home.socket().string()).value());
  const Lifetime socket_file = on_drop([&] { unlink(home.socket().c_str()); });

  Service service;
  LocalCluster cluster(home, options.shape, false);
  service.system = &cluster.system();
  service.store = &cluster.store();
  service.logs = &cluster.logs();
  service.clock = &cluster.clock();
  service.config = cluster.config();
  service.home_folder = home_folder();
  service.shut_down = [&] { requests.ask_down(); };
  service.identity = {.pid = {getpid()},
                      .version = std::string(version()),
                      .http = tcp.url,
                      .socket = home.socket(),
                      .home = home.root,
                      .cluster = cluster.config().name,
                      .mode = options.on_demand ? "on-demand" : "local",
                      .started_at = cluster.clock().now()};
  if (options.on_demand) {
    cluster.make_room_for_live_tasks();
    service.before_submit = [&](const TaskPlan& plan) { cluster.make_room_for(plan); };
  }

  const std::string greeting =
      text("Troupe {} is up, as process {}, with {}.", version(), getpid(), describe(service.config));
  const HttpServer server(service, std::move(identities), std::move(socket), std::move(tcp.socket));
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
  if (request == Requests::Kind::Down) cluster.stop_all(owner, [&] { return requests.signalled(); });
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
    occupy(home, false, true);
    LocalCluster cluster(home, {}, true);
    const std::size_t count = cluster.live_tasks().size();
    cluster.stop_all(user_name(geteuid()), [&] { return requests.signalled(); });
    if (requests.signalled()) throw Failure(Fault::Conflict, "interrupted; some tasks may still be running");
    return count;
  });
}

}  // namespace troupe
