#include "runtime/lifecycle/task_step.hpp"

#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/base/rare.hpp"
#include "runtime/lifecycle/decider.hpp"
#include "runtime/lifecycle/outages.hpp"
#include "runtime/lifecycle/replica_news.hpp"
#include "runtime/lifecycle/sequel.hpp"
#include "runtime/lifecycle/services.hpp"
#include "runtime/lifecycle/succession.hpp"
#include "runtime/lifecycle/task_editor.hpp"
#include "runtime/lifecycle/task_effects.hpp"
#include "runtime/lifecycle/vigil.hpp"

namespace troupe {

namespace {

bool has_started(const Replica& replica) {
  return replica.process.started || replica.restarts > 0 || replica.unaccounted();
}
bool ends_gang(const Replica& replica) { return replica.failed() && !replica.unaccounted(); }

// Init steps often fetch data, and a replica counts as started only after them.
Duration time_to_start(const Task& task, const Moment& moment) {
  constexpr Duration for_init_steps = 1h;
  const bool initialises =
      task.attempts.back().released_at &&
      std::ranges::any_of(task.plan->roles, [](const Role& role) { return !role.init.empty(); });
  return moment.start_timeout + (initialises ? for_init_steps : Duration{});
}

// Of its start, or else of its time limit.
std::optional<Time> limit_of(const Task& task, const Moment& moment) {
  const Attempt* attempt = task.live_attempt();
  if (attempt == nullptr) return std::nullopt;
  if (attempt->ending_at) return verdict_waits_until(task, moment.now);
  if (!attempt->started_at) {
    const auto pause_ends = backing_off_until(task);
    if (pause_ends && std::ranges::all_of(task.replicas, &Replica::prepared)) return pause_ends;
    const Time retry_at =
        task.attempts.size() < 2 ? Time{} : task.attempts[task.attempts.size() - 2].retry_at.value_or(Time{});
    return std::max({attempt->placed_at, moment.awake_since, retry_at, task.vigil.prepared_further_at}) +
           time_to_start(task, moment);
  }
  const auto left = time_left(task);
  if (!left || may_be_frozen(task)) return std::nullopt;
  return *attempt->started_at + *left;
}

class Step {
 public:
  Step(Task& task, const Moment& moment, Changes& changes)
      : task_(task),
        state_(task.state),
        moment_(moment),
        changes_(changes),
        editor_(task, moment.now, changes) {}

  void operator()(const Waiting& waiting) {
    if (!wants_room(task_)) return;
    std::string message = waiting.message;
    if (!task_.attempts.empty() && task_.attempts.back().cause.reason == Reason::Preempted) {
      message = text("{}, and is {}", task_.attempts.back().cause.message,
                     message.starts_with("waiting") ? message : "queued again: " + message);
    }
    if (state_.status == Status::Queued && state_.cause.message == message) return;
    editor_.become(Status::Queued);
    editor_.explain(state_.substatus, {.reason = waiting.reason, .message = message});
    editor_.record({.reason = "Queued", .message = message});
  }

  void operator()(const Offer& offer) {
    if (!wants_room(task_)) return;
    AttemptKind kind = AttemptKind::Initial;
    if (!task_.attempts.empty()) {
      kind = task_.attempts.back().excused ? AttemptKind::Requeue : AttemptKind::Resubmit;
    }
    editor_.begin_attempt(kind, offer);
  }

  void operator()(const Preempt& preempt) {
    const Attempt* attempt = task_.live_attempt();
    if (attempt == nullptr || attempt->pool != preempt.pool || attempt->preempted_by) return;
    editor_.attempt().preempted_by = preempt.by;
    if (attempt->ending_at) return;
    const Cause cause{.reason = Reason::Preempted,
                      .message = text("it was preempted by another task, task {}", preempt.by)};
    editor_.record({.reason = "Preempted", .message = cause.message});
    editor_.end_gang(cause);
  }

  void operator()(const RoomElsewhere& /*room*/) { movable_ = true; }

  void operator()(const Observed& observed) {
    if (task_.live_attempt() == nullptr) return;
    for (const Observation& observation : observed.replicas) take_news(editor_, observation);
  }

  void operator()(const Contact& contact) {
    Contact& known = task_.contacts[contact.node];
    if (contact.serial < known.serial) return;
    known = contact;
    changes_.contacted.insert(contact.node);
  }

