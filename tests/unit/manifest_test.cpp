#include "runtime/base/format.hpp"
#include "tests/support/imports.hpp"
#include "tests/support/property.hpp"

namespace troupe {
namespace {

using Catch::Contains;

std::string pod(const std::string& container = "command: [train]", const std::string& more = "") {
  return text("template: {{spec: {{containers: [{{name: main, image: 'base:1', {}}}], {}}}}}", container,
              more);
}

// Its spec is on line 4.
std::string manifest(const std::string& kind, const std::string& version, const std::string& spec) {
  return text("apiVersion: {}\nkind: {}\nmetadata: {{name: sft}}\nspec: {{{}}}\n", version, kind, spec);
}

std::string job(const std::string& container, const std::string& more = "") {
  return manifest("Job", "batch/v1", pod(container, more));
}

// "ROLE×N …; RESTARTS+RESUBMITS"
std::string outline(const std::string& content) {
  const Imported task = imported(content);
  Strings roles;
  for (const Role& role : task.plan().roles) roles.push_back(text("{}×{}", role.name, role.replicas));
  return text("{} {}; {}+{}", task.plan().type, join(roles, " "), task.plan().recovery.restarts,
              task.plan().recovery.resubmits);
}

TEST_CASE("each kind of manifest has its roles, and its operator's defaults") {
  const std::string v1 = "kubeflow.org/v1";
  const std::string idle = pod("command: [/usr/sbin/sshd, -De]");
  const std::string torch =
      text("pytorchReplicaSpecs: {{Worker: {{replicas: '3', {0}}}, Master: {{{0}}}}}", pod());
  const std::string mpi =
      text("mpiReplicaSpecs: {{Launcher: {{{}}}, Worker: {{replicas: 2, {}}}}}", pod(), idle);
  const std::string ray = text(
      "entrypoint: python x.py, rayClusterSpec: {{headGroupSpec: {{{0}}}, workerGroupSpecs: [{{groupName: a, "
      "minReplicas: 2, numOfHosts: 2, {0}}}, {{groupName: none, {0}}}]}}",
      pod("env: null"));
  const std::string volcano =
      text("tasks: [{{name: ps, replicas: 1, {0}}}, {{name: worker, replicas: 2, {0}}}]", pod());
  const StringMap cases{
      {manifest("PyTorchJob", v1, torch), "pytorch master×1 worker×3; 10000+10000"},
      {manifest("PyTorchJob", v1, torch + ", runPolicy: {backoffLimit: 2}"),
       "pytorch master×1 worker×3; 2+0"},
      {manifest("PyTorchJob", "kubeflow.org/v1beta2", torch + ", backoffLimit: 0"),
       "pytorch master×1 worker×3; 0+0"},
      {manifest("TFJob", v1, text("tfReplicaSpecs: {{PS: {{{0}}}, Worker: {{replicas: 2, {0}}}}}", pod())),
       "tensorflow worker×2 ps×1; 0+0"},
      {manifest("TFJob", "kubeflow.org/v1alpha1",
                text("replicaSpecs: [{{{0}}}, {{tfReplicaType: WORKER, {0}}}]", pod())),
       "tensorflow master×1 worker×1; 0+0"},
      {manifest("MPIJob", v1, mpi), "mpi launcher×1 worker×2; 0+0"},
      {manifest("MPIJob", "kubeflow.org/v2beta1", mpi), "mpi launcher×1 worker×2; 6+0"},
      {manifest("MPIJob", "kubeflow.org/v1alpha1", "gpus: 16, " + pod()), "mpi launcher×1 worker×2; 0+6"},
      {manifest("RayJob", "ray.io/v1", ray), "ray head×1 a×4 submitter×1; 0+0"},
      {manifest("Job", "batch.volcano.sh/v1alpha1", volcano), "command ps×1 worker×2; 0+0"},
      {manifest("Job", "batch.volcano.sh/v1alpha1",
                volcano + ", plugins: {tensorflow: []}, policies: [{event: PodFailed, action: RestartJob}]"),
       "tensorflow worker×2 ps×1; 0+3"},
      {job("command: [x]", "restartPolicy: Never"), "command worker×1; 0+6"},
      {manifest("Job", "batch/v1",
                "parallelism: 4, backoffLimit: 1, " + pod("args: [x]", "restartPolicy: OnFailure")),
       "command worker×4; 1+0"}};
  for (const auto& [content, expected] : cases) {
    INFO(content);
    CHECK(outline(content) == expected);
  }
}

TEST_CASE("a container's resources are read as Kubernetes writes them") {
  const auto size = [](const std::string& resources, const std::string& more = "") {
    const Imported task = imported(job(text("resources: {{{}}}", resources), more));
    const Resources& each = task.role().resources;
    return text("{} {} {} {}", each.gpus, each.cpus, each.memory.value, join(task.role().gpu_models, "|"));
  };
  CHECK(size("limits: {nvidia.com/gpu: '2', cpu: 1500m, memory: 1G}") == "2 1.5 1000000000 ");
  CHECK(size("requests: {cpu: 2, memory: 1Gi}, limits: {cpu: 4, memory: 129e7, nvidia.com/gpu: 0}") ==
        "0 2 1290000000 ");
  CHECK(size("limits: {nvidia.com/a100: 4, rdma/hca: 1, nvidia.com/hostdev: 8}, requests: null") ==
        "4 1 0 a100");
  CHECK(size("limits: {amd.com/gpu: 8}") == "8 1 0 ");
  CHECK(size("limits: {alpha.kubernetes.io/nvidia-gpu: 1}",
             "nodeSelector: {nvidia.com/gpu.product: NVIDIA-L4}") == "1 1 0 NVIDIA-L4");
}

TEST_CASE("a container's words, variables and volumes are carried over") {
  const Imported task = imported(
      job("args: ['--lr=$(LR)', '$$(LR)', 'a$$b'], workingDir: /app, env: [{name: LR, value: 0.10}, {name: "
          "B, value: 'x$(LR)'}, "
          "{name: IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}, {name: KEY, valueFrom: "
          "{secretKeyRef: {name: s, key: k}}}, "
          "{name: C, valueFrom: {configMapKeyRef: {name: code, key: x.py}}}], volumeMounts: [{name: d, "
          "mountPath: /data, readOnly: true}, "
          "{name: shm, mountPath: /dev/shm}, {name: c, mountPath: /code}, {name: shm, mountPath: /cache}]",
          "terminationGracePeriodSeconds: 5, activeDeadlineSeconds: 60, volumes: [{name: d, "
          "persistentVolumeClaim: {claimName: sets}}, "
          "{name: shm, emptyDir: {medium: Memory}}, {name: c, configMap: {name: code}}]") +
      "---\n{kind: ConfigMap, metadata: {name: code}, data: {x.py: print(1)}}\n");
  const TaskPlan& plan = task.plan();
  CHECK(task.role().command.empty());
  CHECK(task.role().own.args == Strings{"--lr=$(LR)", "$$(LR)", "a$b"});
  CHECK(plan.env ==
        StringMap{{"LR", "0.10"}, {"B", "x0.10"}, {"IP", "$(TROUPE_ADDRESS)"}, {"C", "print(1)"}});
  CHECK(plan.surroundings.secrets == Strings{"KEY"});
  CHECK(plan.surroundings.files == StringMap{{"/code/x.py", "print(1)"}});
  Strings mounts;
  for (const Mount& mount : plan.surroundings.mounts)
    mounts.push_back(text("{} {} {}", mount.label(), mount.path, mount.access.value()));
  CHECK(mounts == Strings{"scratch shm /cache rw", "volume sets /data r"});
  CHECK((plan.workdir == "/app" && plan.grace == 5s && task.resolved.settings.time_limit == 60s));
}

TEST_CASE("roles keep what differs between them, and find each other by address") {
  const Imported task = imported(R"(
apiVersion: kubeflow.org/v1
kind: PyTorchJob
metadata: {name: sft, labels: {kueue.x-k8s.io/queue-name: research, stage: one}}
spec:
  runPolicy: {suspend: true}
  pytorchReplicaSpecs:
    Master:
      template:
        spec:
          initContainers:
            - {name: wait, image: busybox, command: [sh, -c, 'until nslookup db; do sleep 1; done']}
            - {name: fetch, image: git, args: [clone]}
          containers:
            - {name: proxy, image: envoy}
            - &main {name: pytorch, image: cpu, command: [run, '--at=sft-master-0.sft:1', /sft-master-0]}
    Worker:
      template: {spec: {containers: [{<<: *main, image: gpu}]}}
)");
  CHECK((task.plan().pool.value == "research" && !task.resolved.held));
  CHECK(task.resolved.settings.labels == StringMap{{"stage", "one"}});
  CHECK((task.plan().surroundings.image == "cpu" && task.role(1).own.image == "gpu"));
  CHECK(task.role(1).command.argv == Strings{"run", "--at=$(TROUPE_HOST_MASTER):1", "/sft-master-0"});
  CHECK(task.role(0).init ==
        std::vector{InitStep{.name = "fetch", .own = {.image = "git", .args = {"clone"}}}});
  CHECK_THAT(task.warnings,
             Contains("job:12: spec.pytorchReplicaSpecs.Master.template.spec.initContainers[0]: not run"));
  CHECK_THAT(task.warnings, Contains("job:15:") && Contains("the sidecar \"proxy\" is not run"));
}

TEST_CASE("a Job whose pods take turns is an array") {
  const Imported task = imported(
      manifest("Job", "batch/v1", "completions: 5, parallelism: 2, completionMode: Indexed, " + pod()));
  CHECK(task.plan().array == "0-4%2");
  CHECK(task.plan().env.at("JOB_COMPLETION_INDEX") == "$(TROUPE_ARRAY_INDEX)");
}

TEST_CASE("no field of a manifest is dropped in silence") {
  CHECK(imported(job("command: [x], securityContext: {}", "tolerations: null")).warnings.empty());
  CHECK(imported(job("command: [x], workingDir: /a, workingDir: /a")).plan().workdir == "/a");
  CHECK(imported(job("command: [x], comand: [y]")).warnings ==
        "job:4: spec.template.spec.containers[0].comand: ignored");
  CHECK_THAT(imported(job("command: [x]") + "---\nkind: Service\n").warnings,
             Contains("job:6: kind: \"Service\" is not created"));
  const StringMap refused{
      {job("resources: {limits: {nvidia.com/gpu: '${GPUS}'}}"),
       "job:4: spec.template.spec.containers[0].resources.limits.nvidia.com/gpu: \"${GPUS}\" is an unfilled"},
      {"kind: Job\nspec:\n  parallelism: {{ .Values.count }}\n",
       "job:3: parallelism: \"{{ .Values.count }}\" is an unfilled"},
      {job("command: [x, '--data=${DATA}']"), "command[1]: \"${DATA}\" is an unfilled"},
      {job("env: [{name: A, value: <your-token>}]"), "env[0].value: \"<your-token>\" is an unfilled"},
      {job("env: [{name: A, valueFrom: {configMapKeyRef: {name: x, key: y}}}]"),
       "its value is not in this file"},
      {job("resources: {limits: {memory: lots}}"),
       "job:4: spec.template.spec.containers[0].resources.limits.memory: "},
      {job("volumeMounts: [{name: v, mountPath: /v}]"), "the pod has no volume \"v\""},
      {manifest("MPIJob", "kubeflow.org/v1",
                text("mpiReplicaSpecs: {{Launcher: {{{0}}}, Worker: {{replicas: 1, {0}}}}}", pod())),
       "\"train\" would not run"},
      {manifest("Deployment", "apps/v1", ""), "job:2: kind: \"Deployment\" is no job that Troupe reads"},
      {manifest("PyTorchJob", "kubeflow.org/v1", "a: b"), "spec.pytorchReplicaSpecs: it is missing"}};
  for (const auto& [content, message] : refused) CHECK_THAT(refusal_of(content), Contains(message));
  CHECK(refusal_of(job("command: [sh, -c, 'echo ${HOME} <unk> {{x}}']")) == "it was accepted");
}

void gather(Value& value, std::vector<Value*>& all) {
  all.push_back(&value);
  for (Value& item : value.items) gather(item, all);
}

TEST_CASE("a manifest with any value in any place is read, or refused as invalid") {
  const std::string full =
      pod("command: [mpirun], env: [{name: A, value: b}], volumeMounts: [{name: v, mountPath: /v}], "
          "resources: {limits: {cpu: 1}}",
          "volumes: [{name: v, emptyDir: {}}], initContainers: [{name: i, image: i}]");
  const Strings samples{
      manifest("PyTorchJob", "v1",
               text("elasticPolicy: {{minReplicas: 1}}, pytorchReplicaSpecs: {{Worker: {{replicas: 2, {}}}}}",
                    full)),
      manifest("MPIJob", "v1alpha1", "gpus: 8, " + full),
      manifest("RayJob", "v1",
               text("entrypoint: x, runtimeEnv: e30=, rayClusterSpec: {{headGroupSpec: {{rayStartParams: "
                    "{{a: b}}, {}}}}}",
                    full)),
      manifest("Job", "volcano",
               text("plugins: {{mpi: [--master=a]}}, tasks: [{{name: a, replicas: 1, {}}}]", full)),
      manifest("Job", "batch/v1", "completions: 3, " + full)};
  const std::vector<Value> odd{{},
                               Value::of(""),
                               Value::of("0"),
                               Value::of("99999999999"),
                               Value::of("$x"),
                               Value::list({Value{}}),
                               Value::map()};
  check_property(
      [&] {
        Value document = must(parse_documents(*rc::gen::elementOf(samples), "job")).at(0);
        std::vector<Value*> places;
        gather(document, places);
        Value& place = *places.at(pick(1, static_cast<int>(places.size()) - 1));
        const std::string key = place.key;
        place = odd.at(pick(0, static_cast<int>(odd.size()) - 1));
        place.key = key;
        const auto task = read_job_file(to_yaml(document), "job").and_then([](const JobFile& file) {
          return read_task(file.documents.at(0), {.folder = "/", .home = "/"});
        });
        if (!task) RC_ASSERT(task.error().fault == Fault::Invalid);
        if (!task) RC_ASSERT(task.error().message.starts_with("job:"));
      },
      1500);
}

}  // namespace
}  // namespace troupe
