import os
import signal

from harness import alive, gate, until


def test_a_running_and_a_queued_task_stop_together(cluster):
    running = cluster.reach(cluster.submit("exec sleep 600", "--replicas", 2, "--gpus", 8), "Running")["id"]
    queued = cluster.submit("touch ran", "--replicas", 2, "--gpus", 8)
    cluster.call("stop", running, queued)
    cluster.call("wait", running, queued, "--for", "Stopped")
    assert cluster.free_gpus() == [8, 8]
    assert cluster.show(queued)["attempts"] == []
    cluster.call("wait", running, status=1)
    assert "already finished" in cluster.out("stop", running)


def test_every_descendant_is_gone_before_the_task_is_stopped(cluster):
    (cluster.folder / "deaf.sh").write_text("trap '' TERM; echo $$ >> pids; while :; do sleep 1; done")
    task = cluster.submit("sh deaf.sh & (setsid env -i sh deaf.sh &); (nohup sh deaf.sh &); wait",
                          "--replicas", 2, "--gpus", 8, "--grace", "0.3s")
    until(lambda: len(cluster.lines("pids")) == 6)
    heir = cluster.submit("for pid in $(cat pids); do [ ! -e /proc/$pid ] || exit 1; done", "--gpus", 8)
    cluster.call("stop", task)
    cluster.reach(task, "Stopped")
    assert not any(alive(pid) for pid in cluster.lines("pids"))
    cluster.call("wait", heir)


def test_sigterm_comes_first_and_the_task_is_stopping_until_its_program_ends(cluster):
    task = cluster.submit(f"trap 'echo saving; {gate('go')}; echo saved; exit 0' TERM; echo ready; {gate('never')}",
                          "--grace", "10m")
    until(lambda: cluster.out("logs", task))
    cluster.call("stop", task)
    until(lambda: "saving" in cluster.out("logs", task))
    assert cluster.show(task)["status"] == "Stopping"
    cluster.open("go")
    assert cluster.finish(task)["status"] == "Stopped"
    assert cluster.out("logs", task).endswith("saving\nsaved\n")


def test_sigkill_follows_the_grace_time_and_the_log_has_the_last_byte(cluster):
    task = cluster.submit("trap '' TERM; seq 100000; printf end; echo > ready; exec sleep 600", "--grace", "0.2s")
    until(lambda: cluster.lines("ready"))
    cluster.call("stop", task)
    assert cluster.finish(task)["replicas"][0]["exit_code"] == 137
    assert cluster.out("logs", task) == "".join(f"{number}\n" for number in range(1, 100001)) + "end"


def test_what_a_finished_program_leaves_behind_is_ended(cluster):
    task = cluster.submit("setsid sleep 600 & echo $! > pid")
    assert cluster.finish(task)["status"] == "Succeeded"
    assert not alive(cluster.lines("pid")[0])


def test_a_time_limit_fails_the_task(cluster):
    shown = cluster.finish(cluster.submit("exec sleep 600", "--time-limit", "0.2s"))
    assert (shown["status"], shown["reason"]) == ("Failed", "TimeLimit")


def test_replicas_killed_from_outside_free_their_gpus(cluster):
    shown = cluster.reach(cluster.submit("exec sleep 600", "--replicas", 2, "--gpus", 8), "Running")
    heir = cluster.submit("true", "--replicas", 2, "--gpus", 8)
    os.kill(shown["replicas"][1]["pid"], signal.SIGKILL)
    cluster.call("wait", shown["id"], status=137)
    assert "replica 1 on n2 was ended by SIGKILL" in cluster.show(shown["id"])["message"]
    cluster.call("wait", heir)


def test_a_killed_shim_takes_its_whole_tree_with_it(cluster):
    task = cluster.submit("setsid sleep 600 & a=$!; env -i sleep 600 & echo $PPID $a $! > pids; wait")
    shim, *children = map(int, until(lambda: cluster.lines("pids"))[0].split())
    os.kill(shim, signal.SIGKILL)
    assert cluster.finish(task)["status"] == "Error"
    assert not any(alive(pid) for pid in children)
