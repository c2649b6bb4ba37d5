#pragma once

#include <functional>

#include "runtime/model/ids.hpp"
#include "runtime/posix/network.hpp"
#include "runtime/tls/certificates.hpp"

namespace troupe {

struct FleetOptions {
  HostPort controller;
  Credential token;
  std::uint32_t first = 1;  // The nodes are named simFIRST and up.
  std::uint32_t count = 100;
  PoolName pool;
};

// Runs real agents, with real connections, on machines of 8 GPUs whose runs are only timers. It stores
// nothing, returns at a signal, and throws Failure.
void run_fleet(const FleetOptions& options, const std::function<void(const std::string&)>& say);

}  // namespace troupe
