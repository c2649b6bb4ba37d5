import re

import images
from harness import ROOT, gate, until
from test_example import weights

SPIRALS = ROOT / "examples/spirals"


def submit(cluster, directives, body, *options):
    return cluster.submit_file(f"#!/bin/bash\n#SBATCH {directives}\n{body}\n", *options)


def log_of(cluster, task):
    cluster.finish(task)
    return cluster.out("logs", task, "--replica", 0).splitlines()


def test_the_usual_srun_torchrun_script_trains_with_no_cluster(troupe):
    log = troupe.out("run", SPIRALS / "train.sbatch", "--upload", SPIRALS, "--env", "STEPS=20")
    assert len(weights(log)) == 4 and len(set(weights(log))) == 1


def test_the_script_runs_once_and_srun_runs_on_every_node(cluster):
    task = submit(cluster, "-J probe -N 2 --ntasks-per-node=2 -c 3 --gpus-per-task=2 --mem=1G", """
        echo $SLURM_JOB_ID $SLURM_JOB_NAME $SLURM_NNODES $SLURM_NTASKS $SLURM_TASKS_PER_NODE $SLURM_CPUS_PER_TASK "$@"
        mkdir sub && cd sub && export MINE=yes
        srun -l sh -c 'echo $SLURM_NODEID $SLURM_LOCALID $TROUPE_NODE $MINE ${PWD##*/} $(cat)' <<<fed | sort
        last=$(scontrol show hostnames $SLURM_JOB_NODELIST | tail -n 1)
        bash -lc "srun -N1 -n1 -w $last printenv TROUPE_NODE"
        """, "--", "an argument")
    assert log_of(cluster, task) == [
        f"{task} probe 2 4 2(x2) 3 an argument",
        "0: 0 0 n1 yes sub fed", "1: 0 1 n1 yes sub fed", "2: 1 0 n2 yes sub fed", "3: 1 1 n2 yes sub fed", "n2"]
    shown = cluster.show(task)
    assert shown["status"] == "Succeeded" and shown["resources"] == {"gpus": 4, "cpus": 6, "memory": 2**30}


def test_steps_side_by_side_get_gpus_of_their_own(cluster):
    task = submit(cluster, "--gres=gpu:2", f"""
        for step in 1 2 3; do
          srun -n1 --exclusive --gres=gpu:1 sh -c 'echo $CUDA_VISIBLE_DEVICES >>cards; {gate("go")}' &
        done
        wait""")
    until(lambda: len(cluster.lines("cards")) >= 2)
    assert sorted(cluster.lines("cards")) == ["0", "1"]
    cluster.open("go")
    assert cluster.finish(task)["status"] == "Succeeded" and len(cluster.lines("cards")) == 3


def test_a_failed_process_ends_its_step_and_the_script_decides(cluster):
    task = submit(cluster, "-N 2 --requeue", """
        srun -K sh -c '[ $SLURM_PROCID = 1 ] && exit 7; sleep 600'
        echo step $?
        srun missing-program 2>/dev/null || exit 3""")
    assert log_of(cluster, task) == ["srun: error: node 1: task 1: Exited with exit code 7", "step 7"]
    shown = cluster.show(task)
    assert (shown["status"], shown["exit_code"], len(shown["attempts"])) == ("Failed", 3, 1)


def test_options_win_and_an_array_writes_its_files(cluster):
    array = submit(cluster, "-J old -a 3,5 -N 9 -o logs/%x-%A_%a.out -e logs/%a.err",
                   "echo $SLURM_ARRAY_TASK_ID of $SLURM_ARRAY_TASK_COUNT on $SLURM_NNODES; echo oh >&2",
                   "--name", "new", "--replicas", 2)
    after = submit(cluster, f"-d afterok:{array}", f"cat logs/new-{array}_[35].out logs/5.err")
    assert log_of(cluster, after) == ["3 of 2 on 2", "5 of 2 on 2", "oh"]
    assert sorted(log_of(cluster, array + 1)) == ["3 of 2 on 2", "oh"]


def test_the_signal_before_the_limit_reaches_the_script_or_its_steps(cluster):
    shell = submit(cluster, "-t 10:00 --signal=B:USR1@598", "trap 'echo warned; exit 0' USR1; sleep 600 & wait")
    steps = submit(cluster, "-N 2 -t 10:00 --signal=USR2@596",
                   """srun bash -c 'trap "echo saved; exit 0" USR2; sleep 600 & wait'; echo on""")
    assert log_of(cluster, shell) == ["warned"]
    assert log_of(cluster, steps) == ["saved", "saved", "on"]


def test_a_stop_reaches_each_process_once_and_its_last_words_are_kept(cluster):
    task = submit(cluster, "-N 2", f"""trap : TERM
        srun bash -c 'trap "echo term; echo >>told" TERM; echo >>ready; exec 2>&-; {gate("go")}; echo bye'""")
    until(lambda: len(cluster.lines("ready")) == 2)
    cluster.call("stop", task)
    until(lambda: len(cluster.lines("told")) >= 2)
    cluster.open("go")
    assert sorted(log_of(cluster, task)) == ["bye", "bye", "term", "term"]


def test_a_script_runs_in_its_own_folder_and_knows_where_it_was_submitted(cluster):
    task = submit(cluster, "-D /usr", "pwd; echo $SLURM_SUBMIT_DIR")
    assert log_of(cluster, task) == ["/usr", str(cluster.folder)]


def test_mpirun_in_a_script_uses_its_nodes(cluster):
    task = submit(cluster, "-N 2 --ntasks-per-node=2", "mpirun printenv TROUPE_NODE | sort")
    assert log_of(cluster, task) == ["n1", "n1", "n2", "n2"]


def test_a_dry_run_prints_a_task_file_that_runs_the_same(cluster):
    script = b"#!/bin/sh\r\n#SBATCH -n 3 --mail-type=END\r\nsrun printenv SLURM_PROCID | sort\r\n"
    printed = cluster.call("submit", "-", "--dry-run", input=script)
    assert re.fullmatch(r"troupe: warning: stdin:2: --mail-type: ignored.*\n", printed.stderr)
    assert log_of(cluster, cluster.submit_file(printed.stdout.decode())) == ["0", "1", "2"]


def test_srun_reaches_other_hosts_by_the_addresses_that_the_script_sees(site, network):
    site.open_up(listen="192.0.2.1:7421")
    for number in (1, 2):
        site.agent(f"n{number}", prefix=network.prefix(number))
    task = submit(site, "-N 2", """for host in $(scontrol show hostnames); do
        srun -n1 -w $host sh -c 'echo $SLURMD_NODENAME $TROUPE_NODE $PET_RDZV_CONF'; done""")
    assert log_of(site, task) == ["192.0.2.1 n1 is_host=1", "192.0.2.2 n2"]


@images.needs_static_guest
def test_a_script_and_its_steps_run_inside_an_image(cluster):
    image = images.build(cluster.folder / "image", {**images.busybox(), "mark": b"inside\n"}, Env=["PATH=/bin"])
    task = cluster.submit_file("#!/bin/sh\n#SBATCH -N 2\nsrun cat /mark\n", "--image", image)
    assert log_of(cluster, task) == ["inside", "inside"]
