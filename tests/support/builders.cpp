#include "tests/support/builders.hpp"

#include <cstdlib>

#include "runtime/formats/yaml.hpp"

namespace troupe {

Result<TaskFile> try_task(const std::string& yaml) {
  return parse_documents(yaml, "task.yaml").and_then([](const std::vector<Value>& documents) {
    return read_task(documents.empty() ? Value{} : documents.front(),
                     {.folder = "/work", .home = "/home/ana"});
  });
}

ResolvedTask task_from(const std::string& yaml) { return must(try_task(yaml)).resolved; }

SharedPlan plan_from(const std::string& yaml) {
  return std::make_shared<const TaskPlan>(task_from("command: train\npool: default\n" + yaml).plan);
}

Node make_node(const std::string& name, std::uint32_t gpus, int cpus, int gibibytes) {
  Node node{.name = {name},
            .pool = {"default"},
            .address = "127.0.0.1",
            .capacity = {.cpus = one_cpu * cpus, .memory = one_gibibyte * gibibytes}};
  for (std::uint32_t id = 0; id < gpus; ++id) node.capacity.gpus.push_back({.id = {id}, .simulated = true});
  return node;
}

TemporaryFolder::TemporaryFolder() {
  std::string pattern = std::filesystem::temp_directory_path() / "troupe-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw Failure(system_failure("cannot make a folder").value());
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace troupe
