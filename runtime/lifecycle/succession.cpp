#include "runtime/lifecycle/succession.hpp"

#include <algorithm>
#include <ranges>

#include "runtime/base/format.hpp"

namespace troupe {

namespace {

// In the order of Outcome.
constexpr auto verbs = name_list("succeed", "fail", "end", "start", "succeed");

std::string_view verb_of(Outcome on) { return verbs.at(static_cast<std::size_t>(on)); }

bool depends(const TaskState& state) { return !std::ranges::all_of(state.after, &Dependency::met); }

// None while that is open.
std::optional<bool> is_met(Outcome on, const Tiding& other) {
  if (on == Outcome::Start && other.started) return true;
  if (!other.over()) return std::nullopt;
  if (on == Outcome::Any || on == Outcome::Start) return true;
  return other.status && (other.status == Status::Succeeded) != (on == Outcome::Failure);
}

// An array fails only once its members have.
bool is_doomed(const TaskState& state) { return state.cause.reason == Reason::DependencyFailed; }

void give_up(TaskEditor& editor, const std::string& message) {
  const Cause cause{.reason = Reason::DependencyFailed, .message = message};
  editor.task().state.is_array() ? editor.explain(Substatus::Ending, cause)
                                 : editor.finish(Status::Failed, cause);
}

void explain_blockage(TaskEditor& editor) {
  const TaskState& state = editor.task().state;
  if (!is_blocked(state)) editor.state().eligible_at = editor.now();
  if (state.substatus == Substatus::Held) return;
  if (is_blocked(state)) {
    editor.explain(Substatus::Blocked, blockage_of(state));
    return;
  }
  editor.become(Status::Pending);
  editor.explain(Substatus::None, {});
}

void follow_dependencies(TaskEditor& editor, const Tiding& other) {
  const TaskState& state = editor.task().state;
  for (std::size_t place = 0; place < state.after.size(); ++place) {
    if (is_final(state.status) || state.status == Status::Stopping || is_doomed(state)) return;
    const Dependency dependency = state.after[place];
    const auto met =
        dependency.met || dependency.task != other.task ? std::nullopt : is_met(dependency.on, other);
    if (!met) continue;
    std::string fate = other.status ? text("is {}", *other.status) : "was deleted";
    if (dependency.on == Outcome::Start && other.started) fate = "has started";
    if (!*met) {
      give_up(editor, text("it needs task {} to {}, and that {}", other.task, verb_of(dependency.on), fate));
      return;
    }
    editor.state().after[place].met = true;
    editor.record({.reason = "DependencyMet", .message = text("task {} {}", other.task, fate)});
    explain_blockage(editor);
  }
}

void give_turns(TaskEditor& editor) {
  std::vector<KnownMember>& members = editor.members();
  const std::string& range = editor.task().plan->array;
  const auto percent = range.find('%');
  const std::int64_t limit =
      percent == std::string::npos ? 0 : parse_integer(trim(range.substr(percent + 1))).value_or(0);
  std::int64_t busy = std::ranges::count_if(
      members, [](const KnownMember& each) { return !each.over() && (each.granted || !each.awaits_turn); });
  for (KnownMember& member : members) {
    if (limit != 0 && busy >= limit) return;
    if (member.over() || member.granted || !member.awaits_turn || !member.ready) continue;
    member.granted = true;
    ++busy;
  }
}

// "3 of 8 members succeeded, 1 failed, 2 running, 2 waiting"
std::string census_of(const std::vector<KnownMember>& members) {
  std::array<std::size_t, names(Status{}).size()> counts{};
  for (const KnownMember& member : members)
    ++counts.at(static_cast<std::size_t>(member.status.value_or(Status::Stopped)));
  const auto count = [&](Status status) { return counts.at(static_cast<std::size_t>(status)); };
  Strings parts{text("{} of {} succeeded", count(Status::Succeeded), counted(members.size(), "member"))};
  const auto add = [&](std::size_t number, const char* what) {
    if (number > 0) parts.push_back(text("{} {}", number, what));
  };
  add(count(Status::Failed) + count(Status::Error), "failed");
  add(count(Status::Stopped), "stopped");
  add(count(Status::Running) + count(Status::Stopping), "running");
  add(count(Status::Pending) + count(Status::Queued) + count(Status::PartiallyPending), "waiting");
  return join(parts, ", ");
}

void conclude(TaskEditor& editor) {
  const Task& task = editor.task();
  if (task.state.status == Status::Stopping || is_doomed(task.state)) {
    editor.finish(is_doomed(task.state) ? Status::Failed : Status::Stopped, Cause(task.state.cause));
    return;
  }
  const std::string census = census_of(task.members);
  const auto failed = std::ranges::find_if(task.members, [](const KnownMember& each) {
    return each.status == Status::Failed || each.status == Status::Error;
  });
  if (failed != task.members.end()) {
    editor.finish(Status::Failed, {.reason = failed->reason,
                                   .message = text("{}; see `troupe why {}`", census, failed->task),
                                   .exit_code = failed->exit_code});
  } else if (std::ranges::count(task.members, Status::Succeeded, &Tiding::status) == task.state.members) {
    editor.finish(Status::Succeeded, {.message = census, .exit_code = 0});
  } else {
    editor.become(Status::Stopping);
    editor.finish(Status::Stopped, {.reason = Reason::StopRequested, .message = census});
  }
}

}  // namespace

bool is_blocked(const TaskState& state) { return state.awaits_turn || depends(state); }

Cause blockage_of(const TaskState& state) {
  Strings awaited;
  for (const Dependency& each : state.after) {
    if (!each.met) awaited.push_back(text("task {} to {}", each.task, verb_of(each.on)));
  }
  if (!awaited.empty())
    return {.reason = Reason::Dependency, .message = "waiting for " + abridged(awaited, 8)};
  return {.reason = Reason::ArrayLimit,
          .message = text("waiting for its turn in array {}", state.member.value_or(ArrayPlace{}).array)};
}

Tiding tiding_of(TaskId task, const std::optional<TaskState>& state) {
  if (!state) return {.task = task};
  return {.task = task,
          .status = state->status,
          .started = state->started_at.has_value(),
          .awaits_turn = state->awaits_turn,
          .ready = state->substatus != Substatus::Held && !depends(*state),
          .reason = state->cause.reason,
          .exit_code = state->cause.exit_code};
}

std::vector<TaskId> followed_by(const TaskState& state) {
  std::vector<TaskId> tasks;
  for (const Dependency& each : state.after) {
    if (!each.met) tasks.push_back(each.task);
  }
  for (std::size_t position = 0; position < state.members; ++position)
    tasks.push_back(member_id(state.id, position));
  return tasks;
}

bool still_follows(const Task& task, TaskId other) {
  const TaskState& state = task.state;
  if (other < state.id) {
    return std::ranges::any_of(state.after,
                               [&](const Dependency& each) { return each.task == other && !each.met; });
  }
  return task.members.empty() || !task.members.at(other.value - member_id(state.id, 0).value).over();
}

void take_tidings(TaskEditor& editor, const Tidings& tidings) {
  const TaskState& state = editor.task().state;
  for (const Tiding& tiding : tidings.each) {
    if (tiding.task < state.id) {
      follow_dependencies(editor, tiding);
      continue;
    }
    // The first tidings after a load are of all members.
    editor.members().resize(state.members);
    static_cast<Tiding&>(editor.members().at(tiding.task.value - member_id(state.id, 0).value)) = tiding;
  }
}

void take_turn(TaskEditor& editor) {
  const TaskState& state = editor.task().state;
  if (!state.awaits_turn || is_final(state.status)) return;
  editor.state().awaits_turn = false;
  explain_blockage(editor);
}

void abandon(TaskEditor& editor) {
  const TaskState& state = editor.task().state;
  if (!state.awaits_turn || is_final(state.status)) return;
  give_up(editor, text("a dependency of its array, task {}, can no longer be met",
                       state.member.value_or(ArrayPlace{}).array));
}

void tend_array(TaskEditor& editor) {
  const Task& task = editor.task();
  const TaskState& state = task.state;
  if (task.members.empty() || is_final(state.status)) return;
  const bool ending = state.status == Status::Stopping || is_doomed(state);
  if (!ending && !state.started_at && std::ranges::any_of(task.members, &Tiding::started)) {
    editor.state().started_at = editor.now();
    editor.become(Status::Pending);
    editor.become(Status::Running);
    editor.record({.reason = "Running", .message = "its first member has started"});
  }
  if (std::ranges::all_of(task.members, &Tiding::over)) {
    conclude(editor);
  } else if (!ending && !is_blocked(state)) {
    give_turns(editor);
    if (!state.started_at) editor.become(Status::Queued);
    if (state.substatus != Substatus::Held)
      editor.explain(Substatus::None, {.message = census_of(task.members)});
  }
}

std::vector<std::pair<TaskId, Wish>> wishes_for_members(const Task& array) {
  const TaskState& state = array.state;
  std::vector<std::pair<TaskId, Wish>> wishes;
  for (const KnownMember& member : array.members) {
    if (member.over() || member.status == Status::Stopping) continue;
    if (state.status == Status::Stopping) {
      wishes.emplace_back(member.task, Wish{.kind = Wish::Kind::Stop, .by = {text("array {}", state.id)}});
    } else if (is_doomed(state)) {
      wishes.emplace_back(member.task, Wish{.kind = Wish::Kind::Abandon});
    } else if (member.granted && member.awaits_turn) {
      wishes.emplace_back(member.task, Wish{.kind = Wish::Kind::Begin});
    }
  }
  // So that none starts in the room that another leaves.
  if (state.status == Status::Stopping) std::ranges::reverse(wishes);
  return wishes;
}

}  // namespace troupe
