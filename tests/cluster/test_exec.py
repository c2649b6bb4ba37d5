import contextlib
import os
import signal
import struct
import subprocess
from pathlib import Path

import pytest

from harness import PATIENCE, alive, gate, until
from site_harness import frozen
from terminal import END, ERROR_OUTPUT, EXIT, FAILURE, INPUT, OUTPUT, RESIZE, Terminal, WebSocket


@pytest.fixture(params=["local", "remote"])
def anywhere(request):
    if request.param == "local":
        return request.getfixturevalue("cluster")
    site = request.getfixturevalue("site").open_up()
    site.agent("n1")
    return site


def idle(cluster, *options, **how):
    task = int(cluster.out("submit", *options, "--", "sleep", 600, **how))
    return cluster.reach(task, "Running")["id"]


def enter(cluster, task, script, setup=":", **options):
    """The client, and the pid of the script, which has begun."""
    entered = cluster.spawn("exec", task, "--", "sh", "-c", f"{setup}; echo $$; {script}", **options)
    return entered, int(entered.stdout.readline())


def await_standstill(pid, counter):
    """Until the process moves no more bytes; returns how many it has."""
    counts = []

    def still():
        counts.append(int(dict(line.split(": ") for line in open(f"/proc/{pid}/io"))[counter]))
        return counts[-1] > 100_000 and counts[-30:] == counts[-1:] * 30
    until(still)
    return counts[-1]


def test_a_command_runs_as_part_of_its_replica(anywhere):
    (anywhere.folder / "sub").mkdir()
    task = idle(anywhere, "--replicas", 2, "--gpus", 2, "--env", "COLOUR=teal", "--workdir", "sub")
    replica = anywhere.show(task)["replicas"][1]
    script = "echo $TROUPE_REPLICA $COLOUR $CUDA_VISIBLE_DEVICES $(pwd -P) $(ls /proc/self/fd); cat /proc/$PPID/stat"
    facts, parent = anywhere.out("exec", task, "--replica", 1, "--", "sh", "-c", script).splitlines()
    assert facts == f"1 teal {','.join(map(str, replica['gpus']))} {anywhere.folder}/sub 0 1 2 3"
    assert parent.split()[3] == Path(f"/proc/{replica['pid']}/stat").read_text().split()[3]
    words = ["", "a b", "+&=%20#?", "é\n", "--", "-t", "$(COLOUR)", *map(str, range(1000))]
    assert anywhere.out("exec", task, "--", "printf", r"%s\0", *words).split("\0")[:-1] == words
    assert anywhere.out("logs", task) == ""


def test_streams_are_separate_and_carry_any_bytes_to_their_end(anywhere):
    task, data = idle(anywhere), os.urandom(20 << 20)
    done = anywhere.call("exec", task, "--", "sh", "-c", "cat; echo over >&2; exit 7", input=data, status=7)
    assert done.stdout == data and done.stderr == "over\n"
    for _ in range(10):
        assert anywhere.call("exec", task, "--", "head", "-c", 300_000, input=data).stdout == data[:300_000]


def test_the_exit_status_is_the_commands(cluster):
    task = idle(cluster)
    cluster.open("plain")
    cluster.call("exec", task, "--", "sh", "-c", "kill -USR2 $$", status=128 + signal.SIGUSR2)
    assert "nope: No such file" in cluster.call("exec", task, "--", "nope", status=127).stderr
    assert "./plain: Permission denied" in cluster.call("exec", task, "--", "./plain", status=126).stderr
    left = int(cluster.out("exec", task, "--", "sh", "-c", "sleep 600 & echo $!"))
    cluster.call("exec", task, "--", "sh", "-c", "yes & exit 4", status=4)
    assert alive(left) and cluster.show(task)["status"] == "Running"
    cluster.call("stop", task)
    until(lambda: not alive(left))


def test_a_terminal_has_its_size_its_keys_and_its_modes_back(anywhere):
    script = """trap 'stty size' WINCH; trap 'echo caught; exit 9' INT; echo "$TERM $(stty size)" </dev/tty
                read line; echo "got $line"; while :; do sleep 0.02; done"""
    with Terminal(anywhere, "exec", idle(anywhere), "-t", "--", "sh", "-c", script) as terminal:
        terminal.expect("vt220 30 100\r\n")
        assert terminal.modes() != terminal.first_modes
        terminal.type("naïé\x7f\x7five\r")
        terminal.expect("got naive\r\n")
        terminal.resize(50, 300)
        terminal.expect("50 300\r\n")
        terminal.type("\x03")
        terminal.expect("caught")
        assert terminal.status() == 9 and terminal.modes() == terminal.first_modes


