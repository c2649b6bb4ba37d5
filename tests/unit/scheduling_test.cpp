#include "runtime/base/format.hpp"
#include "runtime/scheduling/pool_manager.hpp"
#include "tests/support/builders.hpp"
#include "tests/support/property.hpp"

namespace troupe {
namespace {

using Catch::Contains;
using Ids = std::vector<std::uint64_t>;

// A pool whose tasks accept every offer.
struct Bench {
  explicit Bench(const std::vector<Node>& nodes) {
    for (const Node& node : nodes) manager.set_node(node);
  }

  void submit(std::uint64_t id, const std::string& yaml, Priority priority = Priority::Medium) {
    manager.set_claim(
        {.task = {id}, .kind = Claim::Kind::Waiting, .priority = priority, .plan = plan_from(yaml)});
  }

  void finish(std::uint64_t id) {
    manager.set_claim({.task = {id}});
    held.erase(id);
  }

  Ids decide() {
    Ids started;
    for (const Offer& offer : manager.decide().offers) {
      manager.set_claim({.task = offer.task, .kind = Claim::Kind::Holding, .placement = offer.placement});
      held[offer.task.value] = offer.placement;
      started.push_back(offer.task.value);
    }
    return started;
  }

  [[nodiscard]] Wait why(std::uint64_t id) const { return manager.explain({id}).value(); }

