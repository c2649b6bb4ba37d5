import json
import os
import signal
from datetime import datetime
from pathlib import Path

import pytest
from harness import BINARY, until

PYTHON = "/usr/bin/python3"
PRELUDE = """
import os, sys, time
rank, attempt = int(os.environ["TROUPE_REPLICA"]), int(os.environ["TROUPE_ATTEMPT"])
def say(line): print(line, flush=True)
def during(seconds):
    end = time.monotonic() + seconds
    while time.monotonic() < end: yield
"""


def train(cluster, program, timeout=2, restarts=0, **keys):
    tolerance = timeout and {"restarts": restarts, "resubmits": 0, "hang_timeout": timeout}
    task = {"command": [PYTHON, "-c", PRELUDE + program], "fault_tolerance": tolerance or False, **keys}
    return cluster.submit_file(json.dumps(task))


def events(cluster, task):
    return {event["reason"]: event for event in cluster.json("events", task)}


def test_ranks_that_spin_and_warn_are_restarted_and_the_one_that_differs_is_named(cluster):
    task = train(cluster, """
for step in range(3 * attempt, 3 * attempt + 3):
    if rank == 0: say(f"step {step} loss 0.25")
if attempt == 1:
    import signal; signal.signal(signal.SIGTERM, signal.SIG_IGN)
    if rank == 1: time.sleep(600)
    while True:
        say(f"{time.time()} WARNING: slow link, {os.urandom(1)[0]} ms")
        for _ in during(0.1): pass
""", restarts=1, replicas=2, resources={"gpus": 8}, grace="10m")
    shown = cluster.finish(task)
    first, second = shown["attempts"]
    assert (shown["status"], second["kind"]) == ("Succeeded", "restart")
    assert (first["reason"], first["replica"], first["node"]) == ("Hang", 1, "n2")
    assert [(each["progress"]["first_step"], each["progress"]["step"]) for each in (first, second)] == [(3, 5), (6, 8)]
    assert "step 8, loss 0.25" in cluster.out("show", task)
    ended, moved = events(cluster, task)["Ending"]["time"], first["progress"]["progress_at"]
    assert (datetime.fromisoformat(ended) - datetime.fromisoformat(moved)).total_seconds() > 1.9


def test_silence_is_a_hang_only_with_no_work_going_on(cluster):
    saving = train(cluster, """
say("step 1"); os.mkdir("ckpt")
with open("ckpt/weights", "wb", buffering=0) as file:
    for _ in during(5): file.write(b"x"); time.sleep(0.2)
""", output="ckpt")
    writing = train(cluster, """
say("step 1")
with open("elsewhere", "wb", buffering=0) as file:
    for _ in during(5): file.write(bytes(1 << 19)); time.sleep(0.1)
""")
    computing = train(cluster, "for _ in during(5): pass")
    own_format = train(cluster, """
for count, _ in enumerate(during(5)): say(f"warning: it {count} l=0.5"); time.sleep(0.1)
""", progress_pattern=r"it (?P<step>\d+) l=(?P<loss>\S+)")
    idle = train(cluster, "say('step 1'); time.sleep(600)", output="unused")
    for task in saving, writing, computing, own_format:
        assert cluster.finish(task)["status"] == "Succeeded"
        assert "Stalled" not in events(cluster, task)
    assert cluster.show(saving)["progress"]["checkpoint_at"]
    shown, why = cluster.finish(idle), cluster.json("why", idle)
    assert (shown["status"], shown["reason"], shown["progress"]["checkpoint_at"]) == ("Failed", "Hang", None)
    assert (why["stage"], why["replica"], why["last_lines"]) == ("program", 0, ["step 1"])
    until(lambda: cluster.json("admin", "inspect", "sampler/n1")["state"]["sampling"] == "false")


def test_a_stopped_rank_shows_as_stalled_without_fault_tolerance_until_it_goes_on(cluster):
    spy = cluster.folder / "py-spy"
    spy.write_text('#!/bin/sh\necho "stack of $4"\n')
    spy.chmod(0o755)
    task = train(cluster, "for step, _ in enumerate(during(600)): say(f'step {step}'); time.sleep(0.1)",
                 timeout=None, replicas=2, env={"PATH": f"{cluster.folder}:/usr/bin:/bin"})
    pids = [replica["pid"] for replica in cluster.reach(task, "Running")["replicas"]]
    os.kill(pids[1], signal.SIGSTOP)
    until(lambda: cluster.show(task)["substatus"] == "Stalled")
    why = cluster.json("why", task)
    assert (why["reason"], why["replica"]) == ("Hang", 1) and "stopped by a signal" in why["message"]
    assert why["stacks"] == [{"replica": rank, "lines": [f"stack of {pids[rank]}"]} for rank in (1, 0)]
    os.kill(pids[1], signal.SIGCONT)
    until(lambda: cluster.show(task)["substatus"] is None)
    assert {"Stalled", "Progressing"} < set(events(cluster, task))


@pytest.mark.parametrize("replicas", [2, 3])
def test_a_collective_timeout_is_blamed_on_the_silent_rank(cluster, replicas):
    task = train(cluster, """
import datetime, torch, torch.distributed as dist
dist.init_process_group("gloo")
group = dist.new_group(timeout=datetime.timedelta(seconds=4 if rank == 0 else 600))
for step in range(1, 9):
    if rank == 1 and step == 5: time.sleep(600)
    dist.all_reduce(torch.ones(1), group=group)
    if rank == 0: say(f"step {step}")
""", timeout=None, replicas=replicas, type="pytorch")
    shown = cluster.finish(task)
    assert (shown["reason"], cluster.json("why", task)["replica"]) == ("Hang", 1), shown["message"]
    assert "as a consequence, replica 0 timed out" in shown["message"]
    assert [replica["reason"] for replica in shown["replicas"][:2]] == ["PeerFailed", "Hang"]


def test_a_busy_gpu_is_work(troupe):
    for name, number in (("count", 2), ("0.percent", 90)):
        (troupe.folder / name).write_text(str(number))
    troupe.env.update(STAND_IN_GPUS=str(troupe.folder), LD_LIBRARY_PATH=str(Path(BINARY).parent / "tests/nvml"))
    troupe.up("--cpus", 4)
    busy, idle = (troupe.submit("exec sleep 600", "--gpus", 1, "--restarts", 0, "--hang-timeout", timeout)
                  for timeout in (1, 3))
    assert troupe.finish(idle)["reason"] == "Hang"
    shown = troupe.show(busy)
    assert (shown["status"], shown["substatus"], shown["replicas"][0]["gpus"]) == ("Running", None, [0])


def test_a_hang_behind_a_flood_of_warnings_is_found_by_a_restarted_agent(site):
    site.open_up()
    agent = site.agent("n1")
    task = site.submit("echo step 7; while :; do yes 'WARNING: no data' | head -n 9000; sleep 0.05; done",
                       "--restarts", 0, "--hang-timeout", 4)
    site.reach(task, "Running")
    agent.end()
    site.agent("n1")
    shown = site.finish(task)
    assert (shown["reason"], shown["progress"]["step"]) == ("Hang", 7)
