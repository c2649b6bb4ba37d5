#include "tools/service/sessions.hpp"

#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/posix/frames.hpp"
#include "runtime/views/session_queries.hpp"
#include "tools/service/audit.hpp"
#include "tools/service/handlers.hpp"

namespace troupe {
namespace {

const Replica& live_replica(const Task& task, ReplicaIndex index) {
  const TaskState& state = task.state;
  refuse_array(state);
  check_replica(state, *task.plan, index);
  if (is_final(state.status)) {
    throw Failure(Fault::Conflict, text("task {0} has finished as {1}, and only a running replica can be "
                                        "entered; `troupe logs {0}` shows what it printed",
                                        state.id, state.status));
  }
  const auto replica = std::ranges::find(task.replicas, index, &Replica::index);
  if (task.live_attempt() == nullptr || replica == task.replicas.end() ||
      replica->status() == ReplicaStatus::Preparing) {
    throw Failure(Fault::Conflict, text("task {0} is {1}, and replica {2} does not run yet; see `troupe why "
                                        "{0}`, or `troupe wait {0} --for Running`",
                                        state.id, state.status, index));
  }
  if (replica->status() != ReplicaStatus::Running) {
    throw Failure(Fault::Conflict, text("replica {1} of task {0} has ended as {2}; `troupe show {0}` lists "
                                        "the others, and --replica chooses one",
                                        state.id, index, replica->status()));
  }
  if (replica->unreachable) {
    throw Failure(Fault::Unavailable, text("replica {} of task {} is on {}, which is unreachable; see "
                                           "`troupe nodes`",
                                           index, state.id, replica->slot.node));
  }
  return *replica;
}

// A share of the limit, which leaves the API connections for other requests.
Lifetime take_seat(const Service& service) {
  if (service.session_seats.use_count() > most_sessions) {
    throw Failure(Fault::Unavailable,
                  text("the controller is at its limit of {} sessions; close some", most_sessions));
  }
  return service.session_seats;
}

Task task_to_enter(const Service& service, const Call& call) {
  const auto snapshot = service.store->snapshot();
  const TaskState state = find_task(*snapshot, call);
  // A session acts as the task's owner.
  if (principal_named(service, state.owner).superuser) must(authorize(call.who, Action::HoldKeys));
  return TaskReader(*snapshot).whole(state);
}

void answer_with_session(Service& service, const Call& call, ReplicaIndex replica,
                         const SessionRequest& request, const Reply<Answer>& done) {
  const Task task = task_to_enter(service, call);
  Trail trail = call.trail;
  // The arguments may hold a secret.
  if (trail) {
    trail->details =
        text("replica {}, {}", replica,
             request.port != Port{}
                 ? text("port {}", request.port)
                 : in_quotes(request.argv.empty() ? "a shell" : split(request.argv.front(), ' ').front()));
  }
  record(service, trail);
  open_session(service, task, replica, request,
               Reply<Fd>([done, seat = take_seat(service)](Result<Fd> frames) {
                 done(std::move(frames).map([&](Fd socket) {
                   return Answer{.frames = std::make_shared<Fd>(std::move(socket)), .held = seat};
                 }));
               }));
}

// A task has no actor for a moment when that restarts, and nobody is left to repeat this request.
void stop_surely(Service& service, TaskId task, const UserName& by, const Trail& trail, int tries) {
  service.system->ask(task, {.by = by}, Reply<>([&service, task, by, trail, tries](const Result<>& asked) {
                        if (asked || tries == 0) return;
                        const auto timer = std::make_shared<Lifetime>();
                        *timer = service.clock->after(100ms, [&service, task, by, trail, tries, timer] {
                          const auto state = guarded([&] {
                                               return TaskReader(*service.store->snapshot()).state(task);
                                             }).value_or(std::nullopt);
                          if (state && !is_final(state->status))
                            stop_surely(service, task, by, trail, tries - 1);
                        });
                      }),
                      trail);
}

}  // namespace

void open_session(Service& service, const Task& task, ReplicaIndex replica, const SessionRequest& request,
                  const Reply<Fd>& done) {
  const auto asked = guarded([&] {
    const std::string words = join(request.argv, " ");
    if (words.size() > longest_session_command || words.find('\0') != std::string::npos) {
      throw Failure(Fault::Invalid, "command: it is over the limit of 32 KiB, or holds a NUL; use a script");
    }
    const Replica& live = live_replica(task, replica);
    const RunKey run{
        .task = task.state.id, .attempt = task.state.attempt, .replica = replica, .run = live.run};
    const std::string place = text("replica {} of task {} on {}", replica, run.task, live.slot.node);
    service.spawn(live.slot.node, run, request, Reply<Fd>([done, place](Result<Fd> frames) {
                    if (!frames) frames.error().message.insert(0, "cannot enter " + place + ": ");
                    done(std::move(frames));
                  }));
  });
  if (!asked) done(failure(asked.error()));
}

void exec_in_task(Service& service, const Call& call, const Reply<Answer>& done) {
  const auto query = from_value<ExecQuery>(call.query);
  SessionRequest request{.argv = query.command, .vital = query.vital};
  if (query.tty) request.terminal = {.type = query.term, .size = {query.rows, query.columns}};
  answer_with_session(service, call, query.replica, request, done);
}

void forward_to_task(Service& service, const Call& call, const Reply<Answer>& done) {
  using Kind = SessionRequest::Kind;
  const auto query = from_value<ForwardQuery>(call.query);
  answer_with_session(service, call, query.replica,
                      {.kind = query.check ? Kind::FindListener : Kind::Connect, .port = query.port}, done);
}

void tether_task(Service& service, const Call& call, const Reply<Answer>& done) {
  const TaskId task = find_task(*service.store->snapshot(), call).id;
  const Lifetime seat = take_seat(service);
  // A session whose far end never speaks.
  const auto sockets = std::make_shared<FrameSockets>(must(frame_sockets()));
  done(Answer{.frames = {sockets, &sockets->near},
              .held = on_drop([&service, task, by = call.who.user, trail = call.trail, seat, sockets] {
                stop_surely(service, task, by, trail, 100);
              })});
}

}  // namespace troupe
