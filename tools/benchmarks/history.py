"""Stores with many finished tasks."""

import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable

from benchmarks.clusters import Cluster, busy_percent, timed, until
from benchmarks.local import idle_memory


class History(Cluster):
    """Local mode on a store of 1,000,000 finished tasks, which is made once for all measures."""

    store = tempfile.TemporaryDirectory()
    tasks = 1_000_000

    def open(self) -> None:
        self.env["TROUPE_HOME"] = self.store.name
        if not os.listdir(self.store.name):
            self.call("sim", "fill", "--tasks", str(self.tasks))
            super().open()
            # A real history grows over months, and leaves RocksDB no backlog of compactions.
            until(lambda: busy_percent(int(self.proc.name)) < 1)
            self.close()
        super().open()


class Fortnight(History):
    store = tempfile.TemporaryDirectory()
    tasks = 100_000


def report(history: Fortnight) -> float:
    """ms for a report of 14 days with 100,000 tasks; the worst of 5 of each kind"""
    return max(timed(history, "report", kind) for kind in ("resources", "idle", "tasks") for _ in range(5))


def search(history: History) -> float:
    """ms for the slowest first page of `ls` among 1,000,000 tasks, straight after a start (medians of 5)"""
    figures: dict[str, list[float]] = {}
    for words in ("--name no-such-name", "--name lr12-", "--label sweep=3", "--label stage=s1 --label sweep=3",
                  "--status Stopped", "--user user7 --class idle", "--project project3 --status Failed", "--until 14d",
                  "--spec none", "--sort name", "--sort ran", "--sort updated --name sft", "--shared",
                  "--sort name --name sft --label stage=s1 --since 13d"):
        for _ in range(5):
            history.call("down")
            history.open()
            scope = ["--all"] if words != "--shared" else []
            figures.setdefault(words, []).append(timed(history, "ls", *scope, *words.split()))
    for words, times in figures.items():
        print(f"{statistics.median(times):22.2f}  at worst {max(times):.0f}: {words}", file=sys.stderr)
    return max(statistics.median(times) for times in figures.values())


def against_empty(history: History, measure: Callable[[Cluster], float]) -> float:
    empty = Cluster(history.binary, history.folder)
    empty.open()
    try:
        return measure(history) / measure(empty)
    finally:
        empty.close()


def reopening(cluster: Cluster) -> float:
    figures = []
    for _ in range(11):
        cluster.call("down")
        before = time.perf_counter()
        cluster.open()
        figures.append(time.perf_counter() - before)
    return statistics.median(figures)


def history_start(history: History) -> float:
    """times the start-up of an empty store, with 1,000,000 tasks (medians of 11)"""
    return against_empty(history, reopening)


def history_memory(history: History) -> float:
    """times the `idle_memory` of an empty store, with 1,000,000 tasks, after a search"""
    history.call("ls", "--all", "--name", "no-such-name")
    return against_empty(history, idle_memory)
