#include <array>
#include <set>

#include "runtime/link/local_link.hpp"
#include "runtime/memory/memory_link.hpp"
#include "runtime/posix/system_ports.hpp"
#include "tests/ports/rig.hpp"

namespace troupe {

TEST_CASE("the Clock contract") {
  Rig rig;
  SystemClock system;
  Clock& clock = GENERATE(true, false) ? static_cast<Clock&>(system) : rig.world.clock;
  Rig::Inbox<int> fired(rig);
  const auto timer = [&](Duration delay, int number) {
    return clock.after(delay, [keep = fired.callback(), number] { keep(number); });
  };
  const Time start = clock.now();
  const Lifetime never = timer(24h, 9);
  timer(2h, 0).reset();
  const Lifetime first = timer(1ms, 1);
  const Lifetime second = timer(20ms, 2);
  CHECK(fired.next() == 1);
  CHECK(fired.next() == 2);
  CHECK(clock.now() - start >= 19ms);
  rig.world.clock.advance(rig.world.clock.now() + 3h);
  CHECK(fired.empty());
}

TEST_CASE("a timer that is due does not fire once its own thread has cancelled it") {
  Rig rig;
  const Rig::Inbox<int> cancelled(rig);
  Lifetime first;
  Lifetime second;
  Worker worker("test");
  REQUIRE(rig.ask([&](const Reply<>& done) {
    worker.post([&, done] {
      first = worker.after(0s, [&, done] { second = worker.after(0s, [done] { done({}); }); });
      second = worker.after(0s, [keep = cancelled.callback()] { keep(1); });
    });
  }));
  CHECK(cancelled.empty());
}

TEST_CASE("the Random contract") {
  SystemRandom system;
  SeededRandom seeded(1);
  Random& random = *std::array<Random*, 2>{&system, &seeded}.at(GENERATE(0, 1));
  std::set<std::uint64_t> seen;
  for (int draws = 0; draws < 1000; ++draws) seen.insert(random.below(4));
  CHECK(seen == std::set<std::uint64_t>{0, 1, 2, 3});
}

TEST_CASE("the Link contract") {
  Rig rig;
  LocalLink local;
  MemoryLink memory(rig.world);
  const bool real = GENERATE(true, false);
  Link& node = real ? local.node_end() : memory.node_end();
  Link& agent = real ? local.agent_end() : memory.agent_end();
  const Rig::Inbox<std::string> replaced(rig);
  Rig::Inbox<std::string> at_agent(rig);
  Rig::Inbox<std::string> at_node(rig);
  agent.listen(replaced.callback());
  agent.listen(at_agent.callback());
  node.listen(at_node.callback());
  const std::string binary("a\0b", 3);
  node.send(binary);
  agent.send("report");
  CHECK(at_agent.next() == binary);
  CHECK(at_node.next() == "report");
  CHECK(replaced.empty());
}

}  // namespace troupe
