#include "runtime/codec/catalog.hpp"
#include "runtime/codec/mapping.hpp"
#include "runtime/codec/pools.hpp"
#include "schemas/records.capnp.h"

namespace troupe {

namespace mapping {

static void put(schema::Node::Builder out, const Node& node) {
  out.setName(view(node.name.value));
  out.setPool(view(node.pool.value));
  out.setAddress(view(node.address));
  out.setNetworkGroup(view(node.network_group));
  out.setStatus(static_cast<schema::NodeStatus>(node.status));
  put(out.initCapacity(), node.capacity);
  out.setMessage(view(node.message));
  put(out.initProfile(), node.profile);
  out.setClosed(node.cordon.closed);
  out.setDraining(node.cordon.draining);
  out.setDrainDeadline(micros(node.cordon.deadline));
  put_each(out.initStrays(count(node.strays)), node.strays,
           [](schema::Stray::Builder each, const Stray& stray) {
             put(each.initKey(), stray.key);
             put(each.initGpus(), stray.gpus);
             each.setSpared(stray.spared);
           });
  out.setLongestLease(node.longest_lease.count());
  out.setHadCards(node.had_cards);
  out.setRenumbered(node.renumbered);
  out.setLost(node.lost);
  out.setUnsurveyed(node.unsurveyed);
  out.setQuarantine(view(node.quarantine));
}

static Node get(schema::Node::Reader in) {
  const auto stray = [](schema::Stray::Reader each) {
    return Stray{.key = get(each.getKey()), .gpus = get(each.getGpus()), .spared = each.getSpared()};
  };
  return {.name = {get(in.getName())},
          .pool = {get(in.getPool())},
          .address = get(in.getAddress()),
          .network_group = get(in.getNetworkGroup()),
          .status = from_wire<NodeStatus>(in.getStatus()),
          .capacity = get(in.getCapacity()),
          .message = get(in.getMessage()),
          .profile = get(in.getProfile()),
          .cordon = {.closed = in.getClosed(),
                     .draining = in.getDraining(),
                     .deadline = if_set(time_at(in.getDrainDeadline()))},
          .strays = get_each(in.getStrays(), stray),
          .longest_lease = Duration{in.getLongestLease()},
          .had_cards = in.getHadCards(),
          .renumbered = in.getRenumbered(),
          .lost = in.getLost(),
          .unsurveyed = in.getUnsurveyed(),
          .quarantine = get(in.getQuarantine())};
}

static void put(schema::NodeDescription::Builder out, const NodeRequest& node) {
  out.setName(view(node.name.value));
  out.setPool(view(node.pool.value_or(PoolName{}).value));
  out.setGpus(node.gpus ? static_cast<std::int32_t>(*node.gpus) : -1);
  out.setGpuModel(view(node.gpu_model.value_or("")));
  out.setMilliCpus(node.cpus.value_or(Cpus{}).value);
  out.setMemory(node.memory.value_or(Bytes{}).value);
  out.setNetworkGroup(view(node.network_group.value_or("")));
}

static NodeRequest get(schema::NodeDescription::Reader in) {
  return {.name = {get(in.getName())},
          .pool = if_set(PoolName{get(in.getPool())}),
          .gpus = in.getGpus() < 0 ? std::nullopt : std::optional<std::uint32_t>(in.getGpus()),
          .gpu_model = if_set(get(in.getGpuModel())),
          .cpus = if_set(Cpus{in.getMilliCpus()}),
          .memory = if_set(Bytes{in.getMemory()}),
          .network_group = if_set(get(in.getNetworkGroup()))};
}

static void put(schema::HealthSettings::Builder out, const HealthSettings& health) {
  const Command command = health.command.value_or(Command{});
  out.setScript(view(command.script));
  put(out.initArgv(count(command.argv)), command.argv);
  out.setInterval(health.interval.count());
  out.setTimeout(health.timeout.count());
  out.setFailedTasks(health.failed_tasks);
  out.setMaxPercent(health.max_percent);
}

static HealthSettings get(schema::HealthSettings::Reader in) {
  return {.command = if_set(Command{.script = get(in.getScript()), .argv = get(in.getArgv())}),
          .interval = Duration{in.getInterval()},
          .timeout = Duration{in.getTimeout()},
          .failed_tasks = in.getFailedTasks(),
          .max_percent = in.getMaxPercent()};
}

// For the configuration, and for what commands have added to it.
template <class Builder, class Rules>
static void put_team_rules(Builder out, const Rules& rules) {
  put_each(out.initProjects(count(rules.projects)), rules.projects,
           [](schema::Project::Builder each, const Project& project) {
             each.setName(view(project.name));
             put(each.initMembers(count(project.members)), project.members);
             put(each.initAdmins(count(project.admins)), project.admins);
           });
  put_each(out.initLabelRules(count(rules.label_rules)), rules.label_rules,
           [](schema::LabelRule::Builder each, const LabelRule& rule) {
             each.setKey(view(rule.key));
             put(each.initValues(count(rule.values)), rule.values);
             each.setPattern(view(rule.pattern.value_or("")));
             each.setRequired(rule.required);
           });
}

template <class Reader, class Rules>
static void get_team_rules(Reader in, Rules& rules) {
  rules.projects = get_each(in.getProjects(), [](schema::Project::Reader each) {
    return Project{.name = get(each.getName()),
                   .members = get_names<UserName>(each.getMembers()),
                   .admins = get_names<UserName>(each.getAdmins())};
  });
  rules.label_rules = get_each(in.getLabelRules(), [](schema::LabelRule::Reader each) {
    return LabelRule{.key = get(each.getKey()),
                     .values = get(each.getValues()),
                     .pattern = if_set(get(each.getPattern())),
                     .required = each.getRequired()};
  });
}

static void put(schema::TeamRules::Builder out, const TeamRules& rules) { put_team_rules(out, rules); }
static TeamRules get(schema::TeamRules::Reader in) {
  TeamRules rules;
  get_team_rules(in, rules);
  return rules;
}

static void put_team_settings(schema::ClusterConfig::Builder out, const ClusterConfig& config) {
  out.setRegion(view(config.region.value_or("")));
  out.setAuditRetention(config.audit_retention.count());
  out.setRequestRate(config.request_rate);
  out.setQueueLimit(config.queue_limit);
  out.setMetricsInterval(config.metrics.interval.count());
  out.setMetricsRetention(config.metrics.retention.count());
  out.setMetricsSize(config.metrics.size.value);
  put(out.initWebhookHosts(count(config.webhook_hosts)), config.webhook_hosts);
  put_each(out.initPeers(count(config.peers)), config.peers,
           [](schema::ClusterConfig::PeerCluster::Builder each, const PeerCluster& peer) {
             each.setName(view(peer.name));
             each.setRegion(view(peer.region.value_or("")));
             each.setUrl(view(peer.url));
           });
  put_team_rules(out, config);
}

static void get_team_settings(schema::ClusterConfig::Reader in, ClusterConfig& config) {
  config.region = if_set(get(in.getRegion()));
  config.audit_retention = Duration{in.getAuditRetention()};
  config.request_rate = in.getRequestRate();
  config.queue_limit = in.getQueueLimit();
  config.metrics = {.interval = Duration{in.getMetricsInterval()},
                    .retention = Duration{in.getMetricsRetention()},
                    .size = {in.getMetricsSize()}};
  config.webhook_hosts = get(in.getWebhookHosts());
  config.peers = get_each(in.getPeers(), [](schema::ClusterConfig::PeerCluster::Reader each) {
    return PeerCluster{
        .name = get(each.getName()), .region = if_set(get(each.getRegion())), .url = get(each.getUrl())};
  });
  get_team_rules(in, config);
}

static void put(schema::ClusterConfig::Builder out, const ClusterConfig& config) {
  put(out.initHealthCheck(), config.health_check);
  out.setHealthyAfter(config.healthy_after.count());
  put_team_settings(out, config);
  put_each(out.initVolumes(count(config.volumes)), config.volumes,
           [](schema::Volume::Builder each, const Volume& volume) { put(each, volume); });
  put_each(out.initFailureRules(count(config.failure_rules)), config.failure_rules,
           [](schema::FailureRule::Builder each, const FailureRule& rule) {
             each.setName(view(rule.name));
             each.setAction(static_cast<schema::Handling>(rule.action));
             put(each.initExitCodes(count(rule.exit_codes)), rule.exit_codes);
             put(each.initSignals(count(rule.signals)), rule.signals);
             put(each.initPatterns(count(rule.patterns)), rule.patterns);
             each.setAdvice(view(rule.advice));
           });
  out.setName(view(config.name));
  out.setStartTimeout(config.start_timeout.count());
  out.setLease(config.lease.count());
  out.setOnLapse(static_cast<schema::OnLapse>(config.on_lapse));
  out.setNodeTimeout(config.node_timeout.count());
  out.setCertificateLifetime(config.certificate_lifetime.count());
  out.setLogLimit(config.log_limit.value);
  out.setLogRetention(config.log_retention.value_or(Duration{}).count());
  put(out.initAdmins(count(config.admins)), config.admins);

  put_each(out.initNodePolicies(count(config.node_policies)), config.node_policies,
           [](schema::NodePolicy::Builder each, const NodePolicy& policy) { put(each, policy); });
  put_each(out.initPools(count(config.pools)), config.pools,
           [](schema::Pool::Builder each, const Pool& pool) { put(each, pool); });
  put_each(out.initNodes(count(config.nodes)), config.nodes,
           [](schema::Node::Builder each, const Node& node) { put(each, node); });
  put_each(out.initDescribed(count(config.described)), config.described,
           [](schema::NodeDescription::Builder each, const NodeRequest& node) { put(each, node); });
}

static ClusterConfig get(schema::ClusterConfig::Reader in) {
  ClusterConfig config{{.name = get(in.getName()),
                        .start_timeout = Duration{in.getStartTimeout()},
                        .lease = Duration{in.getLease()},
                        .on_lapse = from_wire<OnLapse>(in.getOnLapse()),
                        .node_timeout = Duration{in.getNodeTimeout()},
                        .certificate_lifetime = Duration{in.getCertificateLifetime()},
                        .log_limit = {in.getLogLimit()},
                        .log_retention = if_set(Duration{in.getLogRetention()}),
                        .admins = get_names<UserName>(in.getAdmins())}};

  config.node_policies =
      get_each(in.getNodePolicies(), [](schema::NodePolicy::Reader each) { return get(each); });
  config.health_check = get(in.getHealthCheck());
  get_team_settings(in, config);
  config.volumes = get_each(in.getVolumes(), [](schema::Volume::Reader each) { return get(each); });
  config.healthy_after = Duration{in.getHealthyAfter()};
  config.failure_rules = get_each(in.getFailureRules(), [](schema::FailureRule::Reader each) {
    return FailureRule{.name = get(each.getName()),
                       .action = from_wire<Handling>(each.getAction()),
                       .exit_codes = get(each.getExitCodes()),
                       .signals = get(each.getSignals()),
                       .patterns = get(each.getPatterns()),
                       .advice = get(each.getAdvice())};
  });
  config.pools = get_each(in.getPools(), [](schema::Pool::Reader each) { return get(each); });
  config.nodes = get_each(in.getNodes(), [](schema::Node::Reader each) { return get(each); });
  config.described =
      get_each(in.getDescribed(), [](schema::NodeDescription::Reader each) { return get(each); });
  return config;
}

}  // namespace mapping

TROUPE_CODEC(Node, Node)
TROUPE_CODEC(ClusterConfig, ClusterConfig)
TROUPE_CODEC(TeamRules, TeamRules)

}  // namespace troupe
