#include "tests/simulation/simulation.hpp"

#include <algorithm>

#include "persistence/records/cluster.hpp"
#include "persistence/records/tasks.hpp"
#include "runtime/base/format.hpp"
#include "runtime/codec/codec.hpp"
#include "tests/support/builders.hpp"

namespace troupe {
namespace {

std::optional<std::int64_t> setting(const Launch& launch, const std::string& name) {
  const auto variable =
      std::ranges::find_if(launch.env, [&](const std::string& each) { return each.starts_with(name + "="); });
  return variable == launch.env.end() ? std::nullopt : parse_integer(variable->substr(name.size() + 1));
}

Behaviour program(const Launch& launch) {
  const bool fails = setting(launch, "FAIL") == launch.key.replica.value;
  return {.output = text("replica {}\n", launch.key.replica),
          .runs_for = 1ms * setting(launch, "MS").value_or(100) / (fails ? 2 : 1),
          .exit_status = fails ? 3 : 0,
          .ignores_sigterm = setting(launch, "DEAF") == 1};
}

}  // namespace

Simulation::Simulation(std::uint64_t seed, int nodes)
    : world(seed), config{.pools = {{.name = {"default"}}}} {
  for (int number = 1; number <= nodes; ++number) {
    config.nodes.push_back(make_node(text("n{}", number), 8));
    hosts.emplace_back(world, logs, program);
    links.emplace_back(world);
  }
  boot();
}

void Simulation::kill() {
  system_.reset();
  store.crash();
  for (MemoryHost& host : hosts) host.crash();
}

void Simulation::boot() {
  Boot plan = must(plan_boot(*store.snapshot(), config));
  bool stored = false;
  store.write(std::move(plan.batch), Reply<>([&](const Result<>& result) { stored = result.has_value(); }));
  run_until([&] { return stored; });
  Wiring wiring{.clock = &world.clock,
                .store = &store,
                .logs = &logs,
                .config = config,
                .epoch = plan.epoch,
                .stepped = true};
  for (std::size_t index = 0; index < hosts.size(); ++index) {
    wiring.nodes.push_back({.host = &hosts[index],
                            .node_end = &links[index].node_end(),
                            .agent_end = &links[index].agent_end()});
  }
  system_ = std::make_unique<System>(wiring);
  while (system_->step(world.random)) {
  }
}

bool Simulation::step(Time limit) {
  // Now and then the world goes on while actors still have mail, as it does on a busy machine.
  if (world.chance(10) && world.clock.advance(std::min(limit, world.clock.now() + 500us))) return true;
  return (system_ && system_->step(world.random)) || world.clock.advance(limit);
}

void Simulation::run_for(Duration time) {
  const Time end = world.clock.now() + time;
  while (world.clock.now() < end) step(end);
}

void Simulation::run_until(const std::function<bool()>& condition) {
  const Time end = world.clock.now() + 1h;
  while (!condition()) {
    if (!step(end)) {
      throw Failure(Fault::TimedOut,
                    "the simulation is stuck, with: " + (system_ ? join(system_->actors(), " ") : ""));
    }
  }
}

void Simulation::send(const std::string& yaml, const std::string& key,
                      const std::function<void(Result<TaskId>)>& answer) {
  const Reply<std::vector<TaskId>> done(
      [answer](const auto& ids) { answer(ids.map([](const auto& all) { return all.at(0); })); });
  if (system_) system_->submit({"ana"}, key, {task_from("command: train\npool: default\n" + yaml)}, done);
}

void Simulation::submit_eventually(const std::string& yaml, const std::string& key) {
  send(yaml, key, [=, this](const Result<TaskId>& id) {
    if (id) {
      acknowledged_[key] = *id;
    } else {
      world.clock.schedule(50ms, [=, this] { submit_eventually(yaml, key); });
    }
  });
}

Result<TaskId> Simulation::try_submit(const std::string& yaml, const std::string& key) {
  std::optional<Result<TaskId>> answer;
  send(yaml, key, [&](const Result<TaskId>& id) { answer = id; });
  run_until([&] { return answer.has_value(); });
  return *answer;
}

Task Simulation::task(TaskId id) { return TaskReader(*store.snapshot()).task(id).value(); }

Task Simulation::await(TaskId id, Status status) {
  run_until([&] { return TaskReader(*store.snapshot()).state(id).value().status == status; });
  return task(id);
}

void Simulation::settle() {
  const auto passing = [](const std::string& actor) {
    return actor.starts_with("task/") || actor.starts_with("supervisor/") || actor.starts_with("replica/");
  };
  for (int seconds = 0; seconds < 3600; ++seconds) {
    run_for(1s);
    const bool clean =
        std::ranges::all_of(hosts, &MemoryHost::empty) && std::ranges::none_of(system_->actors(), passing);
    if (clean && tasks_in(*store.snapshot(), Index::Live).empty()) return;
  }
  throw Failure(Fault::TimedOut, "the simulation does not settle, with: " + join(system_->actors(), " "));
}

std::string Simulation::history() {
  std::string all;
  for (const auto& [key, value] : store.data()) all += key + value;
  for (const MemoryHost& host : hosts) {
    for (const auto& [launch, status] : host.history()) all += encode(launch) + encode(status);
  }
  return all;
}

}  // namespace troupe
