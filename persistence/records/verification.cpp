#include "persistence/records/verification.hpp"

#include <algorithm>

#include "persistence/records/accounts.hpp"
#include "persistence/records/alerts.hpp"
#include "persistence/records/catalog.hpp"
#include "persistence/records/cluster.hpp"
#include "persistence/records/keys.hpp"
#include "persistence/records/reading.hpp"
#include "persistence/records/series.hpp"
#include "persistence/records/suspicions.hpp"
#include "persistence/records/tasks.hpp"
#include "runtime/base/format.hpp"

namespace troupe {

namespace {

void require(bool holds, const std::string& problem) {
  if (!holds) throw Failure(Fault::Internal, problem);
}

void check_events(const Task& task, const std::vector<Event>& events) {
  const TaskState& state = task.state;
  require(events.size() == state.event_count,
          text("it should have {} events, and has {}", state.event_count, events.size()));
  require(!events.empty() && events.front().reason == "Submitted", "its first event is not its submission");
  const auto last = from_name<Status>(events.back().reason);
  require(is_final(state.status) ? last == state.status : !last || !is_final(*last),
          text("it is {}, and its last event is {}", state.status, events.back().reason));
  require(std::ranges::count(events, "Placed", &Event::reason) == std::ssize(task.attempts),
          "its events and its attempts disagree");
}

void check_task(TaskReader& reader, const TaskState& state, TaskId last) {
  require(state.id <= last, "its id is above the last that was given out");
  const Task task = reader.whole(state);
  require(task.attempts.size() == state.attempt.value,
          text("it should have {} attempts, and has {}", state.attempt, task.attempts.size()));
  for (const Attempt& attempt : task.attempts) {
    const auto replicas = reader.replicas(state.id, attempt.number);
    require(replicas.size() == task.plan->replica_count(), text("attempt {} lacks replicas", attempt.number));
    const bool may_live = attempt.number == state.attempt && !is_final(state.status);
    require(attempt.finished_at || may_live, text("attempt {} never finished", attempt.number));
    const auto gone = [](const Replica& replica) { return replica.process.exit.has_value(); };
    require(!attempt.finished_at || std::ranges::all_of(replicas, gone),
            text("attempt {} finished before its replicas", attempt.number));
  }
  check_events(task, reader.events(state.id));
}

// Records whose task is gone.
void check_orphans(const Snapshot& snapshot, std::string_view kind) {
  std::uint64_t known = 0;
  snapshot.scan({.prefix = std::string(kind)}, [&](std::string_view key, std::string_view /*value*/) {
    require(key.size() >= kind.size() + 8, "the key " + printable(key) + " is malformed");
    const std::uint64_t task = keys::last_number(key.substr(kind.size(), 8));
    require(std::exchange(known, task) == task || snapshot.get(keys::state({task})),
            text("task {} is gone, but has records under {}", task, kind));
    return true;
  });
}

}  // namespace

Verification verify_store(const Snapshot& snapshot) {
  constexpr std::size_t most = 100;
  Verification result;
  std::size_t found = 0;
  const auto check = [&](const std::string& subject, const auto& work) {
    const auto checked = guarded(work);
    if (!checked && ++found <= most) result.problems.push_back(subject + ": " + checked.error().message);
  };
  TaskReader reader(snapshot);
  check("tasks", [&] {
    const TaskId last = read_last_task(snapshot);
    snapshot.scan({.prefix = keys::states}, [&](std::string_view key, std::string_view bytes) {
      ++result.tasks;
      check(text("task {}", keys::last_number(key)),
            [&] { check_task(reader, decode_record<TaskState>(key, bytes), last); });
      return true;
    });
  });
  for (const char* kind : {"attempt/", "replica/", "event/"}) {
    check("records", [&] { check_orphans(snapshot, kind); });
  }
  check("indexes", [&] {
    Batch repairs = rebuild_indexes(snapshot);
    // An earlier format gets the newer indexes when it is first started.
    if (!snapshot.get(keys::has_columns))
      std::erase_if(repairs, [](const Write& write) { return write.key.starts_with("index/live-owner/"); });
    require(repairs.empty(), text("{} missing or left over", counted(repairs.size(), "key")));
  });
  check("the cluster", [&] {
    read_team_rules(snapshot);
    read_config(snapshot);
    read_node_rules(snapshot);
    read_nodes(snapshot);
    read_suspicions(snapshot);
    read_tokens(snapshot);
    read_members(snapshot);
    check_catalog(snapshot);
    read_series_state(snapshot);
    read_alert_rules(snapshot);
    scan_accounts(snapshot, {}, {}, [](const TaskAccount& /*sound*/) {});
  });
  if (found > most) result.problems.push_back(text("and {} more", found - most));
  return result;
}

}  // namespace troupe
