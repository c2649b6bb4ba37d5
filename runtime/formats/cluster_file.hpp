#pragma once

#include "runtime/formats/forms.hpp"
#include "runtime/model/config.hpp"

// A cluster as it is written. docs/cluster-file.md is the manual.
namespace troupe {

inline constexpr std::uint32_t most_local_nodes = 1024;
inline constexpr std::uint32_t most_nodes = 20'000;
inline constexpr std::uint32_t most_node_gpus = 4096;

struct QuotaRequest {
  std::optional<Gpus> gpus;
  std::optional<Cpus> cpus;
  std::optional<Bytes> memory;
};

// What a pool allows one user or project.
struct GrantRequest : QuotaRequest {
  std::optional<Priority> max_priority;
  std::vector<TaskClass> classes;
};

struct SpecRequest : QuotaRequest {
  std::string name;
  Choices gpu_model;
};

enum class Preemption : std::uint8_t { Spot, Priority, None };
constexpr auto names(Preemption /*tag*/) { return name_list("spot", "priority", "none"); }

struct PoolRequest {
  PoolName name;
  QuotaRequest quota;
  QuotaRequest user_quota;
  std::map<std::string, GrantRequest> users;
  std::map<std::string, GrantRequest> projects;
  std::optional<Priority> max_priority;
  std::vector<TaskClass> classes;
  std::optional<Preemption> preemption;
  std::optional<Duration> default_time_limit;
  std::optional<Duration> max_time_limit;
  std::vector<WorkloadType> types;
  std::optional<std::uint32_t> max_replicas;
  std::optional<Duration> spot_protection;
  std::vector<SpecRequest> specs;
};

struct ClusterRequest : ClusterSettings {
  std::vector<NodeRequest> nodes;
  std::vector<PoolRequest> pools;
  std::optional<std::string> region;
  Value peers;
  Value node_policies;
  Value projects;
  Value volumes;
  Value labels;
};

const Fields& table(const NodeRequest* type);
const Fields& table(const QuotaRequest* type);
const Fields& table(const GrantRequest* type);
const Fields& table(const SpecRequest* type);
const Fields& table(const PoolRequest* type);
const Fields& table(const ClusterRequest* type);

struct ClusterFile {
  ClusterRequest request;
  Strings ignored;  // The places of what this version does not enforce.
  Value document;
};

// Pools may be left out; every node that names one names one of the file's.
Result<ClusterFile> read_cluster(std::string_view content, const std::string& source);

Result<ClusterFile> read_cluster(const Value& document);

// Its settings and pools, with its nodes as descriptions of agents that may join.
ClusterConfig config_of(const ClusterRequest& request);

}  // namespace troupe
