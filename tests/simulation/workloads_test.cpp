#include <catch2/catch.hpp>

#include "runtime/base/format.hpp"
#include "runtime/lifecycle/task_step.hpp"
#include "tests/simulation/simulation.hpp"
#include "tests/support/builders.hpp"

namespace troupe {

namespace {

// Crashes some actor of some process, or a whole agent.
void upset(Simulation& simulation) {
  World& world = simulation.world;
  const std::size_t node = world.random.below(simulation.nodes().size());
  if (world.chance(15)) {
    simulation.kill_agent(node);
    simulation.boot_agent(node);
  } else {
    System& system = world.chance(50) ? simulation.system() : simulation.agent(node);
    system.crash(world.pick(system.actors()));
  }
}

std::set<std::string> values_of(const Simulation& simulation, const std::string& variable,
                                std::optional<ReplicaIndex> replica = std::nullopt) {
  std::set<std::string> values;
  for (const MemoryHost& host : simulation.hosts) {
    for (const auto& run : host.history()) {
      if (replica.value_or(run.launch.key.replica) != run.launch.key.replica) continue;
      std::ranges::copy_if(run.launch.env, std::inserter(values, values.end()),
                           [&](const std::string& each) { return each.starts_with(variable + "="); });
    }
  }
  return values;
}

TEST_CASE("a gang and its restarts run one digest, however often the tag moves and actors crash") {
  for (std::uint64_t seed = 1; seed <= 30; ++seed) {
    CAPTURE(seed);
    Simulation simulation(seed, 3, true);
    int pushes = 0;
    for (MemoryHost& host : simulation.hosts)
      host.resolve_image = [&](const std::string& /*tag*/) { return ImageDigest{std::to_string(++pushes)}; };
    const TaskId task = simulation.submit(
        "image: train\nreplicas: 3\nresources: {gpus: 8}\nenv: {MS: 50, FAIL: 1}\nfault_tolerance: "
        "{restarts: 2, resubmits: 1}");
    for (int round = 0; round < 30; ++round) {
      simulation.run_for(simulation.world.between({}, 4ms));
      upset(simulation);
    }
    const Task ended = simulation.await(task, Status::Failed);
    CHECK(ended.attempts.size() == 4);
    CHECK(values_of(simulation, "IMAGE") == std::set{"IMAGE=" + ended.state.image.value});
  }
}

TEST_CASE("a service's replica never runs twice at once, and keeps its port, while actors crash") {
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    CAPTURE(seed);
    Simulation simulation(seed, 2, true);
    const TaskId task = simulation.submit(
        "type: service\nreplicas: 2\nresources: {gpus: 8}\nports: {http: 0}\nenv: {MS: 30000, FAIL: 1}");
    for (int round = 0; round < 100; ++round) {
      simulation.run_for(simulation.world.one_of<Duration>({1ms, 5ms, 3s}));
      upset(simulation);
    }
    simulation.run_until([&] { return simulation.task(task).replicas.at(1).restarts >= 8; });
    CHECK(simulation.task(task).attempts.size() == 1);
    CHECK(values_of(simulation, "TROUPE_PORT_HTTP", ReplicaIndex{1}).size() == 1);
    for (const MemoryHost& host : simulation.hosts) {
      for (std::size_t run = 1; run < host.history().size(); ++run) {
        CHECK(host.history()[run].launch.key.run.value == run + 1);
        CHECK(host.history()[run - 1].spells.back().second <= host.history()[run].spells.front().first);
      }
    }
  }
}

RunKey first_run(TaskId task, std::uint32_t replica) {
  return {.task = task, .attempt = {1}, .replica = {replica}};
}

TEST_CASE("the chief decides, and its servers are stopped once the workers have had their time") {
  Simulation simulation(1, 1);
  const TaskId task =
      simulation.submit("type: tensorflow\nroles: {ps: {}, worker: {replicas: 2}}\nenv: {MS: 9000000}");
  simulation.await(task, Status::Running);
  simulation.hosts[0].end(first_run(task, 0), {});
  simulation.run_for(9s);
  CHECK(simulation.task(task).replicas[2].status() == ReplicaStatus::Running);
  simulation.hosts[0].end(first_run(task, 1), {.number = 1});
  CHECK(simulation.await(task, Status::Succeeded).replicas[2].status() == ReplicaStatus::Stopped);
}

TEST_CASE("a Ray cluster outlasts its job by its debug hold, also across a restart of the controller") {
  const int status = GENERATE(0, 3);
  Simulation simulation(1, 1);
  const TaskId task = simulation.submit("type: ray\nreplicas: 2\ndebug: true\nenv: {MS: 9000000}");
  simulation.await(task, Status::Running);
  simulation.hosts[0].end(first_run(task, 2), {.number = status});
  simulation.run_for(300s);
  simulation.kill();
  simulation.boot();
  simulation.run_for(299s);
  CHECK(simulation.task(task).state.substatus == Substatus::DebugHolding);
  CHECK(simulation.task(task).replicas[0].status() == ReplicaStatus::Running);
  simulation.run_for(2s);
  CHECK(simulation.task(task).state.status == (status == 0 ? Status::Succeeded : Status::Failed));
  CHECK(simulation.task(task).state.cause.exit_code == status);
}

TEST_CASE("an agent from before arrays and init steps gets only the tasks that it would run whole") {
  const auto refused = [](const std::string& keys) {
    const Moment moment{.start_timeout = 10min};
    Changes changes;
    Task task{.state = {.id = {1}}, .plan = plan_from(keys)};
    step(task, Offer{.placement = {{.node = {"n1"}}}}, moment, changes);
    step(task, Observed{{{.key = first_run({1}, 0), .prepared = true, .knows_imports = false}}}, moment,
         changes);
    return task.replicas[0].process.exit.value_or(Exit{}).obstacle == Obstacle::AgentOutdated;
  };
  CHECK(refused(GENERATE("array: 0-3", "slots: 2", "type: slurm", "image: i\ninit: [{name: a}]",
                         "image: i\nfiles: {/a: b}", "mounts: [{scratch: s, path: /s}]",
                         "env: {A: $(TROUPE_NODE)}", "roles: {a: {env: {A: b}}}",
                         "roles: {a: {command: [ping, $(TROUPE_HOST_A)]}}")));
  CHECK_FALSE(refused("image: i\nspread: true\nroles: {a: {command: [cat, $(TROUPE_HOSTFILE)]}}"));
}

TEST_CASE("init steps get an hour more to start") {
  const Moment moment{.start_timeout = 10min};
  Changes changes;
  Task task{.state = {.id = {1}}, .plan = plan_from("image: i\ninit: [{name: fetch}]")};
  step(task, Offer{.placement = {{.node = {"n1"}}}}, moment, changes);
  CHECK(next_deadline(task, moment) == Time{10min});
  step(task, Observed{{{.key = first_run({1}, 0), .prepared = true}}}, moment, changes);
  CHECK(next_deadline(task, moment) == Time{70min});
  step(task, Tick{}, {.now = Time{70min}, .start_timeout = 10min}, changes);
  CHECK_THAT(task.state.cause.message, Catch::Contains("still in its init steps"));
}

TEST_CASE("an agent that knows no images is never told to run the bare command") {
  const Moment moment{.start_timeout = 10min};
  Changes changes;
  Task task{.state = {.id = {1}}, .plan = plan_from("image: train")};
  step(task, Offer{.placement = {{.node = {"n1"}}}}, moment, changes);
  step(task, Observed{{{.key = first_run({1}, 0), .prepared = true, .knows_surroundings = false}}}, moment,
       changes);
  CHECK_FALSE(task.attempts.back().released_at);
  CHECK(task.replicas[0].process.exit->obstacle == Obstacle::AgentOutdated);
}

}  // namespace

}  // namespace troupe
