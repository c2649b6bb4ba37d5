#include "runtime/lifecycle/task_effects.hpp"

#include <algorithm>

#include "runtime/frameworks/workloads.hpp"
#include "runtime/lifecycle/outages.hpp"
#include "runtime/lifecycle/storage.hpp"
#include "runtime/lifecycle/succession.hpp"
#include "runtime/supervision/recovery.hpp"

namespace troupe {
namespace {

Goal goal_of(const Attempt& attempt) {
  if (attempt.ending_at) return Goal::Stop;
  return attempt.released_at ? Goal::Run : Goal::Prepare;
}

std::shared_ptr<const Gang> gang_of(const Task& task) {
  auto gang = std::make_shared<Gang>(Gang{
      .plan = task.plan->sized_as(task.state.spec), .owner = task.state.owner, .member = task.state.member});
  if (task.plan->type == WorkloadType::Slurm) {
    gang->name = task.state.settings.name;
    gang->time_left = time_left(task);
  }
  for (const Replica& replica : task.replicas) {
    gang->peers.push_back({.address = replica.slot.address,
                           .gpus = static_cast<std::uint32_t>(replica.slot.gpus.size()),
                           .ports = replica.ports});
  }
  return gang;
}

// With `output` as the node sees it. Inside an image or an upload, it cannot be watched.
Monitoring monitoring_of(const TaskPlan& plan) {
  Monitoring monitoring = plan.monitoring;
  if (const auto outside = outside_path(plan.surroundings.mounts, monitoring.output)) {
    monitoring.output = *outside;
  } else if (!plan.surroundings.image.empty() || !monitoring.output.starts_with('/')) {
    monitoring.output.clear();
  }
  return monitoring;
}

std::string page_of(const TaskPlan& plan, const Replica& replica) {
  const auto& page = plan.monitoring.page;
  if (!page || replica.ports.empty()) return "";
  return endpoint_of(
      {.address = replica.slot.address, .ports = {named_ports(plan, replica.ports)[page->port]}}, 0);
}

// What all of a task's assignments have in common.
Assignment terms_of(const Task& task, const Attempt& attempt) {
  Assignment terms{.goal = goal_of(attempt),
                   .port = attempt.port,
                   .leased = task.may_resubmit(),
                   .owner = task.state.owner,
                   .image = task.state.image,
                   .storage = {.folders = folder_quotas(*task.plan)}};
  // Probes have their own deadline.
  if (!task.plan->is_probe()) terms.monitoring = monitoring_of(*task.plan);
  // A program that hangs is unlikely to use its grace time, and one that fills a disk must not.
  if (attempt.cause.reason == Reason::Hang) {
    terms.grace = std::clamp<Duration>(task.plan->monitoring.hang_timeout / 20, 200ms, 5s);
  } else if (attempt.cause.reason == Reason::Evicted && attempt.cause.replica) {
    terms.grace = 5s;
  }
  return terms;
}

}  // namespace

bool may_be_held(const Task& task) {
  const TaskState& state = task.state;
  return !is_final(state.status) && state.status != Status::Stopping && task.live_attempt() == nullptr &&
         state.substatus != Substatus::Held && state.substatus != Substatus::Ending;
}

bool wants_room(const Task& task) {
  const TaskState& state = task.state;
  return (state.status == Status::Pending || state.status == Status::Queued) &&
         task.live_attempt() == nullptr && state.substatus != Substatus::Held && !state.is_array() &&
         !is_blocked(state);
}

bool needs_verdict(const Task& task) {
  const auto gone = [](const Replica& replica) { return replica.process.exit.has_value(); };
  return task.live_attempt() != nullptr && std::ranges::all_of(task.replicas, gone);
}

std::optional<Duration> time_left(const Task& task) {
  std::optional<Duration> left = task.state.settings.time_limit;
  for (const Attempt& attempt : task.attempts) {
    if (!left || !attempt.started_at) continue;
    if (!attempt.finished_at) {
      *left += attempt.frozen_for;
    } else if (attempt.ending_at) {
      *left -= std::max(*attempt.ending_at - *attempt.started_at - attempt.frozen_for, Duration{});
    }
  }
  return left;
}

Standing standing_in(const PoolName& pool, const Task& task) {
  const TaskState& state = task.state;
  Standing standing{
      .priority = state.settings.priority, .returning = !task.attempts.empty(), .time_left = time_left(task)};
  const Attempt* attempt = task.live_attempt();
  if (attempt == nullptr) {
    const bool made_to_wait = state.status == Status::Queued && state.cause.reason != Reason::Preempting;
    if (!wants_room(task) || (pool != task.plan->pool && !made_to_wait)) return {};
    standing.kind = Standing::Kind::Waiting;
    standing.since = task.attempts.empty() ? state.eligible_at.value_or(state.created_at)
                                           : task.attempts.back().finished_at.value_or(state.created_at);
    return standing;
  }

  if (attempt->pool != pool) return {};
  standing.kind = wants_to_move(task) ? Standing::Kind::Moving : Standing::Kind::Holding;
  standing.since = attempt->started_at.value_or(attempt->placed_at);
  standing.preempted_by = attempt->preempted_by;
  standing.saved_at = attempt->progress.saved_at;
  const bool for_good = attempt->preempted_by || state.status == Status::Stopping ||
                        attempt->cause.reason == Reason::TimeLimit ||
                        attempt->cause.reason == Reason::Evicted || attempt->cause.reason == Reason::GpuFault;
  if (for_good) standing.leaving_since = attempt->ending_at;
  return standing;
}

Claim claim_on(const PoolName& pool, const Task& task, Ticket ticket) {
  Claim claim{standing_in(pool, task),  task.state.id, ticket, task.state.owner,
              task.state.settings.name, task.plan};
  if (claim.kind == Claim::Kind::Holding || claim.kind == Claim::Kind::Moving) {
    for (const Replica& replica : task.replicas) claim.placement.push_back(replica.slot);
  }
  if (claim.kind == Claim::Kind::Waiting || claim.kind == Claim::Kind::Moving) {
    claim.leanings = leanings_of(*task.plan, task.attempts);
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

  const Assignment terms = terms_of(task, *attempt);
  std::shared_ptr<const Gang> gang;
  for (const Replica& replica : task.replicas) {
    if (replica.process.exit || replica.not_before || !nodes.contains(replica.slot.node)) continue;
    Assignment& assignment = assignments[replica.slot.node];
    if (assignment.replicas.empty()) assignment = terms;
    if (const Bytes quota = task.plan->role_of(replica.index).storage)
      assignment.storage.quotas.emplace_back(replica.index, quota);
    const bool started = replica.process.started || replica.unconfirmed;
    assignment.replicas.push_back(
        {.key = {.task = task.state.id,
                 .attempt = attempt->number,
                 .replica = replica.index,
                 .run = replica.run},
         .gpus = {.gpus = replica.slot.gpus, .share = replica.slot.resources.card_share()},
         .started = started,
         .page_at = page_of(*task.plan, replica)});
    if (started || assignment.goal == Goal::Stop) continue;
    if (!gang) gang = gang_of(task);
    assignment.gang = gang;
  }
  return assignments;
}

}  // namespace troupe
