"""Agents that find Slurm's variables. tests/slurm has them inside real jobs."""

import os
import signal
import time
from datetime import datetime
from pathlib import Path

import pytest

from harness import BINARY, alive, until

STUBBORN = "trap 'echo warned >> heard' TERM; echo $$ > pid; while :; do sleep 0.05; done"


def lodger(site, *words, node="gpu1", lasts=3600, left=None, prefix=None, **variables):
    """With `left`, the job began a while ago."""
    agent = site.daemon(f"{node}-{len(site.daemons)}", prefix)
    agent.end_time = int(time.time()) + (lasts if left is None else left)
    agent.env.update({"SLURM_JOB_ID": "7", "SLURMD_NODENAME": node, "SLURM_CPUS_ON_NODE": "4",
                      "CUDA_VISIBLE_DEVICES": "", "SLURM_JOB_END_TIME": str(agent.end_time),
                      "SLURM_JOB_START_TIME": str(agent.end_time - lasts), "TROUPE_JOIN_TOKEN": site.join_token,
                      **variables})
    return agent.start("agent", "--join", site.listen, *words)


def leaves_at(node):
    return datetime.fromisoformat(node["leaves_at"]).timestamp()


@pytest.fixture
def head(site):
    site.open_up()
    site.join_token = site.token()
    return site


@pytest.mark.parametrize("variables, words, cpus, memory, gpus", [
    ({"SLURM_MEM_PER_NODE": "2048", "CUDA_VISIBLE_DEVICES": "2,5"}, (), 4, 2048, [2, 5]),
    ({"SLURM_MEM_PER_CPU": "100", "SLURM_CPUS_ON_NODE": "", "SLURM_JOB_CPUS_PER_NODE": "72(x2),36",
      "SLURM_NODEID": "2", "CUDA_VISIBLE_DEVICES": "NoDevFiles"}, (), 36, 3600, []),
    ({"SLURM_MEM_PER_GPU": "1G", "SLURM_GPUS_ON_NODE": "3"}, (), 4, 3072, [0, 1, 2]),
    ({"SLURM_MEM_PER_NODE": "2048", "CUDA_VISIBLE_DEVICES": "2,5"}, ("--cpus", 9, "--memory", "1Gi", "--gpus", 1),
     9, 1024, [2])])
def test_a_node_has_the_allocations_sizes_unless_options_say_otherwise(head, variables, words, cpus, memory, gpus):
    agent = lodger(head, *words, **variables)
    node = head.await_node("gpu1-7", "Ready")
    assert (node["cpus"], node["memory"], node["gpu_ids"]) == (cpus, memory << 20, gpus)
    assert leaves_at(node) == agent.end_time - 60 and "gpu1-7: it leaves at" in head.out("nodes")


def test_of_real_cards_it_offers_only_the_allocations(head):
    (head.folder / "count").write_text("3")
    cards = {"STAND_IN_GPUS": str(head.folder), "LD_LIBRARY_PATH": str(Path(BINARY).parent / "tests/nvml")}
    lodger(head, CUDA_VISIBLE_DEVICES="1", **cards)
    lodger(head, node="cpu1", **cards)
    assert [head.await_node("gpu1-7", "Ready")[key] for key in ("gpu_ids", "simulated")] == [[1], False]
    assert head.await_node("cpu1-7", "Ready")["gpus"] == 0


def test_only_a_task_that_ends_in_time_is_placed_there(head):
    lodger(head)
    head.await_node("gpu1-7", "Ready")
    long = head.submit("true", "--time-limit", "2h")
    head.call("run", "--time-limit", "30m", "--", "true")
    head.call("run", "--", "true")
    assert head.show(long)["status"] == "Queued" and "could outlast" in head.out("why", long)

    head.agent("lasting")
    assert head.finish(long)["replicas"][0]["node"] == "lasting"
    assert head.out("run", "--", "sh", "-c", "echo $TROUPE_NODE") == "lasting\n"


