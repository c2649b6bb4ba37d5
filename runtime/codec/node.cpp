#include <algorithm>

#include "runtime/codec/frames.hpp"
#include "runtime/codec/mapping.hpp"
#include "runtime/codec/series.hpp"
#include "schemas/node.capnp.h"

namespace troupe {
namespace mapping {

static void put(schema::Stamp::Builder out, const Stamp& stamp) {
  out.setEpoch(stamp.epoch.value);
  out.setIncarnation(stamp.incarnation.value);
  out.setVersion(stamp.version);
}

static Stamp get(schema::Stamp::Reader in) {
  return {.epoch = {in.getEpoch()}, .incarnation = {in.getIncarnation()}, .version = in.getVersion()};
}

static void put(schema::Header::Builder out, const Header& header) {
  put(out.initStamp(), header.stamp);
  put(out.initSeen(), header.seen);
  out.setWantsAnswer(header.wants_answer);
}

static Header get(schema::Header::Reader in) {
  return {.stamp = get(in.getStamp()), .seen = get(in.getSeen()), .wants_answer = in.getWantsAnswer()};
}

static void put(schema::PeerTable::Builder out, const std::vector<Peer>& peers) {
  std::string addresses;
  std::string_view before;
  for (const Peer& peer : peers) {
    const std::string_view address = peer.address;
    const auto kept = static_cast<std::size_t>(std::ranges::mismatch(before, address).in1 - before.begin());
    addresses += static_cast<char>(kept);
    addresses.append(address.substr(kept)) += '\0';
    before = address.substr(0, 255);
  }
  out.setAddresses(bytes(addresses));
  unsigned told = count(peers);
  while (told > 1 && peers[told - 2].gpus == peers.back().gpus) --told;
  auto gpus = out.initGpus(told);
  for (unsigned index = 0; index < told; ++index) gpus.set(index, peers[index].gpus);
  if (std::ranges::all_of(peers, [](const Peer& peer) { return peer.ports.empty(); })) return;
  auto ports = out.initPorts(count(peers));
  for (unsigned index = 0; index < ports.size(); ++index) {
    put(ports.init(index, count(peers[index].ports)), peers[index].ports);
  }
}

static std::vector<Peer> get(schema::PeerTable::Reader in) {
  std::string_view rest(in.getAddresses().asChars().begin(), in.getAddresses().size());
  const auto gpus = in.getGpus();
  const auto ports = in.getPorts();
  std::vector<Peer> peers;
  peers.reserve(static_cast<std::size_t>(std::ranges::count(rest, '\0')));
  for (Peer peer; !rest.empty(); peers.push_back(peer)) {
    const std::size_t kept = static_cast<unsigned char>(rest.front());
    const std::size_t end = rest.find('\0', 1);
    if (end == std::string_view::npos || kept > peer.address.size()) {
      throw Failure(Fault::Invalid, "the address of a peer is damaged");
    }
    peer.address.resize(kept);
    peer.address += rest.substr(1, end - 1);
    rest.remove_prefix(end + 1);
    const unsigned index = count(peers);
    if (index < gpus.size()) peer.gpus = gpus[index];
    if (index < ports.size()) peer.ports = get(ports[index]);
  }
  return peers;
}

static void put(schema::Peer::Builder out, const Peer& peer) {
  out.setAddress(view(peer.address));
  out.setGpus(peer.gpus);
  if (!peer.ports.empty()) put(out.initPorts(count(peer.ports)), peer.ports);
}

static Peer get(schema::Peer::Reader in) {
  return {.address = get(in.getAddress()), .gpus = in.getGpus(), .ports = get(in.getPorts())};
}

static void put(schema::Gang::Builder out, const Gang& gang) {
  put(out.initPlan(), gang.plan);
  out.setOwner(view(gang.owner.value));
  put(out.initPeerTable(), gang.peers);
  if (gang.member) put(out.initMember(), *gang.member);
  if (!gang.name.empty()) out.setName(view(gang.name));
  out.setTimeLeft(gang.time_left.value_or(Duration{}).count());
}

static Gang get(schema::Gang::Reader in) {
  return {.plan = get(in.getPlan()),
          .peers = in.hasPeerTable()
                       ? get(in.getPeerTable())
                       : get_each(in.getPeers(), [](schema::Peer::Reader each) { return get(each); }),
          .owner = {get(in.getOwner())},
          .member = in.hasMember() ? std::optional(get(in.getMember())) : std::nullopt,
          .name = get(in.getName()),
          .time_left = if_set(Duration{in.getTimeLeft()})};
}

static void put(schema::Assignment::Builder out, const Assignment& assignment) {
  out.setGoal(static_cast<schema::Goal>(assignment.goal));
  out.setPort(assignment.port.value_or(Port{}).value);
  out.setLeased(assignment.leased);
  out.setImage(view(assignment.image.value));
  if (assignment.storage != StorageRules{}) put(out.initStorage(), assignment.storage);
  if (assignment.monitoring) put(out.initMonitoring(), *assignment.monitoring);
  out.setOwner(view(assignment.owner.value));
  out.setGrace(assignment.grace.value_or(Duration{}).count());
  if (assignment.gang) put(out.initGang(), *assignment.gang);
  put_each(out.initReplicas(count(assignment.replicas)), assignment.replicas,
           [](schema::DesiredReplica::Builder each, const DesiredReplica& replica) {
             put(each.initKey(), replica.key);
             put(each.initGpus(), replica.gpus);
             each.setStarted(replica.started);
             if (!replica.page_at.empty()) each.setPageAt(view(replica.page_at));
           });
}

static Assignment get(schema::Assignment::Reader in) {
  const auto replica = [](schema::DesiredReplica::Reader each) {
    return DesiredReplica{.key = get(each.getKey()),
                          .gpus = get(each.getGpus()),
                          .started = each.getStarted(),
                          .page_at = get(each.getPageAt())};
  };
  Assignment assignment{
      .goal = from_wire<Goal>(in.getGoal()),
      .port = if_set(Port{in.getPort()}),
      .gang = in.hasGang() ? std::make_shared<const Gang>(get(in.getGang())) : nullptr,
      .replicas = get_each(in.getReplicas(), replica),
      .leased = in.getLeased(),
      .monitoring = in.hasMonitoring() ? std::optional(get(in.getMonitoring())) : std::nullopt,
      .owner = {get(in.getOwner())},
      .grace = if_set(Duration{in.getGrace()}),
      .image = {get(in.getImage())},
      .storage = get(in.getStorage())};
  const auto described = [&](const DesiredReplica& each) {
    return each.started || (assignment.gang && each.key.replica.value < assignment.gang->peers.size());
  };
  if (assignment.goal != Goal::Stop && !std::ranges::all_of(assignment.replicas, described)) {
    throw Failure(Fault::Invalid, "it asks for a replica that its gang does not have");
  }
  return assignment;
}

static void put(schema::Desired::Builder out, const Desired& desired) {
  put(out.initHeader(), desired.header);
  put_each(out.initSpared(count(desired.spared)), desired.spared,
           [](schema::RunKey::Builder each, const RunKey& key) { put(each, key); });
  out.setOnLapse(static_cast<schema::OnLapse>(desired.terms.on_lapse));
  out.setLogLimit(desired.terms.log_limit.value);
  out.setUsageInterval(desired.terms.usage_interval.count());
  put_each(out.initAssignments(count(desired.assignments)), desired.assignments,
           [](schema::Assignment::Builder each, const Assignment& assignment) { put(each, assignment); });
}

static Desired get(schema::Desired::Reader in) {
  return {
      .header = get(in.getHeader()),
      .assignments = get_each(in.getAssignments(), [](schema::Assignment::Reader each) { return get(each); }),
      .spared = get_each(in.getSpared(), [](schema::RunKey::Reader each) { return get(each); }),
      .terms = {.on_lapse = from_wire<OnLapse>(in.getOnLapse()),
                .log_limit = {in.getLogLimit()},
                .usage_interval = Duration{in.getUsageInterval()}}};
}

static void put(schema::Observation::Builder out, const Observation& observation) {
  put(out.initKey(), observation.key);
  out.setPrepared(observation.prepared);
  out.setActivity(view(observation.activity));
  out.setPort(observation.port.value_or(Port{}).value);
  put(out.initProcess(), observation.process);
  put(out.initHolds(), observation.holds);
  if (observation.sample) put(out.initSample(), *observation.sample);
  put(out.initPorts(count(observation.ports)), observation.ports);
  out.setImage(view(observation.image.value));
  put_each(out.initMilestones(count(observation.milestones)), observation.milestones,
           [](schema::Milestone::Builder each, const Milestone& milestone) {
             each.setReason(view(milestone.reason));
             each.setMessage(view(milestone.message));
           });
  out.setKnowsSurroundings(observation.knows_surroundings);
  out.setKnowsImports(observation.knows_imports);
}

static Observation get(schema::Observation::Reader in) {
  const auto milestone = [](schema::Milestone::Reader each) {
    return Milestone{.reason = get(each.getReason()), .message = get(each.getMessage())};
  };
  return {.key = get(in.getKey()),
          .prepared = in.getPrepared(),
          .activity = get(in.getActivity()),
          .port = if_set(Port{in.getPort()}),
          .process = get(in.getProcess()),
          .holds = get(in.getHolds()),
          .sample = in.hasSample() ? std::optional(get(in.getSample())) : std::nullopt,
          .ports = get(in.getPorts()),
          .image = {get(in.getImage())},
          .milestones = get_each(in.getMilestones(), milestone),
          .knows_surroundings = in.getKnowsSurroundings(),
          .knows_imports = in.getKnowsImports()};
}

static void put(schema::Report::Builder out, const Report& report) {
  put(out.initHeader(), report.header);
  put(out.initProfile(), report.profile);
  put_each(out.initReplicas(count(report.replicas)), report.replicas,
           [](schema::Observation::Builder each, const Observation& observation) { put(each, observation); });
  put(out.initCards(count(report.cards)), report.cards);
  out.setSentAt(micros(report.sent_at));
}

static Report get(schema::Report::Reader in) {
  return {.header = get(in.getHeader()),
          .profile = get(in.getProfile()),
          .replicas = get_each(in.getReplicas(), [](schema::Observation::Reader each) { return get(each); }),
          .cards = get(in.getCards()),
          .sent_at = uptime_at(in.getSentAt())};
}

static void put(schema::Renewal::Builder out, const Renewal& renewal) {
  put(out.initStamp(), renewal.stamp);
  out.setAskedAt(micros(renewal.asked_at));
  out.setHeartbeat(renewal.heartbeat.count());
  out.setWantsLease(renewal.wants_lease);
  out.setParting(renewal.parting);
  out.setHeldFrom(micros(renewal.held_from));
  out.setHeldFor(renewal.held_for.count());
}

static Renewal get(schema::Renewal::Reader in) {
  return {.stamp = get(in.getStamp()),
          .asked_at = uptime_at(in.getAskedAt()),
          .heartbeat = Duration{in.getHeartbeat()},
          .wants_lease = in.getWantsLease(),
          .parting = in.getParting(),
          .held_from = uptime_at(in.getHeldFrom()),
          .held_for = Duration{in.getHeldFor()}};
}

static void put(schema::Grant::Builder out, const Grant& grant) {
  put(out.initHeader(), grant.header);
  out.setAskedAt(micros(grant.asked_at));
  out.setLength(grant.length.count());
  out.setHeartbeat(grant.heartbeat.count());
  out.setParting(grant.parting);
}

static Grant get(schema::Grant::Reader in) {
  return {.header = get(in.getHeader()),
          .asked_at = uptime_at(in.getAskedAt()),
          .length = Duration{in.getLength()},
          .heartbeat = Duration{in.getHeartbeat()},
          .parting = in.getParting()};
}

static void put(schema::UsageReport::Builder out, const UsageReport& report) {
  out.setSentAt(micros(report.sent_at));
  put_each(out.initRuns(count(report.runs)), report.runs,
           [](schema::RunUsage::Builder each, const RunUsage& run) {
             put(each.initKey(), run.key);
             each.setUntil(micros(run.until));
             put(each.initUsage(), run.usage);
           });
}

static UsageReport get(schema::UsageReport::Reader in) {
  const auto run = [](schema::RunUsage::Reader each) {
    return RunUsage{
        .key = get(each.getKey()), .until = uptime_at(each.getUntil()), .usage = get(each.getUsage())};
  };
  return {.sent_at = uptime_at(in.getSentAt()), .runs = get_each(in.getRuns(), run)};
}

static void put(schema::AgentMessage::Builder out, const AgentMessage& message) {
  if (const auto* report = std::get_if<Report>(&message)) put(out.initReport(), *report);
  if (const auto* renewal = std::get_if<Renewal>(&message)) put(out.initRenewal(), *renewal);
  if (const auto* usage = std::get_if<UsageReport>(&message)) put(out.initUsage(), *usage);
}

static AgentMessage get(schema::AgentMessage::Reader in) {
  if (in.isReport()) return get(in.getReport());
  if (in.isRenewal()) return get(in.getRenewal());
  if (in.isUsage()) return get(in.getUsage());
  return {};
}

static void put(schema::NodeMessage::Builder out, const NodeMessage& message) {
  if (const auto* desired = std::get_if<Desired>(&message)) put(out.initDesired(), *desired);
  if (const auto* grant = std::get_if<Grant>(&message)) put(out.initGrant(), *grant);
}

static NodeMessage get(schema::NodeMessage::Reader in) {
  if (in.isDesired()) return get(in.getDesired());
  if (in.isGrant()) return get(in.getGrant());
  return {};
}

}  // namespace mapping

std::string for_version_1(const std::string& frame) {
  capnp::MallocMessageBuilder message;
  const auto copy = [&](capnp::MessageReader& in) { message.setRoot(in.getRoot<schema::NodeMessage>()); };
  if (!mapping::with_message(frame, copy) || !message.getRoot<schema::NodeMessage>().isDesired())
    return frame;
  for (auto assignment : message.getRoot<schema::NodeMessage>().getDesired().getAssignments()) {
    if (!assignment.hasGang()) continue;
    auto gang = assignment.getGang();
    const std::vector<Peer> peers = mapping::get(gang.disownPeerTable().getReader());
    mapping::put_each(gang.initPeers(mapping::count(peers)), peers,
                      [](schema::Peer::Builder each, const Peer& peer) { mapping::put(each, peer); });
  }
  return mapping::flatten(message);
}

TROUPE_CODEC(NodeMessage, NodeMessage)
TROUPE_CODEC(AgentMessage, AgentMessage)

}  // namespace troupe
