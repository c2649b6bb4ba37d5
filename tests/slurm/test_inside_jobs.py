"""`srun troupe agent` on Debian's Slurm, as an ordinary user."""

import os
import shutil
import subprocess
import tempfile
import time
from datetime import datetime
from pathlib import Path

import pytest

from harness import BINARY, alive, until
from site_harness import Site

NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
STUBBORN = "trap '' TERM; echo $$ >> pids; sleep 600"


class Head(Site):
    def __init__(self, slurm):
        super().__init__(Path(tempfile.mkdtemp(dir=slurm.folder)))
        os.chown(self.folder, 65534, 65534)
        self.slurm, self.prefix = slurm, [*NOBODY, shutil.copy(BINARY, self.folder)]

    def srun(self, *options):
        """The agents get the controller's TROUPE_HOME, as they would from its user's shell."""
        env = {**self.slurm.env, "TROUPE_HOME": str(self.home), "TROUPE_JOIN_TOKEN": self.token()}
        self.clients.append(subprocess.Popen(
            [*NOBODY, "srun", *options, self.prefix[-1], "agent", "--join", self.listen], cwd=self.folder, env=env,
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True))
        return self.clients[-1]

    def ready(self, count):
        return until(lambda: [node["status"] for node in self.json("nodes")] == ["Ready"] * count
                     and self.json("nodes"))

    def assert_all_gone(self):
        until(lambda: not self.json("nodes"))
        assert not list(self.home.glob("slurm-*")) and self.processes() == [self.process.pid]


@pytest.fixture
def head(slurm):
    site = Head(slurm)
    try:
        yield site.open_up()
    finally:
        slurm.call("scancel", "--quiet", "--user=nobody")
        until(lambda: not slurm.live())
        site.close()


def test_a_job_lends_its_nodes_and_gets_them_back_before_its_end(slurm, head):
    srun = head.srun("--nodes=2", "--ntasks-per-node=2", "--cpus-per-task=3", "--gres=gpu:2", "--time=1")
    nodes = head.ready(2)
    job, end = slurm.call("env", "SLURM_TIME_FORMAT=%s", "squeue", "-ho", "%A %e").split()
    for node, name in zip(nodes, ("n1", "n2")):
        assert (node["name"], node["cpus"], node["gpus"]) == (f"{name}-{job}", 6, 2)
        assert datetime.fromisoformat(node["leaves_at"]).timestamp() == int(end) - 15

    long = head.submit("true", "--time-limit", "5m")
    assert head.out("run", "--replicas", 2, "--gpus", 2, "--time-limit", "10s", "--", "id", "-u").count("65534") == 2
    endless = head.submit(STUBBORN, "--replicas", 2, "--gpus", 2)
    said = srun.communicate(timeout=120)[0]
    assert srun.returncode == 0 and said.count("has left.") == 2 and time.time() < int(end), said
    assert head.finish(endless)["reason"] == "Evicted" and head.show(long)["status"] == "Queued"
    head.assert_all_gone()


@pytest.mark.parametrize("script", ["echo $$ >> pids; sleep 600", STUBBORN], ids=["docile", "stubborn"])
def test_scancel_evicts_and_leaves_nothing(slurm, head, script):
    srun = head.srun("--nodes=2", "--gres=gpu:1")
    assert [node["leaves_at"] for node in head.ready(2)] == [None, None]
    task = head.submit(script, "--replicas", 2, "--gpus", 1)
    until(lambda: len(head.lines("pids")) == 2)
    head.reach(task, "Running")
    slurm.call("scancel", *slurm.live())
    said = srun.communicate(timeout=120)[0]
    assert said.count("has left.") == 2, said
    assert head.finish(task)["reason"] == "Evicted", head.out("events", task)
    assert not any(map(alive, head.lines("pids")))
    head.assert_all_gone()
