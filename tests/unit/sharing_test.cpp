#include <set>

#include "runtime/base/format.hpp"
#include "runtime/scheduling/placement.hpp"
#include "runtime/scheduling/shared_set.hpp"
#include "tests/support/builders.hpp"
#include "tests/support/pool_bench.hpp"
#include "tests/support/property.hpp"

namespace troupe {
namespace {

struct Twins {
  SharedSet<int> shared;
  std::set<int> plain;

  void toggle(int key) {
    if (plain.insert(key).second) {
      shared.insert(key);
    } else {
      plain.erase(key);
      RC_ASSERT(shared.take(key) == key);
    }
  }

  void compare(int key) const {
    RC_ASSERT(std::ranges::equal(shared, plain));
    RC_ASSERT(shared.size() == plain.size());
    RC_ASSERT(shared.contains(key) == plain.contains(key));
    const auto below = [&](int each) { return each < key; };
    RC_ASSERT(std::cmp_equal(shared.count_while(below), std::ranges::count_if(plain, below)));
  }
};

std::string any_task() {
  const Strings sizes{"0", "0.25", "0.5", "1", "2", "4", "8"};
  return text("replicas: {}\nresources: {{gpus: {}, cpus: {}}}", pick(0, 1) == 0 ? 1 : pick(2, 9),
              sizes.at(pick(0, 6)), pick(1, 3) * 4);
}

}  // namespace

TEST_CASE("a shared set acts as a set, and no change of it shows in a copy") {
  check_property(
      [] {
        std::vector<Twins> versions(1);
        for (int round = 0; round < 12; ++round) {
          versions.push_back(versions.at(pick(round / 2, round)));
          Twins& changed = versions.at(pick(round, round + 1));
          const int stride = pick(1, 3);
          const int first = pick(0, 600);
          for (int count = pick(1, 400); count > 0; --count) changed.toggle(first + (count * stride));
        }
        for (const Twins& version : versions) version.compare(pick(0, 1800));
      },
      30);
}

TEST_CASE("passing over nodes that are alike changes no placement") {
  check_property(
      [] {
        std::vector<Node> nodes = make_nodes(24);
        for (Node& node : nodes) node.capacity.gpu_model = pick(0, 3) == 0 ? "A100" : "H100";
        PoolBench bench(nodes);
        for (std::uint64_t id = 1; id <= 30; ++id) {
          bench.submit(id, any_task());
          const PoolState& state = bench.manager.state();
          const Demand demand = state.demands_of(bench.waiting.at(id)).front();
          // A room that a sketch has changed is like no other.
          Sketch each_alone(state.ledger);
          for (const NodeNumber node : state.ledger.nodes()) each_alone.change(node);
          const auto among = [&](const Sketch& rooms) {
            return std::pair(place(demand, rooms, packing(state.mix, state.ledger, state.now)),
                             room_for(demand.parts.front(), rooms));
          };
          RC_ASSERT(among(Sketch(state.ledger)) == among(each_alone));
          bench.decide();
          bench.pass(1min * pick(0, 9));
          if (pick(0, 3) == 0 && !bench.held.empty()) bench.finish(bench.held.begin()->first);
        }
      },
      25);
}

TEST_CASE("what is tried on a copy of a pool leaves the pool as it was") {
  PoolBench bench(make_nodes(40));
  for (std::uint64_t id = 1; id <= 400; ++id) bench.submit(id, gang(1, "8"));
  REQUIRE(bench.decide().size() == 40);
  PoolBench copy = bench;
  for (std::uint64_t id = 1; id <= 40; ++id) copy.finish(id);
  CHECK(copy.decide().size() == 40);
  CHECK(copy.why(400).position == 320);
  CHECK(bench.why(400).position == 360);
  bench.finish(7);
  CHECK(bench.decide() == std::vector<std::uint64_t>{41});
  CHECK(bench.nodes_of(41) == "n7");
}

}  // namespace troupe
