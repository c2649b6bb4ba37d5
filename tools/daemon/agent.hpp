#pragma once

#include <functional>

#include "runtime/posix/network.hpp"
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
};

// Runs until a signal, which leaves its replicas running, or until the controller refuses it for good.
// `say` gets lines for whoever started it.
Result<> run_agent(const AgentOptions& options, const std::function<void(const std::string&)>& say);

}  // namespace troupe
