"""The same work on Slurm and on Troupe, each through its own command line. Programs stamp their own starts."""

import os
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.clusters import Site, mebibytes, until
from benchmarks.slurm import Slurm, check_machine, leave_the_network

LIVE = "Pending,Queued,PartiallyPending,Running,Stopping"


class Troupe(Site):
    cpus = 8

    def submit(self, script: str, replicas: int = 1, gpus: int = 1, idle: bool = False, again: bool = False) -> str:
        return self.call("submit", "--replicas", str(replicas), "--gpus", str(gpus), *["--class", "idle"] * idle,
                         *["--restarts", "1"] * again, "--", "sh", "-c", script)

    def live(self) -> list[str]:
        return [line.split()[0] for line in self.call("ls", "--limit", "0", "--status", LIVE).splitlines()[1:]]

    def pids(self) -> list[int]:
        return [daemon.pid for daemon in (self.controller, *self.agents)]

    def crash(self) -> None:
        super().crash()
        until(self.status)

    def close(self) -> None:
        try:
            # The newest first, so that those which wait do not take the room of those which ran.
            if tasks := self.live():
                self.call("stop", *tasks)
            until(lambda: not self.live(), every=0.1)
        finally:
            super().close()


Scheduler = Slurm | Troupe


class Stamps:
    """A file to which programs add the time."""

    def __init__(self, cluster: Scheduler) -> None:
        descriptor, name = tempfile.mkstemp(dir=cluster.folder)
        os.close(descriptor)
        self.path, self.command = Path(name), f"date +%s.%N >> {name}"

    def wait_for(self, count: int) -> list[float]:
        until(lambda: len(self.path.read_text().split()) >= count, every=0.02)
        return [float(word) for word in self.path.read_text().split()]


def rounds(cluster: Scheduler, count: int, one: Callable[[], float]) -> float:
    figures = []
    for number in range(count):
        figures.append(one())
        until(lambda: not cluster.live(), every=0.1)
        # Slurm has a timer of one second, and the rounds fall all over it.
        time.sleep(0.05 + number / count)
    return statistics.median(figures)


def to_start(cluster: Scheduler, replicas: int, gpus: int) -> float:
    stamps = Stamps(cluster)
    before = time.time()
    cluster.submit(stamps.command, replicas, gpus)
    return 1000 * (max(stamps.wait_for(replicas)) - before)


def occupy(cluster: Scheduler, idle: bool = False) -> None:
    stamps = Stamps(cluster)
    cluster.submit(f"{stamps.command}; exec sleep 600", 4, 8, idle=idle)
    stamps.wait_for(4)


def from_four_clients(cluster: Scheduler, count: int, script: str) -> list[str]:
    with ThreadPoolExecutor(4) as clients:
        return list(clients.map(cluster.submit, [script] * count))


def peer_start(cluster: Scheduler) -> float:
    """ms from submit to the first instruction (median of 11)"""
    return rounds(cluster, 11, lambda: to_start(cluster, 1, 1))


def peer_gang(cluster: Scheduler) -> float:
    """ms, the same for the last of 4 replicas"""
    return rounds(cluster, 11, lambda: to_start(cluster, 4, 8))


def peer_preempt(cluster: Scheduler) -> float:
    """ms, the same on a cluster full of preemptible work (one run)"""
    occupy(cluster, idle=True)
    time.sleep(1)
    return to_start(cluster, 4, 8)


def peer_restart(cluster: Scheduler) -> float:
    """ms from one replica's failure until all 4 run again (median of 5)"""
    def one() -> float:
        starts, failure = Stamps(cluster), Stamps(cluster)
        cluster.submit(f"{starts.command}; [ -s {failure.path} ] && exit; mkdir {failure.path}.won || exec sleep 60; "
                       f"sleep 0.5; {failure.command}; false", 4, 8, again=True)
        return 1000 * (max(starts.wait_for(8)) - failure.wait_for(1)[0])
    return rounds(cluster, 5, one)


def peer_throughput(cluster: Scheduler) -> float:
    """ms a task, for 500 empty tasks from 4 clients, submitted to finished"""
    runs = Stamps(cluster)
    before = time.perf_counter()
    from_four_clients(cluster, 500, f"echo 0 >> {runs.path}")
    runs.wait_for(500)
    until(lambda: not cluster.live(), every=0.02)
    return 1000 * (time.perf_counter() - before) / 500


def peer_listing(cluster: Scheduler) -> float:
    """ms to list 5,000 queued tasks (median of 7)"""
    occupy(cluster)
    from_four_clients(cluster, 5000, "true")
    figures = []
    for _ in range(7):
        before = time.perf_counter()
        listed = len(cluster.live())
        figures.append(1000 * (time.perf_counter() - before))
        if listed != 5001:
            raise SystemExit(f"{listed} tasks are listed, of 5001")
    return statistics.median(figures)


def peer_crash(cluster: Scheduler) -> float:
    """acknowledged tasks lost when the controller is killed just after 200 submissions"""
    occupy(cluster)
    time.sleep(6)  # Slurm saves every 5 s, and is to keep the task that fills it.
    acknowledged = from_four_clients(cluster, 200, "true")
    cluster.crash()
    return len(set(acknowledged) - set(cluster.live()))


def peer_memory(cluster: Scheduler) -> float:
    """MiB of the idle controller and 4 node daemons (and munged), with shared pages counted once"""
    time.sleep(2)
    return sum(mebibytes(Path(f"/proc/{pid}/smaps_rollup"), "Pss") for pid in cluster.pids())


MEASURES: dict[str, Callable[[Scheduler], float]] = {
    each.__name__: each for each in (peer_start, peer_gang, peer_preempt, peer_restart, peer_throughput, peer_listing,
                                     peer_crash, peer_memory)}


def run(names: list[str], binary: Path) -> None:
    check_machine()
    leave_the_network()
    print(f"{'':16}{'Slurm':>8}{'Troupe':>8}{'ratio':>8}")
    for name in names:
        figures = []
        for peer in (True, False):
            with tempfile.TemporaryDirectory() as folder:
                os.chmod(folder, 0o755)  # Munge insists.
                cluster: Scheduler = Slurm(Path(folder)) if peer else Troupe(binary, Path(folder))
                try:
                    cluster.open()
                    figures.append(MEASURES[name](cluster))
                finally:
                    cluster.close()
        slurm, troupe = figures
        ratio = f"{slurm / troupe:.1f}" if troupe else "—"
        print(f"{name:16}{slurm:8.1f}{troupe:8.1f}{ratio:>8}  {MEASURES[name].__doc__}", flush=True)
