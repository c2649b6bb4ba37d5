#pragma once

#include <optional>

#include "runtime/formats/cluster_file.hpp"
#include "runtime/model/node.hpp"

namespace troupe {

// What `up` was told about the cluster.
struct LocalShape {
  std::optional<ClusterRequest> file;
  std::optional<std::uint32_t> nodes;
  // For each node that the file does not size.
  std::optional<std::uint32_t> gpus;
  std::optional<Cpus> cpus;
  std::optional<Bytes> memory;
  std::optional<std::vector<GpuId>> gpu_ids;

  [[nodiscard]] bool given() const { return file || nodes || gpus || cpus || memory || gpu_ids; }
};

// Deals the machine's cards out to the nodes in order. GPUs beyond those are simulated.
Result<ClusterConfig> local_config(const LocalShape& shape, const Capacity& machine);

// For `apply`: a node keeps the sizes that the file does not give, and a file with no nodes keeps them all.
Result<ClusterConfig> reshape(const ClusterConfig& current, ClusterRequest request, const Capacity& machine);

// Enlarges the nodes of a machine that has no GPUs, or adds some, if the plan's pool could not hold it
// otherwise.
bool grow_to_fit(ClusterConfig& config, const TaskPlan& plan);

}  // namespace troupe
