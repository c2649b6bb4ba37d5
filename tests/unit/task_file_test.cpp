#include "runtime/base/format.hpp"
#include "runtime/formats/json.hpp"
#include "runtime/formats/yaml.hpp"
#include "tests/support/builders.hpp"
#include "tests/support/property.hpp"

namespace troupe {
namespace {

using Catch::Contains;
using Catch::StartsWith;

std::string refusal(const std::string& yaml) {
  const auto file = try_task(yaml);
  REQUIRE_FALSE(file);
  CHECK(file.error().fault == Fault::Invalid);
  return file.error().message;
}

constexpr const char* sample = R"(name: sft
type: pytorch
command: |
  cd data
  torchrun train.py
replicas: 2
resources: {gpus: 8, cpus: 32, memory: 256Gi}
priority: high
env: {EPOCHS: 3, VERSION: 1.10, COUNTRY: no}
)";

}  // namespace

TEST_CASE("only a command is required") {
  const ResolvedTask task = task_from("command: python3 -u src/train.py");
  CHECK(task.settings == TaskSettings{.name = "train.py"});
  CHECK(task.plan == TaskPlan{.roles = {{.name = "worker",
                                         .resources = {.cpus = one_cpu},
                                         .command = {.script = "python3 -u src/train.py"}}},
                              .workdir = "/work",
                              .grace = 30s});
}

TEST_CASE("values keep the text that they were written with") {
  CHECK(task_from(sample).plan.env == StringMap{{"EPOCHS", "3"}, {"VERSION", "1.10"}, {"COUNTRY", "no"}});
  CHECK(task_from("command: [echo, 010, true, null, '']").plan.roles[0].command.argv ==
        Strings{"echo", "010", "true", "null", ""});
  CHECK(
      task_from("{\n\t\"command\": \"x\",\n\t\"env\": {\"A\": \"\\ud83d\\ude00\", \"B\": 1.50}}").plan.env ==
      StringMap{{"A", "😀"}, {"B", "1.50"}});
}

TEST_CASE("a file as people save it gives the clean file's result") {
  const std::string clean = sample;
  std::string utf16 = "\xFF\xFE";
  for (const char letter : clean) utf16 += std::string{letter, '\0'};
  const std::string shouted =
      std::string(clean).replace(clean.find("high"), 4, "HIGH").replace(clean.find("pytorch"), 7, "PyTorch");
  const std::string variant = GENERATE_COPY(values<std::string>(
      {"\xEF\xBB\xBF" + clean, join(split(clean, '\n'), "\r\n"), "\n\n# comment\n---\n" + clean + "\n\n---\n",
       clean + "\t\n\t# note\n", utf16, shouted, clean + "pool:\nlabels:\n"}));
  CHECK(task_from(variant).plan == task_from(clean).plan);
  CHECK(task_from(variant).settings == task_from(clean).settings);
}

TEST_CASE("roles take what they lack from the task, and the master is rank 0") {
  const TaskPlan plan = task_from(R"(
command: train
resources: {cpus: 4, memory: 1Gi}
roles:
  worker: &big {replicas: 3, resources: {gpus: 8}}
  spare: {<<: *big, replicas: 2}
  master: {command: [lead]}
)")
                            .plan;
  CHECK(plan.replica_count() == 6);
  CHECK(plan.role_of({0}).command.argv == Strings{"lead"});
  CHECK(plan.role_of({3}).name == "worker");
  CHECK(plan.role_of({5}).resources ==
        Resources{.gpus = one_gpu * 8, .cpus = one_cpu * 4, .memory = one_gibibyte});
}

TEST_CASE("a working folder is resolved against where the task was submitted") {
  CHECK(task_from("{command: x, workdir: sub/}").plan.workdir == "/work/sub");
  CHECK(task_from("{command: x, workdir: ~/sft}").plan.workdir == "/home/ana/sft");
  CHECK(task_from("{command: x, workdir: /}").plan.workdir == "/");
}

