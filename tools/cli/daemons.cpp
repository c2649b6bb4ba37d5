#include <unistd.h>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/posix/system_ports.hpp"
#include "runtime/views/config_view.hpp"
#include "tools/cli/cluster_options.hpp"
#include "tools/cli/output.hpp"
#include "tools/daemon/agent.hpp"
#include "tools/daemon/controller.hpp"
#include "tools/daemon/fleet.hpp"
#include "tools/daemon/lodging.hpp"

// The commands that make and change a cluster of several processes.

namespace troupe {

namespace {

std::optional<Credential> own_certificate(const Arguments& arguments) {
  const auto chain = arguments.get<std::string>("--tls-cert");
  const std::string key = arguments.get<std::string>("--tls-key").value_or(chain.value_or(""));
  if (!chain && arguments.has("--tls-key")) throw Failure(Fault::Invalid, "--tls-key needs --tls-cert");
  if (!chain) return std::nullopt;
  Credential credential{.key = from_pem(read_input(key), key).key,
                        .chain = from_pem(read_input(*chain), *chain).chain};
  if (credential.chain.empty() || credential.chain.size() > 9 || credential.key.value.empty() ||
      !belong_together(credential.key, credential.chain.front())) {
    throw Failure(Fault::Invalid,
                  "--tls-cert must hold a certificate and up to 8 of its issuers, and --tls-key that "
                  "certificate's key");
  }
  return credential;
}

int controller(const Arguments& arguments) {
  must(run_controller({.home = Home::locate(),
                       .listen = arguments.get<std::string>("--listen"),
                       .http = arguments.get<std::string>("--http"),
                       .config = shape_of(arguments).file,
                       .tls = own_certificate(arguments),
                       .standby = arguments.has("--standby")},
                      note));
  return 0;
}

AgentOptions agent_options(const Arguments& arguments) {
  constexpr Rule identifier{.check = check_identifier};
  AgentOptions options{
      .home = Home::locate(),
      .name = arguments.get<NodeName>("--name", identifier),
      .pool = arguments.get<PoolName>("--pool", identifier).value_or(PoolName{}),
      .address = arguments.get<std::string>("--address"),
      .network_group = arguments.get<std::string>("--network-group", {.most = 253}).value_or(""),
      .sizes = shape_of(arguments),
      .shared_account = arguments.has("--shared-account"),
      .login_only = arguments.has("--login-only")};
  if (!arguments.has("--join")) {
    throw Failure(Fault::Invalid,
                  "--join is needed: the controller's address, as its `troupe status` shows it");
  }
  options.controllers = join_addresses(arguments);
  if (options.address && !is_ip_address(*options.address)) {
    throw Failure(Fault::Invalid, text("--address: {} is not an IP address", in_quotes(*options.address)));
  }
  if (const auto scratch = arguments.get<std::string>("--scratch")) {
    options.scratch = std::filesystem::absolute(*scratch);
    if (!std::filesystem::is_directory(options.scratch)) {
      throw Failure(Fault::Invalid, text("--scratch: {} is not a folder", in_quotes(*scratch)));
    }
  }
  if (options.login_only &&
      (options.sizes.given() || arguments.has("--pool") || arguments.has("--scratch"))) {
    throw Failure(Fault::Invalid,
                  "a login machine runs no tasks; leave out --login-only, or its pool and sizes");
  }
  if (options.shared_account && geteuid() == 0) {
    throw Failure(Fault::Invalid,
                  "--shared-account would run everyone's tasks as root; start the agent as the shared user");
  }
  options.token = join_token(arguments);
  return options;
}

int agent(const Arguments& arguments) {
  AgentOptions options = agent_options(arguments);
  const auto allocation =
      options.login_only ? std::nullopt : must(read_allocation(environment_variable, wall_time()));
  // srun may start several on a node, and one is enough.
  if (allocation && !allocation->first) return 0;
  if (allocation) lodge_in(*allocation, options, note);
  must(run_agent(options, note));
  return 0;
}

int simulate_agents(const Arguments& arguments) {
  const auto address = arguments.get<std::string>("--join");
  const std::optional<Credential> token = join_token(arguments);
  if (!address || !token) {
    throw Failure(
        Fault::Invalid,
        "--join and --token are needed: the controller's address, and its `troupe admin join-token`");
  }
  FleetOptions options{
      .controller = must(parse_address(*address, 7421, "--join")),
      .token = *token,
      .pool = arguments.get<PoolName>("--pool", {.check = check_identifier}).value_or(PoolName{})};
  options.first = arguments.get<std::uint32_t>("--first", {.most = 1'000'000}).value_or(options.first);
  options.count =
      arguments.get<std::uint32_t>("--count", {.least = 1, .most = 10'000}).value_or(options.count);
  run_fleet(options, note);
  return 0;
}

int apply(const Arguments& arguments) {
  const ClusterFile file = read_cluster_file(arguments.operands.front());
  const Value reply =
      Client(arguments.endpoint())
          .post(arguments.has("--dry-run") ? "/configuration?dry_run=true" : "/configuration", file.document);
  if (arguments.json()) {
    print_json(reply);
    return 0;
  }
  const auto result = from_value<Applied>(reply);
  for (const auto& change : result.changes) print(printable(change) + "\n");
  if (result.changes.empty()) {
    note("Nothing differs.");
  } else {
    note(text("{} {}.", counted(result.changes.size(), "change"),
              result.applied ? "applied" : "would be applied"));
  }
  return 0;
}

}  // namespace

CliCommand controller_command() {
  return {.name = "controller",
          .summary = "Run a cluster's controller, in the foreground",
          .options = {{"--listen", "ADDR", "Where agents join (default: port 7421 of every interface)"},
                      {"--http", "ADDR",
                       "Where to serve the API (default 127.0.0.1:7420); with TLS unless it is loopback"},
                      {"--config", "FILE", "A cluster file, in place of the stored configuration"},
                      {"--standby", nullptr, "Wait until the home's controller ends, and take over"},
                      {"--tls-cert", "FILE",
                       "A certificate for the API, in place of one from the cluster's own authority"},
                      {"--tls-key", "FILE", "Its key"}},
          .example = "troupe controller --http 0.0.0.0:7420 --config cluster.yaml",
          .run = controller};
}

CliCommand agent_command() {
  return {.name = "agent",
          .summary = "Run this machine, or its share of a Slurm job, as a node",
          .options = {{"--join", "ADDRS", "The controller, or HOST1,HOST2 with a standby"},
                      {"--token", "TOKEN", "The first time; or set TROUPE_JOIN_TOKEN"},
                      {"--name", "NAME", "The node's name (default: the machine's)"},
                      {"--pool", "POOL", "Its pool"},
                      {"--address", "IP", "Where other replicas reach it"},
                      {"--network-group", "G", "Where it is in the network"},
                      {"--gpus", "G", "How many GPUs it offers; simulated if it has none"},
                      {"--gpu-ids", "I,J", "The real cards to use (default: all)"},
                      {"--cpus", "C", "CPUs, in place of those detected"},
                      {"--memory", "M", "Memory, in place of what is detected"},
                      {"--scratch", "DIR", "Where replicas' scratch folders go"},
                      {"--shared-account", nullptr, "Without root: run everyone's tasks as this user"},
                      {"--login-only", nullptr, "Run no tasks; let users in by their uid"}},
          .example = "troupe agent --join head:7421 --token \"$(ssh head sudo troupe admin join-token)\"",
          .run = agent};
}

CliCommand fleet_command() {
  return {.name = "sim agents",
          .summary = "Join a test cluster with many agents whose replicas are only timers",
          .options = {{"--join", "ADDR", "The controller"},
                      {"--token", "TOKEN", "A join token; or set TROUPE_JOIN_TOKEN"},
                      {"--count", "N", "How many nodes of 8 GPUs (default 100)"},
                      {"--first", "N", "They are named simN and up (default 1); a name joins only once"},
                      {"--pool", "POOL", "Their pool"}},
          .example = "troupe sim agents --join 127.0.0.1 --token \"$(troupe admin join-token)\" --count 1000",
          .run = simulate_agents};
}

CliCommand apply_command() {
  return {.name = "apply",
          .summary = "Replace the running cluster's configuration: all of it or nothing",
          .operands = Operands::One,
          .operand = {"FILE", nullptr, "A cluster file, or - for stdin"},
          .options = {{"--dry-run", nullptr, "Check it and show the difference, but change nothing"}},
          .example = "troupe apply cluster.yaml --dry-run",
          .run = apply};
}

}  // namespace troupe
