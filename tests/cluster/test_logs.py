import json
import re
from pathlib import Path

from harness import gate, until


def test_one_replicas_log_is_its_bytes(cluster):
    content = bytes(range(256)) * 1000
    (cluster.folder / "binary").write_bytes(content)
    task = cluster.submit("cat binary; printf err >&2", "--replicas", 2)
    cluster.finish(task)
    assert cluster.call("logs", task, "--replica", 1).stdout == content + b"err"
    assert {line["replica"] for line in cluster.json("logs", task)} == {0, 1}
    assert "has no replica 2" in cluster.call("logs", task, "--replica", 2, status=1).stderr
    assert "has no attempt 2" in cluster.call("logs", task, "--attempt", 2, status=1).stderr


def test_tail_grep_timestamps_and_the_system_log(cluster):
    task = cluster.submit("seq 30", "--replicas", 2)
    cluster.finish(task)
    assert sorted(cluster.out("logs", task, "--tail", 1).splitlines()) == ["[0] 30", "[1] 30"]
    assert cluster.out("logs", task, "--replica", 0, "--grep", 1, "--tail", 2) == "19\n21\n"
    assert re.match(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z \[\d\] 1\n", cluster.out("logs", task, "--timestamps"))
    assert "ReplicaStarted: replica 1" in cluster.out("logs", task, "--system")


def test_following_starts_in_the_queue_and_gives_each_line_as_it_comes(cluster):
    cluster.submit(gate("room"), "--replicas", 2, "--gpus", 8)
    task = cluster.submit(f"echo one; {gate('go')}; echo two", "--gpus", 1)
    logs, events = cluster.spawn("logs", task, "-f"), cluster.spawn("events", task, "-f", "--json")
    first = events.stdout.readline()
    cluster.open("room")
    assert logs.stdout.readline() == b"one\n"
    cluster.open("go")
    assert (logs.stdout.read(), logs.wait()) == (b"two\n", 0)
    assert json.loads(first + events.stdout.read()) == cluster.json("events", task)


def test_a_gigabyte_without_a_newline_harms_nothing(cluster):
    size = 2**30 + 12345
    task = cluster.submit(f"[ $RANK = 1 ] || head -c {size} /dev/zero", "--replicas", 2)
    stuck = cluster.spawn("logs", task, "-f")
    assert cluster.out("run", "--", "echo", "unharmed") == "unharmed\n"
    cluster.call("wait", task)
    for options, extra in ((["--replica", 0], 0), (["--tail", 1], len("[0] \n"))):
        reader = cluster.spawn("logs", task, *options)
        assert sum(iter(lambda: len(reader.stdout.read(1 << 20)), 0)) == size + extra
    assert cluster.out("logs", task, "--grep", "loss") == ""
    assert stuck.poll() is None
    cluster.call("rm", task, "--yes")
    assert not (cluster.home / f"logs/{task}").exists()


def test_a_follower_that_goes_away_leaves_nothing_open(cluster):
    task = cluster.reach(cluster.submit(f"echo ready; {gate('go')}"), "Running")["id"]
    descriptors = Path(f"/proc/{cluster.json('status')['pid']}/fd")
    before = len(list(descriptors.iterdir()))
    for follower in [cluster.spawn("logs", task, "-f") for _ in range(10)]:
        follower.stdout.readline()
        follower.kill()
    until(lambda: len(list(descriptors.iterdir())) <= before)


def test_a_search_spans_replicas_and_attempts(cluster):
    script = ("seq 20; echo NCCL WARN $TROUPE_ATTEMPT; printf 'end\\r\\nopen'; touch $TROUPE_ATTEMPT.$TROUPE_REPLICA; "
              "until [ -e $TROUPE_ATTEMPT.0 ] && [ -e $TROUPE_ATTEMPT.1 ]; do sleep 0.01; done; "
              "[ $TROUPE_ATTEMPT = 2 ]")
    task = cluster.submit(script, "--replicas", 2, "--restarts", 1)
    assert cluster.finish(task)["status"] == "Succeeded"

    def found(*words):
        return cluster.out("logs", task, *words).splitlines()

    assert sorted(found("--grep", "WARN")) == ["[0] NCCL WARN 2", "[1] NCCL WARN 2"]
    assert found("--grep", "warn") == [] and len(found("-i", "--grep", "warn")) == 2
    assert found("--all-attempts", "--replica", 1, "-E", "^(end|open)$") == [
        "[1/1] end", "[1/1] open", "[2/1] end", "[2/1] open"]
    assert found("--replica", 0, "-i", "-E", r"nccl \w+ 2", "-C", 1) == ["20", "NCCL WARN 2", "end"]
    lines = cluster.json("logs", task, "--all-attempts")
    assert len(lines) == 4 * 23 and [line["time"] for line in lines] == sorted(line["time"] for line in lines)
    second = next(line["time"] for line in lines if line["attempt"] == 2)
    for option, attempt in (("--since", 2), ("--until", 1)):
        assert cluster.json("logs", task, "--all-attempts", option, second) == [
            line for line in lines if line["attempt"] == attempt]
    system = found("--system")
    assert found("--system", "-i", "-E", "^succeeded:", "-C", 1) == system[-2:]
    for words, cause in ((["-E", "a("], "not a regular expression"), (["-E", "(a|b.){200}"], "the limit is 400"),
                         (["-C", 1], "add --grep"), (["--grep", "a", "-E", "a"], "give one"),
                         (["--since", "1m", "--until", "2m"], "later than"),
                         (["--all-attempts", "--tail", 1], "--tail")):
        assert cause in cluster.call("logs", task, *words, status=2).stderr
