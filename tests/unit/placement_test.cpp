#include <catch2/catch.hpp>

#include <set>

#include "runtime/base/format.hpp"
#include "tests/support/builders.hpp"
#include "tests/support/pool_bench.hpp"

namespace troupe {

namespace {

using Catch::Contains;
using Ids = std::vector<std::uint64_t>;

std::vector<Node> grouped(const Strings& groups) {
  std::vector<Node> nodes = make_nodes(static_cast<int>(groups.size()));
  for (std::size_t index = 0; index < nodes.size(); ++index) nodes[index].network_group = groups[index];
  return nodes;
}

void reserve(PoolBench& bench, Duration from, Duration until,
             const std::optional<std::string>& project = std::nullopt) {
  const Time now = bench.manager.state().now;
  bench.manager.configure(bench.config.pools.front(), {.reservations = {{.name = "fix",
                                                                         .nodes = {{"n1"}},
                                                                         .from = now + from,
                                                                         .until = now + until,
                                                                         .project = project}}});
}

}  // namespace

TEST_CASE("fractions share one GPU, and leave the others whole") {
  PoolBench bench({make_node("n1", 2)});
  bench.submit(1, gang(2, "0.5"));
  bench.submit(2, gang(1, "1"));
  CHECK(bench.decide().size() == 2);
  CHECK(bench.held[1].placement[0].gpus == bench.held[1].placement[1].gpus);
  bench.submit(3, gang(1, "0.1"));
  CHECK(bench.decide().empty());
}

TEST_CASE("work that needs many CPUs goes where it strands no GPU") {
  PoolBench bench({make_node("n1", 8, 16), make_node("n2", 8, 96)});
  bench.submit(1, "resources: {gpus: 1, cpus: 2}");
  bench.decide();
  bench.finish(1);
  bench.submit(2, "resources: {cpus: 16}");
  bench.decide();
  CHECK(bench.nodes_of(2) == "n2");
}

TEST_CASE("a GPU model is named by its words, unless a node has that very name") {
  std::vector<Node> nodes = make_nodes(4);
  const Strings models{"NVIDIA A100-SXM4-40GB", "NVIDIA A100-SXM4-80GB", "NVIDIA A10", "Tesla T4"};
  for (std::size_t index = 0; index < nodes.size(); ++index) nodes[index].capacity.gpu_model = models[index];
  const auto open_to = [&](const std::string& model) {
    PoolBench bench(nodes);
    std::set<std::string> found;
    for (std::uint64_t id = 1; id <= 4; ++id)
      bench.submit(id, text("resources: {{gpus: 8, gpu_model: {}}}", model));
    for (const std::uint64_t id : bench.decide()) found.insert(bench.nodes_of(id));
    return join(Strings(found.begin(), found.end()), " ");
  };
  CHECK(open_to("a100") == "n1 n2");
  CHECK(open_to("A100_80gb") == "n2");
  CHECK(open_to("a10") == "n3");
  CHECK(open_to("nvidia-tesla-t4") == "n4");
  CHECK(open_to("nvidia").empty());
  nodes[0].capacity.gpu_model = "A100";
  CHECK(open_to("a100") == "n1");
}

TEST_CASE("work that takes any model leaves the one that others ask for") {
  std::vector<Node> nodes = make_nodes(2);
  nodes[0].capacity.gpu_model = "H100";
  nodes[1].capacity.gpu_model = "T4";
  PoolBench bench(nodes);
  bench.submit(1, "resources: {gpus: 8, gpu_model: h100}");
  bench.decide();
  CHECK(bench.nodes_of(1) == "n1");
  bench.finish(1);
  bench.submit(2, gang(1, "8"));
  bench.decide();
  CHECK(bench.nodes_of(2) == "n2");
}

TEST_CASE("roles that the first try cannot pack are placed all the same") {
  PoolBench bench({make_node("n1", 7), make_node("n2", 7)});
  bench.submit(1, "roles: {a: {replicas: 2, resources: {gpus: 3}}, b: {replicas: 4, resources: {gpus: 2}}}");
  REQUIRE(bench.decide() == Ids{1});
  CHECK(bench.held[1].placement[0].node != bench.held[1].placement[1].node);
}

TEST_CASE("a gang gets the tightest network group, and each group's ranks are in one stretch") {
  const auto [replicas, nodes] =
      GENERATE(Catch::Generators::table<int, std::string>({{2, "n2 n5"},
                                                           {3, "n1 n4 n7"},
                                                           {4, "n1 n4 n7 n3"},
                                                           {6, "n1 n4 n7 n3 n6 n8"},
                                                           {7, "n1 n4 n7 n3 n6 n8 n2"}}));
  PoolBench bench(grouped({"a/1", "b/1", "a/2", "a/1", "b/1", "a/3", "a/1", "a/3"}));
  bench.submit(1, gang(replicas, "8"));
  bench.decide();
  CHECK(bench.nodes_of(1) == nodes);
}

TEST_CASE("a gang that requires one network group, or names one, waits for it") {
  PoolBench bench(grouped({"a/1", "a/1", "a/2", "b/1"}));
  bench.submit(1, gang(1, "8") + "network_group: a/1");
  bench.submit(2, gang(1, "8") + "network_group: b");
  bench.decide();
  bench.submit(3, gang(2, "8") + "network_group: require");
  bench.submit(4, gang(1, "8") + "network_group: c");
  CHECK(bench.decide().empty());
  CHECK(bench.nodes_of(2) == "n4");
  CHECK(bench.why(3).reason == Reason::NetworkGroup);
  CHECK(bench.why(4).summary == "pool default has no node in network group c");
  bench.finish(1);
  CHECK(bench.decide() == Ids{3});
  CHECK(bench.nodes_of(3) == "n1 n2");
}

TEST_CASE("candidate specs are tried in order") {
  std::vector<Node> nodes = make_nodes(2);
  nodes[0].capacity.gpu_model = "A100";
  nodes[1].capacity.gpu_model = "H100";
  PoolBench bench(nodes, "specs: [{name: h, gpus: 8, gpu_model: H100}, {name: a, gpus: 4, gpu_model: A100}]");
  for (std::uint64_t id = 1; id <= 2; ++id) bench.submit(id, "spec: [h, a]");
  bench.decide();
  CHECK(bench.nodes_of(1) == "n2");
  CHECK(bench.held[2].placement[0].gpus.size() == 4);
  CHECK(bench.try_submit(3, "spec: b").error().message == R"(pool default has no spec "b"; it offers: h, a)");
}

TEST_CASE("node policies confine, deny and prefer, for their scope and until they expire") {
  const auto [policies, node] = GENERATE(Catch::Generators::table<std::string, std::string>(
      {{"{name: p, nodes: [n1]}", "n2"},
       {"{name: p, nodes: [n1], users: [bo]}", "n1"},
       {"{name: p, nodes: [n1], users: [bo], projects: [nlp]}", "n2"},
       {"{name: p, nodes: [n1], types: [pytorch]}", "n1"},
       {"{name: p, nodes: [n1], expires: 1970-01-01T01:00:00Z}", "n1"},
       {"{name: p, effect: allow, nodes: [n3]}", "n3"},
       {"{name: p, effect: allow, nodes: [n2]}, {name: q, effect: allow, nodes: [n3]}, {name: r, nodes: "
        "[n2]}",
        "n3"},
       {"{name: p, effect: allow, mode: preferred, nodes: [n3]}", "n3"},
       {"{name: p, mode: preferred, nodes: [n1]}", "n2"},
       {"{name: p, mode: preferred, nodes: [n1]}, {name: q, nodes: [n2, n3]}", "n1"}}));
  PoolBench bench(make_nodes(3), "", text("node_policies: [{}]", policies));
  bench.submit(1, gang(1, "8") + "project: nlp");
  bench.decide();
  CHECK(bench.nodes_of(1) == node);
}

TEST_CASE("a user's own policy cannot widen what administrators allow") {
  PoolBench bench(make_nodes(2));
  bench.manager.configure(
      bench.config.pools.front(),
      {.policies = {{.name = "site", .effect = Effect::Allow, .nodes = {{"n1"}}},
                    {.name = "own", .effect = Effect::Allow, .nodes = {{"n2"}}, .personal = true}}});
  bench.submit(1, gang(1, "1"));
  CHECK(bench.decide().empty());
}

TEST_CASE("a task that a policy blocks names it, and starts when it expires") {
  PoolBench bench(make_nodes(2), "",
                  "node_policies: [{name: flaky, nodes: [n2], expires: 1970-01-02T01:00:00Z}]");
  bench.submit(1, gang(2, "8"));
  CHECK(bench.decide().empty());
  CHECK(bench.why(1).summary == "quota check failed due to node blacklist: n2 (policy flaky)");
  CHECK(bench.why(1).estimated_start == Time{25h});
  bench.pass(1h);
  CHECK(bench.decide() == Ids{1});
}

TEST_CASE("nodes that are set aside take only work that ends before, or is the project's") {
  PoolBench bench(make_nodes(1));
  reserve(bench, 1h, 2h, "nlp");
  bench.submit(1, gang(1, "1"));
  bench.submit(2, gang(1, "1") + "time_limit: 61m");
  bench.submit(3, gang(1, "1") + "time_limit: 59m");
  bench.submit(4, gang(1, "1") + "project: nlp");
  CHECK(bench.decide() == Ids{3, 4});
  CHECK(bench.why(1).reason == Reason::Reserved);
  CHECK_THAT(bench.why(1).detail, Contains("reservation fix for project nlp"));
  bench.pass(2h);
  CHECK(bench.decide() == Ids{2, 1});
}

TEST_CASE("a task that can never fit blocks nobody, and starts if a node grows") {
  PoolBench bench(make_nodes(1));
  const std::string high = "priority: high\n";
  bench.submit(1, high + gang(1, "16"));
  bench.submit(2, high + gang(2, "8"));
  bench.submit(3, high + "resources: {gpus: 1, gpu_model: A100}");
  bench.submit(4, high + "exclude: [n1]");
  bench.submit(5, gang(1, "8"));
  CHECK(bench.decide() == Ids{5});
  CHECK_THAT(bench.why(1).summary,
             Contains("no node could ever hold it") && Contains("16 GPUs") && Contains("8 GPUs"));
  CHECK(bench.why(1).remedies.at(0).options == Strings{"--gpus", "8"});
  CHECK(bench.why(2).remedies.at(0).options == Strings{"--replicas", "1"});
  CHECK_THAT(bench.why(3).summary, Contains("A100"));
  CHECK_FALSE(bench.why(4).position);
  bench.manager.set_node(make_node("n1", 24));
  CHECK(bench.decide() == Ids{1});
}

TEST_CASE("a task that needs a node which is not ready blocks nobody, and names that node") {
  std::vector<Node> nodes = make_nodes(2);
  nodes[1].status = NodeStatus::Cordoned;
  PoolBench bench(nodes);
  bench.submit(1, gang(2, "8") + "priority: high");
  bench.submit(2, gang(1, "1"));
  CHECK(bench.decide() == Ids{2});
  CHECK_THAT(bench.why(1).detail, Contains("n2 is Cordoned"));
}

TEST_CASE("a wait counts the nodes by what keeps the task off them") {
  PoolBench bench(make_nodes(16), "", "node_policies: [{name: flaky, nodes: [n1, n2, n3]}]");
  bench.submit(1, gang(11, "8"), "bo");
  bench.decide();
  bench.submit(2, gang(6, "8"));
  bench.decide();
  const Wait wait = bench.why(2);
  CHECK_THAT(wait.detail, Catch::StartsWith("it needs 6 nodes with 8 free GPUs, 1 CPU; 2 have them, 3 are "
                                            "denied by policy flaky, 11 are busy"));
  CHECK(wait.occupants.at(0).owner == UserName{"bo"});
  CHECK_FALSE(wait.estimated_start);
}

TEST_CASE("a wait names the resource that is short") {
  PoolBench bench({make_node("n1", 8, 8, 16), make_node("n2", 8, 8, 16)});
  bench.submit(1, "replicas: 2\nresources: {gpus: 5, cpus: 6, memory: 12Gi}");
  bench.decide();
  bench.submit(2, gang(1, "4"));
  bench.submit(3, gang(1, "7"));
  bench.submit(4, "resources: {cpus: 5}");
  bench.submit(5, "resources: {memory: 9Gi}");
  CHECK(bench.decide().empty());
  CHECK(bench.why(2).reason == Reason::Fragmentation);
  CHECK_THAT(bench.why(3).detail, Contains("7 GPUs in all, and they have 6 GPUs free"));
  CHECK_THAT(bench.why(4).detail, Contains("5 CPUs in all, and they have 4 CPUs free"));
  CHECK(bench.why(5).summary == "waiting for free memory in pool default");
}

TEST_CASE("offered room is held until the task answers or restarts") {
  PoolBench bench(make_nodes(1));
  bench.submit(1, gang(1, "8"));
  bench.submit(2, gang(1, "8"));
  CHECK(bench.manager.decide().offers.size() == 1);
  bench.manager.set_claim(bench.waiting[1]);
  CHECK(bench.manager.decide().offers.empty());
  bench.waiting[1].ticket = {.task = {2}};
  bench.manager.set_claim(bench.waiting[1]);
  CHECK(bench.manager.decide().offers.at(0).ticket == bench.waiting[1].ticket);
}

}  // namespace troupe
