#include "persistence/records/tasks.hpp"

#include <openssl/sha.h>

#include <algorithm>
#include <array>

#include "persistence/records/accounts.hpp"
#include "persistence/records/keys.hpp"
#include "persistence/records/reading.hpp"
#include "persistence/records/series.hpp"
#include "runtime/base/format.hpp"

namespace troupe {
namespace {

void delete_all(Batch& batch, const Snapshot& snapshot, const std::string& prefix) {
  snapshot.scan({.prefix = prefix}, [&](std::string_view key, std::string_view /*value*/) {
    batch.push_back({.key = std::string(key)});
    return true;
  });
}

PlanDigest digest_of(const std::string& bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256_CTX context;
  SHA256_Init(&context);
  SHA256_Update(&context, bytes.data(), bytes.size());
  SHA256_Final(digest.data(), &context);
  return {std::string(digest.begin(), digest.end())};
}

}  // namespace

std::optional<TaskState> TaskReader::state(TaskId task) const {
  return read_record<TaskState>(snapshot_, keys::state(task));
}

std::vector<TaskState> TaskReader::states(std::vector<TaskId> tasks) const {
  std::ranges::sort(tasks);
  std::vector<TaskState> found;
  found.reserve(tasks.size());
  if (tasks.size() < 8 || tasks.back().value - tasks.front().value > 4 * tasks.size()) {
    for (const TaskId task : tasks) {
      if (auto one = state(task)) found.push_back(std::move(*one));
    }
    return found;
  }
  auto next = tasks.begin();
  snapshot_.scan({.prefix = keys::states, .from = keys::state(tasks.front())},
                 [&](std::string_view key, std::string_view bytes) {
                   const TaskId task{keys::last_number(key)};
                   while (next != tasks.end() && *next < task) ++next;
                   if (next == tasks.end()) return false;
                   if (*next == task) found.push_back(decode_record<TaskState>(key, bytes));
                   return task < tasks.back();
                 });
  return found;
}

void TaskReader::each_state(const std::function<bool(const TaskState&)>& visit) const {
  snapshot_.scan({.prefix = keys::states, .backwards = true},
                 [&](std::string_view key, std::string_view bytes) {
                   return visit(decode_record<TaskState>(key, bytes));
                 });
}

SharedPlan TaskReader::plan(const TaskState& state) {
  if (const auto known = plans_.find(state.plan); known != plans_.end()) return known->second;
  auto plan = read_record<TaskPlan>(snapshot_, keys::plan(state.plan));
  if (!plan) throw Failure(Fault::Internal, text("the store has lost the plan of task {}", state.id));
  if (plans_.size() >= 256) plans_.clear();
  return plans_[state.plan] = std::make_shared<const TaskPlan>(std::move(*plan));
}

std::vector<Attempt> TaskReader::attempts(TaskId task) const {
  return read_records<Attempt>(snapshot_, {.prefix = keys::attempts(task)});
}

std::vector<Replica> TaskReader::replicas(TaskId task, AttemptNumber attempt) const {
  return read_records<Replica>(snapshot_, {.prefix = keys::replicas(task, attempt)});
}

bool TaskReader::ran_on(const RunKey& run, const NodeName& node) const {
  const auto replica = read_record<Replica>(
      snapshot_, keys::replicas(run.task, run.attempt) + keys::number(run.replica.value));
  return replica && replica->run == run.run && replica->slot.node == node;
}

std::vector<TaskState> TaskReader::states_from(TaskId first, std::size_t most) const {
  std::vector<TaskState> states;
  snapshot_.scan({.prefix = keys::states, .from = keys::state(first)},
                 [&](std::string_view key, std::string_view bytes) {
                   states.push_back(decode_record<TaskState>(key, bytes));
                   return states.size() < most;
                 });
  return states;
}

std::vector<Event> TaskReader::events(TaskId task, std::uint32_t skip) const {
  return read_records<Event>(snapshot_,
                             {.prefix = keys::events(task), .from = keys::events(task) + keys::number(skip)});
}

std::vector<PastRun> TaskReader::past_runs(const PoolName& pool, std::size_t most) {
  std::vector<PastRun> runs;
  std::map<PlanDigest, SharedPlan> plans;
  each_state([&](const TaskState& state) {
    if (state.started_at && state.finished_at && state.cause.reason != Reason::Preempted &&
        state.origin == Origin::User) {
      SharedPlan& ran = plans[state.plan];
      if (!ran) ran = plan(state);
      if ((state.actual_pool.value.empty() ? ran->pool : state.actual_pool) == pool) {
        runs.push_back({.owner = state.owner,
                        .name = state.settings.name,
                        .plan = ran,
                        .from = *state.started_at,
                        .until = *state.finished_at});
      }
    }
    return --most > 0;
  });
  std::ranges::stable_sort(runs, {}, &PastRun::until);
  return runs;
}

Task TaskReader::whole(const TaskState& state) {
  Task task{.state = state, .plan = plan(state)};
  if (state.attempt == AttemptNumber{}) return task;
  task.attempts = attempts(state.id);
  task.replicas = replicas(state.id, state.attempt);
  return task;
}

std::optional<Task> TaskReader::task(TaskId task) {
  const auto found = state(task);
  return found ? std::optional(whole(*found)) : std::nullopt;
}

PlanDigest write_plan(Batch& batch, const TaskPlan& plan) {
  std::string bytes = encode(plan);
  PlanDigest digest = digest_of(bytes);
  batch.push_back({.key = keys::plan(digest), .value = std::move(bytes)});
  return digest;
}

void write_changes(Batch& batch, const Task& task, const Changes& changes, IndexKeys& indexed) {
  const TaskState& state = task.state;
  batch.push_back({.key = keys::state(state.id), .value = encode(state)});
  if (is_final(state.status)) batch.push_back({.key = keys::unfiled_task(state.id), .value = ""});
  write_account(batch, task);
  const auto write_attempt = [&](const Attempt& attempt) {
    batch.push_back(
        {.key = keys::attempts(state.id) + keys::number(attempt.number.value), .value = encode(attempt)});
  };
  if (changes.earlier_attempt) write_attempt(task.attempts.at(task.attempts.size() - 2));
  if (changes.attempt || changes.progress) write_attempt(task.attempts.back());
  for (const ReplicaIndex index : changes.replicas) {
    Replica replica = task.replicas.at(index.value);
    // That of a live replica would be stale by the time that it is read.
    if (!replica.process.exit) replica.sample.reset();
    batch.push_back({.key = keys::replicas(state.id, state.attempt) + keys::number(index.value),
                     .value = encode(replica)});
  }
  std::uint64_t number = state.event_count - changes.events.size();
  for (const Event& event : changes.events) {
    batch.push_back({.key = keys::events(state.id) + keys::number(number++), .value = encode(event)});
  }

  IndexKeys before = std::exchange(indexed, index_keys(task));
  for (const auto& key : indexed) {
    if (before.erase(key) == 0) batch.push_back({.key = key, .value = ""});
  }
  for (const auto& key : before) batch.push_back({.key = key});
}

void write_removals(Batch& batch, const Snapshot& snapshot, const std::set<TaskId>& tasks) {
  TaskReader reader(snapshot);
  std::set<PlanDigest> plans;
  for (const TaskId id : tasks) {
    const auto task = reader.task(id);
    if (!task) continue;
    batch.push_back({.key = keys::state(id)});
    for (const auto& prefix : {keys::attempts(id), keys::replicas(id), keys::events(id), keys::notices(id)}) {
      delete_all(batch, snapshot, prefix);
    }
    if (!task->attempts.empty()) remove_series(batch, snapshot, task->state);
    for (const auto& key : index_keys(*task)) batch.push_back({.key = key});
    plans.insert(task->state.plan);
    batch.push_back({.key = keys::removal(id), .value = ""});
    batch.push_back({.key = keys::unfiled_task(id), .value = ""});
  }
  // Once for each, since all members of an array have the same.
  for (const PlanDigest& plan : plans) {
    bool shared = false;
    scan_index(snapshot, Index::Plan, {plan.value}, true, [&](TaskId other) {
      shared = !tasks.contains(other);
      return !shared;
    });
    if (!shared) batch.push_back({.key = keys::plan(plan)});
  }
}

void write_revisions(Batch& batch, const Snapshot& snapshot,
                     const std::vector<std::pair<TaskId, Revision>>& revisions, Time now) {
  std::map<TaskId, TaskState> states;
  for (const auto& [task, revision] : revisions) {
    const auto stored = TaskReader(snapshot).state(task);
    if (!stored || !is_final(stored->status)) continue;
    TaskState& state = states.try_emplace(task, *stored).first->second;
    state.settings = revision.applied_to(state.settings);
    state.updated_at = now;
    batch.insert(batch.end(), {{.key = keys::state(task), .value = encode(state)},
                               {.key = keys::unfiled_task(task), .value = ""}});
  }
}

Batch adopt_earlier_tasks(const Snapshot& snapshot) {
  if (snapshot.get(keys::has_columns)) return {};
  Batch batch{{.key = keys::has_columns, .value = ""}};
  TaskReader reader(snapshot);
  reader.each_state([&](const TaskState& state) {
    for (const std::string& key :
         is_final(state.status) ? IndexKeys{keys::unfiled_task(state.id)} : index_keys(reader.whole(state))) {
      batch.push_back({.key = key, .value = ""});
    }
    return true;
  });
  return batch;
}

std::vector<TaskId> unfinished_removals(const Snapshot& snapshot) {
  std::vector<TaskId> tasks;
  snapshot.scan({.prefix = keys::removals}, [&](std::string_view key, std::string_view /*value*/) {
    tasks.push_back({keys::last_number(key)});
    return true;
  });
  return tasks;
}

Write removal_finished(TaskId task) { return {.key = keys::removal(task)}; }

}  // namespace troupe
