#include "persistence/records/tasks.hpp"
#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/formats/task_recall.hpp"
#include "runtime/views/team_view.hpp"
#include "tools/service/catalog.hpp"
#include "tools/service/handlers.hpp"

namespace troupe {
namespace {

struct Original {
  TaskId id;
  SharedPlan plan;
  CloneView view;
};

Original original_of(Service& service, const Call& call) {
  const auto snapshot = service.store->snapshot();
  const TaskState state =
      find_task(*snapshot, {.who = call.who, .action = Action::ReadTask, .subject = call.subject});
  const SharedPlan plan = TaskReader(*snapshot).plan(state);
  if (plan->debug || plan->is_probe()) {
    throw Failure(
        Fault::Conflict,
        text("task {} is {}, which has no command of its owner's; clone the task that it was made for",
             state.id, plan->debug ? "a debug hold" : "a probe"));
  }
  CloneView view{.own = state.owner == call.who.user};
  TaskRequest request = request_of(state.settings, *plan);
  if (state.member) request.array = text("{}", state.member->index);
  request.after = open_dependencies(*snapshot, state);
  // Nobody publishes a task by mistake.
  if (!view.own) request.visibility = Visibility::Private;
  view.request = to_value(request);
  const Catalog catalog = catalog_of(*snapshot, *service.system->config());
  for (Mount mount : plan->surroundings.mounts) {
    if (mount.scratch) continue;
    mount.source = {};
    const auto resolved = resolve_mount(mount, call.who.user, catalog);
    if (resolved) continue;
    view.obstacles.push_back({.path = mount.path,
                              .source = mount.label(),
                              .message = resolved.error().message,
                              .uses = paths_under(*plan, mount.path)});
  }
  return {.id = state.id, .plan = plan, .view = std::move(view)};
}

// Only while the mounts are the original's: one who has changed them has seen these.
void refuse_obstacles(const std::vector<MountObstacle>& obstacles) {
  if (obstacles.empty()) return;
  Strings parts;
  for (const MountObstacle& each : obstacles) {
    parts.push_back(each.message +
                    (each.uses.empty() ? "" : "; the task uses " + printable(join(each.uses, ", "))));
  }
  throw Failure(Fault::Forbidden, join(parts, ". Also ") + ". Give the clone other `mounts`");
}

}  // namespace

void get_clone(Service& service, const Call& call, const Reply<Answer>& done) {
  done(Answer{.json = to_value(original_of(service, call).view)});
}

void clone_task(Service& service, const Call& call, const Reply<Answer>& done) {
  const auto resolve = [&] {
    const Original original = original_of(service, call);
    Place{.value = call.body}.expect(Value::Kind::Map, {});
    if (call.body.find("mounts") == nullptr) refuse_obstacles(original.view.obstacles);
    Value document = original.view.request;
    document.position = call.body.position;
    if (original.view.own) document.set("inherited_env", to_value(original.plan->inherited_env));
    for (const Value& change : call.body.items) document.set(change.key, change);
    ResolvedTask task = resolve_task(service, call.who, document, original.plan->surroundings.upload);
    task.parent = original.id;
    task.cloned = true;
    return std::vector{std::move(task)};
  };
  submit_resolved(service, call, resolve, false, done);
}

}  // namespace troupe
