#include "tools/daemon/history.hpp"

#include <future>
#include <random>

#include "persistence/records/cluster.hpp"
#include "persistence/records/columns.hpp"
#include "persistence/records/tasks.hpp"
#include "persistence/rocks/rocks_store.hpp"
#include "runtime/base/format.hpp"
#include "runtime/lifecycle/admission.hpp"
#include "runtime/posix/system_ports.hpp"
#include "tools/daemon/process.hpp"
#include "tools/home/home_lock.hpp"

namespace troupe {
namespace {

constexpr Duration span = 14 * 24h;

void invent_task(Batch& batch, TaskId id, Time created, std::mt19937_64& dice) {
  const auto below = [&](std::uint64_t count) { return dice() % count; };
  const std::uint64_t user = below(50);
  const Role role{.name = "worker",
                  .resources = {.gpus = one_gpu * (std::int64_t{1} << below(4)), .cpus = one_cpu},
                  .command = {.script = text("python train.py --variant {}", below(20))}};
  const TaskPlan plan{.roles = {role},
                      .pool = {"default"},
                      .project = text("project{}", user % 8),
                      .task_class = below(4) == 0 ? TaskClass::Idle : TaskClass::Standard,
                      .workdir = "/"};
  Changes changes;
  Task task = admit(
      {.owner = {text("user{}", user)},
       .settings = {.name = text("{}-lr{}-{:08x}", below(2) == 0 ? "pretrain" : "sft", below(1000),
                                 below(1ULL << 32U)),
                    .labels = {{"stage", text("s{}", below(5))}, {"sweep", text("{}", id.value / 100)}}},
       .plan = std::make_shared<const TaskPlan>(plan),
       .digest = write_plan(batch, plan)},
      id, created, changes);
  TaskState& state = task.state;
  state.status = below(10) == 0 ? Status::Failed : Status::Succeeded;
  state.reached.set(static_cast<std::size_t>(state.status));
  state.attempt = {1};
  state.started_at = created + 1s * below(60);
  state.updated_at = *state.started_at + 1s * below(3000);
  state.finished_at = state.updated_at;
  task.attempts = {{.number = state.attempt,
                    .pool = plan.pool,
                    .nodes = {{"n1"}},
                    .placed_at = *state.started_at,
                    .started_at = state.started_at,
                    .finished_at = state.finished_at}};
  if (plan.task_class == TaskClass::Idle && state.status == Status::Failed)
    state.cause.reason = task.attempts[0].cause.reason = Reason::Preempted;
  task.replicas = {{.slot = {.node = {"n1"}},
                    .process = {.exit = Exit{.number = state.status == Status::Failed ? 1 : 0,
                                             .time = state.updated_at}}}};
  changes.attempt = true;
  changes.replicas = {ReplicaIndex{}};
  IndexKeys indexed;
  write_changes(batch, task, changes, indexed);
}

}  // namespace

void invent_history(const Home& home, std::uint64_t tasks) {
  if (std::filesystem::exists(home.store())) {
    throw Failure(Fault::Conflict,
                  text("{} already has a store; set TROUPE_HOME to a new folder", home.root.string()));
  }
  must(make_folder(home.root));
  const HomeLock lock = must(lock_home(home, Tenancy::Lasting));
  const auto store = must(open_rocks_store(home.store()));
  const auto write = [&](Batch batch) {
    must(answer_to([&](const Reply<>& done) { store->write(std::move(batch), done); }).get());
  };
  write(plan_boot(*store->snapshot(), {}).batch);
  const Time began = wall_time() - span - 1h;
  std::mt19937_64 dice(tasks);
  for (TaskId last; last.value < tasks;) {
    Batch batch;
    for (int count = 0; count < 1024 && last.value < tasks; ++count) {
      ++last.value;
      invent_task(batch, last,
                  began + (span / static_cast<std::int64_t>(tasks) * static_cast<std::int64_t>(last.value)),
                  dice);
    }
    batch.push_back(write_last_task(last));
    write(std::move(batch));
    const auto snapshot = store->snapshot();
    write(file_tasks(*snapshot, unfiled_tasks(*snapshot, block_size)));
  }
}

}  // namespace troupe
