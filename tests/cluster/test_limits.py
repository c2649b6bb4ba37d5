import shutil
from pathlib import Path

import pytest

import images
from harness import gate, small_disk_at, until

HOG = "/usr/bin/python3 -c 'b\"x\" * (300 << 20)'"


@pytest.fixture
def enforcing(cluster):
    if cluster.json("nodes")[0]["unenforced_limits"]:
        pytest.skip("this user may not make control groups")
    return cluster


@pytest.mark.parametrize("script", [HOG, f"{HOG}; true", f"{HOG}; sleep 600"])
def test_a_kill_for_memory_is_named_whatever_the_parent_does(enforcing, script):
    task = enforcing.finish(enforcing.submit(script, "--memory", "64Mi"))
    assert (task["status"], task["reason"]) == ("Failed", "OutOfMemory") and task["exit_code"]
    assert "its peak was 64Mi, and its limit is 64Mi" in task["message"]
    enforcing.call("run", "--memory", "512Mi", "--", "sh", "-c", HOG)


def test_a_sigkill_from_elsewhere_is_not_taken_for_one(enforcing):
    task = enforcing.submit(f"{gate('go')}; kill -9 $$")
    enforcing.reach(task, "Running")
    enforcing.finish(enforcing.submit(HOG, "--memory", "64Mi"))
    enforcing.open("go")
    assert enforcing.finish(task)["reason"] == "ExitCode"


def test_cpus_are_weights_and_groups_go_with_their_replicas(enforcing):
    weights, groups = [], []
    for cpus in (0.5, 3):
        task = enforcing.submit("sleep 600", "--cpus", cpus)
        pid = enforcing.reach(task, "Running")["replicas"][0]["pid"]
        lines = Path(f"/proc/{pid}/cgroup").read_text()
        assert enforcing.out("exec", task, "--", "cat", "/proc/self/cgroup") == lines
        for _, controller, path in (line.split(":") for line in lines.split() if "/troupe/" in line):
            groups.append(Path(f"/sys/fs/cgroup/{controller}{path}"))
            weights += [int(file.read_text()) for file in groups[-1].glob("cpu.*")
                        if file.name in ("cpu.shares", "cpu.weight")]
    assert weights[1] == 6 * weights[0]
    enforcing.call("down")
    assert not any(group.exists() for group in groups)


def storage_of(cluster, task):
    return cluster.json("show", task)["replicas"][0]["storage"] or {}


def test_a_warning_comes_first_and_only_the_offender_is_evicted(cluster):
    (cluster.folder / "volume").mkdir()
    cluster.call("volume", "add", "big", "--path", "volume")
    innocent = cluster.submit("head -c 30000000 /dev/zero > /troupe-test/file; sleep 600", "--storage", "10Mi",
                              "--mount", "big:/troupe-test")
    script = (f"head -c 9000000 /dev/zero > $TROUPE_SCRATCH/a; {gate('more')}; "
              "exec 3> $TROUPE_SCRATCH/b; rm $TROUPE_SCRATCH/b; head -c 9000000 /dev/zero >&3; sleep 600")
    task = cluster.submit(script, "--storage", "10Mi", "--restarts", 2)
    storage = until(lambda: (now := storage_of(cluster, task)).get("level") == "Warning" and now)
    assert storage["quota"] == 10 << 20 and storage["node_free"] > 0 and 0 <= storage["age"] < 120
    assert "10Mi   Warning" in cluster.out("show", task) and cluster.show(task)["status"] == "Running"
    cluster.open("more")
    ended = cluster.finish(task)
    assert (ended["status"], ended["reason"], len(ended["attempts"])) == ("Failed", "Evicted", 1)
    assert storage_of(cluster, task)["used"] > 18000000 and "volume" in cluster.out("why", task)
    reasons = [event["reason"] for event in cluster.json("events", task)]
    assert reasons.index("StorageWarning") < reasons.index("Ending")
    assert storage_of(cluster, innocent)["level"] == "Normal" and cluster.show(innocent)["status"] == "Running"


@images.needs_static_guest
@pytest.mark.parametrize("script", ["yes | head -c 3000000", "head -c 3000000 /dev/zero > /file",
                                    "exec 3> /file; rm /file; head -c 3000000 /dev/zero >&3"])
def test_the_log_and_the_writable_layer_count(cluster, script):
    image = images.build(cluster.folder / "layout", images.busybox())
    task = cluster.finish(cluster.submit(f"{script}; sleep 600", "--storage", "1Mi", "--image", image))
    assert task["reason"] == "Evicted" and "StorageWarning" in cluster.out("events", task["id"])


def test_a_node_short_of_disk_takes_no_new_work(troupe):
    with small_disk_at(troupe.home) as (troupe.prefix, inside):
        troupe.up("--cpus", 2)
        holder = troupe.submit(gate("done"), "--cpus", 2)
        troupe.reach(holder, "Running")
        waiter = troupe.submit("true")
        (inside / "filler").write_bytes(bytes(shutil.disk_usage(inside).free - 1400000))
        node = until(lambda: (node := troupe.json("nodes")[0])["disk_level"] == "Critical" and node)
        assert node["status"] == "Quarantined" and "disk is nearly full" in node["message"]
        troupe.open("done")
        assert troupe.finish(holder)["status"] == "Succeeded"
        assert "n1 is Quarantined" in troupe.json("why", waiter)["message"]
        (inside / "filler").unlink()
        assert troupe.finish(waiter)["status"] == "Succeeded"
        troupe.call("down")
    troupe.prefix = troupe.prefix[-1:]
