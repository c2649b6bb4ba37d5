#include "runtime/formats/json.hpp"
#include "runtime/formats/task_recall.hpp"
#include "runtime/formats/task_surroundings.hpp"
#include "tests/support/builders.hpp"
#include "tests/support/property.hpp"

namespace troupe {
namespace {

// The controller keeps an upload's bare digest.
ResolvedTask as_stored(const std::string& yaml) {
  ResolvedTask task = task_from(yaml);
  task.plan.surroundings.upload.erase(0, upload_prefix.size());
  return task;
}

}  // namespace

TEST_CASE("a task's recalled request gives the same task") {
  const Strings shapes{
      "command: [a, b], replicas: 3",
      "type: ray, command: job, replicas: 3, debug: true",
      "type: ray, command: job",
      "type: tensorflow, command: x, replicas: 2",
      "type: mpi, roles: {worker: {replicas: 2}, launcher: {command: go}}",
      "type: tensorflow, command: x, roles: {ps: {resources: {cpus: 2}}, worker: {replicas: 2}}",
      "command: x, spec: [a, b], roles: {one: {}, two: {resources: {gpus: 0.25}}}",
      "command: x, resources: {gpus: 2, memory: 1500M, storage: 1Gi, gpu_model: [H100]}",
      "type: pytorch, command: x, slots: 4, decider: master, roles: {worker: {}, master: {slots: 1}}",
      "command: x, roles: {a: {env: {R: a}, workdir: sub}, b: {env: {R: '$(TROUPE_HOST_A)'}}}",
      "type: slurm, command: x, args: [a], replicas: 2, slurm: {tasks: 4, output: o, signal: 'B:USR1@3'}"};
  const std::string recovery =
      "fault_tolerance: {restarts: 0, hang_timeout: 1m, recover_hangs: false, "
      "fail_fast: {exit_codes: [3], exit_codes_up_to: 127}}";
  const Strings extras{"name: it, project: nlp, pool: p, priority: low, class: idle",
                       "time_limit: 90s, grace: 0",
                       "exclude: [n1], fallback_pools: [q]",
                       "network_group: require",
                       "env: {A: '1', B: ''}, labels: {k: v}",
                       "image: busybox",
                       "array: '1,4-8:2%2', nodes: [n2, n3], spread: true",
                       "upload: 'sha256:00', secrets: [K]",
                       "mounts: [{volume: v, subpath: s, path: /v, access: rw}, {dataset: 'd:2', path: /d}]",
                       "output: out, workdir: /w",
                       "progress_pattern: 'i (?P<step>\\d+)'",
                       "ports: {web: 0}, health_check: {path: /, timeout: 5s}",
                       recovery};
  check_property([&] {
    Strings keys{shapes.at(static_cast<std::size_t>(pick(0, static_cast<int>(shapes.size()) - 1)))};
    std::ranges::copy_if(extras, std::back_inserter(keys),
                         [](const std::string& /*any*/) { return pick(0, 1) == 1; });
    const ResolvedTask task = as_stored("{" + join(keys, ", ") + "}");
    const ResolvedTask again = as_stored(to_json(to_value(request_of(task.settings, task.plan))));
    RC_ASSERT(again.plan == task.plan);
    RC_ASSERT(again.settings == task.settings);
  });
}

TEST_CASE("a recalled request keeps what containers have of their own") {
  const std::string keys = GENERATE("args: [a, ''], replicas: 2, files: {/etc/a: '', /b: text}",
                                    "command: x, init: [{name: one, image: other, args: [a], env: {A: b}, "
                                    "workdir: /i}, {name: two, command: y}]",
                                    "type: ray, command: x, replicas: 2, init: [{name: one, command: y}]",
                                    "args: [a], init: [{name: one}], roles: {a: {image: other, args: [b]}, "
                                    "b: {command: x, init: [{name: two}]}}, "
                                    "mounts: [{scratch: s, path: /s, only: [a, two]}, {scratch: t, subpath: "
                                    "u, path: /s, access: r, only: b}]");
  const ResolvedTask task = as_stored("{image: busybox, " + keys + "}");
  CHECK(as_stored(to_json(to_value(request_of(task.settings, task.plan)))).plan == task.plan);
}

TEST_CASE("the paths under a mount are found wherever a word may begin") {
  const TaskPlan plan =
      task_from("{command: 'train --out=/ckpt/a \"/ckpt\" /ckpt2 /x/ckpt/b', env: {P: '/bin:/ckpt/lib'}}")
          .plan;
  CHECK(paths_under(plan, "/ckpt") == Strings{"/ckpt/a", "/ckpt", "/ckpt/lib"});
}

}  // namespace troupe