def test_it_drains_and_leaves_before_the_end_and_its_task_goes_on_elsewhere(head):
    agent = lodger(head, left=66)
    head.await_node("gpu1-7", "Ready")
    task = head.submit("[ $TROUPE_NODE = gpu2-7 ] || sleep 600", "--resubmits", 1)
    assert head.reach(task, "Running")["replicas"][0]["node"] == "gpu1-7"
    lodger(head, node="gpu2")
    assert agent.process.wait(120) == 0 and agent.end_time - 60 <= time.time() < agent.end_time
    assert "has left." in agent.output.read_text() and not list(agent.home.iterdir()) and not agent.processes()
    assert head.finish(task)["status"] == "Succeeded" and "it was evicted" in head.out("events", task)
    until(lambda: not head.node("gpu1-7"))


def test_sigterm_evicts_at_once_and_a_requeued_job_joins_again(head):
    agent = lodger(head)
    head.await_node("gpu1-7", "Ready")
    task = head.submit("trap 'echo saved; exit 1' TERM; touch begun; sleep 600 & wait")
    until((head.folder / "begun").exists)
    assert agent.end(signal.SIGTERM) == 0 and "has left." in agent.output.read_text() and not agent.processes()
    assert head.finish(task)["reason"] == "Evicted" and head.out("logs", task) == "saved\n"
    until(lambda: not head.node("gpu1-7"))

    lodger(head)
    head.await_node("gpu1-7", "Ready")
    head.call("run", "--", "true")


def test_a_replica_that_slurm_signals_too_has_neither_failed_nor_succeeded(head):
    agent = lodger(head)
    task = head.submit("trap 'exit 0' TERM; echo $$ > pid; while :; do sleep 0.01; done")
    pid = int(until(lambda: head.lines("pid"))[0])
    head.reach(task, "Running")
    os.kill(pid, signal.SIGTERM)
    assert agent.end(signal.SIGTERM) == 0 and head.finish(task)["reason"] == "Evicted"


def test_it_leaves_in_time_without_its_controller(head):
    agent = lodger(head, lasts=16, left=12)
    head.await_node("gpu1-7", "Ready")
    head.submit(STUBBORN, "--grace", "1h")
    pid = until(lambda: head.lines("pid"))[0]
    head.end()
    assert agent.process.wait(120) == 0 and "without word from the controller" in agent.output.read_text()
    assert head.lines("heard") and not alive(pid) and not agent.processes()


def test_without_troupe_home_it_has_a_private_folder_and_outlives_a_crash(head):
    temporary = head.folder / "tmp"
    temporary.mkdir()
    agent = lodger(head, prefix=["env", "-u", "TROUPE_HOME", BINARY], TMPDIR=str(temporary))
    head.await_node("gpu1-7", "Ready")
    [agent.home] = temporary.iterdir()
    assert agent.home.stat().st_mode & 0o077 == 0
    agent.end()
    agent.start().says("has joined")
    assert agent.end(signal.SIGTERM) == 0 and not list(temporary.iterdir())

    agent.home.symlink_to(head.folder)
    assert "not a folder of yours alone" in agent.start().refusal()
    agent.home.unlink()


def test_what_is_no_first_process_of_a_usable_job(head):
    assert lodger(head, SLURM_LOCALID="1").process.wait(120) == 0
    assert "too soon" in lodger(head, left=30).refusal()
    assert 'SLURM_CPUS_ON_NODE: "many"' in lodger(head, SLURM_CPUS_ON_NODE="many").refusal()
    assert "--gpu-ids" in lodger(head, CUDA_VISIBLE_DEVICES="MIG-1234").refusal()
    assert head.json("nodes") == []

    lodger(head, "--name", "inner", TROUPE_TASK="3")
    assert head.await_node("inner", "Ready")["leaves_at"] is None
    lodger(head, SLURM_JOB_END_TIME="", PATH="/nowhere").says("the end of job 7 is unknown")
    assert head.await_node("gpu1-7", "Ready")["leaves_at"] is None
