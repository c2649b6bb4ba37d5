#include "tools/daemon/local_cluster.hpp"

#include <ranges>
#include <thread>

#include "persistence/records/cluster.hpp"
#include "persistence/records/tasks.hpp"
#include "persistence/rocks/rocks_store.hpp"
#include "runtime/host/machine.hpp"

namespace troupe {
namespace {

// Gives `ask` a Reply, and returns its future answer.
template <class T = void, class Ask>
std::future<Result<T>> answer_to(const Ask& ask) {
  const auto promise = std::make_shared<std::promise<Result<T>>>();
  auto future = promise->get_future();
  ask(Reply<T>([promise](Result<T> result) { promise->set_value(std::move(result)); }));
  return future;
}

}  // namespace

LocalCluster::LocalCluster(const Home& home, const LocalShape& shape, bool paused)
    : home_(home),
      machine_(detect_machine()),
      store_(must(open_rocks_store(home.store()))),
      logs_(home.logs()) {
  const Epoch epoch = boot(shape);
  Wiring wiring{.clock = &clock_,
                .store = store_.get(),
                .logs = &logs_,
                .config = config_,
                .epoch = epoch,
                .paused = paused};
  for (const Node& node : config_.nodes) {
    LocalLink& link = links_.emplace_back();
    wiring.nodes.push_back(
        {.host = &hosts_.emplace_back(home.runs(node.name), home.logs(), threads_, random_),
         .node_end = &link.node_end(),
         .agent_end = &link.agent_end()});
  }
  system_ = std::make_unique<System>(wiring);
  settle();
}

LocalCluster::~LocalCluster() {
  // Timers may call into the actor system, and the actors into every port.
  clock_.stop();
  system_.reset();
  threads_.stop();
}

Epoch LocalCluster::boot(const LocalShape& shape) {
  const auto snapshot = store_->snapshot();
  must(check_format(*snapshot));
  const auto stored = shape.given() ? std::nullopt : read_config(*snapshot);
  config_ = stored ? *stored : must(local_config(shape, machine_));
  Boot boot = must(plan_boot(*snapshot, config_));
  // A cluster that was only detected is detected anew at each start.
  if (shape.given()) boot.batch.push_back(write_config(config_));
  must(answer_to([&](const Reply<>& done) { store_->write(std::move(boot.batch), done); }).get());
  return boot.epoch;
}

std::vector<TaskId> LocalCluster::live_tasks() { return tasks_in(*store_->snapshot(), Index::Live); }

bool LocalCluster::finished(TaskId task) {
  const auto state = TaskReader(*store_->snapshot()).state(task);
  return !state || is_final(state->status);
}

void LocalCluster::settle() {
  using Ids = std::vector<TaskId>;
  // Admission answers in order, also to a submission of nothing. It may not have been started yet.
  for (int tries = 0; tries < 5000; ++tries) {
    if (answer_to<Ids>([&](const Reply<Ids>& done) { system_->submit({}, "", {}, done); }).get()) return;
    std::this_thread::sleep_for(1ms);
  }
}

void LocalCluster::stop_all(const UserName& by, const std::function<bool()>& give_up) {
  settle();
  const std::vector<TaskId> tasks = live_tasks();
  // All at once and the youngest first, so that none starts in the room that another leaves.
  for (const TaskId task : std::views::reverse(tasks)) system_->stop(task, by, {});
  const auto watcher = std::make_shared<bool>();
  for (const TaskId task : tasks) {
    while (!finished(task)) {
      if (give_up()) return;
      const auto changed = answer_to([&](const Reply<>& done) { system_->watch(task, watcher, done); });
      // The request is repeated in case its actor was restarting.
      if (!finished(task) && changed.wait_for(250ms) == std::future_status::timeout) {
        system_->stop(task, by, {});
      }
    }
  }
  await_cleanup();
}

// Scratch folders go just after their task finishes. Any that takes longer goes at the next start.
void LocalCluster::await_cleanup() {
  const auto is_replica = [](const std::string& actor) { return actor.starts_with("replica/"); };
  for (int tries = 0; tries < 1000 && std::ranges::any_of(system_->actors(), is_replica); ++tries) {
    std::this_thread::sleep_for(5ms);
  }
}

void LocalCluster::make_room_for(const TaskPlan& plan) {
  if (!machine_.gpus.empty()) return;
  const std::scoped_lock lock(growth_);
  if (const Node* node = grow_to_fit(config_, plan)) system_->resize(node->name, node->capacity);
}

void LocalCluster::make_room_for_live_tasks() {
  const auto snapshot = store_->snapshot();
  TaskReader reader(*snapshot);
  for (const TaskId task : tasks_in(*snapshot, Index::Live)) {
    if (const auto state = reader.state(task)) make_room_for(*reader.plan(*state));
  }
}

}  // namespace troupe
