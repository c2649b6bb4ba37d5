#include <algorithm>

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/formats/task_file.hpp"
#include "tools/service/handlers.hpp"

namespace troupe {
namespace {

void match_members(Prerequisite& prerequisite, const std::string& name, const std::string& own,
                   const std::string& other) {
  if (!other.empty()) prerequisite.indexes = must(parse_array(other)).indexes;
  if (std::ranges::includes(prerequisite.indexes, must(parse_array(own)).indexes)) return;
  throw Failure(Fault::Invalid, text("after: task {} is no array with every index of {}; use `on: success`",
                                     in_quotes(name), own));
}

// The owner's live tasks of this name.
void add_namesakes(std::vector<Prerequisite>& all, const Snapshot& snapshot, const UserName& owner,
                   const std::string& name) {
  constexpr int furthest = 1000;
  int seen = 0;
  scan_index(snapshot, Index::Name, {owner.value, name}, true, [&](TaskId task) {
    const auto state = TaskReader(snapshot).state(task);
    if (state && !is_final(state->status)) all.push_back({.task = task, .on = Outcome::Any});
    return ++seen < furthest;
  });
}

}  // namespace

std::vector<Prerequisite> prerequisites_of(Service& service, const Principal& who, const TaskFile& file,
                                           const std::vector<ResolvedTask>& earlier) {
  const bool singleton = file.request.singleton.value_or(false);
  if (file.request.after.empty() && !singleton) return {};
  const auto snapshot = service.store->snapshot();
  const auto latest_named = [&](const std::string& name) {
    std::optional<std::size_t> place;
    for (std::size_t each = 0; each < earlier.size() && !parse_integer(name); ++each) {
      if (earlier[each].settings.name == name) place = each;
    }
    return place;
  };
  std::vector<Prerequisite> all;
  for (const DependencyRequest& request : file.request.after) {
    Prerequisite& prerequisite =
        all.emplace_back(Prerequisite{.earlier = latest_named(request.task), .on = request.on});
    std::string range = prerequisite.earlier ? earlier[*prerequisite.earlier].plan.array : "";
    if (!prerequisite.earlier) {
      const TaskState other =
          find_task(*snapshot, {.who = who, .action = Action::ReadTask, .subject = request.task});
      prerequisite.task = other.id;
      if (other.is_array()) range = TaskReader(*snapshot).plan(other)->array;
    }
    if (request.on == Outcome::Each)
      match_members(prerequisite, request.task, file.resolved.plan.array, range);
  }
  if (!singleton) return all;
  const std::string& name = file.resolved.settings.name;
  add_namesakes(all, *snapshot, who.user, name);
  for (std::size_t place = 0; place < earlier.size(); ++place) {
    if (earlier[place].settings.name == name) all.push_back({.earlier = place, .on = Outcome::Any});
  }
  return all;
}

std::vector<DependencyRequest> open_dependencies(const Snapshot& snapshot, const TaskState& state) {
  std::vector<DependencyRequest> open;
  if (is_final(state.status)) return open;
  const TaskReader reader(snapshot);
  const auto add_unmet = [&](const TaskState& waiter) {
    for (const Dependency& each : waiter.after) {
      if (!each.met) open.push_back({.task = text("{}", each.task), .on = each.on});
    }
  };
  add_unmet(state);
  if (state.member && !state.parent) add_unmet(reader.state(state.member->array).value_or(TaskState{}));
  if (!state.is_array()) return open;
  // Those with `on: each` are kept by the members.
  const TaskState first = reader.state(member_id(state.id, 0)).value_or(TaskState{});
  for (const Dependency& each : first.after) {
    if (const auto twin = reader.state(each.task); twin && twin->member) {
      open.push_back({.task = text("{}", twin->member->array), .on = Outcome::Each});
    }
  }
  return open;
}

void refuse_array(const TaskState& state) {
  if (!state.is_array()) return;
  throw Failure(Fault::Conflict,
                text("task {0} is an array, which runs nothing itself; name one of the members that "
                     "`troupe ls {0}` lists",
                     state.id));
}

std::vector<TaskState> member_states(const Snapshot& snapshot, const TaskState& array) {
  std::vector<TaskId> ids;
  ids.reserve(array.members);
  for (std::size_t position = 0; position < array.members; ++position) {
    ids.push_back(member_id(array.id, position));
  }
  return TaskReader(snapshot).states(ids);
}

std::vector<MemberView> members_of(const Snapshot& snapshot, const TaskState& array) {
  std::vector<MemberView> members;
  for (const TaskState& state : member_states(snapshot, array)) {
    members.push_back({.id = state.id,
                       .index = state.member.value_or(ArrayPlace{}).index,
                       .status = state.status,
                       .reason = code_of(state.cause.reason),
                       .exit_code = state.cause.exit_code});
  }
  return members;
}

}  // namespace troupe
