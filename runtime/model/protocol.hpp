#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "runtime/model/config.hpp"
#include "runtime/model/node.hpp"
#include "runtime/model/plan.hpp"
#include "runtime/model/preparation.hpp"
#include "runtime/model/run.hpp"
#include "runtime/model/usage.hpp"

// The state that a Node and its Agent exchange. schemas/node.capnp is the manual.
namespace troupe {

enum class Goal : std::uint8_t { Prepare, Run, Stop };
constexpr auto names(Goal /*tag*/) { return name_list("Prepare", "Run", "Stop"); }

struct Peer {
  std::string address;
  std::uint32_t gpus = 0;
  std::vector<Port> ports;  // Known once it is prepared.
  friend bool operator==(const Peer&, const Peer&) = default;
};

// What a replica must know of its whole task.
struct Gang {
  TaskPlan plan;
  std::vector<Peer> peers;  // By replica index.
  UserName owner;
  std::optional<ArrayPlace> member;
  std::string name;  // These two are only for a batch script.
  std::optional<Duration> time_left;
  friend bool operator==(const Gang&, const Gang&) = default;
};

struct DesiredReplica {
  RunKey key;
  GpuUse gpus;
  bool started = false;
  std::string page_at;  // ADDRESS:PORT of its metrics page, if it has one.
  friend bool operator==(const DesiredReplica&, const DesiredReplica&) = default;
};

// One task's share of one node. With no replicas, the task wants nothing there.
struct Assignment {
  Goal goal = Goal::Prepare;
  std::optional<Port> port;
  std::shared_ptr<const Gang> gang;  // Only while a replica here has yet to start.
  std::vector<DesiredReplica> replicas;
  bool leased = false;  // The task may be resubmitted, so its replicas run under the node's lease.
  std::optional<Monitoring> monitoring;  // Without it, they are not sampled.
  UserName owner;
  std::optional<Duration> grace;  // Of this stop, if it is to be shorter than the task's.
  ImageDigest image;              // Once the first replica's node has resolved the tag.
  StorageRules storage;
};

struct Observation {
  RunKey key;
  bool prepared = false;
  std::string activity;
  std::optional<Port> port;
  RunStatus process;
  GpuUse holds;
  std::optional<Sample> sample;
  std::vector<Port> ports;
  ImageDigest image;
  std::vector<Milestone> milestones;
  bool knows_surroundings = true;  // An older agent would run the bare command.
  bool knows_imports = true;       // Or would leave out what `needs_imports` lists.
  friend bool operator==(const Observation&, const Observation&) = default;
};

// Orders one sender's states, across restarts of its process and of its actor.
struct Stamp {
  Epoch epoch;
  Incarnation incarnation;
  std::uint64_t version = 0;
  friend auto operator<=>(const Stamp&, const Stamp&) = default;
};

struct Header {
  Stamp stamp;
  Stamp seen;  // The newest state that the sender has from the receiver.
  bool wants_answer = false;
  friend bool operator==(const Header&, const Header&) = default;
};

// The cluster's settings that an agent applies to each launch.
struct Terms {
  OnLapse on_lapse = OnLapse::Freeze;
  Bytes log_limit;
  Duration usage_interval{};  // None asks for no usage.

  friend bool operator==(const Terms&, const Terms&) = default;
};

struct Desired {
  Header header;
  std::vector<Assignment> assignments;
  std::vector<RunKey> spared;  // Neither wanted nor to be stopped.
  Terms terms;
};

struct Report {
  Header header;
  Profile profile;
  std::vector<Observation> replicas;
  std::vector<CardUse> cards;
  Uptime sent_at;
  friend bool operator==(const Report&, const Report&) = default;
};

// The heartbeat. Its times are on the agent's clock, and the controller only compares them to each other.
struct Renewal {
  Stamp stamp;  // Of the agent's state.
  Uptime asked_at;
  Duration heartbeat{};
  bool wants_lease = false;
  bool parting = false;  // The agent is about to shut down.
  Uptime held_from;      // The lease that it has.
  Duration held_for{};

  friend bool operator==(const Renewal&, const Renewal&) = default;
};

struct Grant {
  Header header;  // It counts only together with the Desired of this stamp, or a later one.
  Uptime asked_at;
  Duration length{};  // From `asked_at`; none if no lease was wanted.
  Duration heartbeat{};
  bool parting = false;

  friend bool operator==(const Grant&, const Grant&) = default;
};

// Empty stands for a kind that only a later version knows.
using AgentMessage = std::variant<std::monostate, Report, Renewal, UsageReport>;
using NodeMessage = std::variant<std::monostate, Desired, Grant>;

// The versions of the protocol that one side speaks.
struct VersionRange {
  std::uint16_t oldest = 1;
  std::uint16_t newest = 1;
};

inline std::optional<std::uint16_t> agree(VersionRange a, VersionRange b) {
  const std::uint16_t version = std::min(a.newest, b.newest);
  return version < std::max(a.oldest, b.oldest) ? std::nullopt : std::optional(version);
}

}  // namespace troupe
