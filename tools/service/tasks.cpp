#include <algorithm>
#include <mutex>
#include <ranges>

#include "runtime/access/task_actions.hpp"
#include "runtime/access/team_rules.hpp"
#include "runtime/base/format.hpp"
#include "runtime/lifecycle/task_effects.hpp"
#include "runtime/scheduling/entitlement.hpp"
#include "runtime/views/queries.hpp"
#include "runtime/views/task_view.hpp"
#include "runtime/views/team_view.hpp"
#include "tools/service/handlers.hpp"

namespace troupe {
namespace {

class TaskStream final : public Stream {
 public:
  TaskStream(Service& service, TaskId task, const Call& call) : watch_(service, task, call.wake) {}

  Flow next(std::string& out) override {
    const auto snapshot = watch_.fresh_snapshot();
    if (!snapshot) return Flow::Wait;
    TaskReader reader(*snapshot);
    const auto state = reader.state(watch_.task());
    if (!state) return Flow::Done;
    out = server_event(to_value(summary_of(*state, *reader.plan(*state))));
    return is_final(state->status) ? Flow::Done : Flow::Wait;
  }

 private:
  TaskWatch watch_;
};

Answer summary_now(Store& store, TaskId task) {
  const auto snapshot = store.snapshot();
  TaskReader reader(*snapshot);
  const auto state = reader.state(task);
  if (!state) throw Failure(Fault::NotFound, text("task {} was deleted", task));
  return {.json = to_value(summary_of(*state, *reader.plan(*state)))};
}

struct Petition {
  TaskId task;
  Wish wish;
  Trail trail;
  int tries = 100;
};

// A task has no actor once it has finished, and for a moment when its actor restarts.
void ask_patiently(Service& service, const Petition& petition, const Reply<Answer>& done);

void ask_later(Service& service, Duration delay, const Petition& petition, const Reply<Answer>& done) {
  const auto timer = std::make_shared<Lifetime>();
  *timer = service.clock->after(
      delay, [&service, petition, done, timer] { ask_patiently(service, petition, done); });
}

void follow_up(Service& service, Petition petition, const Result<>& asked, const Reply<Answer>& done) {
  const TaskId task = petition.task;
  const auto state = TaskReader(*service.store->snapshot()).state(task);
  if (asked && state && petition.wish.kind == Wish::Kind::Hold && state->substatus != Substatus::Held) {
    throw Failure(Fault::Conflict,
                  text("task {} was placed just now, and only a task that waits can be held", task));
  }
  if (!asked && state && is_final(state->status) && petition.wish.kind == Wish::Kind::Revise) {
    const auto answer = [store = service.store, task, done](const Result<>& stored) {
      done(stored.and_then([&] { return guarded([&] { return summary_now(*store, task); }); }));
    };
    service.system->revise(task, petition.wish.revision, Reply<>(answer), petition.trail);
  } else if (asked || !state || is_final(state->status)) {
    done(summary_now(*service.store, task));
  } else if (asked.error().fault != Fault::Unavailable || petition.tries-- == 0) {
    done(failure(asked.error()));
  } else {
    ask_later(service, 20ms, petition, done);
  }
}

void ask_patiently(Service& service, const Petition& petition, const Reply<Answer>& done) {
  const auto then = [&service, petition, done](const Result<>& asked) {
    if (const auto handled = guarded([&] { follow_up(service, petition, asked, done); }); !handled)
      done(failure(handled.error()));
  };
  service.system->ask(petition.task, petition.wish, Reply<>(then), petition.trail);
}

// Answers with the first failure, if any. That a member has been placed meanwhile is none.
void ask_members(Service& service, const std::vector<TaskState>& members, const Wish& wish,
                 const Reply<>& done) {
  struct Tally {
    std::mutex mutex;
    Result<> result;
  };
  const auto tally = std::make_shared<Tally>();
  const Lifetime all = on_drop([tally, done] { done(tally->result); });
  const auto count = [all, tally](const Result<Answer>& answer) {
    if (answer || answer.error().fault == Fault::Conflict || answer.error().fault == Fault::NotFound) return;
    const std::scoped_lock lock(tally->mutex);
    if (tally->result) tally->result = failure(answer.error());
  };
  for (const TaskState& member : members) {
    if (is_final(member.status) && wish.kind != Wish::Kind::Revise) continue;
    ask_patiently(service, {.task = member.id, .wish = wish}, Reply<Answer>(count));
  }
}

// An array sees to a stop by itself. Anything else is asked of each member, and then of the array.
void ask(Service& service, const Call& call, const TaskState& state, Wish wish, const Reply<Answer>& done) {
  wish.by = call.who.user;
  const Petition petition{.task = state.id, .wish = wish, .trail = call.trail};
  if (!state.is_array() || wish.kind == Wish::Kind::Stop) {
    ask_patiently(service, petition, done);
    return;
  }
  std::vector<TaskState> members = member_states(*service.store->snapshot(), state);
  // From the back, so that none starts in the room that another leaves.
  if (wish.kind != Wish::Kind::Release) std::ranges::reverse(members);
  ask_members(service, members, wish, Reply<>([&service, petition, done](const Result<>& asked) {
                asked ? ask_later(service, 0ms, petition, done) : done(failure(asked.error()));
              }));
}

}  // namespace

void check_replica(const TaskState& state, const TaskPlan& plan, const std::optional<ReplicaIndex>& replica) {
  if (!replica || replica->value < plan.replica_count()) return;
  throw Failure(Fault::NotFound, text("task {} has no replica {}; it has {}, numbered from 0", state.id,
                                      *replica, plan.replica_count()));
}

void get_task(Service& service, const Call& call, const Reply<Answer>& done) {
  const auto snapshot = service.store->snapshot();
  const TaskState state = find_task(*snapshot, call);
  const Task task = TaskReader(*snapshot).whole(state);
  TaskView view = view_of(task);
  add_storage(view, task, service.system->board(), service.clock->now());
  if (state.is_array()) view.members = members_of(*snapshot, state);
  view.related = relatives_of(*snapshot, state, call.who);
  view.actions = actions_on(state, *task.plan, call.who, service.household);
  done(Answer{.json = to_value(view)});
}

void watch_task(Service& service, const Call& call, const Reply<Answer>& done) {
  done(Answer{
      .stream = std::make_shared<TaskStream>(service, find_task(*service.store->snapshot(), call).id, call)});
}

void update_task(Service& service, const Call& call, const Reply<Answer>& done) {
  const auto update = from_value<TaskUpdate>(call.body);
  if (!update.priority && !update.time_limit) {
    throw Failure(Fault::Invalid, "there is nothing to change; give a priority or a time limit");
  }
  const auto snapshot = service.store->snapshot();
  const Task task = TaskReader(*snapshot).whole(find_task(*snapshot, call));
  const TaskState& state = task.state;
  if (is_final(state.status) || state.status == Status::Stopping) {
    throw Failure(Fault::Conflict,
                  text("task {} is {}, and only a live task can be changed", state.id, state.status));
  }
  must(check_change(*task.plan, state.owner, update.priority, update.time_limit, *service.system->config()));
  if (update.time_limit) {
    check_extension(service, task, *update.time_limit);
    for (const TaskState& member : member_states(*snapshot, state)) {
      if (member.attempt == AttemptNumber{} || is_final(member.status)) continue;
      check_extension(service, TaskReader(*snapshot).whole(member), *update.time_limit);
    }
  }
  ask(service, call, state,
      {.kind = Wish::Kind::Update, .priority = update.priority, .time_limit = update.time_limit}, done);
}

void revise_task(Service& service, const Call& call, const Reply<Answer>& done) {
  const auto snapshot = service.store->snapshot();
  const TaskState state = find_task(*snapshot, call);
  auto revision = from_value<Revision>(call.body);
  std::erase(revision.share, state.owner);
  must(revised(state.settings, TaskReader(*snapshot).plan(state)->project, revision,
               service.system->config()->label_rules));
  ask(service, call, state, {.kind = Wish::Kind::Revise, .revision = std::move(revision)}, done);
}

void stop_task(Service& service, const Call& call, const Reply<Answer>& done) {
  const Wish wish{.kind = from_value<StopQuery>(call.query).force ? Wish::Kind::ForceStop : Wish::Kind::Stop};
  ask(service, call, find_task(*service.store->snapshot(), call), wish, done);
}

void hold_task(Service& service, const Call& call, const Reply<Answer>& done) {
  const auto snapshot = service.store->snapshot();
  const Task task = TaskReader(*snapshot).whole(find_task(*snapshot, call));
  if (is_final(task.state.status) || task.live_attempt() != nullptr) {
    throw Failure(Fault::Conflict, text("task {} is {}, and only a task that waits can be held",
                                        task.state.id, task.state.status));
  }
  ask(service, call, task.state, {.kind = Wish::Kind::Hold}, done);
}

void release_task(Service& service, const Call& call, const Reply<Answer>& done) {
  const auto snapshot = service.store->snapshot();
  const TaskState state = find_task(*snapshot, call);
  std::vector<TaskState> held = member_states(*snapshot, state);
  held.push_back(state);
  std::erase_if(held, [](const TaskState& each) { return each.substatus != Substatus::Held; });
  if (held.empty()) throw Failure(Fault::Conflict, text("task {} is not held", state.id));
  if (std::ranges::any_of(held,
                          [](const TaskState& each) { return each.cause.reason == Reason::Restored; })) {
    must(authorize(call.who, Action::Administer));
  }
  ask(service, call, state, {.kind = Wish::Kind::Release}, done);
}

void remove_task(Service& service, const Call& call, const Reply<Answer>& done) {
  const auto snapshot = service.store->snapshot();
  const TaskState state = find_task(*snapshot, call);
  const auto array =
      state.member && !state.parent ? TaskReader(*snapshot).state(state.member->array) : std::nullopt;
  if (array && !is_final(array->status)) {
    throw Failure(Fault::Conflict,
                  text("task {} is a member of array {}, which is {}; delete it when that has finished",
                       state.id, array->id, array->status));
  }
  if (!is_final(state.status)) {
    throw Failure(
        Fault::Conflict,
        text("task {0} is {1}, and only a finished task can be deleted; first run `troupe stop {0}`",
             state.id, state.status));
  }
  for (const TaskState& member : member_states(*snapshot, state)) service.system->remove(member.id, {}, {});
  service.system->remove(state.id, answer_with(summary_now(*service.store, state.id), done), call.trail);
}

}  // namespace troupe
