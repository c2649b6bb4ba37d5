#pragma once

#include <algorithm>
#include <memory>

#include "runtime/model/catalog.hpp"
#include "runtime/model/failure_rule.hpp"
#include "runtime/model/node.hpp"
#include "runtime/model/node_rules.hpp"
#include "runtime/model/pool.hpp"

namespace troupe {

// A node as a cluster file describes it.
struct NodeRequest {
  NodeName name;
  std::optional<PoolName> pool;
  std::optional<std::uint32_t> gpus;
  std::optional<std::string> gpu_model;
  std::optional<Cpus> cpus;
  std::optional<Bytes> memory;
  std::optional<std::string> network_group;

  friend bool operator==(const NodeRequest&, const NodeRequest&) = default;
};

enum class OnLapse : std::uint8_t { Freeze, Continue };
constexpr auto names(OnLapse /*tag*/) { return name_list("freeze", "continue"); }

// How bad nodes are found, and how many may be set aside for it.
struct HealthSettings {
  std::optional<Command> command;  // Without one, a quarantined node is checked with the built-in probe.
  Duration interval = 5min;
  Duration timeout = 1min;
  std::uint32_t failed_tasks =
      3;  // Different ones that fail on a node, before it is quarantined; 0 for never.
  std::uint32_t max_percent = 25;  // Of a pool's nodes.
  friend bool operator==(const HealthSettings&, const HealthSettings&) = default;
};

struct MetricsSettings {
  Duration interval = 10s;
  Duration retention = 90 * 24h;
  Bytes size = one_gibibyte * 16;

  friend bool operator==(const MetricsSettings&, const MetricsSettings&) = default;
};

// With any of these, only their keys may be used. The key `*` stands for all others.
struct LabelRule {
  std::string key;
  Strings values;
  std::optional<std::string> pattern;  // For the whole value.
  bool required = false;
  bool added = false;  // By a command, and not by the cluster file.

  friend bool operator==(const LabelRule&, const LabelRule&) = default;
};

// What commands have added. It is stored apart, so that a cluster file does not replace it.
struct TeamRules {
  std::vector<Project> projects;
  std::vector<LabelRule> label_rules;

  friend bool operator==(const TeamRules&, const TeamRules&) = default;
};

// Another cluster, to whose console this one's leads.
struct PeerCluster {
  std::string name;
  std::optional<std::string> region;
  std::string url;

  friend bool operator==(const PeerCluster&, const PeerCluster&) = default;
};

// The part of a cluster file that is the same as written and as stored.
struct ClusterSettings {
  std::string name = "local";
  Duration start_timeout = 10min;
  Duration lease = 60s;
  OnLapse on_lapse = OnLapse::Freeze;
  Duration node_timeout = 10min;
  Duration certificate_lifetime = 90 * 24h;
  Bytes log_limit = one_gibibyte * 4;
  std::optional<Duration> log_retention;
  std::vector<UserName> admins;
  std::vector<Project> projects;
  std::vector<NodePolicy> node_policies;
  HealthSettings health_check;
  std::vector<FailureRule> failure_rules;  // Ahead of the built-in ones.
  Duration healthy_after = 1h;             // Each such stretch of a run earns a restart and a resubmit back.
  std::vector<Volume> volumes;
  std::optional<std::string> region;
  std::vector<LabelRule> label_rules;
  Duration audit_retention = 90 * 24h;
  std::uint32_t request_rate = 500;  // Of each user, as is the next.
  std::uint32_t queue_limit = 200'000;
  MetricsSettings metrics;
  Strings webhook_hosts;
  std::vector<PeerCluster> peers;

  friend bool operator==(const ClusterSettings&, const ClusterSettings&) = default;

  // How long a node may be silent and still count as reachable.
  [[nodiscard]] Duration patience() const { return std::min({lease / 2, node_timeout / 2, Duration{10s}}); }
  [[nodiscard]] Duration heartbeat() const { return patience() / 5; }
  // What a daemon takes before an orderly shutdown.
  [[nodiscard]] Duration parting_lease() const { return lease * 10; }
};

struct ClusterConfig : ClusterSettings {
  std::vector<Pool> pools;
  std::vector<Node> nodes;             // Those that local mode creates.
  std::vector<NodeRequest> described;  // Those that may join.

  friend bool operator==(const ClusterConfig&, const ClusterConfig&) = default;

  [[nodiscard]] const Pool* find_pool(const PoolName& pool) const {
    const auto found = std::ranges::find(pools, pool, &Pool::name);
    return found == pools.end() ? nullptr : &*found;
  }
  [[nodiscard]] bool has_pool(const PoolName& pool) const { return find_pool(pool) != nullptr; }
  [[nodiscard]] std::vector<PoolName> pool_names() const {
    std::vector<PoolName> all;
    all.reserve(pools.size());
    for (const Pool& pool : pools) all.push_back(pool.name);
    return all;
  }
  // For tasks and nodes that name none.
  [[nodiscard]] const PoolName& default_pool() const {
    const auto named = std::ranges::find(pools, PoolName{"default"}, &Pool::name);
    return (named == pools.end() ? pools.front() : *named).name;
  }
};

// With these in place of those that were added before. The cluster file wins where both have a name.
ClusterConfig with_team_rules(ClusterConfig config, const TeamRules& added);

using SharedConfig = std::shared_ptr<const ClusterConfig>;

}  // namespace troupe
