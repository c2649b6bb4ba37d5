import json
import re
from pathlib import Path

from harness import BINARY, ROOT, until

EXAMPLE = ROOT / "examples/ray/task.yaml"
JOB = ("python3", "examples/ray/primes.py")

# As on another machine, its processes and what it puts in /tmp are hidden from the others.
APART = """
mount --rbind /tmp /mnt && mount -t tmpfs none /tmp && ln -s /mnt/* /tmp && rm -f /tmp/troupe-ray-* && "$@"
exit
"""


def submit(cluster, *options):
    return int(cluster.out("submit", EXAMPLE, "--workdir", ROOT, *options))


def counted(cluster, task):
    """The replicas that took part. They must all be this task's."""
    status, log = cluster.finish(task)["status"], cluster.out("logs", task)
    assert status == "Succeeded", log
    assert "there are 78498 primes below 1000000" in log
    return sorted(int(replica) for replica in re.findall(rf"replica (\d+) of task {task} found", log))


def links():
    return set(Path("/tmp").glob("troupe-ray-*"))


def test_a_script_and_a_submitted_job_share_a_machine_and_leave_nothing(cluster):
    before = links()
    script = submit(cluster, "--replicas", 3)
    job = submit(cluster, "--", "ray", "job", "submit", "--", *JOB)
    until(lambda: len(links() - before) == 2)
    assert counted(cluster, script) == [0, 1, 2]
    assert counted(cluster, job) == [0, 1]
    assert links() <= before


def test_a_held_cluster_can_be_entered_and_then_ends_as_its_job_did(cluster):
    task = cluster.submit_file(EXAMPLE.read_text() + "debug_hold: 20s\n", "--workdir", ROOT)
    until(lambda: (shown := cluster.show(task))["substatus"] == "DebugHolding" or shown["status"] == "Failed")
    assert "78498 primes" in cluster.out("logs", task)
    assert "0.0/2.0 CPU" in cluster.out("exec", task, "--", "ray", "status")
    stranger = cluster.call("exec", task, "--", "env", "RAY_AUTH_TOKEN=wrong", "ray", "job", "list", status=1)
    assert "Invalid authentication token" in stranger.stderr
    assert counted(cluster, task) == [0, 1]


def test_a_failed_job_fails_the_task_after_the_hold(cluster):
    task = cluster.submit_file("{type: ray, debug_hold: 1s, command: exit 7}")
    shown = cluster.finish(task)
    assert shown["status"] == "Failed" and shown["replicas"][-1]["exit_code"] == 7
    assert "DebugHolding" in cluster.out("events", task)


def test_the_submitter_may_be_on_another_machine_and_a_worker_may_prepare_first(site, sealed):
    site.open_up()
    apart = [*sealed, "unshare", "--mount", "--pid", "--fork", "--mount-proc", "sh", "-c", APART, "sh", BINARY]
    for number in (1, 2, 3):
        site.agent(f"n{number}", "--address", f"127.0.0.{number + 1}", prefix=apart)
    task = site.submit_file(f"""
        type: ray
        resources: {{cpus: 9, memory: 2Gi}}
        roles:
          head: {{resources: {{cpus: 9}}}}
          worker: {{command: 'echo prepared && eval "$TROUPE_RAY_START"'}}
          submitter: {{resources: {{cpus: 9}}}}
        command: {" ".join(JOB)} && ray job submit -- {" ".join(JOB)}
        env: {{RAY_prestart_worker_first_driver: 0, RAY_enable_worker_prestart: 0}}
        """, "--workdir", ROOT)
    assert counted(site, task) == [0, 0, 1, 1]
    assert len({replica["node"] for replica in site.show(task)["replicas"]}) == 3
    assert "prepared" in site.out("logs", task, "--replica", 1)


def test_a_rayjob_manifest_runs_with_its_runtime_environment_and_start_options(cluster):
    pod = {"template": {"spec": {"containers": [{"name": "ray"}]}}}
    spec = {"entrypoint": """python3 -c "import os, ray; ray.init(); print('got', os.environ['WORD'], """
                          """ray.cluster_resources()['disk'])" """,
            "runtimeEnvYAML": "env_vars: {WORD: '007'}",
            "rayClusterSpec": {"headGroupSpec": pod, "workerGroupSpecs": [
                {"groupName": "disks", "replicas": 1, "rayStartParams": {"resources": """'{"disk": 3}'"""}, **pod}]}}
    task = cluster.submit_file(json.dumps({"apiVersion": "ray.io/v1", "kind": "RayJob", "spec": spec}))
    status, log = cluster.finish(task)["status"], cluster.out("logs", task)
    assert status == "Succeeded" and "got 007 3.0" in log, log