  PoolManager manager{{"default"}};
  std::map<std::uint64_t, Placement> held;
};

std::string gang(int replicas, const std::string& gpus) {
  return text("replicas: {}\nresources: {{gpus: {}}}", replicas, gpus);
}

// Adds up the slots afresh, apart from the ledger.
bool oversubscribed(const std::vector<Node>& nodes, const std::map<std::uint64_t, Placement>& held) {
  for (const Node& node : nodes) {
    Cpus cpus;
    Bytes memory;
    std::map<GpuId, Gpus> gpus;
    for (const auto& [task, placement] : held) {
      for (const Slot& slot : placement) {
        if (slot.node != node.name) continue;
        cpus += slot.resources.cpus;
        memory += slot.resources.memory;
        for (const GpuId gpu : slot.gpus) gpus[gpu] += slot.resources.card_share();
      }
    }
    const auto overfull = [&](const auto& gpu) {
      return gpu.second > one_gpu || gpu.first.value >= node.capacity.gpus.size();
    };
    if (cpus > node.capacity.cpus || memory > node.capacity.memory || std::ranges::any_of(gpus, overfull)) {
      return true;
    }
  }
  return false;
}

std::vector<Node> random_nodes() {
  std::vector<Node> nodes;
  for (int count = pick(1, 4); count > 0; --count) {
    nodes.push_back(make_node(text("n{}", count), pick(0, 8), pick(4, 16), pick(16, 64)));
  }
  return nodes;
}

Ledger rebuilt(const std::vector<Node>& nodes, const std::map<std::uint64_t, Placement>& held) {
  Ledger ledger;
  for (const auto& [id, placement] : held) ledger.hold({id}, placement);
  for (const Node& node : nodes) ledger.set_node(node);
  return ledger;
}

std::string random_role() {
  return text("{{replicas: {}, resources: {{gpus: {}, cpus: {}, memory: {}Gi}}}}", pick(1, 3),
              *rc::gen::element<std::string>("0", "0.3", "0.5", "1", "2", "4", "8"), pick(1, 6), pick(1, 20));
}

}  // namespace

TEST_CASE("fractions share one GPU, and leave the others whole") {
  Bench bench({make_node("n1", 2)});
  bench.submit(1, gang(2, "0.5"));
  bench.submit(2, gang(1, "1"));
  bench.submit(3, gang(1, "0.1"));
  CHECK(bench.decide() == Ids{1, 2});
  CHECK(bench.held[1][0].gpus == bench.held[1][1].gpus);
  CHECK(bench.held[2][0].gpus == std::vector<GpuId>{{1}});
}

TEST_CASE("a wait names the constraint, with numbers") {
  Bench bench({make_node("n1", 8, 8, 16), make_node("n2", 8, 8, 16)});
  bench.submit(1, "replicas: 2\nresources: {gpus: 5, cpus: 6, memory: 12Gi}");
  bench.submit(2, gang(1, "4"));
  bench.submit(3, gang(1, "7"));
  bench.submit(4, "resources: {cpus: 5}");
  bench.submit(5, "resources: {memory: 9Gi}");
  bench.submit(6, gang(1, "1"));
  CHECK(bench.decide() == Ids{1});
  CHECK(bench.why(2).reason == Reason::Fragmentation);
  CHECK(bench.why(3).detail == "it needs 7 GPUs in all, and pool default has 6 GPUs free");
  CHECK(bench.why(4).detail == "it needs 5 CPUs in all, and pool default has 4 CPUs free");
  CHECK_THAT(bench.why(5).detail, Contains("9Gi of memory") && Contains("8Gi of memory free"));
  CHECK(bench.why(6).reason == Reason::Reserved);
  CHECK(bench.why(6).position == 5);
}

TEST_CASE("a task that can never fit blocks nobody, and starts if a node grows") {
  Bench bench({make_node("n1", 8)});
  bench.submit(1, gang(1, "16"), Priority::High);
  bench.submit(2, gang(2, "8"), Priority::High);
  bench.submit(3, "resources: {gpus: 1, gpu_model: A100}", Priority::High);
  bench.submit(4, "exclude: [n1]", Priority::High);
  bench.submit(5, gang(1, "8"));
  CHECK(bench.decide() == Ids{5});
  CHECK_THAT(bench.why(1).summary,
             Contains("no node could ever hold it") && Contains("16 GPUs") && Contains("8 GPUs"));
  CHECK_THAT(bench.why(2).remedies.front(), Contains("--replicas 1"));
  CHECK_THAT(bench.why(3).summary, Contains("A100"));
  CHECK_FALSE(bench.why(4).position);
  bench.manager.set_node(make_node("n1", 24));
  CHECK(bench.decide() == Ids{1});
}

TEST_CASE("roles that the first try cannot pack are placed all the same") {
  Bench bench({make_node("n1", 7), make_node("n2", 7)});
  bench.submit(1, "roles: {a: {replicas: 2, resources: {gpus: 3}}, b: {replicas: 4, resources: {gpus: 2}}}");
  REQUIRE(bench.decide() == Ids{1});
  CHECK(bench.held[1][0].node != bench.held[1][1].node);
}

TEST_CASE("a full node that loses two GPUs takes no new work") {
  Bench bench({make_node("n1", 8)});
  bench.submit(1, gang(1, "8"));
  CHECK(bench.decide() == Ids{1});
  bench.manager.set_node(make_node("n1", 6));
  bench.submit(2, gang(1, "1"));
  CHECK(bench.decide().empty());
  bench.finish(1);
  CHECK(bench.decide() == Ids{2});
}

TEST_CASE("a task that needs a node which is not ready blocks nobody, and names that node") {
  Node closed = make_node("n2", 8);
  closed.status = NodeStatus::Cordoned;
  Bench bench({make_node("n1", 8), closed});
  bench.submit(1, gang(2, "8"));
  bench.submit(2, gang(1, "1"));
  CHECK(bench.decide() == Ids{2});
  CHECK_THAT(bench.why(1).detail, Contains("n2 is Cordoned"));
}

TEST_CASE("offered room is held until the task answers or restarts") {
  Bench bench({make_node("n1", 8)});
  bench.submit(1, gang(1, "8"));
  bench.submit(2, gang(1, "8"));
  CHECK(bench.manager.decide().offers.size() == 1);
  bench.submit(1, gang(1, "8"));
  const PoolDecisions unchanged = bench.manager.decide();
  CHECK(unchanged.offers.empty());
  CHECK(unchanged.waits.empty());
  const Ticket restarted{.task = {2}};
  bench.manager.set_claim(
      {.task = {1}, .ticket = restarted, .kind = Claim::Kind::Waiting, .plan = plan_from(gang(1, "8"))});
  CHECK(bench.manager.decide().offers.at(0).ticket == restarted);
}

TEST_CASE("nothing is oversubscribed, gangs are whole, and all that can fit starts in order") {
  check_property([] {
    const std::vector<Node> nodes = random_nodes();
    Bench bench(nodes);
    std::map<std::pair<int, std::uint64_t>, SharedPlan> waiting;
    const auto settle = [&] {
      for (const std::uint64_t id : bench.decide()) {
        RC_ASSERT(waiting.begin()->first.second == id);
        const SharedPlan plan = waiting.extract(waiting.begin()).mapped();
        RC_ASSERT(bench.held[id].size() == plan->replica_count());
        for (std::uint32_t index = 0; index < plan->replica_count(); ++index) {
          RC_ASSERT(std::ssize(bench.held[id][index].gpus) == plan->role_of({index}).resources.cards());
        }
      }
      RC_ASSERT(!oversubscribed(nodes, bench.held));
      RC_ASSERT(rebuilt(nodes, bench.held) == bench.manager.ledger());
    };
    for (std::uint64_t id = 1; id <= 20; ++id) {
      const std::string yaml =
          text("roles: {{a: {}{}}}", random_role(), pick(0, 1) == 0 ? "" : ", b: " + random_role());
      const int priority = pick(0, 2);
      bench.submit(id, yaml, static_cast<Priority>(priority));
      if (place(bench.manager.ledger(), *plan_from(yaml), Against::EmptyNodes)) {
        waiting[{-priority, id}] = plan_from(yaml);
      }
      if (!bench.held.empty() && pick(0, 2) == 0) bench.finish(bench.held.begin()->first);
      settle();
    }
    while (!bench.held.empty()) {
      bench.finish(bench.held.rbegin()->first);
      settle();
    }
    RC_ASSERT(waiting.empty());
  });
}

}  // namespace troupe
