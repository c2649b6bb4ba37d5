#include <catch2/catch.hpp>

#include "persistence/records/keys.hpp"
#include "persistence/records/tasks.hpp"
#include "tests/simulation/simulation.hpp"

namespace troupe {

namespace {

// A task on all four nodes, which holds every GPU and CPU, and a bisect inside it. On n3 nothing more starts.
struct Inside {
  explicit Inside(std::uint64_t seed) : simulation(seed, 4) {
    simulation.config.start_timeout = 5s;
    must(simulation.ask(
        [&](const Reply<>& done) { simulation.system().configure(simulation.config, true, done); }));
    host =
        simulation.await(simulation.submit("replicas: 4\nresources: {gpus: 8, cpus: 64}\nenv: {MS: 9000000}"),
                         Status::Running);
    simulation.hosts[2].set_preparation_time(6s);
    simulation.system().bisect_inside(host, wanted, Reply<BisectReport>([this](Result<BisectReport> result) {
                                        answer = std::move(result);
                                      }));
    simulation.run_until([&] { return probes().size() == 2; });
  }

  std::vector<TaskId> probes() { return tasks_in(*simulation.store.snapshot(), Index::Probe); }

  Result<BisectReport> outcome() {
    simulation.run_until([&] { return answer.has_value(); });
    return answer.value_or(BisectReport{});
  }

  std::optional<Result<BisectReport>> answer;
  Simulation simulation;
  Task host;
  Lifetime wanted = std::make_shared<bool>();
};

}  // namespace

TEST_CASE("a bisect inside a task's room quarantines the bad node, which returns once it is well") {
  Inside inside(GENERATE(range(1, 11)));
  Simulation& simulation = inside.simulation;
  const Task probe = simulation.task(inside.probes().front());
  CHECK((probe.plan->inside == inside.host.state.id && probe.state.owner == UserName{"ana"}));
  const BisectReport report = must(inside.outcome());
  CHECK(report.faulty == std::vector<NodeName>{{"n3"}});
  CHECK((report.quarantined == report.faulty && report.rounds == 2 && inside.probes().empty()));
  CHECK(simulation.node(2).status == NodeStatus::Quarantined);

  simulation.kill();
  simulation.boot();
  simulation.run_for(11min);
  CHECK_THAT(simulation.node(2).message, Catch::Contains("a bisect by ana"));
  simulation.hosts[2].set_preparation_time(0s);
  simulation.run_until([&] { return simulation.node(2).status == NodeStatus::Ready; });
  CHECK(simulation.task(inside.host.state.id).state.status == Status::Running);

  simulation.run_for(6min);
  const auto last_task = [&] { return simulation.store.data().at(keys::last_task); };
  const std::string before = last_task();
  simulation.run_for(30min);
  CHECK((last_task() == before && inside.probes().empty()));
}

TEST_CASE("a quarantine ends even if its actor crashed before the node had stored it") {
  Inside inside(1);
  Simulation& simulation = inside.simulation;
  const auto stall = [&](const char* actor, bool stalled) {
    simulation.stall(Simulation::controller, actor, stalled);
    simulation.run_for(100ms);
  };
  stall("quarantine", true);
  simulation.run_for(1min);
  stall("node/n3", true);
  stall("quarantine", false);
  simulation.system().crash("quarantine");
  simulation.run_for(1s);
  stall("node/n3", false);
  REQUIRE(simulation.node(2).status == NodeStatus::Quarantined);
  simulation.hosts[2].set_preparation_time(0s);
  simulation.run_for(11min);
  CHECK(simulation.node(2).status == NodeStatus::Ready);
}

TEST_CASE("a bisect that is cut short leaves no probe") {
  Inside inside(GENERATE(range(1, 11)));
  Simulation& simulation = inside.simulation;
  simulation.run_for(1ms * simulation.world.random.below(200));
  SECTION("its asker is gone") { inside.wanted.reset(); }
  SECTION("the Bisect crashes") { simulation.system().crash("bisect"); }
  SECTION("the Prober crashes") { simulation.system().crash("prober"); }
  SECTION("the controller restarts") {
    simulation.kill();
    simulation.boot();
  }
  CHECK_FALSE(inside.outcome());
  simulation.run_for(2s);
  for (const TaskId probe : inside.probes()) CHECK(simulation.task(probe).state.status == Status::Stopping);
  simulation.run_for(10s);
  CHECK(inside.probes().empty());
  CHECK(simulation.node(2).status == NodeStatus::Ready);
}

}  // namespace troupe
