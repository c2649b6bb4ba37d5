"""Many agents and many submissions. Their speed is for tools/bench."""

import contextlib
import csv
import json
import select
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timezone
from pathlib import Path

import api
from harness import until


def simulate(site, count):
    fleet = site.daemon("fleet")
    fleet.start("sim", "agents", "--join", site.listen, "--token", site.token(), "--count", count)
    fleet.says(f"{count} simulated agents joined")
    until(lambda: site.json("status")["ready_nodes"] == count)
    return fleet


def test_simulated_agents_run_a_wide_gang_through_a_crash_of_a_replica_and_of_the_controller(site):
    fleet = simulate(site.open_up(), 40)
    task = site.out("submit", "--replicas", 320, "--gpus", 1, "--restarts", 1, "--", "crash",
                    datetime.now(timezone.utc).isoformat()).strip()
    shown = until(lambda: (shown := site.show(task))["attempts"][1:] and shown["status"] == "Running" and shown)
    assert [(each["kind"], each["replica"]) for each in shown["attempts"]] == [("initial", 0), ("restart", None)]
    assert len({(each["node"], each["gpus"][0]) for each in shown["replicas"]}) == 320
    site.end()
    site.restart().call("stop", task)
    assert {each["status"] for each in site.reach(task, "Stopped")["replicas"]} == {"Stopped"}
    site.call("run", "--replicas", 40, "--gpus", 8, "--", "sleep", "0.1")
    assert fleet.end(signal.SIGTERM) == 0
    assert "already joined as sim" in site.daemon("again").start(*fleet.words).refusal()


def test_a_flood_of_submissions_is_put_off_and_all_that_was_acknowledged_is_kept(site):
    ana = site.open_up().holder("ana")
    batch, refusals, kept = {"tasks": [{"command": "true", "resources": {"gpus": 1}}] * 1000}, [], []

    def flood():
        while not refusals:
            response = api.begin(ana, "POST", "/api/v1/task-batches", batch)
            reply = api.finish(response)
            if response.status == 201:
                kept.extend(str(task["id"]) for task in reply)
            else:
                refusals.append((response.status, response.getheader("Retry-After"), reply["detail"]))

    with ThreadPoolExecutor(8) as clients:
        for client in [clients.submit(flood) for _ in range(8)]:
            client.result()
    assert all(each[:2] == (429, "1") and "nothing was submitted" in each[2] for each in refusals)
    kept.append(site.out("submit", "--", "true", env=ana).strip())
    site.end()
    assert sorted(site.restart().out("ls", "--all", "--limit", 0, "--columns", "id").split()[1:]) == sorted(kept)


def test_large_bodies_under_way_are_bounded_for_each_user(site):
    site.open_up()
    size = 30 << 20
    large = json.dumps({"tasks": [{"command": "true"}]}).ljust(size)
    with contextlib.ExitStack() as stack:
        senders = [stack.enter_context(socket.socket(socket.AF_UNIX)) for _ in range(5)]
        for sender in senders:
            sender.connect(str(site.home / "api.sock"))
            with contextlib.suppress(ConnectionError):
                sender.sendall(f"POST /api/v1/task-batches HTTP/1.1\r\nContent-Length: {size}\r\n\r\n".encode())
                sender.sendall(b" " * (size - 1))
        refused = until(lambda: select.select(senders, [], [], 0)[0])
        assert len(refused) == 1 and refused[0].recv(4096).startswith(b"HTTP/1.1 429")
        response = api.begin(site.holder("ana"), "POST", "/api/v1/task-batches", large)
        assert api.finish(response) and response.status == 201
    until(lambda: site.http("POST", "/api/v1/task-batches", large)[0] == 201)


def test_the_table_of_tasks_says_what_the_json_does(cluster):
    cluster.finish(cluster.submit("exit 3", "--label", "stage=sft", "--replicas", 2, "--gpus", 0.5))
    cluster.out("run", "--array", "1-30", "--", "true")  # So many that some would round differently.
    cluster.call("submit", "-", input=b"---\ncommand: x\nresources: {gpus: 9}\nclass: spot\n" * 600)
    until(lambda: cluster.json("status")["tasks"]["Queued"] == 600)
    words = ("ls", "--limit", 0, "--csv", "--columns", "id,name,owner,project,pool,status,priority,spec,type,class",
             "--columns", "replicas,gpus,labels,created,updated,ran,reason")
    rows = list(csv.reader(cluster.out(*words).splitlines()))
    # Several clusters are asked for JSON.
    assert rows == [row[1:] for row in csv.reader(cluster.out(*words, "--all-contexts").splitlines())]
    assert len(rows) == 633 and rows[-1][10:13] + rows[-1][-1:] == ["2", "1", "stage=sft", "ExitCode 3"]
    assert "--cursor" in cluster.call("ls", "--limit", 300).stderr


def test_a_daemon_keeps_its_name_and_its_users_own_preloaded_library(site):
    site.env["LD_PRELOAD"] = "libanl.so.1"
    site.env["ASAN_OPTIONS"] = "verify_asan_link_order=0"
    process = Path(f"/proc/{site.open_up().process.pid}")
    assert (process / "comm").read_text() == "troupe\n"
    assert site.env["LD_PRELOAD"] in (process / "maps").read_text()
