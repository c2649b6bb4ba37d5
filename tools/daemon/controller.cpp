#include "tools/daemon/controller.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "persistence/logs/log_intake.hpp"
#include "persistence/records/cluster.hpp"
#include "persistence/records/tasks.hpp"
#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/base/version.hpp"
#include "runtime/logging/log.hpp"
#include "runtime/remote/gateway.hpp"
#include "tools/daemon/core.hpp"
#include "tools/daemon/listeners.hpp"
#include "tools/http/server.hpp"
#include "tools/service/audit.hpp"
#include "tools/service/catalog.hpp"

namespace troupe {

namespace {

// Empty if a signal came first.
std::optional<HomeLock> take_lock(const ControllerOptions& options, const Requests& requests,
                                  const std::function<void(const std::string&)>& say) {
  if (!options.standby) return must(lock_home(options.home, Tenancy::Lasting));
  for (bool told = false;; told = true) {
    auto lock = lock_home(options.home, Tenancy::Standby);
    if (lock || lock.error().fault != Fault::Conflict) return must(std::move(lock));
    if (!told) {
      say(text("Standing by: this takes over when the controller of {} ends.", options.home.root.string()));
    }
    if (requests.wait(100ms) == Requests::Kind::Signal) return std::nullopt;
  }
}

Credential authority_of(const Home& home, const Snapshot& snapshot) {
  const Path path = home.authority();
  if (!std::filesystem::exists(path)) {
    if (!read_members(snapshot).empty()) {
      throw Failure(
          Fault::Conflict,
          path.string() +
              " is missing, and a new authority would lock every agent out; copy keys/ from a backup");
    }
    must(make_folder(path.parent_path()));
    must(replace_file(path, to_pem(new_authority())));
  }
  Credential authority = from_pem(must(read_file(path)), path);
  if (authority.chain.empty() || authority.key.value.empty()) {
    throw Failure(Fault::Conflict, path.string() + " is damaged; copy it from a backup");
  }
  // For curl and browsers.
  const Path shown = home.root / "ca.pem";
  if (write_file(shown, to_pem({.chain = authority.chain}))) chmod(shown.c_str(), 0644);
  return authority;
}

// Made at each start, so that it names the machine that the controller is on now.
Credential server_credential(const Credential& authority) {
  Strings hosts = own_addresses();
  hosts.insert(hosts.begin(), {controller_name, "localhost"});
  if (parse_address(host_name(), 0, "")) hosts.push_back(host_name());
  const PrivateKey key = new_key();
  return {.key = key,
          .chain = {issue(authority, {.key = public_part(key), .name = controller_name, .hosts = hosts}),
                    authority.chain.at(0)}};
}

ClusterConfig cluster_config(const ClusterRequest& request) {
  ClusterConfig config = config_of(request);
  if (config.name == ClusterSettings{}.name) config.name = "default";
  return config;
}

void join_agent(Core& core, Application application, const PoolName& pool, const Reply<>& done) {
  if (!pool.value.empty() && !core.system().config()->has_pool(pool)) {
    must(check_token(read_token(*core.store().snapshot(), application.token), wall_time()));
    throw Failure(Fault::Invalid,
                  text("--pool: there is no pool {}; add it with `troupe apply`, or name another",
                       in_quotes(pool.value)));
  }
  AuditEntry entry = entry_for(core.service(), {}, application.origin, "joinNode", application.name.value);
  entry.details =
      text("with token {}{}", application.token, application.login_only ? ", as a login machine" : "");
  core.system().join(std::move(application), audited(core.service(), entry, done), entry);
}

Member check_agent(Core& core, const NodeName& name, const KeyDigest& key, const PoolName& pool) {
  const auto member = read_member(*core.store().snapshot(), name);
  must(check_member(member, name, key));
  // A member is not refused for this, since its replicas would go unattended.
  if (!pool.value.empty() && !core.system().config()->has_pool(pool)) {
    log_refusal(text("{} asks for the pool {}, and there is none; it goes to the default", name,
                     in_quotes(pool.value)));
  }
  return member.value_or(Member{});
}

void start_core(Core& core, const ControllerOptions& options, Gateway& gateway) {
  auto stored = read_config(*core.store().snapshot());
  // A standby's file may be older than what was applied since.
  const bool given = options.config && (!options.standby || !stored);
  ClusterConfig config =
      given || !stored ? cluster_config(options.config.value_or(ClusterRequest{})) : *stored;
  const bool was_local = !std::exchange(config.nodes, {}).empty();
  Service& service = core.service();
  service.plan_config = cluster_config;
  service.disconnect = [&](const NodeName& node) { gateway.disconnect(node); };
  service.probe_agent = [&](const NodeName& node, const Question& question, const Reply<Findings>& done) {
    gateway.probe(node, question, done);
  };
  service.spawn = std::bind_front(&Gateway::spawn, &gateway);
  core.start(config, given || was_local, false,
             [&](const NodeName& node) -> Link& { return gateway.link_to(node); });
}

void serve(const ControllerOptions& options, const std::function<void(const std::string&)>& say) {
  const Home& home = options.home;
  const Requests requests;
  const HostPort listen = must(parse_address(options.listen.value_or(":7421"), 7421, "--listen"));
  if (options.http) must(parse_address(*options.http, 7420, "--http"));
  check_home(home, Daemon::Controller);
  const std::optional<HomeLock> lock = take_lock(options, requests, say);
  if (!lock) return;
  settle_in(home, *lock, true);
  TcpListener agents = listen_at(listen);
  TcpListener http = listen_for_http(options.http, false);
  Fd socket = listen_in_home(home, true);
  const Lifetime socket_file = on_drop([&] {
    if (lock->held()) unlink(home.socket().c_str());
  });

  Gateway gateway;
  Core core(home, *lock);
  const Credential authority = authority_of(home, *core.store().snapshot());
  const Credential own = server_credential(authority);
  const bool secure = options.tls || !http.loopback;
  Service& service = core.service();
  service.authority = authority;
  service.identity.mode = "cluster";
  service.identity.listen = agents.address.describe();
  service.identity.http = (secure ? "https://" : "http://") + http.address.describe();
  start_core(core, options, gateway);

  LogIntake intake(home.logs(), [&](const RunKey& run, const NodeName& node) {
    return TaskReader(*core.store().snapshot()).ran_on(run, node);
  });
  HttpServer server(service, {.local = std::move(socket),
                              .tcp = std::move(http.socket),
                              .tls = secure ? std::optional(options.tls.value_or(own)) : std::nullopt});
  const Lifetime opened = on_drop([&] { gateway.close(); });
  gateway.open(std::move(agents.socket), {.authority = authority,
                                          .server = own,
                                          .config = std::bind_front(&System::config, &core.system()),
                                          .join = std::bind_front(join_agent, std::ref(core)),
                                          .check = std::bind_front(check_agent, std::ref(core)),
                                          .welcome = std::bind_front(&System::welcome, &core.system()),
                                          .store_logs = std::bind_front(&LogIntake::take, &intake),
                                          .serve = std::bind_front(&HttpServer::adopt, &server),
                                          .supply = std::bind_front(supply, std::ref(service))});
  const std::string greeting = text(
      "Troupe {} is the controller of {}, as process {}. Agents join at {}, and the API is at {}.", version(),
      core.system().config()->name, getpid(), agents.address.describe(), service.identity.http);
  log_info(greeting);
  say(greeting);

  while (requests.wait(500ms) != Requests::Kind::Signal) {
    if (lock->held()) continue;
    // At once: another controller may be using the store, which must not even be closed.
    log_warning(text("this controller has lost the lock on {}, and ends", home.root.string()));
    _exit(1);
  }
  answer_to([&](const Reply<>& done) { core.system().part(done); }).wait_for(3s);
  log_info("The controller is ending.");
}

}  // namespace

Result<> run_controller(const ControllerOptions& options,
                        const std::function<void(const std::string&)>& say) {
  return guarded([&] { serve(options, say); });
}

}  // namespace troupe
