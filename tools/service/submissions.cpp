#include "persistence/records/cluster.hpp"
#include "persistence/records/tasks.hpp"
#include "runtime/access/label_rules.hpp"
#include "runtime/access/node_rules.hpp"
#include "runtime/base/format.hpp"
#include "runtime/base/unicode.hpp"
#include "runtime/formats/task_file.hpp"
#include "runtime/lifecycle/admission.hpp"
#include "runtime/scheduling/entitlement.hpp"
#include "runtime/views/queries.hpp"
#include "runtime/views/task_view.hpp"
#include "tools/service/catalog.hpp"
#include "tools/service/handlers.hpp"

namespace troupe {
namespace {

// Of all users together, unless one alone may have more.
constexpr std::size_t most_live_tasks = 1'000'000;

void submit(Service& service, const Call& call, const std::vector<Value>& documents, bool as_list,
            const Reply<Answer>& done) {
  const auto resolve = [&] {
    std::vector<ResolvedTask> tasks;
    tasks.reserve(documents.size());
    for (const Value& document : documents)
      tasks.push_back(resolve_task(service, call.who, document, "", tasks));
    return tasks;
  };
  submit_resolved(service, call, resolve, as_list, done);
}

// The live tasks are counted only when the submissions since the last count could have reached the limit.
void take_queue_room(Service& service, const UserName& owner, std::size_t wanted) {
  const std::size_t limit = service.system->config()->queue_limit;
  if (const std::size_t most_of_all = std::max(limit, most_live_tasks);
      service.system->live_tasks() + wanted > most_of_all) {
    throw Failure(Fault::Busy,
                  text("the cluster is at its limit of {} live tasks; wait for some to finish, or ask an "
                       "administrator to raise queue_limit",
                       most_of_all));
  }
  const Uptime now = service.clock->uptime();
  const std::scoped_lock lock(service.allowances.mutex);
  auto& [most, counted_at] =
      service.allowances.queues.try_emplace(owner, Allowances::Queue{.most = limit + 1}).first->second;
  if (most + wanted > limit && (limit < 10'000 || counted_at == Uptime{} || now > counted_at + 1s)) {
    most = tasks_in(*service.store->snapshot(), Index::LiveOwner, {owner.value}).size();
    counted_at = now;
  }
  if (most + wanted > limit) {
    throw Failure(
        Fault::Busy,
        text("{} has {}, and {} more would pass the limit of {}; wait for some to finish, or stop some",
             owner, counted(most, "live task"), wanted, limit));
  }
  most += wanted;
}

// What a shell happened to hold does not make it another task.
bool runs_the_same(TaskPlan one, TaskPlan other) {
  one.inherited_env = other.inherited_env = {};
  return one == other;
}

// Among the owner's latest of the same name or the same plan.
std::optional<TaskState> twin_of(const Snapshot& snapshot, TaskReader& reader, const TaskState& state) {
  std::optional<TaskState> twin;
  for (const auto& [index, terms] : {std::pair(Index::Name, Strings{state.owner.value, state.settings.name}),
                                     {Index::Plan, {state.plan.value}}}) {
    int left = 8;
    scan_index(snapshot, index, terms, true, [&](TaskId id) {
      const auto other = id < state.id ? reader.state(id) : std::nullopt;
      if (other && other->owner == state.owner && !is_final(other->status) &&
          other->status != Status::Stopping && !other->member && state.after.empty() &&
          (other->plan == state.plan || runs_the_same(*reader.plan(*other), *reader.plan(state)))) {
        twin = other;
      }
      return !twin && --left > 0;
    });
    if (twin) break;
  }
  return twin;
}

Answer answer_for(const Snapshot& snapshot, const std::vector<TaskId>& ids, bool as_list) {
  TaskReader reader(snapshot);
  Value views = Value::list();
  for (const TaskId id : ids) {
    const auto task = reader.task(id);
    if (!task) continue;
    TaskView view = as_list ? summary_of(task->state, *task->plan) : view_of(*task);
    if (const auto twin = twin_of(snapshot, reader, task->state); twin && twin->id < ids.front()) {
      view.warnings = {text("task {} runs the same as your task {} ({}), which is {}", id, twin->id,
                            twin->settings.name, twin->status)};
    }
    views.items.push_back(to_value(view));
  }
  if (views.items.empty())
    throw Failure(Fault::NotFound, "the task of that idempotency key was deleted just now");
  return {.json = as_list ? std::move(views) : std::move(views.items.front())};
}

}  // namespace

ResolvedTask resolve_task(Service& service, const Principal& who, const Value& document,
                          const std::string& known_upload, const std::vector<ResolvedTask>& earlier) {
  const std::string home = service.home_of(who.user);
  const SharedConfig config = service.system->config();
  TaskFile file = must(read_task(document, {.folder = home, .home = home}));
  ResolvedTask& task = file.resolved;
  check_project(who, task.plan.project, *config);
  must(check_labels(task.settings.labels, config->label_rules));
  must(fit_to_pools(task, who.user, *config));
  must(check_exclusions(task.plan, [&](const NodeName& node) { return knows_node(service, node); }));
  if (task.plan.footprint.exclusive) {
    service.before_submit(task.plan);
    must(size_to_nodes(task.plan, config->nodes.empty() ? read_nodes(*service.store->snapshot())
                                                        : service.system->config()->nodes));
    // Its quotas are for the whole nodes.
    must(fit_to_pools(task, who.user, *config));
  }
  settle_surroundings(service, who.user, task.plan, known_upload);
  task.after = prerequisites_of(service, who, file, earlier);
  return std::move(task);
}

void submit_resolved(Service& service, const Call& call,
                     const std::function<std::vector<ResolvedTask>()>& resolve, bool as_list,
                     const Reply<Answer>& done) {
  Submission submission{
      .owner = call.who.user, .key = call.idempotency_key, .as_list = as_list, .trail = call.trail};
  if (submission.key.size() > 255 || printable(submission.key) != submission.key) {
    throw Failure(Fault::Invalid, "an idempotency key is printable text of up to 255 bytes");
  }
  const auto stored = guarded([&] {
    Submission whole = submission;
    whole.tasks = resolve();
    store_tasks(service, std::move(whole), done);
  });
  if (stored || submission.key.empty()) {
    must(stored);
    return;
  }
  // The rules may have changed since a first submission, whose answer was lost.
  const auto unless_repeated = [done, refusal = stored.error()](const Result<Answer>& first) {
    done(first || first.error().fault != Fault::NotFound ? first : failure(refusal));
  };
  store_tasks(service, std::move(submission), Reply<Answer>(unless_repeated));
}

void store_tasks(Service& service, Submission submission, const Reply<Answer>& done) {
  if (service.closed)
    throw Failure(Fault::Unavailable, "the cluster is shutting down, so nothing was submitted");
  if (!submission.tasks.empty()) {
    std::size_t count = 0;
    for (const ResolvedTask& task : submission.tasks) count += task_count(task);
    if (count > 2 * most_members) {
      throw Failure(Fault::TooLarge,
                    text("{} tasks and members are over one submission's limit of {}; submit "
                         "the arrays one by one",
                         count, 2 * most_members));
    }
    take_queue_room(service, submission.owner, count);
    if (submission.trail) {
      submission.trail->subject =
          printable(text("{} of {}", submission.tasks.front().settings.name, submission.owner));
    }
  }
  for (const ResolvedTask& task : submission.tasks) {
    service.before_submit(task.plan);
  }
  const auto answer = [store = service.store, as_list = submission.as_list,
                       done](const Result<std::vector<TaskId>>& ids) {
    done(ids.and_then([&](const std::vector<TaskId>& all) {
      return guarded([&] { return answer_for(*store->snapshot(), all, as_list); });
    }));
  };
  service.system->submit(submission.owner, submission.key, std::move(submission.tasks),
                         Reply<std::vector<TaskId>>(answer), submission.trail);
}

bool knows_node(Service& service, const NodeName& node) {
  return std::ranges::count(service.system->config()->described, node, &NodeRequest::name) != 0 ||
         read_node(*service.store->snapshot(), node);
}

void check_project(const Principal& who, const std::string& project, const ClusterConfig& config) {
  if (is_member(who, project, config)) return;
  throw Failure(Fault::Forbidden,
                text("{} is not a member of project {}; ask an administrator, or choose another --project",
                     who.user, project));
}

void submit_task(Service& service, const Call& call, const Reply<Answer>& done) {
  submit(service, call, {call.body}, false, done);
}

void submit_batch(Service& service, const Call& call, const Reply<Answer>& done) {
  if (from_value<TaskBatch>(call.body).tasks.empty()) call.body.position.refuse("tasks: the list is empty");
  submit(service, call, call.body.find("tasks")->items, true, done);
}

}  // namespace troupe
