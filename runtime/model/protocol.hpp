#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/model/node.hpp"
#include "runtime/model/plan.hpp"
#include "runtime/model/run.hpp"

// The state that a Node and its Agent exchange. schemas/node.capnp is the manual.
namespace troupe {

enum class Goal : std::uint8_t { Prepare, Run, Stop };
constexpr auto names(Goal /*tag*/) { return name_list("Prepare", "Run", "Stop"); }

struct Peer {
  std::string address;
  std::uint32_t gpus = 0;
  friend bool operator==(const Peer&, const Peer&) = default;
};

// What a replica must know of its whole task.
struct Gang {
  TaskPlan plan;
  std::vector<Peer> peers;  // By replica index.
  friend bool operator==(const Gang&, const Gang&) = default;
};

struct DesiredReplica {
  RunKey key;
  GpuUse gpus;
  bool started = false;
  friend bool operator==(const DesiredReplica&, const DesiredReplica&) = default;
};

// One task's share of one node. With no replicas, the task wants nothing there.
struct Assignment {
  Goal goal = Goal::Prepare;
  std::optional<Port> port;
  std::shared_ptr<const Gang> gang;  // Only while a replica here has yet to start.
  std::vector<DesiredReplica> replicas;
};

struct Observation {
  RunKey key;
  bool prepared = false;
  std::string activity;
  std::optional<Port> port;
  RunStatus process;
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

struct Desired {
  Header header;
  std::vector<Assignment> assignments;
};

struct Report {
  Header header;
  Capacity capacity;
  std::vector<Observation> replicas;
  friend bool operator==(const Report&, const Report&) = default;
};

}  // namespace troupe
