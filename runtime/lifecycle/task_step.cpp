#include "runtime/lifecycle/task_step.hpp"

#include <algorithm>
#include <stdexcept>

#include "runtime/base/format.hpp"
#include "runtime/lifecycle/task_effects.hpp"
#include "runtime/lifecycle/transitions.hpp"
#include "runtime/model/exit_text.hpp"

namespace troupe {
namespace {

bool has_started(const Replica& replica) { return replica.process.started.has_value(); }

class Step {
 public:
  Step(Task& task, const Moment& moment, Changes& changes)
      : task_(task), state_(task.state), moment_(moment), changes_(changes) {}

  void operator()(const Waiting& waiting) {
    if (!wants_room(task_) || (state_.status == Status::Queued && state_.cause.message == waiting.message)) {
      return;
    }
    become(Status::Queued);
    state_.cause = {.reason = waiting.reason, .message = waiting.message};
    record({.reason = "Queued", .message = waiting.message});
  }

  void operator()(const Offer& offer) {
    if (!wants_room(task_)) return;
    ++state_.attempt.value;
    task_.attempts.push_back({.number = state_.attempt, .pool = offer.pool, .placed_at = moment_.now});
    task_.replicas.clear();
    std::set<NodeName> seen;
    Strings nodes;
    for (const Slot& slot : offer.placement) {
      const ReplicaIndex index{static_cast<std::uint32_t>(task_.replicas.size())};
      task_.replicas.push_back({.index = index, .slot = slot});
      changes_.replicas.insert(index);
      if (!seen.insert(slot.node).second) continue;
      attempt().nodes.push_back(slot.node);
      nodes.push_back(slot.node.value);
    }
    become(Status::Pending);
    state_.cause = {};
    record(
        {.reason = "Placed",
         .message = text("{} placed on {}", counted(task_.replicas.size(), "replica"), abridged(nodes, 8))});
  }

  void operator()(const Observed& observed) {
    if (task_.live_attempt() == nullptr) return;
    for (const Observation& observation : observed.replicas) {
      const RunKey& key = observation.key;
      if (key.attempt != state_.attempt || key.replica.value >= task_.replicas.size()) continue;
      Replica& replica = task_.replicas[key.replica.value];
      if (key.run == replica.run && !replica.process.exit) merge(replica, observation);
    }
    follow_gang();
  }

  void operator()(const StopRequest& request) {
    if (is_final(state_.status) || state_.status == Status::Stopping) return;
    become(Status::Stopping);
    state_.substatus = Substatus::None;
    state_.cause = {.reason = Reason::StopRequested, .message = text("stopped by {}", request.by)};
    record({.reason = "Stopping", .message = text("{} asked for it to stop", request.by)});
    if (task_.live_attempt() == nullptr) {
      finish(Status::Stopped, state_.cause);
    } else if (!task_.attempts.back().ending_at) {
      attempt().ending_at = moment_.now;
    }
  }

  void operator()(const Verdict& verdict) {
    if (!needs_verdict(task_) || verdict.attempt != state_.attempt) return;
    const bool stopped = state_.status == Status::Stopping;
    attempt().cause = stopped ? state_.cause : verdict.cause;
    attempt().finished_at = moment_.now;
    finish(stopped ? Status::Stopped : verdict.status, attempt().cause);
  }

  void operator()(const Tick& /*tick*/) {
    const auto deadline = next_deadline(task_, moment_);
    if (!deadline || moment_.now < *deadline) return;
    if (task_.attempts.back().started_at) {
      const Duration limit = state_.settings.time_limit.value_or(Duration{});
      end_gang({.reason = Reason::TimeLimit, .message = text("it reached its time limit of {}", limit)});
      return;
    }
    auto late = std::ranges::find(task_.replicas, false, &Replica::prepared);
    if (late == task_.replicas.end()) late = std::ranges::find_if_not(task_.replicas, has_started);
    end_gang({.reason = Reason::StartTimeout,
              .message = text("it was not fully started within {}: replica {} on {} was still {}",
                              moment_.start_timeout, late->index, late->slot.node,
                              late->activity.empty() ? "silent" : late->activity),
              .replica = late->index,
              .node = late->slot.node});
  }

 private:
  Attempt& attempt() {
    touch();
    changes_.attempt = true;
    return task_.attempts.back();
  }

