import os
import re
import signal

from harness import ROOT, alive, gate, until
from site_harness import frozen

APPEND = "while :; do echo $TROUPE_ATTEMPT >> shared; sleep 0.02; done"


def three_hosts(site, network, config):
    site.open_up(config, listen="192.0.2.1:7421")
    # Tasks go to n1 first, which is on a host apart from the controller.
    return [site.agent(f"n{number}", prefix=network.prefix(4 - number)) for number in (1, 2, 3)]


def test_training_across_three_hosts_survives_a_killed_controller_a_killed_agent_and_a_cut(site, network):
    agents = three_hosts(site, network, "{}")
    task = int(site.out("submit", ROOT / "examples/spirals/task.yaml", "--workdir", ROOT, "--replicas", 3, "--gpus", 8,
                        "--resubmits", 1, "--env", f"CHECKPOINT_DIR={site.folder}", "--env", "STEPS=3000"))
    until(lambda: "step 50/" in site.out("logs", task))
    before = site.show(task)
    assert [site.node(replica["node"])["address"] for replica in before["replicas"]] == [
        "192.0.2.3", "192.0.2.2", "192.0.2.1"]

    network.cut(3)
    site.await_task(task, substatus="NodeUnreachable")
    site.end()
    agents[1].end()
    checkpoint = site.folder / "spirals.pt"
    saved = checkpoint.stat().st_mtime_ns
    network.heal(3)
    until(lambda: checkpoint.stat().st_mtime_ns != saved)
    site.restart()
    agents[1].start()

    after = site.finish(task)
    assert (after["status"], len(after["attempts"])) == ("Succeeded", 1)
    assert [replica["pid"] for replica in after["replicas"]] == [replica["pid"] for replica in before["replicas"]]
    assert "ReplicaThawed" not in site.out("events", task)
    log = site.out("logs", task)
    assert [int(step) for step in re.findall(r"step (\d+)/3000", log)] == [1, *range(50, 3001, 50)]
    weights = re.findall(r"ends with weights (\w+)", log)
    assert len(weights) == 3 and len(set(weights)) == 1


def test_the_old_copy_stops_writing_before_the_new_one_starts(site, network):
    three_hosts(site, network, "lease: 2s")
    task = site.submit(f"echo attempt $TROUPE_ATTEMPT; {APPEND}", "--gpus", 8, "--resubmits", 1)
    old = site.reach(task, "Running")["replicas"][0]["pid"]
    follower = site.spawn("logs", task, "-f")
    assert follower.stdout.readline() == b"attempt 1\n"
    until(lambda: site.lines("shared"))
    network.cut(3)
    until(lambda: "2" in site.lines("shared"))
    assert frozen(old) and site.node("n1")["free_gpus"] == 0
    assert follower.stdout.readline() == b"attempt 2\n"
    network.heal(3)
    until(lambda: not alive(old) and site.node("n1")["free_gpus"] == 8)
    assert (written := site.lines("shared")) == sorted(written)

    site.admin("remove", "n1")
    first, second = site.show(task)["attempts"]
    assert (first["reason"], first["node"], second["kind"]) == ("NodeLost", "n1", "resubmit")
    assert site.out("logs", task, "--attempt", 1) == "attempt 1\n"


def test_when_the_controllers_network_goes_away_no_task_fails_and_no_gpu_is_free(site, network):
    three_hosts(site, network, "lease: 4s\nnode_timeout: 4s")
    plain = site.reach(site.submit(f"{gate('go')}; exit 7", "--gpus", 8), "Running")
    leased = site.reach(site.submit(gate("go"), "--gpus", 8, "--resubmits", 1), "Running")
    network.cut(1)
    # Past node_timeout, and past the lease with its margin.
    until(lambda: re.fullmatch(r"([7-9](\.\d)?|\d\d)s", site.admin("inspect", "node/n1")["state"]["silent_for"]))
    assert [(task["status"], task["substatus"]) for task in site.json("ls")] == [("Running", "NodeUnreachable")] * 2
    assert site.free_gpus() == [0, 0, 8] and "most nodes" in site.out("nodes")
    assert frozen(leased["replicas"][0]["pid"]) and not frozen(plain["replicas"][0]["pid"])
    site.open("go")
    network.heal(1)
    assert site.finish(plain["id"])["exit_code"] == 7
    assert len(site.reach(leased["id"], "Succeeded")["attempts"]) == 1


def test_shim_and_agent_each_enforce_the_lease_alone(site):
    site.open_up("lease: 2s")
    agent = site.agent("n1")
    pid = site.reach(site.submit("exec sleep 600", "--resubmits", 1), "Running")["replicas"][0]["pid"]
    agent.end()
    until(lambda: frozen(pid))
    agent.start()
    until(lambda: not frozen(pid))

    shim = next(each for each in agent.processes() if open(f"/proc/{each}/comm").read() == "troupe-shim\n")
    os.kill(shim, signal.SIGSTOP)
    site.end()
    until(lambda: frozen(pid))
    site.restart()
    until(lambda: not frozen(pid))


def test_with_on_lapse_continue_the_old_copy_runs_on(site):
    site.open_up("lease: 2s\non_lapse: continue")
    first, _ = site.agent("n1"), site.agent("n2")
    task = site.submit("exec sleep 600", "--gpus", 8, "--resubmits", 1)
    old = site.reach(task, "Running")["replicas"][0]["pid"]
    first.end()
    until(lambda: len(site.show(task)["attempts"]) == 2)
    assert alive(old) and not frozen(old)
