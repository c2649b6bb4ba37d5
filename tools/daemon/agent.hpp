#pragma once

#include <functional>

#include "runtime/posix/network.hpp"
#include "runtime/slurm/allocation.hpp"
#include "runtime/tls/certificates.hpp"
#include "tools/daemon/local_config.hpp"
#include "tools/home/home.hpp"

namespace troupe {

struct AgentOptions {
  Home home;
  std::vector<HostPort> controllers;
  std::optional<Credential> token;
  std::optional<NodeName> name;  // By default the one that it joined under, or else the machine's.
  PoolName pool;
  std::optional<std::string> address;
  std::string network_group;
  LocalShape sizes;  // In place of what is detected.
  Path scratch;
  bool shared_account = false;
  bool login_only = false;
  bool lodger = false;  // In a Slurm allocation: when it ends, its replicas, its node and its home go too.
  std::optional<Farewell> farewell;
};

// Gets lines for whoever started the agent.
using Say = std::function<void(const std::string&)>;

// Runs until a signal, its farewell, or a refusal for good. Replicas outlive a signal, but for a lodger's.
Result<> run_agent(const AgentOptions& options, const Say& say);

}  // namespace troupe
