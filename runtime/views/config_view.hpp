#pragma once

#include "runtime/formats/cluster_file.hpp"

namespace troupe {

struct ApplyQuery {
  bool dry_run = false;
};

struct Applied {
  bool applied = false;
  Strings changes;
};

const Fields& table(const ApplyQuery* type);
const Fields& table(const Applied* type);

// A line for each setting, pool and node that differs: `+ pool big`, `~ lease: 1m -> 30s`.
// Of the nodes that have `joined`, it tells what becomes of them, whether or not the file names them.
Strings differences(const ClusterConfig& before, const ClusterConfig& after, const std::vector<Node>& joined);

// A node of local mode, as a cluster file would describe it.
NodeRequest description_of(const Node& node);

}  // namespace troupe
