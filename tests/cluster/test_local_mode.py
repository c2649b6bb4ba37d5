import os
import resource
import shutil
import signal
import socket
import tarfile
import tempfile
from pathlib import Path

import pytest

from harness import BINARY, ROOT, Cluster, alive, gate, small_disk_at, until


def test_a_second_process_on_the_home_is_refused(cluster):
    pid = cluster.json("status")["pid"]
    assert f"already running in {cluster.home}, as process {pid}" in cluster.call("up", status=1).stderr
    assert cluster.json("status")["pid"] == pid


def test_down_stops_the_tasks_and_up_resumes_the_same_cluster(cluster):
    running = cluster.reach(cluster.submit("exec sleep 600", "--replicas", 2, "--gpus", 8), "Running")
    queued = cluster.submit("touch ran", "--gpus", 1)
    follower = cluster.spawn("events", queued, "-f")
    follower.stdout.readline()
    assert cluster.json("down") == {"was_running": True, "stopped_tasks": 2}
    assert not alive(running["replicas"][0]["pid"])
    assert b"Stopped" in follower.stdout.read() and follower.wait() == 0
    cluster.up()
    assert [task["status"] for task in cluster.json("ls")] == ["Stopped", "Stopped"]
    assert [(node["name"], node["gpus"]) for node in cluster.json("nodes")] == [("n1", 8), ("n2", 8)]
    assert not (cluster.folder / "ran").exists()


def test_a_signal_leaves_the_tasks_running_and_down_still_stops_them(troupe):
    daemon = troupe.spawn("up", "--http", "127.0.0.1:0", "--cpus", 1)
    assert b"is up" in daemon.stderr.readline()
    pid = troupe.reach(troupe.submit("exec sleep 600"), "Running")["replicas"][0]["pid"]
    troupe.submit("touch ran")
    daemon.send_signal(signal.SIGINT)
    assert b"left 2 tasks" in daemon.stderr.read() and daemon.wait() == 0
    assert alive(pid)
    assert troupe.json("down") == {"was_running": False, "stopped_tasks": 2}
    assert not alive(pid) and not (troupe.folder / "ran").exists()


def test_runs_share_a_cluster_that_starts_and_ends_by_itself(troupe):
    runs = [troupe.spawn("run", "--cpus", 0.1, "--", "sh", "-c", f"echo $TROUPE_TASK; {gate('go')}; exit {status}")
            for status in (0, 1, 2)]
    assert {int(run.stdout.readline()) for run in runs} == {1, 2, 3}
    assert troupe.json("status")["mode"] == "on-demand"
    troupe.open("go")
    assert [run.wait() for run in runs] == [0, 1, 2]
    until(lambda: not troupe.processes())
    assert len(troupe.up().json("ls")) == 3


@pytest.mark.skipif(Path("/proc/driver/nvidia").exists(), reason="only a machine with no GPU simulates them")
def test_run_simulates_a_cluster_that_is_big_enough(troupe):
    done = troupe.call("run", "--replicas", 3, "--gpus", 8, "--memory", "2Ti", "--", "printenv", "TROUPE_TOTAL_GPUS")
    assert sorted(done.stdout.decode().splitlines()) == ["[0] 24", "[1] 24", "[2] 24"]
    assert troupe.up().json("nodes")[0]["gpus"] == 0


def test_ctrl_c_stops_the_task_of_a_run(cluster):
    run = cluster.spawn("run", "--", "sh", "-c", "echo ready; exec sleep 600")
    run.stdout.readline()
    run.send_signal(signal.SIGINT)
    assert run.wait() == 1
    assert cluster.show(1)["status"] == "Stopped"


def test_a_home_may_be_longer_than_a_socket_address(troupe):
    troupe.home = troupe.folder / ("long name " * 20) / "home"
    task = troupe.up().reach(troupe.submit(f"{gate('go')}; echo done"), "Running")["id"]
    troupe.kill()
    troupe.up().open("go")
    assert troupe.out("logs", task, "-f") == "done\n"


def test_the_http_address_is_loopback_and_free(troupe):
    assert "not a loopback address" in troupe.call("up", "--http", "0.0.0.0:0", status=2).stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        assert "already in use" in troupe.call("up", "--detach", "--http", address, status=1).stderr


