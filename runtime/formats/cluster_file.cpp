#include "runtime/formats/cluster_file.hpp"

#include <algorithm>
#include <set>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/formats/yaml.hpp"

namespace troupe {
namespace {

constexpr Rule inactive{.inactive = true};
constexpr Rule identifier{.check = check_identifier, .required = true};

template <class T>
Table<T> with_amounts(std::string_view name) {
  return Table<T>(name, Side::Input)
      .template field<&T::gpus>("gpus", "GPUs.")
      .template field<&T::cpus>("cpus", "CPUs.")
      .template field<&T::memory>("memory", "Memory.");
}

const Position& position_of(const Value& document, std::string_view list, std::size_t index,
                            std::string_view key) {
  return document.find(list)->items.at(index).find(key)->position;
}

template <class Entry>
void refuse_twins(const std::vector<Entry>& entries, const Value& document, std::string_view list) {
  std::set<std::string> seen;
  for (std::size_t index = 0; index < entries.size(); ++index) {
    const std::string& name = entries[index].name.value;
    if (seen.insert(name).second) continue;
    position_of(document, list, index, "name")
        .refuse(text("two {} are named {}; rename one", list, in_quotes(name)));
  }
}

void check_times(const ClusterRequest& request, const Value& document) {
  const auto check = [&](std::string_view key, Duration given, Duration most) {
    if (given >= 1s && given <= most) return;
    document.find(key)->position.refuse(text("{}: write a time from 1s to {}", key, most));
  };
  check("lease", request.lease, 24h);
  check("node_timeout", request.node_timeout, 365 * 24h);
  check("certificate_lifetime", request.certificate_lifetime, 3650 * 24h);
}

void check_references(const ClusterRequest& request, const Value& document) {
  refuse_twins(request.nodes, document, "nodes");
  refuse_twins(request.pools, document, "pools");
  Strings pools;
  for (const PoolRequest& pool : request.pools) pools.push_back(pool.name.value);
  if (pools.empty()) pools.emplace_back("default");
  for (std::size_t index = 0; index < request.nodes.size(); ++index) {
    const auto& pool = request.nodes[index].pool;
    if (!pool || std::ranges::count(pools, pool->value) != 0) continue;
    position_of(document, "nodes", index, "pool")
        .refuse(text("there is no pool {}; add it under `pools`, or use \"{}\"", in_quotes(pool->value),
                     nearest(pool->value, pools)));
  }
}

}  // namespace

const Fields& table(const NodeRequest* /*type*/) {
  using T = NodeRequest;
  static const auto fields =
      Table<T>("NodeRequest", Side::Input)
          .field<&T::name>("name", "The node's name.", identifier)
          .field<&T::pool>("pool", "By default the pool named default, or else the first.")
          .field<&T::gpus>("gpus", "How many GPUs it has.", {.most = most_node_gpus})
          .field<&T::gpu_model>("gpu_model", "Their model.", {.most = 128})
          .field<&T::cpus>("cpus", "How many CPUs it has.", {.least = 1})
          .field<&T::memory>("memory", "How much memory it has.", {.least = 1})
          .field<&T::network_group>("network_group", "Where it is in the network.", {.most = 253});
  return fields;
}

const Fields& table(const QuotaRequest* /*type*/) {
  static const auto fields = with_amounts<QuotaRequest>("QuotaRequest");
  return fields;
}

const Fields& table(const GrantRequest* /*type*/) {
  using T = GrantRequest;
  static const auto fields = with_amounts<T>("GrantRequest")
                                 .field<&T::max_priority>("max_priority", "The highest priority.")
                                 .field<&T::classes>("classes", "The classes.");
  return fields;
}

const Fields& table(const SpecRequest* /*type*/) {
  using T = SpecRequest;
  static const auto fields = with_amounts<T>("SpecRequest")
                                 .field<&T::name>("name", "The spec's name.", identifier)
                                 .field<&T::gpu_model>("gpu_model", "The GPU model.");
  return fields;
}

const Fields& table(const PoolRequest* /*type*/) {
  using T = PoolRequest;
  static const auto fields =
      Table<T>("PoolRequest", Side::Input)
          .field<&T::name>("name", "The pool's name.", identifier)
          .field<&T::quota>("quota", "For the whole pool.", inactive)
          .field<&T::user_quota>("user_quota", "For each user.", inactive)
          .field<&T::users>("users", "For particular users.", inactive)
          .field<&T::projects>("projects", "For particular projects.", inactive)
          .field<&T::max_priority>("max_priority", "The highest priority.", inactive)
          .field<&T::classes>("classes", "The classes that it allows.", inactive)
          .field<&T::preemption>("preemption", "What may be evicted.", inactive)
          .field<&T::default_time_limit>("default_time_limit", "For tasks that give none.",
                                         {.least = 1, .inactive = true})
          .field<&T::max_time_limit>("max_time_limit", "The longest time limit.",
                                     {.least = 1, .inactive = true})
          .field<&T::types>("types", "The workload types that it allows.", inactive)
          .field<&T::max_replicas>("max_replicas", "The largest gang.", {.least = 1, .inactive = true})
          .field<&T::spot_protection>("spot_protection", "How long spot work is left alone.", inactive)
          .field<&T::specs>("specs", "The replica sizes that it offers.", inactive);
  return fields;
}

const Fields& table(const ClusterRequest* /*type*/) {
  using T = ClusterRequest;
  static const auto fields =
      Table<T>("ClusterRequest", Side::Input)
          .field<&T::name>("name", "The cluster's name.", {.most = 253, .check = check_filled})
          .field<&T::start_timeout>("start_timeout", "How long a placed gang may take to start.",
                                    {.least = 1})
          .field<&T::nodes>("nodes", "The nodes that local mode creates, or the agents that may join.",
                            {.most = most_nodes})
          .field<&T::pools>("pools", "Without any there is one, named default.", {.most = 256})
          .field<&T::region>("region", "The cluster's region.", inactive)
          .field<&T::lease>("lease", "How long a task that may be resubmitted runs on a silent node.",
                            {.least = 1})
          .field<&T::on_lapse>("on_lapse", "What its replicas do after that.")
          .field<&T::node_timeout>("node_timeout", "When a silent node is lost.", {.least = 1})
          .field<&T::certificate_lifetime>("certificate_lifetime", "How long a node's certificate lasts.",
                                           {.least = 1})
          .field<&T::log_limit>("log_limit", "The most that is kept of one replica's output in one attempt.",
                                {.least = 1})
          .field<&T::log_retention>("log_retention", "How long a finished task's logs are kept.",
                                    {.least = 1})
          .field<&T::peers>("peers", "Other clusters.", inactive)
          .field<&T::node_policies>("node_policies", "Who may use which nodes.", inactive)
          .field<&T::projects>("projects", "Groups of users.", inactive)
          .field<&T::volumes>("volumes", "Shared storage.", inactive)
          .field<&T::labels>("labels", "Rules for labels.", inactive)
          .field<&T::admins>("admins", "Users who may manage all tasks and nodes.",
                             {.most = 1024, .check = check_filled});
  return fields;
}

Result<ClusterFile> read_cluster(std::string_view content, const std::string& source) {
  return guarded([&] {
    const std::vector<Value> documents = must(parse_documents(content, source));
    if (documents.empty()) {
      throw Failure(Fault::Invalid,
                    text("{}:1: the file is empty; for the defaults, write {{}}", printable(source)));
    }
    if (documents.size() > 1) {
      documents[1].position.refuse("a cluster file holds one document; remove the --- before this one");
    }
    return must(read_cluster(documents.front()));
  });
}

Result<ClusterFile> read_cluster(const Value& document) {
  return guarded([&] {
    ClusterFile file{.document = document};
    file.request = from_value<ClusterRequest>(document, &file.ignored);
    check_times(file.request, document);
    check_references(file.request, document);
    return file;
  });
}

ClusterConfig config_of(const ClusterRequest& request) {
  ClusterConfig config{request};
  for (const PoolRequest& pool : request.pools) config.pools.push_back({.name = pool.name});
  if (config.pools.empty()) config.pools.push_back({.name = {"default"}});
  config.described = request.nodes;
  return config;
}

}  // namespace troupe
