import re

from harness import ROOT, until

TRAIN = ROOT / "examples/spirals/train.py"


def weights(log):
    return re.findall(r"ends with weights (\w+)", log)


def test_the_loss_falls_and_all_ranks_end_with_equal_weights(troupe):
    log = troupe.out("run", ROOT / "examples/spirals/task.yaml", "--workdir", ROOT,
                     "--env", f"CHECKPOINT_DIR={troupe.folder}")
    losses = [float(loss) for loss in re.findall(r"step \d+/600 loss (\S+)", log)]
    assert losses[0] > 1 and losses[-1] < 0.1
    assert len(weights(log)) == 4 and len(set(weights(log))) == 1


def test_plain_and_torchrun_tasks_on_one_node_keep_apart_and_a_resumed_one_agrees(troupe):
    troupe.up("--gpus", 8, "--cpus", 8)

    def train(folder, steps, *options):
        return int(troupe.out("submit", "--type", "pytorch", "--env", f"CHECKPOINT_DIR={folder}",
                              "--env", f"STEPS={steps}", *options))

    script = ("--replicas", 4, "--gpus", 1, "--", "/usr/bin/python3", TRAIN)
    plain = train("plain", 100, *script)
    launched = train("launched", 200, "--replicas", 2, "--gpus", 2, "--", "/usr/bin/torchrun", TRAIN)
    troupe.call("wait", plain, launched)
    assert sorted(re.findall(r"rank (\d) of 4 starts", troupe.out("logs", launched))) == list("0123")

    resumed = troupe.out("logs", train("plain", 200, *script), "-f")
    assert resumed.count("resumes after step 100") == 4
    assert weights(resumed) == weights(troupe.out("logs", launched)) != weights(troupe.out("logs", plain))


def test_a_killed_run_leaves_a_whole_checkpoint(cluster):
    options = ("--type", "pytorch", "--grace", 0, "--", "/usr/bin/python3", TRAIN)
    task = int(cluster.out("submit", "--env", "STEPS=1000000", *options))
    until(lambda: "step 100/" in cluster.out("logs", task))
    cluster.call("stop", task)
    cluster.finish(task)
    assert int(re.search(r"resumes after step (\d+)", cluster.out("run", "--env", "STEPS=1", *options))[1]) >= 100
