#include <catch2/catch.hpp>

#include "persistence/records/tasks.hpp"
#include "runtime/base/format.hpp"
#include "runtime/lifecycle/task_effects.hpp"
#include "tests/simulation/simulation.hpp"

namespace troupe {
namespace {

std::string gang(const std::string& env, const std::string& more = "fault_tolerance: {hang_timeout: 20s}") {
  return text("replicas: 3\nresources: {{gpus: 8}}\noutput: /ckpt\nenv: {{{}}}\n{}", env, more);
}

auto count_events(Simulation& simulation, TaskId id, const std::string& reason) {
  return std::ranges::count(TaskReader(*simulation.store.snapshot()).events(id), reason, &Event::reason);
}

}  // namespace

TEST_CASE("a hang is acted on within its timeout and a tenth, and the next attempt forgets it") {
  const int timeout = GENERATE(2, 10, 120);
  Simulation simulation(static_cast<std::uint64_t>(timeout), 3, GENERATE(false, true));
  const TaskId id = simulation.submit(gang("MS: 300000, STEPS: 5, SAVES: 2, ASLEEP: 1, DEAF: 1",
                                           text("fault_tolerance: {{hang_timeout: {}}}", timeout)));
  const Task task = simulation.await(id, Status::Succeeded);
  REQUIRE(task.attempts.size() == 2);
  const Attempt& hung = task.attempts[0];
  const Time still_from = hung.started_at.value() + 7s;
  CHECK(hung.ending_at.value() - still_from >= 990ms * timeout);
  CHECK(hung.ending_at.value() - still_from <= 1100ms * timeout);
  CHECK(hung.finished_at.value() - hung.ending_at.value() < 6s);
  CHECK(hung.cause.reason == Reason::Hang);
  CHECK(hung.cause.replica == ReplicaIndex{1});
  CHECK(hung.progress.steps == Steps{.source = StepSource::Step, .first = 1, .last = 5, .loss = 0.5});
  CHECK(std::chrono::abs(hung.progress.saved_at.value() - still_from) < 1200ms);
  CHECK(task.attempts[1].kind == AttemptKind::Restart);
  CHECK_FALSE(task.attempts[1].progress.saved_at);
  CHECK(count_events(simulation, id, "Stalled") == 1);
}

TEST_CASE("a slow checkpoint raises no alarm, and its pool learns of it") {
  Simulation simulation(1, 3);
  const TaskId id = simulation.submit(gang("MS: 200000, STEPS: 5, SAVES: 200"));
  simulation.run_for(150s);
  const auto saved_at = standing_in({"default"}, simulation.task(id)).saved_at;
  CHECK(simulation.world.clock.now() - saved_at.value() < 61s);
  CHECK(simulation.await(id, Status::Succeeded).attempts.size() == 1);
  CHECK(count_events(simulation, id, "Stalled") == 0);
}

TEST_CASE("unless hangs are to be recovered, a hang is only shown, also after a restart of the controller") {
  Simulation simulation(1, 3, true);
  const TaskId id = simulation.submit(gang(
      "MS: 2000000, STEPS: 5", GENERATE("", "fault_tolerance: {hang_timeout: 20s, recover_hangs: false}")));
  simulation.run_for(6min);
  CHECK(simulation.task(id).state.substatus == Substatus::Stalled);
  simulation.kill();
  simulation.boot();
  simulation.run_for(1min);
  CHECK(simulation.task(id).state.substatus == Substatus::Stalled);
  CHECK(count_events(simulation, id, "Stalled") == 1);
  CHECK(simulation.await(id, Status::Succeeded).attempts.size() == 1);
}

TEST_CASE("outages and crashes longer than the hang timeout raise no alarm") {
  const int fault = GENERATE(range(0, 5));
  CAPTURE(fault);
  Simulation simulation(static_cast<std::uint64_t>(fault), 3, true);
  const TaskId id = simulation.submit(gang("MS: 150000, STEPS: 1000", "fault_tolerance: {hang_timeout: 4s}"));
  simulation.run_for(10s);
  // Only the first node logs, and 100 s outlast the lease.
  if (fault == 0) simulation.kill();
  if (fault == 1) simulation.kill_agent(0);
  if (fault == 2) simulation.cut(0, true);
  if (fault == 3) simulation.system().crash("task/1");
  if (fault == 4) simulation.agent(0).crash("sampler/n1");
  simulation.run_for(fault == 0 ? 100s : 30s);
  if (fault == 0) simulation.boot();
  if (fault == 1) simulation.boot_agent(0);
  simulation.cut(0, false);
  CHECK(simulation.await(id, Status::Succeeded).attempts.size() == 1);
  CHECK(count_events(simulation, id, "Stalled") == 0);
}

TEST_CASE("samples are not stored one by one") {
  Simulation simulation(1, 3);
  const TaskId id = simulation.submit(gang("MS: 900000, STEPS: 1000"));
  simulation.run_for(5min);
  std::set<std::uint64_t> stored;
  for (int second = 0; second < 300; ++second) {
    simulation.run_for(1s);
    stored.insert(simulation.task(id).attempts[0].progress.steps.last);
  }
  CHECK(stored.size() >= 5);
  CHECK(stored.size() <= 7);
}

}  // namespace troupe
