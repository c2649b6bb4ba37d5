#include "tools/daemon/local_cluster.hpp"

#include <unistd.h>

#include <ranges>
#include <thread>

#include "persistence/records/cluster.hpp"
#include "persistence/records/tasks.hpp"
#include "persistence/rocks/rocks_store.hpp"
#include "runtime/machine/machine.hpp"
#include "tools/service/catalog.hpp"

namespace troupe {
LocalCluster::LocalCluster(const Home& home, const HomeLock& lock, const LocalShape& shape, bool paused)
    : home_(home),
      machine_(detect_machine()),
      caretaker_({.cache = home.cache()}, home.runs({})),
      core_(home, lock) {
  machine_.disk = disk_size(home.root);
  const auto stored = shape.given() ? std::nullopt : read_config(*core_.store().snapshot());
  Service& service = core_.service();
  service.household.closed = geteuid() != 0;
  service.plan_config = [this](const ClusterRequest& request) {
    return must(reshape(*core_.system().config(), request, machine_));
  };
  service.spawn = std::bind_front(&LocalCluster::spawn, this);
  // A cluster that was only detected is detected anew at each start.
  core_.start(stored ? *stored : must(local_config(shape, machine_)), shape.given(), paused,
              [this](const NodeName& node) -> Link& { return link_to(node); });
  caretaker_.start([this](const MachineWatch::Sight& sight) {
    const std::scoped_lock guard(mutex_);
    for (const auto& [node, machine] : machines_)
      core_.system().describe(node, {.condition = sight.condition}, sight.cards);
  });
}

LocalCluster::~LocalCluster() {
  caretaker_.stop();
  {
    const std::scoped_lock lock(mutex_);
    closed_ = true;
    for (const auto& [node, machine] : machines_) machine.supplier->set(nullptr);
  }
  core_.halt();
  threads_.stop();
}

Link& LocalCluster::link_to(const NodeName& node) {
  const std::scoped_lock lock(mutex_);
  const auto [entry, fresh] = machines_.try_emplace(
      node, HostOptions{.runs = home_.runs(node), .logs = home_.logs(), .cache = home_.cache()}, threads_,
      random_);
  Machine& machine = entry->second;
  if (fresh) {
    if (!closed_) machine.supplier->set(std::bind_front(supply, std::ref(core_.service()), node));
    const MachineWatch::Sight sight = caretaker_.sight();
    core_.system().run_agent({.name = node,
                              .epoch = core_.epoch(),
                              .host = &machine.host,
                              .link = &machine.link.agent_end(),
                              .profile = {.condition = sight.condition},
                              .cards = sight.cards});
  }
  return machine.link.node_end();
}

void LocalCluster::spawn(const NodeName& node, const RunKey& run, const SessionRequest& request,
                         const Reply<Fd>& done) {
  const std::scoped_lock lock(mutex_);
  if (const auto machine = machines_.find(node); machine != machines_.end())
    machine->second.host.spawn(run, request, done);
}

std::vector<TaskId> LocalCluster::live_tasks() { return tasks_in(*core_.store().snapshot(), Index::Live); }

bool LocalCluster::finished(TaskId task) {
  const auto state = TaskReader(*core_.store().snapshot()).state(task);
  return !state || is_final(state->status);
}

void LocalCluster::stop_all(const UserName& by, const std::function<bool()>& give_up) {
  std::ignore = answer_to([&](const Reply<>& done) { core_.system().stop_probing(done); }).get();
  core_.settle();
  const Wish stop{.by = by};
  const std::vector<TaskId> tasks = live_tasks();
  // All at once and the youngest first, so that none starts in the room that another leaves.
  for (const TaskId task : std::views::reverse(tasks)) core_.system().ask(task, stop, {});
  const auto watcher = std::make_shared<bool>();
  for (const TaskId task : tasks) {
    while (!finished(task)) {
      if (give_up()) return;
      const auto changed = answer_to([&](const Reply<>& done) { core_.system().watch(task, watcher, done); });
      // The request is repeated in case its actor was restarting.
      if (!finished(task) && changed.wait_for(250ms) == std::future_status::timeout) {
        core_.system().ask(task, stop, {});
      }
    }
  }
  await_cleanup();
}

// Scratch folders go just after their task finishes. Any that takes longer goes at the next start.
void LocalCluster::await_cleanup() {
  const auto is_replica = [](const std::string& actor) { return actor.starts_with("replica/"); };
  for (int tries = 0; tries < 1000 && std::ranges::any_of(core_.system().actors(), is_replica); ++tries) {
    std::this_thread::sleep_for(5ms);
  }
}

void LocalCluster::make_room_for(const TaskPlan& plan) {
  if (!machine_.gpus.empty()) return;
  ClusterConfig config = *core_.system().config();
  if (!grow_to_fit(config, plan)) return;
  // The next submission must see this one's node.
  std::ignore =
      answer_to([&](const Reply<>& done) { core_.system().configure(std::move(config), false, done); }).get();
}

void LocalCluster::make_room_for_live_tasks() {
  const auto snapshot = core_.store().snapshot();
  TaskReader reader(*snapshot);
  for (const TaskId task : tasks_in(*snapshot, Index::Live)) {
    if (const auto state = reader.state(task)) make_room_for(*reader.plan(*state));
  }
}

}  // namespace troupe
