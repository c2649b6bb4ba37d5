import os
import re
import signal
import subprocess
from datetime import datetime
from pathlib import Path

import pytest

from harness import BINARY, ROOT, gate, until


def reasons(cluster, task):
    return [event["reason"] for event in cluster.json("events", task)]


def kinds(shown):
    return [attempt["kind"] for attempt in shown["attempts"]]


def running(cluster, task, attempt):
    return until(lambda: (shown := cluster.show(task))["status"] == "Running" and len(shown["attempts"]) >= attempt
                 and not shown["attempts"][-1]["finished_at"] and shown["substatus"] in (None, "Stalled") and shown)


def test_one_failed_rank_restarts_all_in_place_with_one_attempt_number_and_a_fresh_port(cluster):
    script = ('echo "$TROUPE_ATTEMPT $MASTER_PORT" >> seen; [ $TROUPE_ATTEMPT = 2 ] && exit 0; '
              f"[ $RANK = 1 ] || {gate('never')}; until [ $(wc -l < seen) = 4 ]; do sleep 0.02; done; exit 3")
    shown = cluster.finish(cluster.submit(script, "--replicas", 4, "--gpus", 4, "--restarts", 2))
    first, second = shown["attempts"]
    assert (shown["status"], second["kind"], second["nodes"]) == ("Succeeded", "restart", first["nodes"])
    assert (first["replica"], shown["budget_left"]["restarts"]) == (1, 1) and first["time_lost"] > 0
    assert [line.split()[0] for line in cluster.lines("seen")] == list("11112222")
    assert len({line.split()[1] for line in cluster.lines("seen")}) == 2


def test_a_resubmit_leaves_the_suspect_node_and_keeps_the_others(troupe):
    troupe.up("--nodes", 4, "--gpus", 8)
    script = f"[ $TROUPE_NODE = n2 ] && exit 7; [ $TROUPE_ATTEMPT = 3 ] || {gate('never')}"
    task = troupe.submit(script, "--replicas", 2, "--gpus", 8, "--exclude", "n1", "--restarts", 1, "--resubmits", 1)
    shown = troupe.finish(task)
    assert [attempt["nodes"] for attempt in shown["attempts"]] == [["n2", "n3"], ["n2", "n3"], ["n3", "n4"]]
    story = [reason for reason in reasons(troupe, task) if re.match("Res|Budget|NodeA", reason)]
    assert (shown["status"], story) == ("Succeeded", ["Restarting", "BudgetSpent", "Resubmitting", "NodeAvoided"])


def test_a_node_fault_skips_the_restarts(cluster):
    script = "[ $TROUPE_NODE = n2 ] || { echo 'CUDA error: uncorrectable ECC error encountered'; exit 1; }"
    task = cluster.submit(script, "--restarts", 3, "--resubmits", 1)
    shown = cluster.finish(task)
    assert (shown["status"], kinds(shown)) == ("Succeeded", ["initial", "resubmit"])
    assert "NodeFault" in reasons(cluster, task)
    assert re.search("initial +n1 +GpuHardware +n1", cluster.out("show", task))


@pytest.mark.parametrize("command, attempts, ending", [
    ("[/no/such/program]", 1, "it would only fail again"),
    ("/usr/bin/python3 -c 'import no_such_module'", 1, "(BrokenProgram)"),
    ("/usr/bin/python3 no_such_script.py", 1, "(BadPath)"),
    ("echo loss is NaN; exit 1", 1, "it matches fail_fast"),
    ("exit 42", 1, "it matches fail_fast"),
    ("exit 77", 1, "(Licence)"),
    ("exit 1", 3, "its budget of 1 restart and 1 resubmit is spent")])
def test_the_final_message_says_what_ended_recovery(cluster, command, attempts, ending):
    cluster.call("apply", "-", input=b"failure_rules: [{name: Licence, exit_codes: [77], action: fail}]")
    shown = cluster.finish(cluster.submit_file(
        f"command: {command}\nfault_tolerance: {{restarts: 1, resubmits: 1, "
        "fail_fast: {exit_codes: [42], patterns: ['(?i)loss is nan']}}"))
    assert (shown["status"], len(shown["attempts"])) == ("Failed", attempts) and shown["message"].endswith(ending)


def test_quick_failures_back_off_and_a_stop_ends_that(cluster):
    task = cluster.submit("exit 1", "--restarts", 100)
    attempts = until(lambda: len(found := cluster.show(task)["attempts"]) >= 6 and found)
    moment = datetime.fromisoformat
    assert (moment(attempts[4]["started_at"]) - moment(attempts[3]["finished_at"])).total_seconds() >= 0.999
    cluster.call("stop", task)
    shown = cluster.finish(task)
    assert shown["status"] == "Stopped" and cluster.free_gpus() == [8, 8]


def test_a_gang_that_keeps_failing_with_nobody_to_blame_is_probed_in_its_own_room(cluster):
    script = "[ $TROUPE_ATTEMPT = 3 ] || { echo 'NCCL error: unhandled system error'; exit 1; }"
    task = cluster.submit(script, "--replicas", 2, "--gpus", 8, "--restarts", 3)
    rival = cluster.submit("true", "--gpus", 8)
    shown = cluster.finish(task)
    assert (shown["status"], kinds(shown)) == ("Succeeded", ["initial", "restart", "restart"])
    assert [reason for reason in reasons(cluster, task) if reason.startswith("Diagnos")] == ["Diagnosing", "Diagnosed"]
    assert cluster.finish(rival)["started_at"] >= shown["finished_at"]
    assert len(cluster.json("ls", "--all")) == 2


