#include "tools/chaos/auditor.hpp"

#include <algorithm>
#include <ranges>

#include "persistence/records/keys.hpp"
#include "persistence/records/tasks.hpp"
#include "persistence/records/verification.hpp"
#include "runtime/base/format.hpp"
#include "runtime/link/log_copy.hpp"

namespace troupe::chaos {

namespace {

// Whether the next attempt may be free, by docs/recovery.md.
bool blameless(const Attempt& attempt) {
  const Reason reason = attempt.cause.reason;
  return attempt.preempted_by || reason == Reason::Evicted || reason == Reason::Thawed ||
         (reason == Reason::NodeLost && !attempt.released_at);
}

Gpus gpus_of(const Task& task) {
  Gpus all;
  for (const Replica& replica : task.replicas) all += replica.slot.resources.gpus;
  return all;
}

bool counts_in(const PoolName& pool, const Task& task) {
  return task.live_attempt() != nullptr && task.live_attempt()->pool == pool &&
         counts_toward_quota(task.plan->class_in(pool));
}

}  // namespace

void Auditor::stored(const Batch& batch) {
  std::set<TaskId> written;
  for (const Write& write : batch) {
    if (write.key.starts_with(keys::states)) written.insert({keys::last_number(write.key)});
  }
  const auto snapshot = cluster_.store.snapshot();
  TaskReader reader(*snapshot);
  std::map<TaskId, Task> before;
  for (const TaskId id : written) {
    const Task& old = before[id] = std::exchange(tasks_[id], {});
    std::optional<Task> task = reader.task(id);
    if (!task) {
      const bool with_its_array = old.state.member && deletable_.contains(old.state.member->array);
      if (old.plan && old.state.origin != Origin::Probe && !deletable_.contains(id) && !with_its_array) {
        chronicle_.violate(Invariant::TaskKept, {id},
                           text("task {} was deleted, and nobody had asked for that", id));
      }
      tasks_.erase(id);
      continue;
    }
    for (const Event& event : reader.events(id, old.state.event_count)) {
      if (event.reason != "ReplicaPrepared" && event.reason != "ReplicaStarted")
        chronicle_.note(text("{}: {}", event.reason, event.message), id);
    }
    admitted_at_.try_emplace(id, cluster_.world.clock.now());
    order_.note(task->state);
    tasks_[id] = std::move(*task);
  }
  for (const auto& [id, old] : before) {
    if (tasks_.contains(id)) compare(old, tasks_.at(id));
  }
}

void Auditor::compare(const Task& before, const Task& task) {
  const TaskId id = task.state.id;
  check_welcome(task);
  order_.check(before.state, task);
  if (is_final(before.state.status) &&
      (task.state.status != before.state.status || task.attempts != before.attempts)) {
    chronicle_.violate(Invariant::FinalStatus, {id},
                       text("task {} was changed after it had ended as {}", id, before.state.status));
  }
  if (before.state.status == Status::Stopping && task.state.status != Status::Stopping &&
      task.state.status != Status::Stopped) {
    chronicle_.violate(Invariant::TaskKept, {id}, text("task {} forgot that it was to stop", id));
  }
  if (task.attempts.size() < before.attempts.size()) {
    chronicle_.violate(Invariant::TaskKept, {id}, text("task {} lost an attempt", id));
    return;
  }
  for (const Attempt& attempt : task.attempts) {
    const std::size_t index = attempt.number.value - 1;
    if (attempt.finished_at && (index >= before.attempts.size() || !before.attempts[index].finished_at))
      check_end(task, attempt);
    if (index >= before.attempts.size() || attempt.cause != before.attempts[index].cause)
      check_cause(task, attempt);
  }
  if (task.attempts.size() == before.attempts.size() || task.live_attempt() == nullptr) return;
  check_budget(task);
  check_room(task);
  if (task.attempts.back().kind != AttemptKind::Restart) check_quota(task);
}

void Auditor::check_end(const Task& task, const Attempt& attempt) {
  const TaskId id = task.state.id;
  const std::vector<Replica> replicas = TaskReader(*cluster_.store.snapshot()).replicas(id, attempt.number);
  const Witness::Runs runs = witness_.runs_of(id, attempt.number);
  std::size_t succeeded = 0;
  for (const auto& [key, seen] : runs) {
    succeeded += seen.status.exit && seen.status.exit->code() == 0 ? 1 : 0;
    if (replicas.at(key.replica.value).written_off()) continue;
    if (!seen.status.exit) {
      chronicle_.violate(Invariant::NoLeftovers, {id},
                         text("the room of task {} was freed while {} still ran", id, called(key)));
    }
    check_log(key, seen, true);
  }
  if (task.state.status == Status::Succeeded && attempt.number == task.state.attempt &&
      succeeded != replicas.size()) {
    chronicle_.violate(Invariant::FinalStatus, {id},
                       text("task {} is Succeeded, though only {} of {} did", id, succeeded,
                            counted(replicas.size(), "replica")));
  }
}

void Auditor::check_cause(const Task& task, const Attempt& attempt) {
  const TaskId id = task.state.id;
  const Cause& cause = attempt.cause;
  const Witness::Runs runs = witness_.runs_of(id, attempt.number);
  const auto any = [&](const auto& fits) {
    return std::ranges::any_of(runs, [&](const auto& run) {
      return run.second.status.exit && fits(run.first, *run.second.status.exit);
    });
  };
  bool founded = true;
  if (cause.reason == Reason::Hang) {
    // Less a step, and what a fast clock gains.
    founded = programs_.longest_pause(id, attempt.number) >= task.plan->monitoring.hang_timeout * 9 / 10;
  } else if (cause.reason == Reason::ExitCode) {
    founded = any([&](const RunKey& key, const Exit& exit) {
      return key.replica == cause.replica && !exit.stopped && exit.code() == cause.exit_code;
    });
  } else if (cause.reason == Reason::ReplicaLost) {
    // One that had no room to start is called lost too.
    founded = cause.message.find("No space left") != std::string::npos ||
              any([](const RunKey& /*key*/, const Exit& exit) { return exit.kind == ExitKind::Lost; });
  }
  if (founded) return;
  chronicle_.violate(Invariant::TrueCause, {id},
                     text("attempt {} of task {} was ended for {}, which did not happen: {}", attempt.number,
                          id, cause.reason, cause.message));
}

void Auditor::check_budget(const Task& task) {
  const Recovery& budget = task.plan->recovery;
  std::int64_t restarts = budget.restarts;
  std::int64_t resubmits = budget.resubmits;
  for (std::size_t index = 1; index < task.attempts.size(); ++index) {
    const Attempt& last = task.attempts[index - 1];
    const Duration ran = last.started_at && last.ending_at ? *last.ending_at - *last.started_at : Duration{};
    const std::int64_t earned = std::max<std::int64_t>(ran / cluster_.config.healthy_after, 0);
    restarts = std::min<std::int64_t>(restarts + earned, budget.restarts);
    resubmits = std::min<std::int64_t>(resubmits + earned, budget.resubmits);
    if (blameless(last) && (budget.enabled || !last.released_at)) continue;
    if (--(task.attempts[index].kind == AttemptKind::Restart ? restarts : resubmits) >= 0) continue;
    chronicle_.violate(Invariant::Budget, {task.state.id},
                       text("attempt {} of task {} is past its budget of {} and {}", index + 1, task.state.id,
                            counted(budget.restarts, "restart"), counted(budget.resubmits, "resubmit")));
  }
}

void Auditor::check_room(const Task& task) {
  std::map<std::pair<NodeName, GpuId>, std::pair<Gpus, TaskId>> used;
  const auto take = [&](const Task& holder) {
    for (const Replica& replica : holder.replicas) {
      for (const GpuId gpu : replica.slot.gpus) {
        auto& [share, first] =
            used.try_emplace({replica.slot.node, gpu}, Gpus{}, holder.state.id).first->second;
        share += replica.slot.resources.card_share();
        if (share <= one_gpu) continue;
        chronicle_.violate(Invariant::OneOwner, {first, holder.state.id},
                           text("GPU {} of {} was given to task {} and to task {}", gpu, replica.slot.node,
                                first, holder.state.id));
      }
    }
  };
  if (!gpus_of(task)) return;
  for (const Task& holder : std::views::values(tasks_)) {
    if (holder.live_attempt() != nullptr) take(holder);
  }
}

void Auditor::check_quota(const Task& task) {
  const PoolName& name = task.attempts.back().pool;
  if (!counts_in(name, task) || !gpus_of(task)) return;
  Resources of_pool;
  Resources of_user;
  Resources of_project;
  for (const Task& other : std::views::values(tasks_)) {
    if (other.state.id == task.state.id || !counts_in(name, other)) continue;
    of_pool.gpus += gpus_of(other);
    if (other.state.owner == task.state.owner) of_user.gpus += gpus_of(other);
    if (other.plan->project == task.plan->project) of_project.gpus += gpus_of(other);
  }
  // Room may be promised at any time of a task's wait, and offers are stored in any order.
  Time since = Time::max();
  for (const auto& [id, other] : tasks_) {
    if (counts_in(name, other)) since = std::min(since, admitted_at_.at(id));
  }
  const Resources wanted{.gpus = gpus_of(task)};
  const auto allows = [&](const InForce& each) {
    const Pool& pool = *each.config.find_pool(name);
    return each.until >= since && !pool.quota.short_of(of_pool, wanted) &&
           !pool.user_quota.short_of(of_user, wanted) &&
           !pool.quota_of_project(task.plan->project).short_of(of_project, wanted);
  };
  if (std::ranges::any_of(configs_, allows)) return;
  chronicle_.violate(
      Invariant::Quota, {task.state.id},
      text("task {} got {} past a quota, with {} in use by its owner, {} by its project and {} in the pool",
           task.state.id, describe(wanted.gpus), of_user.gpus, of_project.gpus, of_pool.gpus));
}

void Auditor::check_log(const RunKey& key, const Witness::Seen& seen, bool whole) {
  const std::string printed = cluster_.logs_on(seen.node).whole(key);
  std::string copy = cluster_.logs.whole(key);
  const std::size_t cut = copy.find(log_cut_notice);
  copy = copy.substr(0, cut);
  if (whole && cut == std::string::npos ? copy == printed : printed.starts_with(copy)) return;
  chronicle_.violate(
      Invariant::WholeLog, {key.task},
      text("{} of task {} printed {} bytes, and its log has {}, of which the first {} agree", called(key),
           key.task, printed.size(), copy.size(), std::ranges::mismatch(copy, printed).in1 - copy.begin()));
}

void Auditor::acknowledged(TaskId task, const std::string& name) {
  if (!tasks_.contains(task) || tasks_.at(task).state.settings.name != name) {
    chronicle_.violate(Invariant::TaskKept, {task},
                       text("task {} was acknowledged, and the store does not have it", task));
  }
  names_[name] = task;
}

void Auditor::refused(const std::string& name, const std::string& why) {
  refusals_[name] = why;
  for (const Task& task : std::views::values(tasks_)) check_welcome(task);
}

void Auditor::check_welcome(const Task& task) {
  const auto refusal = refusals_.find(task.state.settings.name);
  if (refusal == refusals_.end()) return;
  chronicle_.violate(
      Invariant::TaskKept, {task.state.id},
      text("task {} is stored, though its submitter was told: {}", task.state.id, refusal->second));
}

void Auditor::stop_acknowledged(TaskId task) {
  if (const Status status = tasks_.at(task).state.status; status != Status::Stopping && !is_final(status)) {
    chronicle_.violate(
        Invariant::TaskKept, {task},
        text("the stop of task {} was acknowledged, and the store has it as {}", task, status));
  }
}

void Auditor::config_acknowledged() {
  for (InForce& each : configs_ | std::views::take(configs_.size() - 1)) {
    each.until = std::min(each.until, cluster_.world.clock.now());
  }
}

void Auditor::check_all() {
  for (const auto& [id, task] : tasks_) {
    const auto named = names_.find(task.state.settings.name);
    if (task.state.parent || task.state.member || named == names_.end() || named->second == id) continue;
    chronicle_.violate(Invariant::RunOnce, {id, named->second},
                       text("one submission became both task {} and task {}", id, named->second));
  }
  for (const auto& [key, seen] : witness_.runs()) check_log(key, seen, false);
  if (const Strings problems = verify_store(*cluster_.store.snapshot()).problems; !problems.empty()) {
    chronicle_.violate(Invariant::SoundStore, {}, problems.front());
  }
}

}  // namespace troupe::chaos
