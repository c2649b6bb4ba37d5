import os
import signal
from concurrent.futures import ThreadPoolExecutor

from harness import alive, gate, until


def test_200_tasks_around_a_kill_are_all_there_and_each_runs_once(cluster):
    acknowledged = {}

    def submit(number):
        def attempt():
            done = cluster.call("submit", "--key", number, "--", "sh", "-c", f"echo {number} >> ran", status=None)
            assert done.returncode in (0, 3), done.stderr
            return done.returncode == 0 and int(done.stdout)
        acknowledged[number] = until(attempt)

    with ThreadPoolExecutor(4) as clients:
        submissions = [clients.submit(submit, number) for number in range(200)]
        for count in (50, 120):
            until(lambda: len(acknowledged) >= count)
            cluster.kill()
            cluster.up()
        for submission in submissions:
            submission.result()
    cluster.call("wait", *acknowledged.values())
    assert sorted(task["id"] for task in cluster.json("ls", "--limit", 0)) == sorted(acknowledged.values())
    assert sorted(map(int, cluster.lines("ran"))) == list(range(200))


def test_after_a_kill_in_a_burst_every_task_is_live_and_can_be_stopped(cluster):
    with ThreadPoolExecutor(4) as clients:
        tasks = list(clients.map(lambda _: cluster.submit("exec sleep 600", "--gpus", 4), range(100)))
    cluster.kill()
    cluster.up()
    until(lambda: cluster.json("status")["tasks"] == {
        "Pending": 0, "Queued": 96, "PartiallyPending": 0, "Running": 4, "Stopping": 0})
    cluster.call("stop", *tasks)
    cluster.call("wait", *tasks, "--for", "Stopped")
    assert sum(task["started_at"] is not None for task in cluster.json("ls", "--limit", 0)) == 4
    assert cluster.free_gpus() == [8, 8]


def test_running_replicas_are_adopted_and_those_that_ended_give_their_status(cluster):
    stays = cluster.reach(cluster.submit(f"echo before; {gate('go')}; echo after", "--gpus", 8), "Running")
    ends = cluster.reach(cluster.submit(f"{gate('end')}; echo last words; exit 7", "--gpus", 8), "Running")
    cluster.kill()
    cluster.open("end")
    until(lambda: not alive(ends["replicas"][0]["pid"]))
    cluster.up()
    cluster.call("wait", ends["id"], status=7)
    assert cluster.out("logs", ends["id"]) == "last words\n"
    assert cluster.show(stays["id"]) == stays
    assert cluster.free_gpus() == [0, 8]
    cluster.open("go")
    assert cluster.out("logs", stays["id"], "-f") == "before\nafter\n"


def test_a_task_that_succeeded_stays_so_and_ran_once(cluster):
    old, task = cluster.submit("true"), cluster.submit("echo once >> ran")
    before = cluster.finish(task)
    cluster.finish(old)
    cluster.call("rm", old, "--yes")
    cluster.kill()
    cluster.up().call("run", "--", "true")
    assert cluster.show(task) == before
    assert cluster.lines("ran") == ["once"]


def test_a_shim_killed_during_an_outage_leaves_a_lost_replica_and_no_process(cluster):
    task = cluster.submit("setsid sleep 600 & echo $PPID $! >> pids; wait")
    shim, detached = map(int, until(lambda: cluster.lines("pids"))[0].split())
    cluster.kill()
    os.kill(shim, signal.SIGKILL)
    shown = cluster.up().finish(task)
    assert (shown["status"], shown["reason"], shown["replicas"][0]["status"]) == ("Error", "ReplicaLost", "Lost")
    assert not alive(detached)
    assert len(cluster.lines("pids")) == 1


def test_a_time_limit_holds_across_a_restart(cluster):
    task = cluster.reach(cluster.submit("exec sleep 600", "--time-limit", "1s"), "Running")["id"]
    cluster.kill()
    assert cluster.up().finish(task)["reason"] == "TimeLimit"


def test_taking_away_the_node_of_a_running_task_is_refused_and_the_stop_completes(cluster):
    task = cluster.reach(cluster.submit("exec sleep 600", "--replicas", 2, "--gpus", 8), "Running")["id"]
    cluster.kill()
    assert f"task {task} still uses node n2" in cluster.call("up", "--detach", "--nodes", 1, status=1).stderr
    cluster.up().call("stop", task)
    cluster.reach(task, "Stopped")


def test_logs_and_exit_codes_outlive_their_nodes(cluster):
    task = cluster.submit("echo on $TROUPE_NODE; exit 4", "--exclude", "n1")
    cluster.finish(task)
    cluster.call("down")
    cluster.up("--nodes", 1)
    assert cluster.out("logs", task, "--attempt", 1) == "on n2\n"
    assert cluster.show(task)["replicas"][0]["exit_code"] == 4