  void touch() {
    changes_.state = true;
    state_.updated_at = moment_.now;
  }

  void become(Status status) {
    if (status == state_.status) return;
    if (!may_become(state_.status, status)) {
      throw std::logic_error(text("task {} cannot go from {} to {}", state_.id, state_.status, status));
    }
    touch();
    state_.status = status;
    state_.reached.set(static_cast<std::size_t>(status));
  }

  void record(Event event) {
    touch();
    event.time = moment_.now;
    if (!task_.attempts.empty()) event.attempt = state_.attempt;
    changes_.events.push_back(std::move(event));
    ++state_.event_count;
  }

  void record(const Replica& replica, std::string reason, const std::string& what) {
    record({.reason = std::move(reason),
            .message = text("replica {} {}", replica.index, what),
            .replica = replica.index,
            .node = replica.slot.node});
  }

  // Reports can come late or twice, so a replica only ever moves forward.
  void merge(Replica& replica, const Observation& seen) {
    const Replica before = replica;
    if (seen.port && !task_.attempts.back().port && seen.prepared) attempt().port = seen.port;
    if (!replica.prepared) replica.activity = seen.activity;
    if (!replica.prepared && (seen.prepared || seen.process.started)) {
      replica.prepared = true;
      replica.activity.clear();
      record(replica, "ReplicaPrepared", text("is prepared on {}", replica.slot.node));
    }
    if (!replica.process.started && seen.process.started) {
      replica.process.started = seen.process.started;
      record(replica, "ReplicaStarted", text("started as process {}", seen.process.started->pid));
    }
    if (seen.process.exit) {
      replica.process.exit = seen.process.exit;
      record(replica, text("Replica{}", replica.status()), describe(*seen.process.exit));
    }
    if (replica == before) return;
    touch();
    changes_.replicas.insert(replica.index);
  }

  void follow_gang() {
    const auto& replicas = task_.replicas;
    const Attempt& current = task_.attempts.back();
    if (!current.started_at && std::ranges::all_of(replicas, has_started)) {
      attempt().started_at = moment_.now;
      if (!state_.started_at) state_.started_at = moment_.now;
      if (state_.status != Status::Stopping) become(Status::Running);
      record({.reason = "Running", .message = "all replicas have started"});
    }
    if (current.ending_at) return;
    if (const auto failed = std::ranges::find_if(replicas, &Replica::failed); failed != replicas.end()) {
      end_gang({.reason = Reason::PeerFailed, .message = text("replica {} failed", failed->index)});
    } else if (needs_verdict(task_)) {
      attempt().ending_at = moment_.now;
    } else if (!current.released_at && std::ranges::all_of(replicas, &Replica::prepared)) {
      attempt().released_at = moment_.now;
    } else if (!current.released_at && std::ranges::any_of(replicas, &Replica::prepared)) {
      become(Status::PartiallyPending);
    }
  }

  void end_gang(const Cause& cause) {
    attempt().ending_at = moment_.now;
    attempt().cause = cause;
    if (needs_verdict(task_)) return;
    state_.substatus = Substatus::Ending;
    state_.cause = {.reason = cause.reason, .message = cause.message};
    record({.reason = "Ending", .message = cause.message + "; stopping the replicas that remain"});
  }

  void finish(Status status, const Cause& cause) {
    become(status);
    state_.substatus = Substatus::None;
    state_.cause = cause;
    state_.finished_at = moment_.now;
    record({.reason = std::string(name_of(status)),
            .message = status == Status::Succeeded ? "all replicas exited with status 0" : cause.message,
            .replica = cause.replica,
            .node = cause.node});
  }

  Task& task_;
  TaskState& state_;
  const Moment& moment_;
  Changes& changes_;
};

}  // namespace

void step(Task& task, const TaskInput& input, const Moment& moment, Changes& changes) {
  std::visit(Step(task, moment, changes), input);
}

std::optional<Time> next_deadline(const Task& task, const Moment& moment) {
  const Attempt* attempt = task.live_attempt();
  if (attempt == nullptr || attempt->ending_at) return std::nullopt;
  if (!attempt->started_at) return std::max(attempt->placed_at, moment.awake_since) + moment.start_timeout;
  if (const auto& limit = task.state.settings.time_limit) return *attempt->started_at + *limit;
  return std::nullopt;
}

}  // namespace troupe
