import re

import pytest

from harness import ROOT

LINE = "ends with weights 2.00 -3.00 0.50"


def submit(cluster, example):
    return int(cluster.out("submit", ROOT / "examples" / example / "task.yaml", "--workdir", ROOT))


@pytest.mark.parametrize("example", ["jax", "accelerate"])
def test_both_processes_learn_what_neither_could_alone(cluster, example):
    task = submit(cluster, example)
    status, log = cluster.finish(task)["status"], cluster.out("logs", task)
    assert status == "Succeeded", log
    assert sorted(re.findall(rf"process (\d) of 2 {LINE}", log)) == ["0", "1"]


def test_the_chief_decides_although_workers_and_parameter_servers_never_exit(cluster):
    task = submit(cluster, "tensorflow")
    status, log = cluster.finish(task)["status"], cluster.out("logs", task)
    assert status == "Succeeded", log
    assert sorted(re.findall(r"(\w+ \d) serves", log)) == ["ps 0", "worker 0", "worker 1"]
    assert "2 workers trained the weights on /job:ps/" in log
    assert f"the chief {LINE}" in log
