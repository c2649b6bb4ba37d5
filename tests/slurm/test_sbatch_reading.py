"""Troupe reads a script's directives as Debian's sbatch does."""

import json
import re
import subprocess

import pytest

from harness import BINARY, until

DIRECTIVES = [
    "-N2 -c 4 -t 90", "--nodes 2 --ntasks-per-node=2 --cpus-per-task=3 -t 2-3", "-N 2 -n 3 -c 2 -t 1:02:00",
    "-n 16 --ntasks-per-node 8 --gres=gpu:8  # -N 9", "--gres=gpu -t 2-3:04", "-N 4 -G 8", "-N 2 --gpus=3",
    "-N 2 --gpus-per-node=4 --cpus-per-gpu=2", "-N 2 -n 8 --gpus-per-task=1", "--gpus=16 --gpus-per-node=8",
    "--gpus=4 --gpus-per-task=2", "-w n[1-3] -t 5:00", "-N 4 -n 2", "-N 2 --gres=gpu:2 --ntasks-per-gpu=2",
    '-J "a b" --cpus-per-t=5#x']


@pytest.mark.parametrize("directive", DIRECTIVES)
def test_nodes_cpus_gpus_and_time_agree(slurm, directive):
    script = slurm.folder / "job.sh"
    script.write_text(f"#!/bin/sh\n#SBATCH {directive}\nsleep 600\n#SBATCH -N 3\n")
    job = slurm.call("sbatch", "--parsable", "--output=/dev/null", str(script)).strip()
    try:
        until(lambda: "JobState=RUNNING" in slurm.call("scontrol", "show", "job", job))
        shown = slurm.call("scontrol", "-d", "show", "job", job)
    finally:
        slurm.call("scancel", job)
    limit = re.search(r"TimeLimit=(?:(\d+)-)?(\d+):(\d+):", shown)
    theirs = [int((re.search(rf"{key}(\d+)", shown) or [0, 0])[1])
              for key in ("NumNodes=", "NumCPUs=", "JOB_GRES=gpu:")]
    theirs.append(limit and 60 * (1440 * int(limit[1] or 0) + 60 * int(limit[2]) + int(limit[3])))

    task = json.loads(subprocess.run([BINARY, "submit", "--dry-run", "--json", script], capture_output=True).stdout)
    totals = [sum(role["replicas"] * role["resources"][key] for role in task["roles"].values())
              for key in ("cpus", "gpus")]
    assert [task["replica_count"], *totals, task["time_limit"]] == theirs
