"""What replicas use, as `metrics` and `top` show it."""

import csv
import io
import json
import os
import socket
import sys
import threading
import urllib.request
from pathlib import Path

import pytest

from harness import BINARY, ROOT, gate, until

QUICK = "metrics: {interval: 1s}\n"


@pytest.fixture
def quick(troupe):
    (troupe.folder / "cluster.yaml").write_text(QUICK)
    return troupe.up("--config", "cluster.yaml", "--nodes", 2, "--gpus", 2, "--cpus", 8)


def series(cluster, task, *words):
    return {each["metric"]: each for each in cluster.json("metrics", task, *words)["series"]}


def known(each):
    return [point["average"] for point in each["points"] if point["average"] is not None]


@pytest.fixture
def sink():
    """The port of a server that reads all that it is sent."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        def drain():
            with server.accept()[0] as connection:
                while connection.recv(1 << 20):
                    pass
        threading.Thread(target=drain, daemon=True).start()
        yield server.getsockname()[1]


BURNER = """
import os, socket, sys
held = b"x" * (200 << 20)
peer = socket.socket()
if sys.argv[2] == "lasting":
    peer.connect(("127.0.0.1", int(sys.argv[1])))
while not os.path.exists("send"):
    pass
if sys.argv[2] == "brief":
    peer.connect(("127.0.0.1", int(sys.argv[1])))
peer.sendall(b"y" * 50_000_000)
peer.close()
while not os.path.exists("end"):
    pass
