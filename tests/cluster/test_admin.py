import json
import shutil
import signal
import tarfile

import pytest

from harness import ROOT, alive, gate, until


@pytest.fixture(params=["local", "cluster"])
def either(request):
    """Two nodes of 8 GPUs, in one process or in three."""
    if request.param == "local":
        return request.getfixturevalue("cluster")
    site = request.getfixturevalue("site").open_up()
    site.agent("n1"), site.agent("n2")
    return site


def test_actors_are_listed_inspected_and_traced_wherever_they_live(either):
    task = either.reach(either.submit(gate("go"), "--env", "PRIVATE=hunter2"), "Running")
    actors = {actor["name"]: actor for actor in either.json("admin", "actors")}
    assert {"task/1", "supervisor/1", "pool/default", "node/n1", "journal", "agent/n2"} < set(actors)
    assert (actors["replica/1/0"]["kind"], actors["replica/1/0"]["node"]) == ("replica", "n1")
    assert actors["task/1"]["handled"] > 3 and actors["cluster"]["mailbox"] == 0
    states = {name: either.json("admin", "inspect", name)["state"] for name in actors}
    assert states["replica/1/0"]["pid"] == str(task["replicas"][0]["pid"])
    assert (states["task/1"]["status"], states["node/n1"]["tasks"], states["pool/default"]["holding"]) == (
        "Running", "1", "1")
    assert "no live actor" in either.call("admin", "inspect", "task/9", status=1).stderr

    traces = [either.spawn("admin", "trace", name, "--json") for name in ("task/1", "replica/1/0", "pool/default")]
    assert all(b"Tracing" in trace.stderr.readline() for trace in traces)
    either.open("go")
    either.finish(1)
    traces[2].send_signal(signal.SIGINT)
    lines = [[(line["message"], line["detail"]) for line in json.loads(trace.communicate()[0])] for trace in traces]
    assert ("Observed", "replica 0 exited with status 0") in lines[0]
    assert ("StatusChanged", "exited with status 0") in lines[1]
    assert traces[2].returncode == 0 and "hunter2" not in str([states, lines])


def test_cordon_drain_and_uncordon(either):
    running = either.reach(either.submit("exec sleep 600", "--gpus", 8), "Running")["id"]
    assert either.json("admin", "cordon", "n2")[0]["status"] == "Cordoned"
    waiting = either.reach(either.submit("true", "--gpus", 1), "Queued")["id"]
    assert either.json("admin", "drain", "n1")[0]["status"] == "Draining"
    either.call("admin", "drain", "n1", "--deadline", "0.1")
    assert (evicted := either.finish(running))["status"] == "Failed" and evicted["reason"] == "Evicted"
    until(lambda: [node["status"] for node in either.json("nodes")] == ["Cordoned", "Cordoned"])
    either.call("hold", waiting)
    assert "no node" in either.call("admin", "uncordon", "n9", "n2", status=1).stderr
    either.call("run", "--gpus", 8, "--", "true")
    assert either.json("why", waiting)["reason"] == "Held"
    either.call("release", waiting)
    assert either.finish(waiting)["replicas"][0]["node"] == "n2"


def test_apply_changes_nodes_and_pools_live_or_not_at_all(either):
    def apply(content, *words, **options):
        return either.call("apply", "-", *words, input=content.encode(), **options)

    either.reach(either.submit("exec sleep 600", "--gpus", 8), "Running")

    def sizes():
        return [(node["name"], node["pool"], node["gpus"], node["free_gpus"]) for node in either.json("nodes")]

    before = sizes()
    pools = "pools: [{name: default}, {name: big}]\n"
    wanted = pools + "nodes: [{name: n1}, {name: n2, pool: big, gpus: 4}]"
    assert apply(wanted, "--dry-run").stdout.decode().splitlines() == [
        "+ pool big", "~ node n2, pool: default -> big", "~ node n2, gpus: 8 -> 4"]
    for stranding in (pools + "nodes: [{name: n1, pool: big}]", pools + "nodes: [{name: n1, gpus: 6}]",
                      "pools: [{name: big}]"):
        assert "task 1 still uses" in apply(stranding, status=1).stderr
    assert "stdin:2" in apply(pools + "lease: soon", status=2).stderr
    assert sizes() == before and "no pool" in either.call("run", "--pool", "big", "--", "true", status=1).stderr
    apply(wanted)
    assert [(node["pool"], node["gpus"]) for node in either.json("nodes")] == [("default", 8), ("big", 4)]
    assert either.out("run", "--pool", "big", "--gpus", 4, "--", "printenv", "TROUPE_NODE") == "n2\n"
    assert "Nothing differs" in apply(wanted).stderr


def test_apply_adds_and_removes_local_nodes_for_good(cluster):
    cluster.call("apply", "-", input=b"nodes: [{name: n2}, {name: extra, gpus: 2}]")
    assert cluster.out("run", "--exclude", "n2", "--", "printenv", "TROUPE_NODE") == "extra\n"
    cluster.call("admin", "cordon", "n2")
    cluster.kill()
    assert [(node["name"], node["status"]) for node in cluster.up().json("nodes")] == [
        ("extra", "Ready"), ("n2", "Cordoned")]


