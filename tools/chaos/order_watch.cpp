#include "tools/chaos/order_watch.hpp"

#include <algorithm>

#include "runtime/base/format.hpp"

namespace troupe::chaos {

namespace {

bool has_done(const TaskState& other, Outcome on) {
  if (on == Outcome::Start) return other.started_at || is_final(other.status);
  if (on == Outcome::Success) return other.status == Status::Succeeded;
  return is_final(other.status) && (on == Outcome::Any || other.status != Status::Succeeded);
}

}  // namespace

void OrderWatch::check(const TaskState& before, const Task& task) {
  const TaskState& state = task.state;
  if (before.attempt == AttemptNumber{} && state.attempt != AttemptNumber{}) check_start(task);
  if (!is_final(before.status) && is_final(state.status)) check_end(state);
}

std::vector<Dependency> OrderWatch::dependencies_of(const TaskState& state) const {
  std::vector<Dependency> all;
  // A resubmission has none.
  if (state.parent || (state.member && states_.at(state.member->array).parent)) return all;
  for (auto [each, end] = asked_.equal_range(state.settings.name); each != end; ++each) {
    const Dependency& dependency = each->second;
    all.push_back(dependency.on == Outcome::Each && state.member
                      ? Dependency{.task = member_id(dependency.task, state.member->index)}
                      : dependency);
  }
  return all;
}

void OrderWatch::check_start(const Task& task) {
  const TaskId id = task.state.id;
  for (const Dependency& each : dependencies_of(task.state)) {
    const TaskState& other = states_.at(each.task);
    if (has_done(other, each.on)) continue;
    chronicle_.violate(Invariant::Order, {id, other.id},
                       text("task {} was to wait for task {} (on {}), and was placed while that was {}", id,
                            other.id, each.on, other.status));
  }
  if (!task.state.parent) check_limit(task);
}

void OrderWatch::check_limit(const Task& member) {
  if (!member.state.member) return;
  const TaskId array = member.state.member->array;
  const ArrayRange range = must(parse_array(member.plan->array));
  std::size_t busy = 0;
  for (std::size_t position = 0; position < range.indexes.size(); ++position) {
    const TaskState& each = states_.at(member_id(array, position));
    busy += each.attempt != AttemptNumber{} && !is_final(each.status) ? 1 : 0;
  }
  if (range.limit == 0 || busy <= range.limit) return;
  chronicle_.violate(Invariant::Order, {array, member.state.id},
                     text("array {} has {} members under way, with a limit of {}", array, busy, range.limit));
}

void OrderWatch::check_end(const TaskState& state) {
  for (std::size_t position = 0; position < state.members; ++position) {
    const TaskState& member = states_.at(member_id(state.id, position));
    if (state.status == Status::Succeeded ? member.status == state.status : is_final(member.status)) continue;
    chronicle_.violate(Invariant::Order, {state.id, member.id},
                       text("array {} is {}, and its member, task {}, is {}", state.id, state.status,
                            member.id, member.status));
  }
  const auto has_ended = [&](const Dependency& each) { return is_final(states_.at(each.task).status); };
  if (state.cause.reason == Reason::DependencyFailed && !state.is_array() &&
      std::ranges::none_of(dependencies_of(state), has_ended)) {
    chronicle_.violate(Invariant::Order, {state.id},
                       text("task {} was given up while its dependencies could be met", state.id));
  }
}

}  // namespace troupe::chaos
