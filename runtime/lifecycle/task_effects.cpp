#include "runtime/lifecycle/task_effects.hpp"

#include <algorithm>

#include "runtime/lifecycle/outages.hpp"

namespace troupe {
namespace {

Goal goal_of(const Attempt& attempt) {
  if (attempt.ending_at) return Goal::Stop;
  return attempt.released_at ? Goal::Run : Goal::Prepare;
}

std::shared_ptr<const Gang> gang_of(const Task& task) {
  auto gang = std::make_shared<Gang>(Gang{.plan = *task.plan, .owner = task.state.owner});
  for (const Replica& replica : task.replicas) {
    gang->peers.push_back(
        {.address = replica.slot.address, .gpus = static_cast<std::uint32_t>(replica.slot.gpus.size())});
  }
  return gang;
}

}  // namespace

bool wants_room(const Task& task) {
  const Status status = task.state.status;
  return (status == Status::Pending || status == Status::Queued) && task.live_attempt() == nullptr &&
         task.state.substatus != Substatus::Held;
}

bool needs_verdict(const Task& task) {
  const auto gone = [](const Replica& replica) { return replica.process.exit.has_value(); };
  return task.live_attempt() != nullptr && std::ranges::all_of(task.replicas, gone);
}

Claim::Kind claim_kind(const Task& task) {
  if (task.live_attempt() != nullptr) return wants_to_move(task) ? Claim::Kind::Moving : Claim::Kind::Holding;
  return wants_room(task) ? Claim::Kind::Waiting : Claim::Kind::Nothing;
}

Claim claim_of(const Task& task, Ticket ticket) {
  Claim claim{.task = task.state.id,
              .ticket = ticket,
              .kind = claim_kind(task),
              .priority = task.state.settings.priority,
              .returning = !task.attempts.empty(),
              .plan = task.plan};
  if (task.live_attempt() != nullptr) {
    for (const Replica& replica : task.replicas) claim.placement.push_back(replica.slot);
  }
  return claim;
}

std::set<NodeName> nodes_affected(const Task& task, const Changes& changes) {
  std::set<NodeName> nodes = changes.contacted;
  if (changes.attempt && !task.attempts.empty()) {
    nodes.insert(task.attempts.back().nodes.begin(), task.attempts.back().nodes.end());
  }
  for (const ReplicaIndex index : changes.replicas) {
    const Replica& replica = task.replicas.at(index.value);
    if (replica.process.started || replica.process.exit) nodes.insert(replica.slot.node);
  }
  return nodes;
}

std::map<NodeName, Assignment> assignments_of(const Task& task, const std::set<NodeName>& nodes) {
  std::map<NodeName, Assignment> assignments;
  for (const NodeName& node : nodes) assignments[node] = {};
  const Attempt* attempt = task.live_attempt();
  if (attempt == nullptr) return assignments;

  std::shared_ptr<const Gang> gang;
  for (const Replica& replica : task.replicas) {
    if (replica.process.exit || !nodes.contains(replica.slot.node)) continue;
    Assignment& assignment = assignments[replica.slot.node];
    assignment.goal = goal_of(*attempt);
    assignment.port = attempt->port;
    assignment.leased = task.may_resubmit();
    const bool started = replica.process.started || replica.unconfirmed;
    assignment.replicas.push_back(
        {.key = {.task = task.state.id,
                 .attempt = attempt->number,
                 .replica = replica.index,
                 .run = replica.run},
         .gpus = {.gpus = replica.slot.gpus, .share = replica.slot.resources.card_share()},
         .started = started});
    if (started || assignment.goal == Goal::Stop) continue;
    if (!gang) gang = gang_of(task);
    assignment.gang = gang;
  }
  return assignments;
}

}  // namespace troupe
