#pragma once

#include <functional>

#include "runtime/formats/cluster_file.hpp"
#include "runtime/tls/certificates.hpp"
#include "tools/home/home.hpp"

namespace troupe {

struct ControllerOptions {
  Home home;
  std::optional<std::string> listen;
  std::optional<std::string> http;
  std::optional<ClusterRequest> config;  // If none is given, the stored one.
  std::optional<Credential> tls;         // For HTTP, in place of one from the cluster's own authority.
  bool standby = false;
};

// Runs until a signal, or until it loses the home's lock. `say` gets lines for whoever started it.
Result<> run_controller(const ControllerOptions& options, const std::function<void(const std::string&)>& say);

}  // namespace troupe