def test_a_terminal_is_restored_after_a_signal_and_a_stop_does_not_wait_for_its_shell(cluster):
    task = idle(cluster, "--grace", "1h")
    for end, status in ((lambda: terminal.process.terminate(), 143), (lambda: cluster.call("stop", task), 129)):
        with Terminal(cluster, "exec", task, "-t", "--", "bash", "--norc") as terminal:
            terminal.type("echo $((6 * 7))\r")
            terminal.expect("42")
            end()
            assert terminal.status() == status and terminal.modes() == terminal.first_modes
    assert cluster.finish(task)["status"] == "Stopped"


def test_piped_input_ends_on_a_terminal_too(cluster):
    shown = cluster.out("exec", idle(cluster), "-t", "--", "bash", "--norc", input=b"tty; cat; (exit 3)\n", status=3)
    assert "/dev/pts/" in shown


def test_a_client_that_dies_takes_its_command_along_even_behind_unread_input(anywhere):
    with open("/dev/zero") as flood:
        entered, pid = enter(anywhere, idle(anywhere), "while :; do sleep 0.02; done",
                             setup="trap 'touch hung-up' HUP", stdin=flood)
    await_standstill(entered.pid, "rchar")
    entered.kill()
    until(lambda: not alive(pid))
    assert (anywhere.folder / "hung-up").exists()


def test_a_reader_that_stalls_holds_up_its_command_and_nothing_else(anywhere):
    task = idle(anywhere)
    entered, pid = enter(anywhere, task, "exec head -c 100M /dev/zero", bufsize=0)
    assert await_standstill(pid, "wchar") < 16 << 20
    assert anywhere.out("exec", task, "--", "echo", "free") == "free\n"
    assert len(entered.communicate(timeout=PATIENCE)[0]) == 100 << 20


def test_a_reader_that_stalls_does_not_hold_up_a_stop(cluster):
    task = idle(cluster, "--grace", "1h")
    await_standstill(enter(cluster, task, "exec cat /dev/zero")[1], "wchar")
    cluster.call("stop", task)
    cluster.reach(task, "Stopped")


def test_a_command_ends_with_its_replica(anywhere):
    task = anywhere.reach(anywhere.submit(gate("go")), "Running")["id"]
    polite, _ = enter(anywhere, task, "exec sleep 600")
    deaf, pid = enter(anywhere, task, "sleep 600", setup="trap '' TERM")
    anywhere.open("go")
    assert anywhere.finish(task)["status"] == "Succeeded" and not alive(pid)
    assert b"replica 0 of task 1 is ending" in polite.communicate()[1] and polite.returncode == 143
    assert b"the replica was killed" in deaf.communicate()[1] and deaf.returncode == 1


def test_a_command_is_frozen_with_its_replica(site):
    agent = site.open_up("lease: 3s").agent("n1")
    task = idle(site, "--resubmits", 1)
    _, pid = enter(site, task, "exec sleep 600")
    agent.process.send_signal(signal.SIGSTOP)
    until(lambda: frozen(pid))


def test_refusals_name_the_cause(cluster):
    def refusal(task, *options):
        return cluster.call("exec", task, *options, "--", "true", status=1).stderr

    assert "is Queued" in refusal(cluster.reach(cluster.submit("true", "--gpus", 99), "Queued")["id"])
    assert "has finished as Succeeded" in refusal(cluster.finish(cluster.submit("true"))["id"])
    task = cluster.submit("[ $TROUPE_REPLICA = 1 ] || exec sleep 600", "--replicas", 2)
    until(lambda: [each["status"] for each in cluster.show(task)["replicas"]] == ["Running", "Succeeded"])
    assert "replica 1 of task 3 has ended" in refusal(task, "--replica", 1)
    assert "has no replica 2" in refusal(task, "--replica", 2) and "no task 9" in refusal(9)
    for words, hint in ((["--"], "needs a command"), (["ls"], "goes after --"), (["--", "x" * 40_000], "32 KiB"),
                        (["--replica", "last", "--", "true"], "--replica")):
        assert hint in cluster.call("exec", task, *words, status=2).stderr


