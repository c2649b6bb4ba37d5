#include "tools/chaos/task_draw.hpp"

#include "runtime/base/format.hpp"
#include "tools/chaos/programs.hpp"

namespace troupe::chaos {

TaskDraw draw_task(World& world, std::size_t nodes, std::size_t spare_nodes) {
  using Flaw = Programs::Flaw;
  TaskDraw drawn{.too_large = world.chance(2)};
  const std::string gpus =
      drawn.too_large ? "8" : world.one_of({"0", "0.5", "1", "2", "4", "4", "8", "8", "8"});
  const std::size_t most =
      std::min<std::size_t>(gpus == "8" ? nodes : nodes * 2, world.one_of({1U, 2U, 4U, 16U}));
  const std::size_t replicas = drawn.too_large ? nodes + 1 : 1 + world.random.below(most);
  const int steps = world.one_of({0, 2, 10, 20, 40, 80});
  const bool tolerant = world.chance(75);
  const bool ample = tolerant && world.chance(60);
  const bool limited = world.chance(15);
  Flaw flaw =
      world.one_of({Flaw::None, Flaw::None, Flaw::None, Flaw::Crash, Flaw::Crash, Flaw::Hang, Flaw::Fatal});
  // Nothing else ends a hang, and one before the first step is taken for a long start.
  if (flaw == Flaw::Hang && !limited && (!tolerant || steps < 10)) flaw = Flaw::None;
  drawn.sturdy = ample && !limited && flaw != Flaw::Fatal;

  // One draw to a statement, since C++ leaves the order of a call's arguments open.
  Strings keys{text("replicas: {}, resources: {{gpus: {}}}", replicas, gpus)};
  keys.push_back(text("class: {}", world.one_of({"guaranteed", "standard", "standard", "spot", "idle"})));
  keys.push_back(text("priority: {}", world.one_of({"low", "medium", "high"})));
  keys.push_back(text("grace: {}s", world.one_of({1, 5, 30})));
  if (world.chance(50)) keys.emplace_back("project: lab");
  if (world.chance(40) && spare_nodes > 0) keys.emplace_back("fallback_pools: [spare]");
  if (world.chance(20)) keys.emplace_back("image: train, ports: {board: 0}");
  if (!drawn.too_large && world.chance(12)) {
    drawn.members = 2 + world.random.below(3);
    keys.push_back(text("array: '0-{}%{}'", drawn.members - 1, world.one_of({0, 1, 1, 2})));
  }
  if (limited) keys.push_back(text("time_limit: {}s", world.one_of({5, 30, 120})));
  if (tolerant) {
    const auto restarts = world.random.below(4);
    keys.push_back(text("fault_tolerance: {{restarts: {}, resubmits: {}, hang_timeout: 20s}}", restarts,
                        ample ? 1000 : world.random.below(3)));
  }
  Strings env{text("STEPS: {}", steps)};
  if (flaw != Flaw::None) {
    env.push_back(text("FLAW: {}, FLAWED: {}", static_cast<int>(flaw), 1 + world.random.below(4)));
    env.push_back(text("CULPRIT: {}", world.random.below(replicas)));
  }
  if (world.chance(50)) env.emplace_back("IMPATIENT: 1");
  if (world.chance(25)) env.emplace_back("DEAF: 1");
  drawn.keys = text("{}, env: {{{}}}", join(keys, ", "), join(env, ", "));
  return drawn;
}

}  // namespace troupe::chaos