@pytest.mark.skipif(os.geteuid() != 0, reason="every other test already runs without root")
def test_it_needs_no_root():
    with tempfile.TemporaryDirectory() as folder:
        cluster = Cluster(Path(folder))
        cluster.prefix = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", shutil.copy(BINARY, folder)]
        os.chown(folder, 65534, 65534)
        try:
            task = cluster.up().submit("mkdir -p $TROUPE_SCRATCH/a/b; chmod 0 $TROUPE_SCRATCH/a; "
                                       "setsid sleep 600 & echo $(id -u) $! > pid; wait")
            user, detached = until(lambda: cluster.lines("pid"))[0].split()
            cluster.call("stop", task)
            assert (cluster.finish(task)["owner"], user, alive(detached)) == ("nobody", "65534", False)
            until(lambda: not list(cluster.home.glob("nodes/n1/*")))
        finally:
            cluster.close()


@pytest.fixture
def small_disk(troupe):
    with small_disk_at(troupe.home) as (troupe.prefix, disk):
        yield disk
        troupe.call("down")
    troupe.prefix = [BINARY]


def fill(path):
    with pytest.raises(OSError), open(path, "ab", buffering=0) as file:
        while True:
            file.write(bytes(4096))


def test_a_full_disk_refuses_submissions_and_loses_nothing(troupe, small_disk):
    task = troupe.up().reach(troupe.submit(f"{gate('go')}; exit 6"), "Running")["id"]
    fill(small_disk / "filler")
    refused = troupe.call("submit", "--", "true", status=1)
    assert "disk is full" in refused.stderr and refused.stdout == b""
    troupe.open("go")
    troupe.call("wait", task, status=6)
    (small_disk / "filler").unlink()
    troupe.call("run", "--", "true")
    troupe.kill()
    assert [each["status"] for each in troupe.up().json("ls")] == ["Succeeded", "Failed"]


def test_the_store_recovers_from_writes_that_failed(troupe, small_disk):
    troupe.up("--cpus", 8)
    # The stops are larger than what is left of a page, and no replica ends and so frees one.
    labels = [f"--label=key{number}={'x' * 60}" for number in range(8)]
    script = f"trap '' TERM; echo >> deaf; {gate('go')}"
    tasks = [troupe.reach(troupe.submit(script, "--grace=1h", *labels), "Running")["id"] for _ in range(8)]
    until(lambda: len(troupe.lines("deaf")) == 8)
    (small_disk / "store/ballast").unlink()
    fill(small_disk / "filler")
    assert "No space left" in troupe.call("stop", *tasks, status=1).stderr
    (small_disk / "filler").unlink()
    until(lambda: troupe.call("stop", *tasks, status=None).returncode == 0)
    troupe.open("go")
    troupe.call("wait", *tasks, "--for", "Stopped")
    troupe.kill()
    assert [each["status"] for each in troupe.up().json("ls")] == ["Stopped"] * 8


def test_a_submission_whose_write_fails_is_refused_and_never_runs(cluster):
    pid = cluster.json("status")["pid"]
    first = cluster.finish(cluster.submit("true"))
    before = resource.prlimit(pid, resource.RLIMIT_FSIZE, (100, resource.RLIM_INFINITY))
    for _ in range(3):
        assert "File too large" in cluster.call("submit", "--", "touch", "ran", status=1).stderr
    assert cluster.show(first["id"]) == first
    resource.prlimit(pid, resource.RLIMIT_FSIZE, before)
    until(lambda: cluster.call("submit", "--", "true", status=None).returncode == 0)
    cluster.kill()
    assert [task["name"] for task in cluster.up().json("ls")] == ["true", "sh"]


def test_a_flood_of_output_cannot_fill_the_disk_and_the_cut_is_marked(troupe, small_disk):
    (small_disk / "filler").write_bytes(bytes(8 << 20))
    task = troupe.up().submit(f"head -c 100M /dev/zero; echo > flooded; {gate('go')}; echo end")
    until(lambda: troupe.lines("flooded"))
    troupe.call("run", "--", "true")
    (small_disk / "filler").unlink()
    troupe.open("go")
    log = troupe.call("logs", task, "-f").stdout
    assert b"bytes are missing here: the disk was full]\n" in log and log.endswith(b"end\n")


def test_a_home_of_store_format_1_opens_whole(troupe):
    with tarfile.open(ROOT / "tests/fixtures/home-format-1.tar.gz") as archive:
        archive.extractall(troupe.home)
    troupe.up()
    assert [(task["id"], task["name"], task["status"]) for task in troupe.json("ls", "--all")] == [
        (4, "too-big", "Queued"), (3, "stopped", "Stopped"), (2, "broken", "Failed"), (1, "hello", "Succeeded")]
    assert sorted(troupe.out("logs", 1).splitlines()) == ["[0] hello from 0", "[1] hello from 1"]
    assert troupe.show(1)["labels"] == {"stage": "sft"}
    assert troupe.json("why", 2)["last_lines"] == ["oops"]
    assert [event["reason"] for event in troupe.json("events", 3)][-1] == "Stopped"
    assert troupe.free_gpus() == [8, 8]
    assert troupe.submit("true") == 6