def test_a_session_ends_with_either_daemon_and_the_replica_can_be_entered_again(site):
    agent = site.open_up().agent("n1")
    task = idle(site)
    for daemon, status in ((agent, 1), (site, 3)):
        entered, pid = enter(site, task, "exec sleep 600")
        daemon.end()
        assert entered.wait(PATIENCE) == status
        until(lambda: not alive(pid))
        if daemon is agent:
            assert "unreachable" in site.call("exec", task, "--", "true", status=1).stderr
        daemon.start()
        until(lambda: site.call("exec", task, "--", "true", status=None).returncode == 0)


def test_only_the_owner_and_administrators_enter_and_they_do_as_the_owner(team):
    team.agent("n1")
    team.call("apply", "-", input=b"admins: [ops]")
    ana, bo = team.person("ana", team.agent("door", "--login-only").home), team.person("bo")
    ops, task = team.holder("ops"), idle(ana)
    script = "echo $(id -un) $(id -G) $(stat -c %U $(tty) /proc/$PPID) > /dev/stdout"
    assert ana.out("exec", task, "-t", "--", "sh", "-c", script).startswith("ana 61001 61500 ana ")
    assert team.out("exec", task, "--", "id", "-un", env=ops) == "ana\n"
    assert "no task 1" in bo.call("exec", task, "--", "true", status=1).stderr
    assert "no task 1" in bo.call("port-forward", task, "0:80", status=1).stderr
    assert "act as root" in team.call("exec", idle(team), "--", "true", env=ops, status=1).stderr


def test_a_laptop_enters_over_tls(site, network):
    site.open_up(listen="192.0.2.1:7421", http="0.0.0.0:7420").agent("n1", prefix=network.prefix(2))
    laptop, task, data = site.daemon("laptop", network.prefix(3)), idle(site), os.urandom(4 << 20)
    laptop.call("login", "192.0.2.1", input=site.out("admin", "token", site.show(task)["owner"]).encode())
    assert laptop.call("exec", task, "--", "cat", input=data).stdout == data
    assert laptop.call("exec", task, "--", "head", "-c", 300_000, input=data).stdout == data[:300_000]
    with open("/dev/zero") as flood:
        entered, pid = enter(laptop, task, "exec sleep 600", stdin=flood)
    await_standstill(entered.pid, "rchar")
    entered.kill()
    until(lambda: not alive(pid))
    with laptop.spawn("shell", "--", "sh", "-c", "echo; cat", stdin=subprocess.PIPE) as shell:
        shell.stdout.readline()
        shell.kill()
    assert site.finish("shell")["status"] == "Stopped"


def test_the_frames_are_as_documented(cluster):
    path = f"/tasks/{idle(cluster, '--env', 'SHELL=/bin/sh')}/exec"
    with WebSocket(cluster, path, command=["sh", "-c", "cat >&2; exit 200"]) as session:
        session.send(99, b"from a later version")
        session.send(INPUT, b"\0\xff")
        session.send(END)
        assert list(session.frames()) == [(ERROR_OUTPUT, b"\0\xff"), (EXIT, bytes([200]))]
    with WebSocket(cluster, path, tty="true") as session:
        session.send(RESIZE, struct.pack(">HH", 41, 260))
        session.send(INPUT, b"echo $TERM $(stty size); exit\r")
        assert b"xterm-256color 41 260" in b"".join(data for kind, data in session.frames() if kind == OUTPUT)
    with WebSocket(cluster, path, command="cat") as session:
        session.send(INPUT, bytes(32769))
        with contextlib.suppress(ConnectionResetError):
            assert not list(session.frames())
    assert cluster.http("GET", f"/api/v1{path}?command=touch&command=ran")[0] == 400 and not cluster.lines("ran")


def test_sessions_past_a_replicas_limit_are_refused(anywhere):
    path = f"/tasks/{idle(anywhere)}/exec"
    sessions = [WebSocket(anywhere, path, command="cat") for _ in range(256)]
    try:
        for session in sessions:
            session.send(INPUT, b"x")
            assert next(session.frames()) == (OUTPUT, b"x")
        with WebSocket(anywhere, path, command="cat") as extra:
            [(kind, message)] = extra.frames()
        assert kind == FAILURE and b"limit of 256 sessions" in message
    finally:
        for session in sessions:
            session.close()
    until(lambda: anywhere.call("exec", 1, "--", "true", status=None).returncode == 0)
