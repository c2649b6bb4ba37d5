#include "runtime/formats/cluster_file.hpp"

#include <algorithm>
#include <cstring>
#include <set>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/formats/yaml.hpp"
#include "runtime/model/web_address.hpp"
#include "runtime/monitoring/patterns.hpp"

namespace troupe {
namespace {

Result<> check_url(std::string_view url) {
  return parse_web_address(url).map([](const WebAddress& /*address*/) {});
}
constexpr Rule identifier{.check = check_identifier, .required = true};

const Position& position_of(const Value& document, std::string_view list, std::size_t index,
                            std::string_view key) {
  return document.find(list)->items.at(index).find(key)->position;
}

template <class Entry>
void refuse_twins(const std::vector<Entry>& entries, const Value& document, std::string_view list) {
  std::set<std::string> seen;
  for (std::size_t index = 0; index < entries.size(); ++index) {
    const std::string name = text("{}", entries[index].name);
    if (seen.insert(name).second) continue;
    position_of(document, list, index, "name")
        .refuse(text("two {} are named {}; rename one", list, in_quotes(name)));
  }
}

void check_pool(const Pool& pool, const Value& entry) {
  refuse_twins(pool.specs, entry, "specs");
  if (pool.default_time_limit && pool.max_time_limit && *pool.default_time_limit > *pool.max_time_limit) {
    entry.find("default_time_limit")
        ->position.refuse(
            text("default_time_limit is over max_time_limit; write at most {}", *pool.max_time_limit));
  }
}

void check_policies(const ClusterRequest& request, const Value& document) {
  refuse_twins(request.node_policies, document, "node_policies");
  for (std::size_t index = 0; index < request.node_policies.size(); ++index) {
    if (!request.node_policies[index].nodes.each.empty()) continue;
    position_of(document, "node_policies", index, "nodes")
        .refuse("the policy names no node; list at least one");
  }
}

Result<> check_signal(std::string_view name) {
  for (int signal = 1; signal < 32; ++signal) {
    const char* known = sigabbrev_np(signal);
    if (known != nullptr && (lower(name) == lower(known) || lower(name) == "sig" + lower(known))) return {};
  }
  return failure(Fault::Invalid, in_quotes(name) + " is not a signal; write its name, such as SEGV");
}

void check_failure_rules(const ClusterRequest& request, const Value& document) {
  refuse_twins(request.failure_rules, document, "failure_rules");
  for (std::size_t index = 0; index < request.failure_rules.size(); ++index) {
    const FailureRule& rule = request.failure_rules[index];
    if (!rule.exit_codes.empty() || !rule.signals.empty() || !rule.patterns.empty()) continue;
    position_of(document, "failure_rules", index, "name")
        .refuse("the rule would match every failure; give it exit_codes, signals or patterns");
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

void check_metrics(const MetricsSettings& settings, const Value& document) {
  const auto check = [&](std::string_view key, auto given, decltype(given) least, decltype(given) most) {
    if (given >= least && given <= most) return;
    document.find("metrics")->find(key)->position.refuse(
        text("metrics.{}: write from {} to {}", key, least, most));
  };
  check("interval", settings.interval, 1s, 20s);
  check("retention", settings.retention, 1h, 3650 * 24h);
  check("size", settings.size, one_mebibyte, one_gibibyte * 65536);
}

void check_references(const ClusterRequest& request, const Value& document) {
  refuse_twins(request.nodes, document, "nodes");
  refuse_twins(request.pools, document, "pools");
  refuse_twins(request.projects, document, "projects");
  refuse_twins(request.volumes, document, "volumes");
  for (std::size_t index = 0; index < request.label_rules.size(); ++index) {
    if (std::ranges::count(request.label_rules, request.label_rules[index].key, &LabelRule::key) == 1)
      continue;
    position_of(document, "labels", index, "key").refuse("two rules have this key; join them");
  }
  Strings pools;
  for (const Pool& pool : request.pools) {
    check_pool(pool, document.find("pools")->items.at(pools.size()));
    pools.push_back(pool.name.value);
  }
  if (pools.empty()) pools.emplace_back("default");
  for (std::size_t index = 0; index < request.nodes.size(); ++index) {
    const auto& pool = request.nodes[index].pool;
    if (!pool || std::ranges::count(pools, pool->value) != 0) continue;
    position_of(document, "nodes", index, "pool")
        .refuse(text("there is no pool {}; add it under `pools`, or use \"{}\"", in_quotes(pool->value),
                     nearest(pool->value, pools)));
  }
}

const Fields& health_fields() {
  using T = HealthSettings;
  static const auto fields =
      Table<T>("HealthSettings", Side::Input)
          .field<&T::command>("command", "It runs on every node; one on which it fails is quarantined.")
          .field<&T::interval>("interval", "How often nodes are checked.", {.least = 1})
          .field<&T::timeout>("timeout", "A check that takes longer has failed.", {.least = 1})
          .field<&T::failed_tasks>(
              "failed_tasks", "How many different programs must fail on a node; 0 for never.", {.most = 32})
          .field<&T::max_percent>("max_percent", "The most of a pool's nodes that are quarantined at once.",
                                  {.most = 100});
  return fields;
}

}  // namespace

void Form<HealthSettings>::read(Self& out, const Place& place, const Rule& rule) {
  if (place.value.kind != Value::Kind::Map) {
    Form<Command>::read(out.command.emplace(), place, rule);
    return;
  }
  health_fields().read(&out, place);
  const auto check = [&](std::string_view key, Duration given, Duration least, Duration most) {
    if (given < least || given > most) {
      place.child(*place.value.find(key)).refuse(text("write a time from {} to {}", least, most));
    }
  };
  check("interval", out.interval, 100ms, 30 * 24h);
  check("timeout", out.timeout, 100ms, 1h);
}

Value Form<HealthSettings>::write(const Self& value, Side /*side*/) { return health_fields().write(&value); }

Value Form<HealthSettings>::schema(const Rule& rule, Side side, Schemas& schemas) {
  const HealthSettings defaults;
  return any_of(Form<Command>::schema(rule, side, schemas), health_fields().schema(&defaults, schemas));
}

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

const Fields& table(const FailureRule* /*type*/) {
  using T = FailureRule;
  static const auto fields =
      Table<T>("FailureRule", Side::Input)
          .field<&T::name>("name", "The cause that a match is shown as.", identifier)
          .field<&T::action>("action", "With resubmit the node is at fault, and with peer another replica.")
          .field<&T::exit_codes>("exit_codes", "Any of these, or of the signals.", {.most = 256})
          .field<&T::signals>("signals", "Names, such as SEGV.", {.most = 32, .check = check_signal})
          .field<&T::patterns>("patterns", "And any of these regular expressions, in the end of the log.",
                               {.most = 32, .check = check_pattern})
          .field<&T::advice>("advice", "What `why` tells the task's owner.", {.most = 1024});
  return fields;
}

const Fields& table(const LabelRule* /*type*/) {
  using T = LabelRule;
  static const auto fields =
      Table<T>("LabelRule", Side::Input)
          .field<&T::key>("key", "A key that is allowed; * for all others.",
                          {.most = 253, .check = check_variable, .required = true})
          .field<&T::values>("values", "The values that it may have.", {.most = 1024})
          .field<&T::pattern>("pattern", "Or a regular expression for the whole value.",
                              {.most = 1024, .check = check_pattern})
          .field<&T::required>("required", "Whether every task must have it.");
  return fields;
}

const Fields& table(const MetricsSettings* /*type*/) {
  using T = MetricsSettings;
  static const auto fields =
      Table<T>("MetricsSettings", Side::Input)
          .field<&T::interval>("interval", "How often agents send what replicas have used.", {.least = 1})
          .field<&T::retention>("retention", "How long it is kept.", {.least = 1})
          .field<&T::size>("size", "The most that is kept; the oldest goes first.", {.least = 1});
  return fields;
}

const Fields& table(const PeerCluster* /*type*/) {
  using T = PeerCluster;
  static const auto fields =
      Table<T>("PeerCluster", Side::Input)
          .field<&T::name>("name", "Its name.", {.most = 253, .check = check_filled, .required = true})
          .field<&T::region>("region", "Where it is.", {.most = 253, .check = check_filled, .sparse = true})
          .field<&T::url>("url", "Its console's address.",
                          {.most = 1024, .check = check_url, .required = true});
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
          .field<&T::region>("region", "Where it is, for the names of contexts.", {.check = check_identifier})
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
          .field<&T::failure_rules>("failure_rules", "Ahead of the built-in ones.", {.most = 128})
          .field<&T::healthy_after>("healthy_after",
                                    "A run of this length earns a restart and a resubmit back.", {.least = 1})
          .field<&T::health_check>("health_check", "How bad nodes are found and quarantined.")
          .field<&T::peers>("peers", "Other clusters, for the console's selectors.", {.most = 256})
          .field<&T::node_policies>("node_policies", "Who may use which nodes.", {.most = 1024})
          .field<&T::projects>("projects", "Groups of users.", {.most = 10000})
          .field<&T::volumes>("volumes", "Folders that tasks may mount.", {.most = 1024})
          .field<&T::label_rules>("labels", "Which labels tasks may and must have.", {.most = 256})
          .field<&T::audit_retention>("audit_retention", "How long the audit log is kept.", {.least = 1})
          .field<&T::request_rate>("request_rate", "Requests a second of each user.",
                                   {.least = 1, .most = 1'000'000})
          .field<&T::queue_limit>("queue_limit", "Live tasks of each user.", {.least = 1})
          .field<&T::metrics>("metrics", "How usage is sampled and kept.")
          .field<&T::webhook_hosts>("webhook_hosts", "The only hosts that alerts may be sent to.",
                                    {.most = 256, .check = check_webhook_host})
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
    file.request = from_value<ClusterRequest>(document);
    for (Volume& volume : file.request.volumes) volume = tidied(std::move(volume));
    check_times(file.request, document);
    check_metrics(file.request.metrics, document);
    check_references(file.request, document);
    check_policies(file.request, document);
    check_failure_rules(file.request, document);
    return file;
  });
}

ClusterConfig config_of(const ClusterRequest& request) {
  ClusterConfig config{request};
  config.pools = request.pools;
  if (config.pools.empty()) config.pools.push_back({.name = {"default"}});
  config.described = request.nodes;
  return config;
}

}  // namespace troupe
