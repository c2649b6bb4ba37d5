#pragma once

#include <string>
#include <string_view>

#include "runtime/model/identity.hpp"
#include "runtime/model/protocol.hpp"
#include "runtime/model/session.hpp"
#include "runtime/model/task.hpp"

// Plain structs to and from Cap'n Proto. Generated headers stay behind this one.
namespace troupe {

enum class ShimCommand : std::uint8_t { Stop, Lease, Spawn };
constexpr auto names(ShimCommand /*tag*/) { return name_list("Stop", "Lease", "Spawn"); }

struct ShimRequest {
  ShimCommand command = ShimCommand::Stop;
  Uptime until;
  SessionRequest session;

  friend bool operator==(const ShimRequest&, const ShimRequest&) = default;
};

inline constexpr std::uint16_t first_shim_with_spawn = 2;

struct ShimNotice {
  std::uint16_t version = 2;
  RunStatus status;
};

// For TaskPlan, TaskState, Attempt, Replica, Event, Node, ClusterConfig, NodeRules, Token, Member, Volume,
// Asset, Secret; NodeMessage, AgentMessage, Supplies; and Launch, StartMarker, Exit, RunStatus, ShimNotice,
// ShimRequest and SessionRequest.
template <class T>
std::string encode(const T& value);

template <class T>
Result<T> decode(std::string_view bytes);

}  // namespace troupe
