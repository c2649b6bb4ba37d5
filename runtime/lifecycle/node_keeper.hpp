#pragma once

#include "runtime/lifecycle/node_record.hpp"
#include "runtime/lifecycle/node_view.hpp"
#include "runtime/supervision/presence.hpp"

namespace troupe {

// All that a Node decides: what its tasks are told of it, what its record says, and when its agent gets
// a lease.
class NodeKeeper {
 public:
  struct Moments {
    Time now;
    Uptime uptime;
  };

  // A `local` node is never silent. `node` is the stored record, or a new one.
  NodeKeeper(Node node, bool local, Uptime start)
      : node_(std::move(node)),
        local_(local),
        presence_(start, node_.longest_lease, node_.status == NodeStatus::Unreachable) {}

  void receive(AgentMessage message, NodeView& view, Uptime now);
  void set_member(bool member) { member_ = member; }
  void set_cordon(const Cordon& cordon) { node_.cordon = cordon; }
  void set_quarantine(const std::string& evidence) { node_.quarantine = evidence; }
  // From now on, and at once for the agent's last request, leases are long.
  void part();

  void judge(NodeView& view, const ClusterConfig& config, Moments at);
  // Whether it was only lent, and is to be removed now.
  [[nodiscard]] bool departs(const NodeView& view, Time now) const;
  // Only once every task has spoken. Brings the record up to date.
  void survey(NodeView& view, const SharedConfig& latest, Uptime now);

  // Whether a lease is due. If so, `record` must be stored, and `grant` then gives the lease.
  bool prepare_grant(const NodeView& view, const ClusterConfig& config);
  std::optional<Grant> grant(NodeView& view, const ClusterConfig& config, Uptime now);
  // For an agent that wants no lease, but beats at the wrong pace.
  std::optional<Grant> take_pace(NodeView& view, const ClusterConfig& config);

  [[nodiscard]] const Node& record() const { return node_; }
  [[nodiscard]] bool member() const { return member_; }
  // Whether the agent has the long lease that `part` asked for, or has no use for one.
  [[nodiscard]] bool parted(const NodeView& view, const ClusterConfig& config) const;
  Presence& presence() { return presence_; }
  [[nodiscard]] const Presence& presence() const { return presence_; }

 private:
  [[nodiscard]] Grant answer(const Renewal& renewal, NodeView& view, const ClusterConfig& config) const;

  Node node_;
  bool local_;
  SharedConfig surveyed_under_;
  NodeEntry entry_;  // In that.
  bool member_ = true;
  bool parting_ = false;
  Presence presence_;
  Renewal last_renewal_;
  bool unanswered_ = false;
  std::optional<std::pair<Renewal, Duration>> granting_;
};

}  // namespace troupe