"""


@pytest.mark.parametrize("connection", ["lasting", "brief"])
def test_a_replica_that_burns_a_core_holds_200_mib_and_sends_50_mb_is_reported_within_a_tenth(site, sink, connection):
    """Root counts packets. In a user namespace the agent cannot, and follows connections."""
    if connection == "brief" and (os.geteuid() != 0 or " cgroup2 " not in Path("/proc/mounts").read_text()):
        pytest.skip("only root counts packets, and only with control groups of version 2")
    unprivileged = ["unshare", "--map-current-user", BINARY] if connection == "lasting" else None
    site.open_up(QUICK).agent("n1", prefix=unprivileged)
    task = int(site.out("submit", "--", "/usr/bin/python3", "-S", "-c", BURNER, sink, connection))
    pid = site.reach(task, "Running")["replicas"][0]["pid"]
    until(lambda: series(site, task)["memory"]["last"])
    site.open("send")

    def sampled():
        # Each look takes CPU time from the replica, so this waits inside the controller.
        site.call("wait", task, "--timeout", "2s", status=124)
        return len(known(series(site, task)["cpu"])) >= 8
    until(sampled)
    waited = int(Path(f"/proc/{pid}/schedstat").read_text().split()[1]) / 1e9
    site.open("end")
    site.finish(task)

    used = series(site, task)
    seconds = used["cpu"]["total"] / used["cpu"]["average"]
    # On a busy machine it gets less than the core that it asks for, and the kernel says how much less.
    assert 0.9 * (1 - waited / seconds) <= used["cpu"]["average"] <= 1.1
    assert used["memory"]["maximum"] == pytest.approx(200 << 20, rel=0.1)
    assert used["memory"]["last"] == pytest.approx(200 << 20, rel=0.1)
    assert used["network_sent"]["total"] == pytest.approx(50e6, rel=0.1)
    assert used["network_received"]["total"] < 500_000


def test_without_root_a_server_has_the_traffic_of_connections_that_were_never_seen_open(troupe):
    troupe.prefix = ["unshare", "--map-current-user", BINARY]
    (troupe.folder / "cluster.yaml").write_text(QUICK)
    (troupe.folder / "file").write_bytes(b"x" * 1_000_000)
    troupe.up("--config", "cluster.yaml")
    task = troupe.submit_file("{command: /usr/bin/python3 -m http.server -b 127.0.0.1 $TROUPE_PORT_P, ports: {p: 0}}")
    until(lambda: "Serving" in troupe.out("logs", task))
    samples = len(known(series(troupe, task)["memory"]))
    until(lambda: len(known(series(troupe, task)["memory"])) > samples + 2)
    port = troupe.show(task)["replicas"][0]["ports"]["p"]
    for _ in range(20):
        with urllib.request.urlopen(f"http://127.0.0.1:{port}/file") as reply:
            reply.read()
    until(lambda: series(troupe, task)["network_sent"]["total"] == pytest.approx(20e6, rel=0.1))


def test_memory_that_processes_share_counts_once_and_disk_writes_are_counted(quick):
    script = ("import os, signal\nheld = b'x' * (200 << 20)\nwith open('file', 'wb') as f: f.write(held[:30 << 20])\n"
              "os.fork(); os.fork(); signal.pause()")
    task = int(quick.out("submit", "--", "/usr/bin/python3", "-S", "-c", script))
    until(lambda: len(known(used := series(quick, task)["memory"])) > 2 and 190 << 20 < used["last"] < 220 << 20)
    pid = quick.show(task)["replicas"][0]["pid"]
    written = int(dict(line.split(": ") for line in Path(f"/proc/{pid}/io").read_text().splitlines())["write_bytes"])
    assert series(quick, task)["disk_written"]["total"] == pytest.approx(written, rel=0.1, abs=1 << 16)


def test_steps_loss_and_checkpoints_are_kept_and_what_was_not_measured_is_unknown(quick):
    (quick.folder / "out").mkdir()
    task = quick.submit_file(json.dumps({"replicas": 2, "resources": {"gpus": 1}, "output": "out", "command": (
        "touch out/ckpt; i=0; until [ -e end ]; do i=$((i+1)); echo step $i loss -2.5; sleep 0.1; done;"
        "echo step 100000 loss nan")}))
    until(lambda: (used := series(quick, task))["step_rate"]["last"] and used["checkpoint_age"]["last"])
    used = series(quick, task)
    assert used["loss"]["average"] == -2.5 and 1 < used["step_rate"]["last"] <= 12
    assert [used[name][key] for name in ("gpu_utilisation", "gpu_memory") for key in ("average", "last")] == [None] * 4
    quick.open("end")
    quick.finish(task)
    until(lambda: series(quick, task)["step"]["last"] == 100000)
    quick.kill()
    quick.up()

    whole = quick.json("metrics", task)
    loss = series(quick, task)["loss"]
    assert whole["checkpoint_at"] and (loss["last"], loss["maximum"], known(loss)[0]) == ("NaN", -2.5, -2.5)
    each = quick.json("metrics", task, "--by", "replica", "--metric", "memory")["series"]
    assert [one["replica"] for one in each] == [0, 1]
    assert sum(one["average"] for one in each) == pytest.approx(series(quick, task)["memory"]["average"], rel=1e-3)

    rows = list(csv.DictReader(io.StringIO(quick.out("metrics", task, "--csv", "--metric", "loss"))))
    assert [row["average"] for row in rows if row["average"]] == [str(value) for value in known(loss)]
    table = {line.split()[0]: line for line in quick.out("metrics", task).splitlines() if line}
    assert "—" in table["gpu_utilisation"] and "NaN" in table["loss"] and "█" in table["memory"]
    assert "┤" in quick.out("metrics", task, "--metric", "step")


def test_a_range_is_bounded_and_bad_queries_say_what_is_wrong(quick):
    task = quick.submit(gate("never"))
    until(lambda: series(quick, task)["memory"]["last"])
    ages = ("--since", "1970-01-02", "--until", "9999-01-01")
    assert len(series(quick, task, *ages, "--points", 1000)["memory"]["points"]) <= 1000
    assert series(quick, task, "--until", "2001-01-01")["memory"]["average"] is None
    for words, hint in ((["--points", 1001], "limit of 1000"), (["--metric", "los"], '"loss"'),
                        (["--since", "1h", "--until", "2h"], "later than"), (["--by", "node"], "replica")):
        assert hint in quick.call("metrics", task, *words, status=2).stderr
    assert "no replica 1" in quick.call("metrics", task, "--replica", 1, status=1).stderr
    assert "from 1s to 20s" in quick.call("apply", "-", input=b"metrics: {interval: 1h}", status=2).stderr


def test_top_flags_a_task_that_leaves_gpus_idle_and_says_why(troupe):
    cards = troupe.folder / "cards"
    cards.mkdir()
    for name, content in {"count": 4, "0.percent": 50, "1.percent": 0, "2.percent": 90, "3.percent": 0}.items():
        (cards / name).write_text(str(content))
    troupe.env.update(STAND_IN_GPUS=str(cards), LD_LIBRARY_PATH=str(Path(BINARY).parent / "tests/nvml"))
    (troupe.folder / "cluster.yaml").write_text(QUICK)
    troupe.up("--config", "cluster.yaml", "--cpus", 8)
    tasks = []
    for name, gpus, kind in (("half", 2, "pytorch"), ("busy", 1, "pytorch"), ("silent", 1, "command")):
        tasks.append(troupe.submit("sleep 600", "--name", name, "--gpus", gpus, "--type", kind))
        troupe.reach(tasks[-1], "Running")

    def top(*words):
        return troupe.json("top", "--low-for", "3s", *words)

    def names(*words):
        return [task["name"] for task in top(*words)]

    until(lambda: names("--low", "--sort", "wasted") == ["half", "silent"])
    assert [(task["gpu_utilisation"], task["low"] and task["low"]["cause"]) for task in top()] == [
        (0, "NotTraining"), (90, None), (25, "OversizedSpec")]
    assert 0 < top()[2]["low"]["wasted_gpu_hours"] < 1.5 * 120 / 3600
    assert [top("--name", "HALF", "--statistic", each)[0]["gpu_utilisation"] for each in ("minimum", "maximum")] == [
        0, 50]
    assert names("--sort", "gpu_utilisation") == ["busy", "half", "silent"] and names("--type", "command") == ["silent"]
    assert names("--sort", "name", "--reverse", "--limit", 2) == ["silent", "half"]
    cursor = troupe.call("top", "--sort", "name", "--limit", 1).stderr.split("--cursor ")[1].split()[0]
    assert names("--sort", "name", "--cursor", cursor) == ["half", "silent"]
    assert "leaves 1 of its 2 GPUs unused" in troupe.out("top", "--low-for", "3s")
    by_gpu = troupe.json("metrics", tasks[0], "--by", "gpu", "--metric", "gpu_utilisation")["series"]
    assert [(each["gpu"], each["average"]) for each in by_gpu] == [(0, 50), (1, 0)]
    assert troupe.json("report")["pools"][0]["now"]["gpu_utilisation"] == 35


def test_a_service_has_trends_of_its_requests_readiness_and_restarts(quick):
    example = (ROOT / "examples/service/task.yaml").read_text().replace("examples/", f"{ROOT}/examples/")
    task = quick.submit_file(example)
    until(lambda: series(quick, task)["ready"]["last"] == 2)
    until(lambda: all(each["last"] == 0 for each in quick.json(
        "metrics", task, "--by", "replica", "--metric", "request_rate")["series"]))
    first, second = quick.show(task)["replicas"]
    for _ in range(40):
        urllib.request.urlopen(f"http://{first['address']}:{first['ports']['http']}/factors/360").close()
    until(lambda: series(quick, task)["request_rate"]["total"] == pytest.approx(40, rel=0.01))
    os.kill(second["pid"], 9)
    until(lambda: (used := series(quick, task))["restarts"]["last"] == 1 and used["ready"]["last"] == 2)

    (service,) = quick.json("report", "services")
    used = {each["metric"]: each for each in service["series"]}
    assert (used["ready"]["minimum"], used["error_rate"]["total"]) == (0, 0) and used["network_sent"]["total"] > 4000
    assert 0 < used["latency"]["average"] < 10 and used["latency_p95"]["average"] > 0
    assert "request_rate" in quick.out("report", "services") and quick.json("report", "services", "--name", "x") == []
    assert quick.show(int(quick.out("clone", task)))["configuration"]["metrics"] == "http/metrics"


@pytest.mark.parametrize("answer", ["b''", "os.urandom(9000)", r"b'HTTP/1.1 200 OK\r\n\r\n' + b'x{' * (9 << 20)"])
def test_a_garbage_metrics_page_leaves_only_its_own_figures_unknown(quick, answer):
    script = ("import os, socket\nserver = socket.create_server(('', int(os.environ['TROUPE_PORT_P'])))\nheld = []\n"
              "while True:\n held.append(server.accept()[0]); print('asked', flush=True)\n"
              f" try: held[-1].sendall({answer})\n except OSError: pass")
    task = quick.submit_file(json.dumps({"type": "service", "command": [sys.executable, "-c", script],
                                         "ports": {"p": 0}, "metrics": {}, "health_check": {}}))
    until(lambda: "asked" in quick.out("logs", task) and len(known(series(quick, task)["memory"])) > 2)
    assert series(quick, task)["request_rate"]["average"] is None
    assert quick.show(task)["configuration"]["health_check"]["port"] == "p"
    assert "one of `ports`" in quick.call("submit", "-", input=b"{command: a, metrics: {port: b}}", status=2).stderr
