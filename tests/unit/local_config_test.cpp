#include "tools/daemon/local_config.hpp"

#include <catch2/catch.hpp>

#include "runtime/base/format.hpp"
#include "runtime/machine/machine.hpp"
#include "tests/support/builders.hpp"

namespace troupe {
namespace {

using Catch::Contains;

Capacity machine_with(std::uint32_t cards) {
  Capacity machine{.gpu_model = "H100", .cpus = one_cpu * 2, .memory = one_gibibyte};
  for (std::uint32_t id = 0; id < cards; ++id) machine.gpus.push_back({.id = {id}});
  return machine;
}

}  // namespace

TEST_CASE("a cluster file gives nodes, pools and peers") {
  const ClusterFile file = must(read_cluster(R"(nodes:
  - {name: a, pool: research, gpus: 8, gpu_model: H100, cpus: 64, memory: 512Gi, network_group: pod1/rack1}
  - {name: b}
pools:
  - name: research
    users: {ana: {gpus: 32, max_priority: high}}
    specs: [{name: h100x8, gpus: 8, gpu_model: H100}]
peers: [{region: us-1, name: east, url: "https://east.example.com:7420"}]
)",
                                             "cluster.yaml"));
  CHECK(file.request.peers.at(0).url == "https://east.example.com:7420");
  CHECK_FALSE(read_cluster("peers: [{name: x, url: 'javascript:alert(1)'}]", "cluster.yaml"));
  CHECK(file.request.pools.at(0).quota_of({"ana"}).gpus == one_gpu * 32);
  const ClusterConfig config = must(local_config({.file = file.request, .gpus = 4}, machine_with(0)));
  CHECK(config.nodes[0].capacity.gpus.size() == 8);
  CHECK(config.nodes[0].capacity.memory == one_gibibyte * 512);
  CHECK(config.nodes[1].capacity.gpus.size() == 4);
  CHECK(config.nodes[1].pool == PoolName{"research"});
}

TEST_CASE("a wrong cluster file is refused by line") {
  const auto [yaml, message] = GENERATE(Catch::Generators::table<std::string, std::string>({
      {"nodes:\n- {name: a}\n- {name: a}", "c.yaml:3: two nodes"},
      {"nodes:\n- {name: a, pool: defualt}",
       R"(c.yaml:2: there is no pool "defualt"; add it under `pools`, or use "default")"},
      {"nodes:\n- {name: ../a}", "c.yaml:2: nodes[0].name"},
      {"nodes:\n- {gpus: 1}", R"(c.yaml:2: nodes[0]: the key "name" is missing)"},
      {"pools:\n- {name: p, qouta: {}}", R"(the nearest valid key is "quota")"},
      {"name: a\n---\nname: b", "c.yaml:3: a cluster file holds one document"},
  }));
  CHECK_THAT(read_cluster(yaml, "c.yaml").error().message, Contains(message));
}

TEST_CASE("real cards are dealt out once, and simulated ones never take their numbers") {
  const ClusterConfig config =
      must(local_config({.nodes = 2, .gpus = 2, .gpu_ids = {{{3}, {1}, {2}}}}, machine_with(4)));
  CHECK(config.nodes[0].capacity.gpus == std::vector<Gpu>{{.id = {3}}, {.id = {1}}});
  CHECK(config.nodes[1].capacity.gpus == std::vector<Gpu>{{.id = {2}}, {.id = {4}, .simulated = true}});
  CHECK(must(local_config({.nodes = 2}, machine_with(4))).nodes[1].capacity.gpus ==
        std::vector<Gpu>{{.id = {2}}, {.id = {3}}});
}

TEST_CASE("an on-demand node grows only as much as a task needs") {
  ClusterConfig config = must(local_config({}, machine_with(0)));
  CHECK_FALSE(grow_to_fit(config, *plan_from("replicas: 2")));
  REQUIRE(grow_to_fit(config, *plan_from("replicas: 3\nresources: {gpus: 2}")));
  CHECK(config.nodes.at(0).capacity.gpus.size() == 6);
  CHECK(config.nodes.at(0).capacity.cpus == one_cpu * 3);
}

TEST_CASE("an on-demand cluster gets the nodes that a spread gang needs, and grows the one that is named") {
  ClusterConfig config = must(local_config({}, machine_with(0)));
  REQUIRE(grow_to_fit(config, *plan_from("replicas: 3\nspread: true\nresources: {gpus: 2}")));
  REQUIRE(config.nodes.size() == 3);
  REQUIRE(grow_to_fit(config, *plan_from("nodes: [n2]\nresources: {gpus: 5}")));
  CHECK(config.nodes[0].capacity.gpus.size() == 2);
  CHECK(config.nodes[1].capacity.gpus.size() == 5);
  CHECK_FALSE(grow_to_fit(config, *plan_from("nodes: [n2]\nreplicas: 2\nspread: true")));
}

TEST_CASE("only the cards that have a device file are detected") {
  const TemporaryFolder root;
  for (int minor = 0; minor < 3; ++minor) {
    const Path folder = root.path() / text("proc/driver/nvidia/gpus/0000:0{}:00.0", minor);
    must(make_folder(folder));
    must(write_file(folder / "information",
                    text("Model: \t\t NVIDIA H100\nIRQ: \t 9\nDevice Minor: \t {}\n", minor)));
  }
  must(make_folder(root.path() / "dev"));
  for (const auto* device : {"dev/nvidia1", "dev/nvidia2"}) must(write_file(root.path() / device, ""));
  const Capacity machine = detect_machine(root.path());
  CHECK(machine.gpus == std::vector<Gpu>{{.id = {0}}, {.id = {1}}});
  CHECK(machine.gpu_model == "NVIDIA H100");
}

}  // namespace troupe