  void operator()(const Wish& wish) {
    if (wish.kind == Wish::Kind::Hold) {
      if (may_be_held(task_)) editor_.hold({.reason = Reason::Held, .message = text("held by {}", wish.by)});
    } else if (wish.kind == Wish::Kind::Release) {
      if (state_.substatus != Substatus::Held) return;
      is_blocked(state_) ? editor_.explain(Substatus::Blocked, blockage_of(state_))
                         : editor_.explain(Substatus::None, {});
      editor_.record({.reason = "Released", .message = text("released by {}", wish.by)});
    } else if (wish.kind == Wish::Kind::Begin) {
      take_turn(editor_);
    } else if (wish.kind == Wish::Kind::Abandon) {
      abandon(editor_);
    } else if (wish.kind == Wish::Kind::Revise) {
      editor_.state().settings = wish.revision.applied_to(state_.settings);
    } else if (!is_final(state_.status)) {
      wish.kind == Wish::Kind::Update ? update(wish) : stop(wish);
    }
  }

  void operator()(const Verdict& verdict) {
    if (needs_verdict(task_) && verdict.attempt == state_.attempt) follow_verdict(editor_, verdict);
  }

  void operator()(const Tidings& tidings) { take_tidings(editor_, tidings); }

  void operator()(const Tick& /*tick*/) {
    const auto deadline = limit_of(task_, moment_);
    if (!deadline || moment_.now < *deadline) return;
    if (task_.attempts.back().started_at) {
      const Duration limit = state_.settings.time_limit.value_or(Duration{});
      editor_.end_gang(
          {.reason = Reason::TimeLimit, .message = text("it reached its time limit of {}", limit)});
      return;
    }
    // The pause is over, and `settle` releases the gang.
    if (deadline == backing_off_until(task_)) return;
    reached(Rare::StartTimedOut);
    auto late = std::ranges::find(task_.replicas, false, &Replica::prepared);
    if (late == task_.replicas.end()) late = std::ranges::find_if_not(task_.replicas, has_started);
    const bool initialises =
        task_.attempts.back().released_at && !task_.plan->role_of(late->index).init.empty();
    const std::string otherwise = initialises ? "in its init steps" : "silent";
    editor_.end_gang({.reason = Reason::StartTimeout,
                      .message = text("it was not fully started within {}: replica {} on {} was still {}",
                                      time_to_start(task_, moment_), late->index, late->slot.node,
                                      late->activity.empty() ? otherwise : late->activity),
                      .replica = late->index,
                      .node = late->slot.node});
  }

  // What follows from the records, whichever input changed them.
  void settle() {
    if (state_.is_array()) tend_array(editor_);
    if (task_.live_attempt() == nullptr) return;
    // Twice, since a gang that has begun to end waits less long for its other silent nodes.
    for (int round = 0; round < 2; ++round) {
      follow_nodes(editor_, movable_);
      tend_service(editor_);
      follow_gang();
    }
    keep_vigil(editor_);
    explain();
  }

 private:
  void stop(const Wish& wish) {
    if (state_.status != Status::Stopping) {
      const bool recovering = state_.substatus == Substatus::Restarting ||
                              state_.substatus == Substatus::Resubmitting ||
                              state_.substatus == Substatus::Diagnosing;
      editor_.become(Status::Stopping);
      editor_.explain(Substatus::None, {.reason = Reason::StopRequested,
                                        .message = text("stopped by {}{}", wish.by,
                                                        recovering ? ", which ended its recovery" : "")});
      editor_.record({.reason = "Stopping", .message = text("{} asked for it to stop", wish.by)});
    }
    const Attempt* attempt = task_.live_attempt();
    if (attempt == nullptr) {
      if (!state_.is_array()) editor_.finish(Status::Stopped, state_.cause);
      return;
    }
    if (!attempt->ending_at) editor_.attempt().ending_at = moment_.now;
    if (wish.kind == Wish::Kind::ForceStop && !attempt->forced) editor_.attempt().forced = true;
  }

  void update(const Wish& wish) {
    Strings changes;
    if (wish.priority && *wish.priority != state_.settings.priority) {
      editor_.state().settings.priority = *wish.priority;
      changes.push_back(text("priority to {}", *wish.priority));
    }
    if (wish.time_limit && wish.time_limit != state_.settings.time_limit) {
      editor_.state().settings.time_limit = wish.time_limit;
      changes.push_back(text("time limit to {}", *wish.time_limit));
    }
    if (!changes.empty()) {
      editor_.record(
          {.reason = "Updated", .message = text("{} set its {}", wish.by, join(changes, " and its "))});
    }
  }

