import re

from harness import ROOT, gate, until

EXAMPLE = ROOT / "examples/mpi/task.yaml"
PI = f"/usr/bin/python3 {ROOT}/examples/mpi/pi.py"


def submit(cluster, *options):
    return int(cluster.out("submit", EXAMPLE, "--workdir", ROOT, *options))


def places(cluster, task):
    """The replica and node of each rank of the example, once it has found pi."""
    status, log = cluster.finish(task)["status"], cluster.out("logs", task)
    assert status == "Succeeded" and "pi is 3.1415926536" in log, log
    return [(int(replica), node) for replica, node in re.findall(r"ran in replica (\d+) on (\S+)", log)]


def replicas(cluster, task):
    return [replica for replica, _ in places(cluster, task)]


def test_each_rank_runs_in_a_replica_of_its_own(cluster):
    assert replicas(cluster, submit(cluster, "--replicas", 3)) == [0, 1, 2]


def test_replicas_on_one_machine_have_a_rank_for_each_gpu_and_do_not_mix_their_shared_memory(cluster):
    assert replicas(cluster, submit(cluster, "--replicas", 3, "--gpus", 2)) == [0, 0, 1, 1, 2, 2]


def test_a_rank_has_its_own_replicas_gpus_and_scratch_folder(cluster):
    log = cluster.out("run", "--type", "mpi", "--replicas", 3, "--gpus", 1, "--", "mpirun", "sh", "-c",
                      'test -d "$TROUPE_SCRATCH" && echo "has $TROUPE_NODE:$CUDA_VISIBLE_DEVICES $TROUPE_SCRATCH"')
    gpus, folders = zip(*re.findall(r"has (\S+) (\S+)", log))
    assert len(set(gpus)) == len(set(folders)) == 3


def test_a_launcher_runs_no_rank(cluster):
    task = cluster.submit_file("type: mpi\nroles: {worker: {replicas: 2}, launcher: {}}\ncommand: mpirun " + PI)
    assert replicas(cluster, task) == [1, 2]


def test_a_failing_rank_fails_the_task_and_ends_the_others(cluster):
    rank = f'[ "$TROUPE_REPLICA" = 2 ] && exit 7; {gate("never")}'
    task = int(cluster.out("submit", "--type", "mpi", "--replicas", 3, "--", "mpirun", "sh", "-c", rank))
    shown = cluster.finish(task)
    assert shown["status"] == "Failed" and shown["replicas"][0]["exit_code"] == 7


def test_two_tasks_at_once_keep_apart(cluster):
    rank = f"echo $TROUPE_TASK >> started; {gate('go')}; exec {PI}"
    tasks = [submit(cluster, "--workdir", cluster.folder, "--", "mpirun", "sh", "-c", rank) for _ in range(2)]
    until(lambda: len(cluster.lines("started")) == 4)
    assert sorted(map(int, cluster.lines("started"))) == sorted(tasks * 2)
    cluster.open("go")
    assert [replicas(cluster, task) for task in tasks] == [[0, 1], [0, 1]]


def test_each_rank_starts_in_its_own_replicas_copy_of_an_upload(cluster):
    (cluster.folder / "code").mkdir()
    (cluster.folder / "code/where.sh").write_text('echo "works in $(pwd -P)"')
    task = cluster.submit_file("{type: mpi, replicas: 2, upload: code, command: mpirun sh where.sh}")
    assert len(set(re.findall(r"works in (\S+)", cluster.out("logs", task, "-f")))) == 2


def test_ranks_meet_across_hosts(site, network):
    site.open_up(listen="192.0.2.1:7421")
    for number in (1, 2, 3):
        site.agent(f"n{number}", prefix=network.prefix(number))
    found = places(site, submit(site, "--replicas", 3, "--cpus", 16))
    assert [replica for replica, _ in found] == [0, 1, 2]
    assert sorted(node for _, node in found) == ["n1", "n2", "n3"]