def test_a_restored_cluster_repeats_nothing_and_kills_nothing(site):
    site.open_up().agent("n1")
    site.call("run", "--", "echo", "history")
    staying = site.reach(site.submit(f"{gate('end')}; echo late", "--gpus", 2), "Running")
    ending = site.reach(site.submit(f"echo >> ran; {gate('go')}", "--gpus", 6), "Running")["id"]
    queued = site.reach(site.submit("echo >> ran", "--gpus", 6), "Queued")["id"]
    site.call("admin", "backup", "backup")
    assert "not empty" in site.call("admin", "backup", "backup", status=1).stderr
    site.open("go")
    site.call("wait", ending, queued)
    unknown = site.reach(site.submit("exec sleep 600", "--gpus", 4), "Running")
    until(lambda: len(site.admin("actors", "--kind", "replica")) == 2)
    site.end()
    for part in ("store", "keys", "logs"):
        assert f"already has {part}/" in site.call("admin", "restore", "backup", status=1).stderr
        shutil.rmtree(site.home / part)

    assert site.admin("restore", "backup")["unfinished_tasks"] == 3
    site.restart()
    for task in (ending, queued):
        assert site.await_task(task, substatus="Held")["reason"] == "Restored"
    node = site.await_node("n1", "Ready")
    until(lambda: site.free_gpus() == [2])
    assert [(stray["task"], stray["spared"]) for stray in node["strays"]] == [(unknown["id"], True)]
    site.await_task(staying["id"], replicas=staying["replicas"])
    assert site.out("logs", 1) == "history\n"
    assert site.finish(site.submit("true"))["id"] > 1_000_000
    assert alive(unknown["replicas"][0]["pid"]) and len(site.lines("ran")) == 2

    site.open("end")
    assert site.out("logs", staying["id"], "-f") == "late\n"
    site.call("admin", "drain", "n1", "--deadline", 0)
    site.await_node("n1", "Cordoned")
    site.call("admin", "uncordon", "n1")
    site.call("release", ending)
    assert site.finish(ending)["status"] == "Succeeded" and len(site.lines("ran")) == 3
    assert site.admin("verify") == {"ok": True, "tasks": 5, "problems": []}


@pytest.mark.parametrize("lost", ["backup.json", "keys/authority.pem", "logs/1/1.0.1.0.log", "store/CURRENT"])
def test_a_backup_that_lacks_a_file_is_neither_passed_nor_restored(site, lost):
    site.open_up().agent("n1")
    site.call("run", "--", "echo", "history")
    site.call("admin", "backup", "backup")
    assert site.admin("verify", "backup")["ok"]
    assert "is a backup" in site.daemon("backup").start(*site.words[:2], "127.0.0.1:0", *site.words[3:]).refusal()
    (site.folder / "backup" / lost).unlink()
    site.call("admin", "verify", "backup", status=1)
    site.daemon("fresh").call("admin", "restore", "backup", status=1)
    assert not (site.folder / "fresh/store").exists()


def test_a_store_without_its_write_ahead_log_is_refused(site):
    site.open_up().submit("true")
    site.end(signal.SIGTERM)
    for file in site.home.glob("store/*.log"):
        file.unlink()
    assert "write-ahead log is missing" in site.start().refusal()
    assert not site.admin("verify", status=1)["ok"]


def test_a_controllers_store_of_format_1_opens_whole(site):
    with tarfile.open(ROOT / "tests/fixtures/controller-store-format-1.tar.gz") as archive:
        archive.extractall(site.folder / "fixture")
    site.open_up().end()
    shutil.rmtree(site.home / "store")
    (site.folder / "fixture/store").rename(site.home / "store")
    status = site.restart().json("status")
    assert (status["cluster"], status["login_machines"]) == ("lab", ["door"])
    assert [(node["name"], node["gpus"]) for node in site.json("nodes")] == [("n1", 8)]
    assert [attempt["kind"] for attempt in site.show(1)["attempts"]] == ["initial", "restart", "resubmit"]
    assert site.show(2)["substatus"] == "Held"
    assert [(token["user"], bool(token["revoked_at"])) for token in site.admin("tokens")] == [
        (None, True), ("ana", True)]
    assert site.admin("verify")["ok"]


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.parametrize("pattern", ["*.sst", "*.log", "MANIFEST-*", "CURRENT"])
def test_a_corrupt_store_is_refused_by_name_and_left_untouched(site, pattern):
    for _ in range(2):
        site.open_up()
        for _ in range(5):
            site.submit("true")
        site.end()
    assert site.admin("verify")["tasks"] == 10
    # Each of them, since a kill may leave a file that the store no longer uses, or does not use yet.
    for victim in (site.home / "store").glob(pattern):
        with open(victim, "r+b") as file:
            file.seek(min(victim.stat().st_size // 3, 300))
            file.write(b"\xa5" * 16)
    before = contents(site.home / "store")
    assert str(site.home / "store") in site.start().refusal()
    site.call("admin", "verify", status=1)
    assert contents(site.home / "store") == before