  void follow_gang() {
    const auto& replicas = task_.replicas;
    const Attempt& current = task_.attempts.back();
    if (!current.started_at && std::ranges::all_of(replicas, has_started) &&
        !std::ranges::all_of(replicas, &Replica::unaccounted)) {
      editor_.attempt().started_at = moment_.now;
      if (!state_.started_at) editor_.state().started_at = moment_.now;
      if (state_.status != Status::Stopping) editor_.become(Status::Running);
      editor_.record({.reason = "Running", .message = "all replicas have started"});
    }
    if (current.ending_at || follow_decider(editor_)) return;
    if (const auto failed = std::ranges::find_if(replicas, ends_gang); failed != replicas.end()) {
      editor_.end_gang(
          {.reason = Reason::PeerFailed,
           .message = text("replica {} {}", failed->index, failed->written_off() ? "was lost" : "failed")});
    } else if (needs_verdict(task_)) {
      editor_.attempt().ending_at = moment_.now;
    } else if (!current.released_at && std::ranges::all_of(replicas, &Replica::prepared)) {
      if (backing_off_until(task_).value_or(moment_.now) <= moment_.now) {
        editor_.attempt().released_at = moment_.now;
      }
    } else if (!current.released_at && std::ranges::any_of(replicas, &Replica::prepared)) {
      editor_.become(Status::PartiallyPending);
    }
  }

  void explain() {
    if (needs_verdict(task_)) return;
    const Attempt& attempt = task_.attempts.back();
    const auto silence = silence_of(task_);
    if (state_.status == Status::Stopping) {
      editor_.explain(silence ? Substatus::NodeUnreachable : Substatus::None, state_.cause);
    } else if (silence) {
      editor_.explain(Substatus::NodeUnreachable, *silence);
    } else if (attempt.ending_at) {
      editor_.explain(attempt.cause.reason == Reason::Preempted ? Substatus::Preempting : Substatus::Ending,
                      attempt.cause.reason == Reason::Hang
                          ? attempt.cause
                          : Cause{.reason = attempt.cause.reason, .message = attempt.cause.message});
    } else if (task_.plan->debug && attempt.started_at) {
      editor_.explain(
          Substatus::DebugHolding,
          {.message =
               text("it holds its resources, and runs no command; enter it with `troupe exec {} -t -- bash`",
                    state_.id)});
    } else if (attempt.decided_at && task_.plan->debug_hold > Duration{}) {
      editor_.explain(Substatus::DebugHolding,
                      {.message = text("its job has ended, and its cluster is kept until {}; enter the head "
                                       "with `troupe exec {} -t -- bash`",
                                       lingers_until(task_).value_or(Time{}), state_.id)});
    } else if (task_.vigil.stall) {
      editor_.explain(Substatus::Stalled, *task_.vigil.stall);
    } else if (attempt.started_at || attempt.kind == AttemptKind::Initial) {
      editor_.explain(Substatus::None, {});
    } else {
      const auto until = backing_off_until(task_);
      editor_.explain(
          attempt.kind == AttemptKind::Restart ? Substatus::Restarting : Substatus::Resubmitting,
          {.message = until ? text("it keeps failing quickly, and so starts again at {}", *until) : ""});
    }
  }

  Task& task_;
  const TaskState& state_;
  const Moment& moment_;
  Changes& changes_;
  TaskEditor editor_;
  bool movable_ = false;
};

}  // namespace

void step(Task& task, const TaskInput& input, const Moment& moment, Changes& changes) {
  Step stepper(task, moment, changes);
  std::visit(stepper, input);
  stepper.settle();
}

void step_through(Task& task, const std::vector<TaskInput>& inputs, const Moment& moment, Changes& changes) {
  const auto is_from_node = [](const TaskInput& input) {
    return std::holds_alternative<Observed>(input) || std::holds_alternative<Contact>(input);
  };
  for (auto input = inputs.begin(); input != inputs.end(); ++input) {
    Step stepper(task, moment, changes);
    std::visit(stepper, *input);
    if (!is_from_node(*input) || input + 1 == inputs.end() || !is_from_node(input[1])) stepper.settle();
  }
}

std::optional<Time> next_deadline(const Task& task, const Moment& moment) {
  std::optional<Time> first;
  for (const auto& due : {limit_of(task, moment), lingers_until(task), next_restart(task)}) {
    if (due) first = std::min(first.value_or(Time::max()), *due);
  }
  return first;
}

void distrust(Task& task, RunNumber first_run, Time now, Changes& changes) {
  TaskEditor editor(task, now, changes);
  editor.state().first_run = first_run;
  if (task.state.is_array()) return;
  const Attempt* attempt = task.live_attempt();
  if (attempt == nullptr) {
    editor.hold({.reason = Reason::Restored,
                 .message = "it was waiting when the backup was taken, and may have run since"});
    return;
  }
  if (!attempt->released_at) editor.attempt().released_at = now;
  const bool over = needs_verdict(task);
  for (const Replica& replica : task.replicas) {
    if (over || !replica.process.exit) editor.replica(replica.index).unconfirmed = true;
  }
  editor.record(
      {.reason = "Restored", .message = "restored from a backup; its nodes are asked whether it still runs"});
}

}  // namespace troupe
