#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <vector>

#include "runtime/model/plan.hpp"

namespace troupe {

// Who may use which nodes, and when.

enum class Effect : std::uint8_t { Allow, Deny };
constexpr auto names(Effect /*tag*/) { return name_list("allow", "deny"); }

enum class PolicyMode : std::uint8_t { Required, Preferred };
constexpr auto names(PolicyMode /*tag*/) { return name_list("required", "preferred"); }

struct NodePolicy {
  std::string name;
  Effect effect = Effect::Deny;
  PolicyMode mode = PolicyMode::Required;
  Choices nodes;
  Choices users;  // With neither users nor projects, it is for everyone.
  Choices projects;
  std::vector<WorkloadType> types;  // All, if empty.
  std::optional<Time> expires;
  UserName owner;         // Who added it; empty if the cluster file did.
  bool personal = false;  // A user's own, which can narrow what administrators allow but never widen it.
  friend bool operator==(const NodePolicy&, const NodePolicy&) = default;

  [[nodiscard]] bool expired(Time now) const { return expires && *expires <= now; }
  [[nodiscard]] bool covers(const UserName& user, const std::string& project) const {
    return (users.each.empty() && projects.each.empty()) || std::ranges::count(users.each, user.value) != 0 ||
           std::ranges::count(projects.each, project) != 0;
  }
};

// Nodes that an administrator has set aside.
struct NodeReservation {
  std::string name;
  Choices nodes;
  Time from;
  Time until;
  std::optional<std::string> project;  // None for maintenance.
  UserName by;
  bool departure = false;  // A pool makes these up for nodes that are going to leave.
  friend bool operator==(const NodeReservation&, const NodeReservation&) = default;
};

// Those that were added by commands. They outlive any cluster file.
struct NodeRules {
  std::vector<NodePolicy> policies;
  std::vector<NodeReservation> reservations;
  friend bool operator==(const NodeRules&, const NodeRules&) = default;
};

using SharedRules = std::shared_ptr<const NodeRules>;

}  // namespace troupe
