#pragma once

#include "runtime/formats/forms.hpp"
#include "runtime/formats/pool_tables.hpp"
#include "runtime/formats/volume_tables.hpp"
#include "runtime/model/config.hpp"

// A cluster as it is written. docs/cluster-file.md is the manual.
namespace troupe {

inline constexpr std::uint32_t most_local_nodes = 1024;
inline constexpr std::uint32_t most_nodes = 20'000;
inline constexpr std::uint32_t most_node_gpus = 4096;

struct ClusterRequest : ClusterSettings {
  std::vector<NodeRequest> nodes;
  std::vector<Pool> pools;
};

// A mapping, or just the command.
TROUPE_FORM(HealthSettings);

const Fields& table(const NodeRequest* type);

const Fields& table(const FailureRule* type);
const Fields& table(const LabelRule* type);
const Fields& table(const MetricsSettings* type);
const Fields& table(const PeerCluster* type);
const Fields& table(const ClusterRequest* type);

struct ClusterFile {
  ClusterRequest request;
  Value document;
};

// Pools may be left out; every node that names one names one of the file's.
Result<ClusterFile> read_cluster(std::string_view content, const std::string& source);

Result<ClusterFile> read_cluster(const Value& document);

// Its settings and pools, with its nodes as descriptions of agents that may join.
ClusterConfig config_of(const ClusterRequest& request);

}  // namespace troupe
