import os
import pty
import re

import pytest

from harness import gate

COMMANDS = "up down status submit run ls show events logs wait stop rm nodes why".split()


def on_terminal(cluster, *words, typed=b""):
    ours, theirs = pty.openpty()
    client = cluster.spawn(*words, stdin=theirs, stdout=theirs, stderr=theirs, env={"TERM": "xterm", "NO_COLOR": ""})
    os.close(theirs)
    os.write(ours, typed)
    shown = b""
    try:
        while piece := os.read(ours, 65536):
            shown += piece
    except OSError:
        pass
    os.close(ours)
    client.wait()
    return shown.decode()


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example_and_json(troupe, command):
    shown = troupe.out(command, "--help")
    assert f"Example:\n  troupe {command}" in shown and "--json" in shown


def test_exit_statuses(troupe):
    assert "troupe up" in troupe.call("ls", status=3).stderr
    assert "`submit`" in troupe.call("sumbit", status=2).stderr
    assert "--replicas" in troupe.call("submit", "--replcas", 2, status=2).stderr
    assert "after --" in troupe.call("run", "python3", "train.py", status=2).stderr
    assert "--gpus:" in troupe.call("submit", "--gpus", -1, "--", "true", status=2).stderr
    assert "missing.yaml" in troupe.call("submit", "missing.yaml", status=2).stderr
    troupe.up().call("show", 99, status=1)
    task = troupe.submit(f"{gate('go')}; exit 9")
    troupe.call("wait", task, "--timeout", "0.1s", status=124)
    troupe.open("go")
    troupe.call("wait", task, status=9)
    troupe.call("wait", task, "--for", "running", "--timeout", 0)
    troupe.call("wait", task, "--for", "Succeeded", status=1)


def test_a_task_in_json(cluster):
    task = cluster.submit_file("name: sft\ntype: pytorch\nreplicas: 2\nlabels: {stage: sft}\ntime_limit: 12h\n"
                               "resources: {gpus: 8, cpus: 500m, memory: 1Gi}\ncommand: exec sleep 600")
    shown = cluster.reach("sft", "Running")
    resources = {"gpus": 8, "cpus": 0.5, "memory": 2**30}
    expected = {"id": task, "name": "sft", "project": None, "type": "pytorch", "status": "Running", "substatus": None,
                "reason": None, "message": "", "exit_code": None, "pool": "default", "actual_pool": "default",
                "priority": "medium", "class": "standard", "labels": {"stage": "sft"}, "resources": resources,
                "replica_count": 2, "time_limit": 43200, "roles": {"worker": {"replicas": 2, "resources": resources}},
                "finished_at": None}
    assert {key: shown[key] for key in expected} == expected
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", shown["started_at"])
    replica = shown["replicas"][1]
    assert replica == {"index": 1, "role": "worker", "status": "Running", "ready": True, "reason": None, "message": "",
                       "node": "n2", "gpus": list(range(8)), "pid": replica["pid"], "exit_code": None,
                       "address": "127.0.0.1", "ports": {}, "restarts": 0}
    assert [(stage["stage"], bool(stage["started_at"]), bool(stage["finished_at"])) for stage in shown["timeline"]] == [
        ("submission", True, True), ("queuing", True, True), ("environment preparation", True, True),
        ("running", True, False), ("completion", False, False)]
    assert [event["reason"] for event in cluster.json("events", task, "--replica", 1)] == [
        "ReplicaPrepared", "ReplicaStarted"]


def test_options_override_the_file_and_a_dry_run_needs_no_cluster(troupe):
    (troupe.folder / "task.yaml").write_text(
        "name: a\nenv: {A: 1, B: 2}\nroles: {worker: {replicas: 3, command: x, resources: {gpus: 8, cpus: 4}}}")
    options = ("--dry-run", "--name", "b", "--gpus", 2, "--env", "B=x=y", "--", "train", "--name")
    shown = troupe.json("submit", "task.yaml", *options)
    assert (shown["name"], shown["replica_count"]) == ("b", 3)
    assert shown["resources"] == {"gpus": 2, "cpus": 4, "memory": None}
    assert shown["configuration"]["env"] == {"A": "1", "B": "x=y"}
    assert shown["configuration"]["commands"] == {"worker": ["train", "--name"]}
    assert not {"id", "status", "created_at"} & set(shown)
    printed = troupe.call("submit", "task.yaml", *options).stdout
    assert troupe.json("submit", "-", "--dry-run", input=printed) == shown
    assert not troupe.home.exists()


def test_nothing_is_stored_if_any_document_is_wrong(cluster):
    for second, status, message in (("comand: x", 2, "stdin:3: unknown key"),
                                    ("{command: x, pool: nowhere}", 1, "no pool"),
                                    ("{command: x, after: [{task: 9}]}", 1, "there is no task 9")):
        refused = cluster.call("submit", "-", input=f"command: x\n---\n{second}".encode(), status=status)
        assert message in refused.stderr and refused.stdout == b""
    assert cluster.json("ls") == []


def test_a_key_makes_a_repeat_return_the_first_tasks(cluster):
    twice = b"command: echo >> ran\n---\ncommand: echo >> ran"
    racers = [cluster.spawn("submit", "--key", "one", "--", "true") for _ in range(5)]
    assert {racer.communicate()[0] for racer in racers} == {b"1\n"}
    assert [cluster.out("submit", "-", "--key", "two", input=twice) for _ in range(2)] == ["2\n3\n"] * 2
    assert len(cluster.json("ls")) == 3


