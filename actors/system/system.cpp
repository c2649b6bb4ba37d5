#include "actors/system/system.hpp"

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/scheduler/test_coordinator.hpp>

#include <algorithm>
#include <thread>

#include "actors/agent/messages.hpp"
#include "actors/controller/controller.hpp"

namespace troupe {
namespace {

struct Settings : caf::actor_system_config {
  explicit Settings(bool stepped) {
    // The default, work stealing, spins while it is idle.
    set("scheduler.policy", stepped ? caf::atom("testing") : caf::atom("sharing"));
    set("scheduler.max-throughput", 50);
    set("scheduler.max-threads", std::clamp(std::thread::hardware_concurrency(), 2U, 8U));
    set("logger.inline-output", true);
  }
};

}  // namespace

struct System::Parts {
  explicit Parts(const Wiring& wiring)
      : controller{.store = wiring.store,
                   .logs = wiring.logs,
                   .config = wiring.config,
                   .epoch = wiring.epoch,
                   .paused = wiring.paused},
        settings(wiring.stepped),
        system(settings),
        stepper(dynamic_cast<caf::scheduler::test_coordinator*>(&system.scheduler())),
        directory(std::make_shared<Directory>(system, *wiring.clock)) {
    for (std::size_t index = 0; index < wiring.nodes.size(); ++index) {
      const Node& node = wiring.config.nodes.at(index);
      const LocalNode& local = wiring.nodes[index];
      controller.links[node.name] = local.node_end;
      machines.push_back({.name = node.name,
                          .epoch = wiring.epoch,
                          .host = local.host,
                          .link = local.agent_end,
                          .capacity = node.capacity});
    }
  }

  Controller controller;
  std::vector<Machine> machines;
  Settings settings;
  caf::actor_system system;
  caf::scheduler::test_coordinator* stepper;
  std::shared_ptr<Directory> directory;
};

System::System(const Wiring& wiring) : parts_(std::make_unique<Parts>(wiring)) {
  start_cluster(*parts_->directory, &parts_->controller);
  for (Machine& machine : parts_->machines) start_agent(*parts_->directory, &machine);
}

System::~System() {
  parts_->directory->close();
  if (parts_->stepper != nullptr) parts_->stepper->run();
  parts_->system.await_all_actors_done();
}

void System::submit(UserName owner, std::string key, std::vector<ResolvedTask> tasks,
                    Reply<std::vector<TaskId>> done) {
  parts_->directory->send(admission_address(), Submit{.owner = std::move(owner),
                                                      .key = std::move(key),
                                                      .tasks = std::move(tasks),
                                                      .done = std::move(done)});
}

void System::stop(TaskId task, UserName by, Reply<> done) {
  parts_->directory->send(task_address(task), Stop{.by = std::move(by), .done = std::move(done)});
}

void System::remove(TaskId finished, Reply<> done) {
  parts_->directory->send(admission_address(), Remove{.task = finished, .done = std::move(done)});
}

void System::explain(const PoolName& pool, TaskId task, Reply<std::optional<Wait>> done) {
  parts_->directory->send(pool_address(pool), Explain{.task = task, .done = std::move(done)});
}

void System::watch(TaskId task, std::weak_ptr<void> watcher, Reply<> changed) {
  parts_->directory->send(feed_address(),
                          Watch{.task = task, .watcher = std::move(watcher), .changed = std::move(changed)});
}

void System::resize(const NodeName& node, Capacity capacity) {
  parts_->directory->send(agent_address(node), Resize{std::move(capacity)});
}

Strings System::actors() const { return parts_->directory->names(); }

void System::crash(const std::string& actor) { parts_->directory->send(Address<Accepts<>>{actor}, Crash{}); }

bool System::step(Random& random) {
  auto& jobs = parts_->stepper->jobs;
  if (jobs.empty()) return false;
  std::swap(jobs.front(), jobs[random.below(jobs.size())]);
  parts_->stepper->run_once();
  return true;
}

}  // namespace troupe
