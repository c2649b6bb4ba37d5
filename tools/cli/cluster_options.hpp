#pragma once

#include "runtime/tls/certificates.hpp"
#include "tools/cli/command.hpp"
#include "tools/daemon/local_config.hpp"

namespace troupe {

// What `up`, `controller`, `agent` and `apply` share.

// Warns of what this version does not enforce.
ClusterFile read_cluster_file(const std::string& path);
LocalShape shape_of(const Arguments& arguments);

std::vector<HostPort> join_addresses(const Arguments& arguments);
// From --token or TROUPE_JOIN_TOKEN.
std::optional<Credential> join_token(const Arguments& arguments);

}  // namespace troupe