def test_a_kill_for_memory_is_named_on_a_node_without_cgroups(troupe):
    own = dict(line.split(":")[1:] for line in Path("/proc/self/cgroup").read_text().splitlines()).get("memory")
    group = Path(f"/sys/fs/cgroup/memory{own}/troupe-test-{os.getpid()}")
    if own is None or not os.access(group.parent, os.W_OK):
        pytest.skip("it needs a memory cgroup of version 1 that it may divide")
    group.mkdir()
    try:
        for limit in ("memory.limit_in_bytes", "memory.memsw.limit_in_bytes"):
            if (group / limit).exists():
                (group / limit).write_text("32M")
        hide = f'mkdir group && mount --bind {group} group && mount -t tmpfs -o ro none /sys/fs/cgroup && exec "$@"'
        subprocess.run(["unshare", "--mount", "sh", "-c", hide, "sh", BINARY, "up", "--detach", "--http",
                        "127.0.0.1:0"],
                       cwd=troupe.folder, env={**troupe.env, "TROUPE_HOME": str(troupe.home)}, check=True)
        script = "echo $$ > group/cgroup.procs; exec /usr/bin/python3 -c 'b\"x\" * 2**29'"
        assert troupe.finish(troupe.submit(script))["reason"] == "OutOfMemory"
        assert troupe.finish(troupe.submit("kill -9 $$"))["reason"] == "ExitCode"
    finally:
        troupe.call("down", status=None)
        group.rmdir()


def test_resubmit_makes_a_linked_task_and_refuses_while_a_copy_is_live(cluster):
    first = cluster.submit(f"echo $WORD; {gate('go')}; exit 1", "--env", "WORD=again")
    assert "two copies" in cluster.call("resubmit", first, status=1).stderr
    cluster.call("stop", first)
    cluster.finish(first)
    second = int(cluster.out("resubmit", first))
    assert f"task {second} is" in cluster.call("resubmit", first, status=1).stderr
    third = int(cluster.out("resubmit", first, "--force"))
    cluster.open("go")
    assert cluster.out("logs", second, "-f") == "again\n"
    assert [(each["task"], each["relation"]) for each in cluster.show(first)["related"]] == [
        (second, "resubmit"), (third, "resubmit")]
    assert cluster.show(third)["related"][0]["relation"] == "original"


def test_resubmit_refuses_while_a_silent_node_may_run_a_copy(site):
    site.open_up("node_timeout: 1s")
    agent = site.agent("n1")
    task = site.submit(gate("never"))
    site.reach(task, "Running")
    agent.end()
    site.reach(task, "Error")
    assert "may still run on n1" in site.call("resubmit", task, status=1).stderr
    agent.start()
    until(lambda: site.call("resubmit", task, status=None).returncode == 0)


def test_a_debug_hold_has_the_same_node_and_environment_and_runs_no_command(cluster):
    blocker = cluster.submit(gate("go"), "--gpus", 8)
    cluster.reach(blocker, "Running")
    failed = cluster.finish(cluster.submit("echo >> ran; exit 1", "--gpus", 2, "--env", "WORD=kept"))["id"]
    cluster.open("go")
    cluster.finish(blocker)
    held = int(cluster.out("resubmit", failed, "--debug"))
    shown = cluster.reach(held, "Running")
    assert (shown["substatus"], shown["time_limit"]) == ("DebugHolding", 3610)
    assert cluster.out("exec", held, "--", "sh", "-c", "echo $WORD $TROUPE_NODE $TROUPE_GPUS") == "kept n2 2\n"
    cluster.call("wait", cluster.out("resubmit", failed, "--debug", "--time-limit", "10ms").strip())
    assert len(cluster.lines("ran")) == 1


def test_training_survives_a_kill_a_hang_a_lost_node_and_a_preemption_with_the_same_weights(site):
    site.open_up("lease: 2s")
    agents = {name: site.agent(name) for name in ("n1", "n2", "n3")}

    def train(folder, *options):
        return int(site.out("submit", "--type", "pytorch", "--replicas", 2, "--gpus", 8, "--env", "STEPS=1500",
                            "--env", f"CHECKPOINT_DIR={folder}", "--grace", 2, *options, "--",
                            "/usr/bin/python3", ROOT / "examples/spirals/train.py"))

    def mid_run(attempt):
        """Once this attempt has saved a checkpoint."""
        until(lambda: "loss" in site.call("logs", task, "--attempt", attempt, status=None).stdout.decode())
        return running(site, task, attempt)["replicas"]

    task = train("disturbed", "--class", "spot", "--restarts", 2, "--resubmits", 1, "--hang-timeout", 15,
                 "--env", "STEP_SECONDS=0.01")
    os.kill(mid_run(1)[1]["pid"], signal.SIGKILL)
    os.kill(mid_run(2)[1]["pid"], signal.SIGSTOP)
    agents[mid_run(3)[0]["node"]].end()
    mid_run(4)
    site.call("run", "--gpus", 8, "--", "true")
    shown = site.finish(task)
    assert shown["status"] == "Succeeded"
    assert [(attempt["kind"], attempt["reason"]) for attempt in shown["attempts"]] == [
        ("initial", "ExitCode"), ("restart", "Hang"), ("restart", "NodeLost"), ("resubmit", "Preempted"),
        ("requeue", None)]
    assert all(attempt["resumed_from_step"] for attempt in shown["attempts"][1:] if attempt["reason"] != "NodeLost")
    weights = [set(re.findall(r"ends with weights (\w+)", site.out("logs", each, "-f")))
               for each in (task, train("calm"))]
    assert weights[0] == weights[1] and len(weights[0]) == 1
