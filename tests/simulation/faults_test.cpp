#include <catch2/catch.hpp>

#include "persistence/records/cluster.hpp"
#include "persistence/records/tasks.hpp"
#include "tests/simulation/simulation.hpp"

namespace troupe {

TEST_CASE("a gang that is not fully started by the deadline is torn down, and nothing of it runs") {
  Simulation simulation(1, 2);
  simulation.hosts[1].set_preparation_time(20min);
  const TaskId id = simulation.submit("replicas: 2\nresources: {gpus: 8}");
  CHECK(simulation.await(id, Status::PartiallyPending).replicas[0].prepared);
  const TaskId next = simulation.submit("resources: {gpus: 8}");
  const Task task = simulation.await(id, Status::Error);
  CHECK(task.state.cause.reason == Reason::StartTimeout);
  CHECK(task.state.cause.node == NodeName{"n2"});
  CHECK(simulation.hosts[0].history().empty());
  simulation.await(next, Status::Succeeded);
}

TEST_CASE("a folder that is missing on one node keeps the whole gang from starting") {
  Simulation simulation(1, 2);
  simulation.hosts[1].remove_folder("/work");
  const Task task = simulation.await(simulation.submit("replicas: 2\nresources: {gpus: 8}"), Status::Failed);
  CHECK(task.state.cause.reason == Reason::StartFailed);
  CHECK(task.state.cause.replica == ReplicaIndex{1});
  CHECK(simulation.hosts[0].history().empty());
}

TEST_CASE("failures in preparation on the only node back off, and a stop does not wait for the pause") {
  Simulation simulation(1, 1);
  simulation.hosts[0].set_disk_full(true);
  const TaskId id = simulation.submit("fault_tolerance: {restarts: 0, resubmits: 50}");
  simulation.run_for(1min);
  CHECK(simulation.task(id).attempts.size() == 10);
  if (GENERATE(true, false)) {
    simulation.system().ask(id, {.by = {"ana"}}, {});
    simulation.run_for(100ms);
    CHECK(simulation.task(id).state.status == Status::Stopped);
  } else {
    simulation.hosts[0].set_disk_full(false);
    CHECK(simulation.await(id, Status::Succeeded).attempts.size() == 11);
  }
}

TEST_CASE("a node whose disk is full costs one resubmit, and the task waits for another") {
  Simulation simulation(1, 2);
  simulation.await(simulation.submit("resources: {gpus: 8}\nexclude: [n1]\nenv: {MS: 60000}"),
                   Status::Running);
  simulation.hosts[0].set_disk_full(true);
  const Task task =
      simulation.await(simulation.submit("resources: {gpus: 8}\nfault_tolerance: true"), Status::Succeeded);
  REQUIRE(task.attempts.size() == 2);
  CHECK(task.attempts[1].nodes == std::vector<NodeName>{{"n2"}});
}

TEST_CASE("a replica whose node forgot it is lost, and is not run again") {
  Simulation simulation(1, 2);
  const TaskId id = simulation.submit("replicas: 2\nresources: {gpus: 8}\nenv: {MS: 600000}");
  simulation.await(id, Status::Running);
  simulation.kill();
  simulation.hosts[1].wipe();
  simulation.boot();
  const Task task = simulation.await(id, Status::Error);
  CHECK(task.replicas[0].status() == ReplicaStatus::Stopped);
  CHECK(task.replicas[1].status() == ReplicaStatus::Lost);
  CHECK(simulation.hosts[1].history().size() == 1);
}

TEST_CASE("nothing is acknowledged or launched while writes fail") {
  Simulation simulation(1, 1);
  const TaskId first = simulation.submit("resources: {gpus: 8}\nenv: {MS: 1000}");
  const TaskId second = simulation.submit("resources: {gpus: 8}");
  simulation.await(first, Status::Running);
  simulation.store.fail_writes(true);
  CHECK(simulation.try_submit("").error().fault == Fault::Storage);
  simulation.run_for(1min);
  CHECK(simulation.task(first).state.status == Status::Running);
  CHECK(simulation.hosts[0].history().size() == 1);
  simulation.store.fail_writes(false);
  simulation.await(second, Status::Succeeded);
  CHECK(tasks_in(*simulation.store.snapshot(), Index::Owner).size() == 2);
}

TEST_CASE("an acknowledged stop survives a crash, at any stage") {
  const auto seed = GENERATE(range<std::uint64_t>(1, 41));
  Simulation simulation(seed, 2);
  const TaskId id = simulation.submit("replicas: 2\nresources: {gpus: 8}\nenv: {MS: 600000, DEAF: 1}");
  simulation.run_for(1ms * seed);
  REQUIRE(simulation.ask([&](const Reply<>& done) { simulation.system().ask(id, {.by = {"ana"}}, done); }));
  simulation.kill();
  simulation.boot();
  simulation.await(id, Status::Stopped);
  for (const MemoryHost& host : simulation.hosts) {
    for (const auto& execution : host.history()) CHECK(execution.status.exit->stopped);
  }
}

TEST_CASE("deleting tasks leaves only their accounts, keeps a shared plan and never reuses an id") {
  Simulation simulation(1, 1);
  const TaskId first = simulation.submit("env: {PRIVATE: hunter2}");
  const TaskId second = simulation.submit("env: {PRIVATE: hunter2}");
  simulation.settle();
  const auto remove = [&](TaskId id) {
    simulation.system().remove(id, {});
    simulation.run_for(1s);
  };
  remove(first);
  CHECK(simulation.task(second).plan->env.at("PRIVATE") == "hunter2");
  remove(second);
  for (const auto& [key, value] : simulation.store.data()) {
    CHECK_THAT(value, !Catch::Contains("hunter2"));
    const bool bare_id = key.starts_with("unfiled/") && value.empty();
    CHECK((key.starts_with("meta/") || key.starts_with("node/") || key.starts_with("account/") || bare_id));
  }
  CHECK(simulation.logs.size({.task = second, .attempt = {1}}) == 0);
  simulation.kill();
  simulation.boot();
  CHECK(simulation.submit("") == TaskId{3});
}

TEST_CASE("indexes can be rebuilt from the records") {
  Simulation simulation(1, 1);
  simulation.await(must(simulation.try_submit("env: {MS: 600000}", "key")), Status::Running);
  simulation.kill();
  const MemoryStore::Data sound = simulation.store.data();
  Batch damage{{.key = "index/stray", .value = ""}};
  for (const auto& key : index_keys(simulation.task({1}))) damage.push_back({.key = key});
  simulation.store.write(damage, {});
  simulation.run_for(1s);
  simulation.store.write(rebuild_indexes(*simulation.store.snapshot()), {});
  simulation.run_for(1s);
  CHECK((simulation.store.data() == sound));
}

}  // namespace troupe
