#include "runtime/lifecycle/account.hpp"

namespace troupe {

bool was_interrupted(const Attempt& attempt) {
  return attempt.finished_at && attempt.cause.reason != Reason::None &&
         attempt.cause.reason != Reason::StopRequested;
}

Time kept_until(const Attempt& attempt, const TaskPlan& plan) {
  const Time started = attempt.started_at.value_or(attempt.placed_at);
  if (!plan.monitoring.output.empty()) return attempt.progress.saved_at.value_or(started);
  if (attempt.cause.reason == Reason::Hang) return attempt.progress.moved_at.value_or(started);
  return attempt.ending_at.value_or(attempt.finished_at.value_or(started));
}

TaskAccount account_of(const Task& task, Time now) {
  const TaskPlan& plan = *task.plan;
  TaskAccount account{.owner = task.state.owner,
                      .project = plan.project,
                      .pool = plan.pool,
                      .idle = plan.task_class == TaskClass::Idle,
                      .requested = plan.total(),
                      .created_at = task.state.eligible_at.value_or(task.state.created_at),
                      .finished = is_final(task.state.status)};
  for (const Attempt& attempt : task.attempts) {
    const bool interrupted = was_interrupted(attempt);
    const Time ended = attempt.finished_at.value_or(now);
    const PoolName& pool = attempt.pool.value.empty() ? plan.pool : attempt.pool;
    account.stints.push_back(
        {.pool = pool,
         .idle = plan.class_in(pool) == TaskClass::Idle,
         .gpus = attempt.spec.empty() ? account.requested.gpus : plan.sized_as(attempt.spec).total().gpus,
         .placed_at = attempt.placed_at,
         .started_at = attempt.started_at,
         .ended_at = ended,
         .kept_until = interrupted ? std::min(kept_until(attempt, plan), ended) : ended,
         .interruption = interrupted ? attempt.cause.reason : Reason::None});
  }
  return account;
}

}  // namespace troupe
