import pytest

from harness import gate


def test_one_rank_fails_and_the_others_are_stopped(cluster):
    task = cluster.submit(f"[ $RANK = 1 ] || exec sleep 600; {gate('go')}; exit 5", "--replicas", 3, "--gpus", 4)
    cluster.reach(task, "Running")
    cluster.open("go")
    cluster.call("wait", task, status=5)
    shown = cluster.show(task)
    assert [(replica["status"], replica["reason"]) for replica in shown["replicas"]] == [
        ("Stopped", "PeerFailed"), ("Failed", "ExitCode"), ("Stopped", "PeerFailed")]
    assert {key: shown["attempts"][0][key] for key in ("reason", "replica", "node")} == {
        "reason": "ExitCode", "replica": 1, "node": "n1"}


def test_the_rank_that_failed_first_is_named_though_its_exit_is_reported_last(cluster):
    # Rank 0's child ignores SIGTERM, which delays the report of rank 0's exit until after rank 1's.
    script = f"""
        if [ $RANK = 0 ]; then
            trap '' TERM; sleep 600 & echo $$ > pid.new; mv pid.new pid; echo 'no such dataset'; exit 2
        fi
        {gate('pid')}; while [ -e /proc/$(cat pid) ]; do sleep 0.02; done; echo 'timed out waiting'; exit 1"""
    task = cluster.submit(script, "--replicas", 2, "--gpus", 8)
    cluster.call("wait", task, status=2)
    why = cluster.json("why", task)
    assert (why["replica"], why["node"], why["last_lines"]) == (0, "n1", ["no such dataset"])
    assert "no such dataset" in why["message"]


@pytest.mark.parametrize("task, message", [
    ("command: [no-such-program]", "no-such-program: No such file or directory"),
    ("command: no-such-program --flag", "no-such-program: command not found"),
    ("command: [/etc/passwd]", "/etc/passwd: Permission denied"),
    ("command: touch ran\nworkdir: /no/such/folder", "/no/such/folder: No such file or directory"),
    ("command: touch ran\nworkdir: /etc/passwd", "/etc/passwd: Not a directory"),
    ("command: ['true', " + "x" * 200_000 + "]", "Argument list too long"),
], ids=["argv", "shell", "permission", "folder", "file", "long"])
def test_what_cannot_start_fails_with_the_systems_message(cluster, task, message):
    shown = cluster.finish(cluster.submit_file(task, "--replicas", 2))
    assert (shown["status"], shown["reason"]) == ("Failed", "StartFailed")
    assert message in shown["message"]


def test_concurrent_tasks_get_distinct_ports_that_they_can_bind(cluster):
    program = ("import os, socket, time; s = socket.socket(); "
               "s.bind((os.environ['MASTER_ADDR'], int(os.environ['MASTER_PORT']))); "
               "print(s.getsockname()[1]); time.sleep(600)")
    tasks = [int(cluster.out("submit", "--", "/usr/bin/python3", "-c", program)) for _ in range(8)]
    ports = {int(cluster.spawn("logs", task, "-f").stdout.readline()) for task in tasks}
    assert len(ports) == 8
