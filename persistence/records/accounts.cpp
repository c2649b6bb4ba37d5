#include "persistence/records/accounts.hpp"

#include "persistence/records/keys.hpp"
#include "persistence/records/reading.hpp"
#include "persistence/records/tasks.hpp"
#include "runtime/lifecycle/account.hpp"

namespace troupe {

void write_account(Batch& batch, const Task& task) {
  const auto& finished = task.state.finished_at;
  if (!finished || task.state.origin != Origin::User) return;
  batch.push_back({.key = keys::accounts + keys::moment(*finished) + keys::number(task.state.id.value),
                   .value = encode(account_of(task, *finished))});
}

void scan_accounts(const Snapshot& snapshot, Time since, Time now,
                   const std::function<void(const TaskAccount&)>& visit) {
  snapshot.scan({.prefix = keys::accounts, .from = keys::accounts + keys::moment(since)},
                [&](std::string_view key, std::string_view bytes) {
                  visit(decode_record<TaskAccount>(key, bytes));
                  return true;
                });
  TaskReader reader(snapshot);
  for (const TaskId id : tasks_in(snapshot, Index::Live)) {
    const auto state = reader.state(id);
    if (!state || state->origin != Origin::User) continue;
    Task task{.state = *state, .plan = reader.plan(*state)};
    if (state->attempt != AttemptNumber{}) task.attempts = reader.attempts(id);
    visit(account_of(task, now));
  }
}

Batch account_for_earlier_tasks(const Snapshot& snapshot) {
  if (snapshot.get(keys::has_accounts)) return {};
  Batch batch{{.key = keys::has_accounts, .value = ""}};
  TaskReader reader(snapshot);
  reader.each_state([&](const TaskState& state) {
    write_account(batch, {.state = state, .plan = reader.plan(state), .attempts = reader.attempts(state.id)});
    return true;
  });
  return batch;
}

}  // namespace troupe