def test_a_home_of_store_format_2_opens_whole(troupe):
    with tarfile.open(ROOT / "tests/fixtures/home-format-2.tar.gz") as archive:
        archive.extractall(troupe.home)
    troupe.up()
    assert [(task["id"], task["name"], task["status"]) for task in troupe.json("ls", "--all")] == [
        (6, "held", "Queued"), (4, "fatal", "Failed"), (3, "fatal", "Failed"), (2, "urgent", "Succeeded"),
        (1, "victim", "Stopped")]
    assert [(each["kind"], each["reason"]) for each in troupe.show(1)["attempts"]][0] == ("initial", "Preempted")
    assert "fail_fast" in troupe.show(3)["message"]
    assert [each["task"] for each in troupe.show(3)["related"]] == [4]
    assert troupe.show(6)["substatus"] == "Held"
    assert sorted(policy["name"] for policy in troupe.json("policy", "ls")) == ["added", "filed"]
    assert [each["name"] for each in troupe.json("admin", "reservations")] == ["repair"]
    assert "limit of 4" in troupe.call("submit", "--replicas", 5, "--", "true", status=1).stderr


def test_a_home_of_store_format_3_opens_whole(troupe):
    with tarfile.open(ROOT / "tests/fixtures/home-format-3.tar.gz") as archive:
        archive.extractall(troupe.home)
    troupe.up()
    assert [(task["name"], task["reason"]) for task in troupe.json("ls", "--all")] == [
        ("loop", "ExitCode"), ("lost", "Mount"), ("packed", None)]
    assert troupe.show(2)["configuration"]["mounts"][0]["version"] == "1"
    assert troupe.show(3)["replicas"][0]["restarts"] == 4
    assert [(each["name"], each["quota"]) for each in troupe.json("volume", "ls")] == [
        ("added", 2 ** 40), ("filed", None)]
    assert troupe.json("model", "show", "base")["versions"][0]["version"] == "v2"
    assert troupe.json("project", "show", "nlp")["members"] == ["bo"] and troupe.json("label-rule", "ls")
    assert troupe.show(1)["shared_with"] == ["bo"] and troupe.json("admin", "verify")["problems"] == []
    assert troupe.json("admin", "audit", "--action", "revise", "--since", "2026-01-01")[0]["tasks"] == [1]
    assert troupe.json("report", "--since", "2026-01-01")["users"][0]["count"] == 3
    # Its tasks and its secret are root's.
    if os.geteuid() == 0:
        assert troupe.out("logs", int(troupe.out("resubmit", 1)), "-f") == "snapshot\nhsifdrows\n"


def test_a_home_of_store_format_4_opens_whole(troupe):
    with tarfile.open(ROOT / "tests/fixtures/home-format-4.tar.gz") as archive:
        archive.extractall(troupe.home)
    troupe.up()
    assert [(task["array"]["index"], task["exit_code"]) for task in troupe.json("ls", 1)] == [(1, 1), (0, 0)]
    assert [line["text"] for line in troupe.json("logs", 1)] == ["member 0", "member 1"]
    assert [troupe.show(task)["reason"] for task in (4, 5, 6, 7)] == [
        "DependencyFailed", "Held", "Dependency", "ArrayLimit"]
    assert [(each["on"], each["met"]) for each in troupe.show(6)["after"]] == [("success", False), ("any", True)]
    assert [troupe.show(5)["configuration"][key] for key in ("exclusive", "nodes")] == [True, ["n2"]]
    boxed = troupe.show(9)["configuration"]
    assert [boxed["args"], boxed["init"], boxed["files"], boxed["mounts"][0]["only"], boxed["hang_timeout"]] == [
        {"worker": ["x"]}, {"worker": ["fetch"]}, ["/etc/note"], ["fetch"], None]
    assert troupe.json("admin", "verify")["problems"] == []
    # Its tasks are root's.
    if os.geteuid() == 0:
        troupe.call("release", 5)
        assert troupe.out("logs", 6, "-f").splitlines()[1::2] == ["a2 2", "a4 2"]