def test_a_repeat_returns_the_first_task_even_if_the_rules_now_refuse_it(troupe):
    words = ["--replicas", 2, "--", "true"]
    assert troupe.up("--cpus", 2).out("submit", "--key", "one", *words) == "1\n"
    troupe.call("apply", "-", input=b"{pools: [{name: default, max_replicas: 1}], nodes: [{name: n1, cpus: 2}]}")
    assert troupe.out("submit", "--key", "one", *words) == "1\n"
    assert "limit of 1" in troupe.call("submit", "--key", "two", *words, status=1).stderr


def test_listing_filters(cluster):
    cluster.finish(cluster.submit("true", "--name", "Alpha", "--label", "a=1", "--label", "b=2", "--project", "nlp"))
    cluster.finish(cluster.submit("false", "--name", "beta/γ", "--label", "a=1"))
    cluster.reach(cluster.submit("true", "--name", "beta/γ", "--gpus", 99), "Queued")
    for options, ids in (([], [3, 2, 1]), (["--limit", 1], [3]), (["--status", "failed,Queued"], [3, 2]),
                         (["--status", "Queued"], [3]), (["--name", "alp"], [1]), (["--label", "a=1"], [2, 1]),
                         (["--label", "a=1", "--label", "b=2"], [1]), (["--project", "nlp"], [1]),
                         (["--pool", "other"], []), (["--user", "nobody"], []), (["--all"], [3, 2, 1])):
        assert [task["id"] for task in cluster.json("ls", *options)] == ids, options
    assert cluster.show("beta/γ")["id"] == 3


def test_the_environment_is_inherited_and_never_shown(cluster):
    env = {"API_SECRET": "hunter2", "TROUPE_TOKEN": "ours", "SSH_AUTH_SOCK": "/agent", "SLURM_JOB_ID": "1"}
    script = 'echo "$API_SECRET,$TROUPE_TOKEN,$SSH_AUTH_SOCK,$SLURM_JOB_ID,$PWD"'
    assert cluster.out("run", "--", "sh", "-c", script, env=env) == f"hunter2,,,,{cluster.folder}\n"
    assert cluster.out("run", "-", env=env, input=b"inherit_env: false\ncommand: echo $API_SECRET.") == ".\n"
    for words in (["show", 1, "--json"], ["show", 1], ["ls", "--json"], ["events", 1],
                  ["submit", "--dry-run", "--", "x"]):
        assert "hunter2" not in cluster.out(*words, env=env)
    assert "hunter2" not in (cluster.home / "troupe.log").read_text()


def test_a_replica_gets_its_files_default_signals_and_no_stray_descriptor(cluster):
    task = cluster.submit("cat $TROUPE_HOSTFILE; echo $TROUPE_SCRATCH > scratch; touch $TROUPE_SCRATCH/x; "
                          "grep -E 'Sig(Blk|Ign)' /proc/self/status; exec ls /proc/self/fd", "--gpus", 2)
    hosts, blocked, ignored, *descriptors = cluster.out("logs", task, "-f").splitlines()
    assert hosts == "127.0.0.1 slots=2"
    # The C library keeps signals 32 and 33 for itself.
    assert int(blocked.split()[1], 16) == 0 and int(ignored.split()[1], 16) & 0x7FFFFFFF == 0
    assert descriptors == ["0", "1", "2", "3"]
    cluster.call("down")
    assert not os.path.exists(cluster.lines("scratch")[0])


def test_rm_asks_first_and_refuses_a_live_task(cluster):
    live, done = cluster.submit(gate("go")), cluster.submit("true")
    cluster.finish(done)
    assert "troupe stop" in cluster.call("rm", live, "--yes", status=1).stderr
    assert "--yes" in cluster.call("rm", done, status=2).stderr
    assert "nothing was changed" in on_terminal(cluster, "rm", done, typed=b"n\n")
    assert "is deleted" in on_terminal(cluster, "rm", done, typed=b"y\n")
    cluster.call("show", done, status=1)


def test_control_characters_never_reach_the_terminal_and_tables_fit_it(cluster):
    nasty = "\x1b]0;owned\x07\x1b[2J\x9b\r" + "長" * 40
    task = int(cluster.out("submit", "--name", nasty, "--label", f"{nasty}={nasty}", "--env", f"A={nasty}",
                           "--", "sh", "-c", 'printf "%s" "$0"; exit 1', nasty))
    assert cluster.finish(task)["name"] == nasty
    for words in (["ls"], ["ls", "--json"], ["show", task], ["why", task], ["events", task], ["logs", task],
                  ["logs", task, "--system"], ["wait", task], ["show", "x" + nasty], ["ls", "--status", nasty]):
        shown = re.sub(r"\x1b\[\d+m", "", on_terminal(cluster, *words))
        assert not re.search("[\x1b\x07\x9b]", shown), words
    for words in (["ls"], ["show", task], ["why", task], ["events", task], ["nodes"], ["status"]):
        shown = cluster.out(*words, env={"COLUMNS": "60"})
        assert max(len(line) + line.count("長") for line in shown.splitlines()) <= 60, words
