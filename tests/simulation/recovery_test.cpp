#include <catch2/catch.hpp>

#include "persistence/records/tasks.hpp"
#include "runtime/base/format.hpp"
#include "tests/simulation/simulation.hpp"

namespace troupe {
namespace {

struct Job {
  std::string yaml;
  Status outcome = Status::Succeeded;
};

Job random_job(World& world) {
  const auto replicas = 1 + world.random.below(3);
  const bool fails = world.chance(25);
  const Strings sizes{"0", "0.5", "1", "4", "8"};
  const std::string& size = sizes[world.random.below(sizes.size())];
  const auto milliseconds = 1 + world.random.below(400);
  return {
      .yaml = text("replicas: {}\nresources: {{gpus: {}}}\ngrace: 1s\nenv: {{MS: {}, FAIL: {}, DEAF: {}}}",
                   replicas, size, milliseconds, fails ? 0 : 99, milliseconds % 2),
      .outcome = fails ? Status::Failed : Status::Succeeded};
}

void inject_fault(Simulation& simulation) {
  World& world = simulation.world;
  if (world.chance(15)) {
    simulation.kill();
    simulation.run_for(1ms * world.random.below(300));
    simulation.boot();
  } else if (world.chance(10)) {
    simulation.store.fail_writes(true);
    simulation.run_for(20ms);
    simulation.store.fail_writes(false);
  } else {
    const Strings actors = simulation.system().actors();
    simulation.system().crash(actors[world.random.below(actors.size())]);
  }
}

// Submits jobs among crashes of single actors and of the whole process, failed writes and a bad link.
std::vector<Job> run_storm(Simulation& simulation) {
  World& world = simulation.world;
  const unsigned unreliability = world.chance(50) ? 10 : 0;
  for (MemoryLink& link : simulation.links) link.set_faults(unreliability, unreliability);
  std::vector<Job> jobs;
  for (int round = 0; round < 80; ++round) {
    if (jobs.size() < 12 && world.chance(25)) {
      jobs.push_back(random_job(world));
      simulation.submit_eventually(jobs.back().yaml, std::to_string(jobs.size() - 1));
    }
    simulation.run_for(Duration{world.random.below(world.chance(70) ? 20'000 : 400'000)});
    inject_fault(simulation);
  }
  simulation.run_until([&] { return simulation.acknowledged().size() == jobs.size(); });
  simulation.settle();
  return jobs;
}

// By the controller's records, and so without the agents' own guard.
void check_no_gpu_was_given_twice(const std::vector<Task>& tasks) {
  for (const Task& newcomer : tasks) {
    const Time moment = newcomer.attempts.at(0).placed_at;
    std::map<std::pair<NodeName, GpuId>, Gpus> used;
    for (const Task& task : tasks) {
      if (task.attempts.at(0).placed_at > moment || task.attempts.at(0).finished_at <= moment) continue;
      for (const Replica& replica : task.replicas) {
        for (const GpuId gpu : replica.slot.gpus) {
          REQUIRE((used[{replica.slot.node, gpu}] += replica.slot.resources.card_share()) <= one_gpu);
        }
      }
    }
  }
}

}  // namespace

TEST_CASE("through any crashes, every acknowledged task runs exactly once, and ends as its program did") {
  const auto seed = GENERATE(range<std::uint64_t>(1, 151));
  CAPTURE(seed);
  Simulation simulation(seed, 3);
  const std::vector<Job> jobs = run_storm(simulation);

  std::map<RunKey, RunStatus> ran;
  for (const MemoryHost& host : simulation.hosts) {
    for (const auto& [launch, status, spells] : host.history()) {
      REQUIRE(ran.emplace(launch.key, status).second);
    }
  }
  const auto snapshot = simulation.store.snapshot();
  REQUIRE(tasks_in(*snapshot, Index::Owner).size() == jobs.size());
  REQUIRE(rebuild_indexes(*snapshot).empty());
  std::vector<Task> tasks;
  for (const auto& [key, id] : simulation.acknowledged()) {
    const Task& task = tasks.emplace_back(simulation.task(id));
    CAPTURE(id.value, task.state.cause.message);
    REQUIRE(task.state.status == jobs.at(std::stoul(key)).outcome);
    REQUIRE(task.attempts.size() == 1);
    REQUIRE(TaskReader(*snapshot).events(id).size() == task.state.event_count);
    for (const Replica& replica : task.replicas) {
      const auto run = ran.find({.task = id, .attempt = {1}, .replica = replica.index});
      REQUIRE((run == ran.end()) == (replica.process.exit->kind == ExitKind::NeverStarted));
      if (run == ran.end()) continue;
      REQUIRE(run->second == replica.process);
      REQUIRE(run->second.started->time >= task.attempts[0].released_at.value());
    }
  }
  check_no_gpu_was_given_twice(tasks);
}

TEST_CASE("a run with submissions, crashes and recovery repeats byte for byte from its seed") {
  const auto history = [](std::uint64_t seed) {
    Simulation simulation(seed, 3);
    run_storm(simulation);
    return simulation.history();
  };
  const auto seed = GENERATE(range<std::uint64_t>(1, 6));
  const std::string first = history(seed);
  CHECK((first == history(seed)));
  CHECK((first != history(seed + 100)));
}

TEST_CASE("each kind of actor comes back from a crash, and no replica notices") {
  const std::string actor = GENERATE("cluster", "journal", "feed", "admission", "config", "identity",
                                     "health", "janitor", "pool/default", "node/n1", "task/1", "task/2",
                                     "supervisor/1", "agent/n1", "replica/1/0/1.1@n1");
  CAPTURE(actor);
  Simulation simulation(1, 1);
  const TaskId running = simulation.submit("resources: {gpus: 8}\nenv: {MS: 60000}");
  const TaskId queued = simulation.submit("resources: {gpus: 8}");
  const Task before = simulation.await(running, Status::Running);
  simulation.run_for(1s);
  const Strings actors = simulation.system().actors();
  REQUIRE(std::ranges::count(actors, actor) == 1);

  simulation.system().crash(actor);
  simulation.run_for(5s);
  CHECK(simulation.system().actors() == actors);
  CHECK(simulation.task(running).replicas == before.replicas);
  CHECK(simulation.task(queued).state.status == Status::Queued);
  const TaskId later = simulation.submit("");
  simulation.settle();
  for (const TaskId id : {running, queued, later}) {
    CHECK(simulation.task(id).state.status == Status::Succeeded);
  }
  CHECK(simulation.hosts[0].history().size() == 3);
}

TEST_CASE("an offer that was meant for a crashed Task is not taken by its successor") {
  const auto seed = GENERATE(range<std::uint64_t>(1, 201));
  CAPTURE(seed);
  Simulation simulation(seed, 1);
  const TaskId first = simulation.submit("resources: {gpus: 8}\nenv: {MS: 3000}");
  const TaskId second = simulation.submit("resources: {gpus: 8}");
  simulation.run_until([&] { return !simulation.hosts[0].history().empty(); });
  simulation.run_until([&] { return simulation.hosts[0].history()[0].status.exit.has_value(); });
  simulation.run_for(Duration{simulation.world.random.below(8000)});
  simulation.system().crash("task/2");
  simulation.run_for(Duration{simulation.world.random.below(3000)});
  const TaskId urgent = simulation.submit("resources: {gpus: 8}\npriority: high");
  simulation.settle();
  check_no_gpu_was_given_twice({simulation.task(first), simulation.task(second), simulation.task(urgent)});
}

}  // namespace troupe
