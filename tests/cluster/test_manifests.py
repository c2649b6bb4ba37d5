import json

import images
from harness import ROOT
from images import needs_static_guest
from test_example import weights

SPIRALS = ROOT / "examples/spirals"


def manifest(kind, version, spec, *others):
    job = {"apiVersion": version, "kind": kind, "metadata": {"generateName": "job-"}, "spec": spec}
    return "\n---\n".join(map(json.dumps, [job, *others]))


def pod(container, **more):
    return {"template": {"spec": {"containers": [{"name": "main", **container}], **more}}}


def log_of(cluster, content):
    task = cluster.submit_file(content)
    shown = cluster.finish(task)
    assert shown["status"] == "Succeeded", shown["message"]
    return sorted(cluster.out("logs", task).splitlines())


def test_a_pytorchjob_trains_with_no_cluster(troupe):
    log = troupe.out("run", SPIRALS / "pytorchjob.yaml", "--image", "", "--upload", SPIRALS, "--env", "STEPS=20")
    assert len(weights(log)) == 4 and len(set(weights(log))) == 1


@needs_static_guest
def test_an_indexed_job_runs_its_init_container_and_its_config_map(cluster):
    main = images.build(cluster.folder / "main", images.busybox(), Entrypoint=["/bin/sh"], Cmd=["-c", "exit 9"])
    tools = images.build(cluster.folder / "tools", {**images.busybox(), "seed": b"grown\n"})
    spec = {"completions": 2, "parallelism": 2, "completionMode": "Indexed", **pod(
        {"image": main, "args": ["/code/run.sh", "$(JOB_COMPLETION_INDEX)"],
         "volumeMounts": [{"name": "shared", "mountPath": "/in"}, {"name": "code", "mountPath": "/code"}]},
        initContainers=[{"name": "fetch", "image": tools, "command": ["/bin/cp", "/seed", "/out/"],
                         "volumeMounts": [{"name": "shared", "mountPath": "/out"}]}],
        volumes=[{"name": "shared", "emptyDir": {}}, {"name": "code", "configMap": {"name": "code"}}])}
    code = {"kind": "ConfigMap", "metadata": {"name": "code"}, "data": {"run.sh": "echo $1 $(/bin/cat /in/seed)"}}
    assert [line.split("] ")[1] for line in log_of(cluster, manifest("Job", "batch/v1", spec, code))] == [
        "0 grown", "1 grown"]


@needs_static_guest
def test_a_volcano_job_finds_its_hosts_and_ends_with_the_task_that_completes_it(cluster):
    image = images.build(cluster.folder / "image", images.busybox())
    spec = {"plugins": {"svc": [], "env": None}, "tasks": [
        {"name": "param-server", "replicas": 2, **pod({"image": image, "command": ["/bin/sleep", "600"]})},
        {"name": "worker", "replicas": 1, "policies": [{"event": "TaskCompleted", "action": "CompleteJob"}], **pod(
            {"image": image, "command": ["/bin/sh", "-c", "echo $VC_TASK_INDEX $VC_PARAM_SERVER_HOSTS "
                                         "$(/bin/grep -c . /etc/volcano/param_server.host)"]})}]}
    [line] = log_of(cluster, manifest("Job", "batch.volcano.sh/v1alpha1", spec))
    assert line.endswith("0 127.0.0.1,127.0.0.1 2")


def test_an_mpijob_runs_its_slots_on_the_workers_with_no_sshd(cluster):
    spec = {"slotsPerWorker": 2, "mpiReplicaSpecs": {
        "Launcher": pod({"command": ["mpirun", "printenv", "TROUPE_REPLICA"]}),
        "Worker": {"replicas": 2, **pod({"command": ["/usr/sbin/sshd", "-De"]})}}}
    assert [line[-1] for line in log_of(cluster, manifest("MPIJob", "kubeflow.org/v2beta1", spec))] == list("1122")


def test_all_faults_of_a_manifest_are_told_at_once_and_an_option_mends_one(troupe):
    content = manifest("Job", "batch/v1", {"parallelism": "${N}", **pod({"image": "<your-image>"})}).encode()
    lines = troupe.call("submit", "-", input=content, status=2).stderr.splitlines()
    assert [line.split(": ")[2] for line in lines] == ["spec.parallelism", "spec.template.spec.containers[0].image"]
    shown = troupe.json("submit", "-", "--dry-run", "--image", "base", input=content.replace(b"${N}", b"3"))
    assert (shown["name"], shown["replica_count"], shown["configuration"]["image"]) == ("job", 3, "base")