TEST_CASE("a wrong file is refused with its line, the cause and the fix") {
  const auto [yaml, start, cause] = GENERATE(Catch::Generators::table<std::string, std::string, std::string>({
      {"command: x\nreplcas: 2", "task.yaml:2:", R"(nearest valid key is "replicas")"},
      {"command: x\nresources:\n  gpu: 2",
       "task.yaml:3:", R"(in resources; the nearest valid key is "gpus")"},
      {"command: x\nenvironment: {}", "task.yaml:2:", R"("env")"},
      {"{\"command\": \"x\",\n \"replicas\": 0\n}", "task.yaml:2:", "from 1 to the limit of 4096"},
      {"command: x\nname: a\nname: b", "task.yaml:3:", R"(repeated key "name", first on line 2)"},
      {"command: x\nenv: {A: 1,\n  A: 2}", "task.yaml:3:", "repeated key"},
      {"command: x\nresources:\n\tgpus: 1", "task.yaml:3:", "a tab indents"},
      {"command: x\nresources:\n  cpus: 1\n\tgpus: 1", "task.yaml:4:", "a tab indents"},
      {"command: x\nresources: {gpus: 1.5}", "task.yaml:2: resources.gpus:", "fraction below 1"},
      {"command: x\nresources: {memory: 16}", "task.yaml:2: resources.memory:", "ambiguous"},
      {"command: x\nresources: {cpus: 0}", "task.yaml:2:", "more than 0"},
      {"command: x\nreplicas: 4097", "task.yaml:2:", "4096"},
      {"command: x\nroles: {a: {replicas: 4000}, b: {replicas: 97}}", "task.yaml:2:", "4097 replicas in all"},
      {"command: x\nreplicas: 2\nroles: {a: {}}", "task.yaml:2:", "set them in each role"},
      {"command: x\npriority: hihg", "task.yaml:2:", R"(the nearest is "high")"},
      {"name: x", "task.yaml:1:", "no command"},
      {"command: []", "task.yaml:1:", "must start with a program"},
      {"command: \"a\\0b\"", "task.yaml:1:", "NUL"},
      {"command: echo a: b", "task.yaml:1:", "in quotes"},
      {"command: ! test -e x", "task.yaml:1:", "YAML tag"},
      {"command: \"unclosed\nname: x\n", "task.yaml:3:", "starts on line 1"},
      {"#!/bin/sh\necho hello", "task.yaml:2:", "not a task file"},
      {std::string("\x7f"
                   "ELF\0\0",
                   6),
       "task.yaml:1:", "not a text file"},
      {"command: x\nname: caf\xe9\n", "task.yaml:2:", "UTF-8"},
      {"command: x\nenv: " + std::string(100'000, '['), "task.yaml:2:", "limit of 32 levels"},
      {"command: x\n#" + std::string(3 << 20, '.'), "task.yaml:1:", "limit of 2Mi"},
      {"command: &a [*a]", "task.yaml:1:", "no anchor"},
  }));
  CHECK_THAT(refusal(yaml), StartsWith(start) && Contains(cause));
}

TEST_CASE("an alias bomb is refused, whether it is wide or heavy") {
  std::string bomb = text("a0: &a0 {}\n", GENERATE(std::string("x"), std::string(500'000, 'x')));
  for (int level = 1; level < 12; ++level) {
    bomb += text("a{0}: &a{0} [{1}]\n", level, join(Strings(9, text("*a{}", level - 1)), ","));
  }
  CHECK_THAT(refusal(bomb), Contains("aliases"));
}

TEST_CASE("keys that contradict each other are refused at their line") {
  const auto [keys, complaint] = GENERATE(Catch::Generators::table<std::string, std::string>(
      {{"array: 3-1", "is not a range"},
       {"array: 0-10000", "more than 10000 members"},
       {"after: [{task: 1, on: each}]", "add `array`"},
       {"decider: chief", "there is no role"},
       {"exclusive: true\nspec: big", "whole nodes"},
       {"args: [a]\nimage: i", "put them in `command`"},
       {"init: [{name: a}]", "no image"},
       {"files: {/a: b}", "inside an image"},
       {"files: {/v/a: b}\nimage: i\nmounts: [{volume: v, path: /v}]", "written to a volume"},
       {"roles: {a: {image: i}}", "give the task one too"},
       {"mounts: [{scratch: s, path: /s, only: nobody}]", "no role and no init step"}}));
  CHECK_THAT(refusal("command: x\n" + keys), StartsWith("task.yaml:2") && Contains(complaint));
}

TEST_CASE("a range of fatal exit codes adds each once") {
  CHECK(task_from("command: x\nfault_tolerance: {fail_fast: {exit_codes: [2, 9], exit_codes_up_to: 3}}")
            .plan.recovery.fatal_codes == std::vector<std::uint8_t>{2, 9, 1, 3});
}

TEST_CASE("the keys that watch for hangs are resolved, and bad ones refused") {
  CHECK(task_from("command: x\nworkdir: run\noutput: ckpt/\nfault_tolerance: {hang_timeout: 5m}")
            .plan.monitoring == Monitoring{.output = "/work/run/ckpt", .hang_timeout = 5min});
  const auto refusal = [](const std::string& line) {
    return try_task("command: x\n" + line).error().message;
  };
  CHECK_THAT(refusal("progress_pattern: '(?P<step>'"),
             StartsWith("task.yaml:2: progress_pattern: it is not a valid pattern"));
  CHECK_THAT(refusal("progress_pattern: 'it (.*)'"),
             StartsWith("task.yaml:2: progress_pattern: it has no group named step"));
  CHECK_THAT(refusal("fault_tolerance: {hang_timeout: 0.2}"),
             StartsWith("task.yaml:2: fault_tolerance.hang_timeout: it is too short"));
}

TEST_CASE("a request means the same after it is written as JSON or YAML") {
  check_property([] {
    const auto word =
        rc::gen::container<std::string>(rc::gen::elementOf(std::string("ab1 :#-~'\"\\\n\t\x1b{*&!")));
    TaskRequest request{.command = Command{.argv = {"x", *word}},
                        .replicas = pick(1, 4096),
                        .resources = {.gpus = Gpus{pick(0, 1000)},
                                      .cpus = Cpus{pick(1, 64000)},
                                      .memory = Bytes{std::int64_t{pick(1, 1 << 30)} * pick(1, 1024)}},
                        .time_limit = std::chrono::milliseconds{pick(1, 1 << 30)}};
    request.env["K" + *word] = *word;
    const ResolvedTask direct = task_from(to_json(to_value(request)));
    RC_ASSERT(direct.plan.env == request.env);
    RC_ASSERT(direct.plan.roles[0].command == request.command);
    RC_ASSERT(direct.plan.roles[0].resources.memory == request.resources.memory);
    RC_ASSERT(direct.settings.time_limit == request.time_limit);
    RC_ASSERT(task_from(to_yaml(to_value(request))).plan == direct.plan);
  });
}

TEST_CASE("a damaged file is read or refused by line, and never breaks the reader") {
  check_property(
      [] {
        std::string file = sample;
        for (int edits = pick(1, 4); edits > 0; --edits) {
          file[pick(0, static_cast<int>(file.size()) - 1)] =
              *rc::gen::elementOf(std::string(":,-&*!|>'\"{}[]#?\t\n \xff"
                                              "0"));
        }
        const auto result = try_task(file);
        if (result) return;
        RC_ASSERT(result.error().fault == Fault::Invalid);
        RC_ASSERT(result.error().message.starts_with("task.yaml:"));
      },
      2000);
}

TEST_CASE("what pasting leaves in a file is named") {
  CHECK_THAT(refusal("```yaml\ncommand: x\n```\n"), StartsWith("task.yaml:1") && Contains("fence"));
  CHECK_THAT(refusal("name: a\ncommand:\u00A0x\ntype: pytorch\n"),
             StartsWith("task.yaml:2") && Contains("non-breaking"));
  CHECK(task_from("command: echo a\u00A0b").plan.roles[0].command.script == "echo a\u00A0b");
}

}  // namespace troupe
