#pragma once

#include "tools/cli/command.hpp"
#include "tools/daemon/local_config.hpp"

namespace troupe {

// What `up`, `controller`, `agent` and `apply` share.

// Warns of what this version does not enforce.
ClusterFile read_cluster_file(const std::string& path);
LocalShape shape_of(const Arguments& arguments);

}  // namespace troupe
