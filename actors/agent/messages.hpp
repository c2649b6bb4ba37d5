#pragma once

#include "actors/common/directory.hpp"
#include "actors/common/link_traffic.hpp"
#include "runtime/base/format.hpp"
#include "runtime/lifecycle/replica_state.hpp"
#include "runtime/model/exit_text.hpp"
#include "runtime/ports/host.hpp"
#include "runtime/ports/link.hpp"

// A node's actors, and the messages that each accepts.
namespace troupe {

// What one node's actors share. It outlives them all.
struct Machine {
  NodeName name;
  Epoch epoch;
  Host* host = nullptr;
  Link* link = nullptr;
  bool remote = false;  // It sends heartbeats, and holds a lease.
  Profile profile;      // Only the Agent touches these two.
  std::vector<CardUse> cards;
};

// Agent

struct Listed {
  Result<std::vector<FoundRun>> result;
};
struct Seen {
  Observation observation;
};
// A Replica has started, and waits for its order.
struct Hello {
  RunKey key;
};
struct Discarded {
  RunKey key;
};
struct Describe {
  Profile profile;
  std::vector<CardUse> cards;
};

// A Sampler has started, and waits for its subjects.
struct SamplerUp {};

struct Sampled {
  std::vector<std::pair<RunKey, Sample>> samples;
  std::vector<RunKey> last_of;  // It answers SampleLast, if only with nothing.
  std::vector<RunUsage> usage;
};

struct Heartbeat {};

// The host has handed a lease to its shims.
struct PassedOn {
  Grant grant;
};

inline std::string trace_of(const Seen& seen) {
  return text("task {} replica {}", seen.observation.key.task, seen.observation.key.replica);
}
using AgentActor = Accepts<Frame, Listed, Seen, Hello, Discarded, SamplerUp, Sampled, Describe, Heartbeat,
                           PassedOn, Part, Down, Flush, Resend, Retry>;
inline Address<AgentActor> agent_address(const NodeName& node) { return {text("agent/{}", node)}; }
void start_agent(Directory& directory, Machine* machine);

// Sampler

// All the runs to sample.
struct Subjects {
  std::vector<WatchedRun> all;
};

// These runs have ended.
struct SampleLast {
  std::vector<WatchedRun> subjects;
};

struct SampleDue {};

struct Readings {
  Result<std::vector<Reading>> result;
  std::vector<RunKey> last_of;
};

using SamplerActor = Accepts<Subjects, SampleLast, SampleDue, Readings>;
inline Address<SamplerActor> sampler_address(const NodeName& node) { return {text("sampler/{}", node)}; }

void start_sampler(Directory& directory, const Machine* machine);

// Replica

struct StatusChanged {
  RunStatus status;
};
struct StepDone {
  Result<Prepared> result;
};
struct Reached {
  Milestone milestone;
};
struct DiscardDone {
  Result<> result;
};
// The Agent has restarted, and must be told again.
struct Repeat {};
inline std::string trace_of(const RunOrder& order) {
  return std::string(order.goal ? name_of(*order.goal) : "not wanted");
}
inline std::string trace_of(const StatusChanged& changed) {
  if (changed.status.exit) return describe(*changed.status.exit);
  return changed.status.started
             ? text("process {}{}", changed.status.started->pid, changed.status.frozen ? ", frozen" : "")
             : "not started";
}

using ReplicaActor = Accepts<RunOrder, StatusChanged, StepDone, Reached, DiscardDone, Repeat>;
inline Address<ReplicaActor> replica_address(const NodeName& node, const RunKey& key) {
  return {text("replica/{}/{}/{}.{}@{}", key.task, key.replica, key.attempt, key.run, node)};
}
void start_replica(Directory& directory, const Machine* machine, const RunKey& key);

}  // namespace troupe
