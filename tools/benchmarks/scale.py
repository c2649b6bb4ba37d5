"""Measures on a large cluster. Each does work in proportion to the nodes, and gives several figures."""

import json
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import datetime, timezone
from itertools import takewhile
from pathlib import Path

from benchmarks.clusters import busy_percent, until
from benchmarks.fleet import USERS, Fleet, task
from benchmarks.load import Client, drive, message

Figures = dict[str, float]
GANG = 64


def scale_idle(fleet: Fleet) -> Figures:
    """All nodes connected, and no task"""
    time.sleep(5)
    return {"% of a core": busy_percent(fleet.controller.pid), "MiB": fleet.memory()}


def scale_reconnect(fleet: Fleet) -> Figures:
    """kill -9 of the controller, with 4 leased tasks running on each node"""
    count = 4 * fleet.size
    fleet.submit_all(fleet.clients("user"), task("sleep 3600", gpus=2, name="leased", fault_tolerance=True), count)
    until(lambda: fleet.status()["tasks"]["Running"] == count, every=0.5)
    time.sleep(10)
    running = busy_percent(fleet.controller.pid)
    before, began = fleet.tasks("id,updated", "--name", "leased"), time.perf_counter()
    fleet.crash()
    until(fleet.status, every=0.05)
    until(lambda: fleet.heard() == fleet.size, every=0.1)
    took = time.perf_counter() - began
    # A lease that was not renewed would have lapsed by then.
    time.sleep(max(5, 65 - took))
    after = fleet.tasks("id,updated", "--name", "leased")
    changed = [message(f"tasks/{now[0]}/events") for then, now in zip(before, after, strict=True) if then != now]
    harmless = {"Submitted", "Placed", "ReplicaPrepared", "ReplicaStarted", "Running", "NodeUnreachable",
                "NodeReachable"}
    return {"% of a core before": running, "s until all are heard": took, "tasks shown as unreachable": len(changed),
            "tasks frozen or ended": sum(any(event["reason"] not in harmless for event in reply.json())
                                         for reply in drive([fleet.administrator()], changed))}


def churn(fleet: Fleet, replicas: int, total: int, rate: float = 0) -> Figures:
    """Tasks whose replicas each hold a GPU for 2 s, from the first submission until the last has succeeded."""
    clients, count = fleet.clients("user"), total // replicas
    others, name = fleet.in_pool(clients[0]), f"churn{time.time_ns()}"
    began, cpu = time.perf_counter(), fleet.cpu()
    fleet.submit_all(clients, task("sleep 2", replicas, name=name), count, rate / replicas)
    until(lambda: fleet.in_pool(clients[0]) <= others, every=0.1)
    took, cpu = time.perf_counter() - began, fleet.cpu() - cpu
    if len(fleet.tasks("id", "--name", name, "--status", "Succeeded")) != count:
        raise SystemExit("not all tasks succeeded")
    return {"replicas a second": count * replicas / took, "µs of the controller for each": 1e6 * cpu / count / replicas}


def scale_churn(fleet: Fleet) -> Figures:
    """40 replicas for each node, placed, started and finished, in gangs of 64"""
    return churn(fleet, GANG, 40 * fleet.size)


def scale_singles(fleet: Fleet) -> Figures:
    """The same with 8 for each node, each a task of its own"""
    return churn(fleet, 1, 8 * fleet.size)


def start_and_restart(fleet: Fleet, client: Client, gpus: int) -> tuple[float, float]:
    before = time.time()
    crash = datetime.fromtimestamp(before + 2, timezone.utc)
    gang = task(f"crash {crash.isoformat()}", fleet.size * 1024 // 5000, gpus, fault_tolerance={"restarts": 1})
    number = client.call("tasks", gang).json()["id"]
    time.sleep(3)
    until(lambda: client.call(f"tasks/{number}").json()["attempts"][-1]["started_at"], every=0.5)
    first, second = (datetime.fromisoformat(attempt["started_at"])
                     for attempt in client.call(f"tasks/{number}").json()["attempts"])
    fleet.call("stop", str(number))
    fleet.call("wait", str(number), "--for", "Stopped")
    time.sleep(1)
    return 1000 * (first.timestamp() - before), 1000 * (second - crash).total_seconds()


def scale_gang(fleet: Fleet) -> Figures:
    """A gang of 1,024 replicas for 5,000 nodes, until all have started; and from a crash; medians of 3"""
    client = fleet.clients("user", 1)[0]
    figures: Figures = {}
    for gpus, size in ((1, "one GPU"), (8, "one node")):
        starts, restarts = zip(*(start_and_restart(fleet, client, gpus) for _ in range(3)))
        figures |= {f"ms to start, {size} each": statistics.median(starts),
                    f"ms to restart, {size} each": statistics.median(restarts)}
    return figures


def hold_back(fleet: Fleet) -> list[Client]:
    """Users whose quota is one node each."""
    quotas = {f"waiter{number}": {"gpus": 8} for number in range(USERS)}
    (fleet.folder / "cluster.yaml").write_text(json.dumps({"pools": [{"name": "default", "users": quotas}]}))
    fleet.call("apply", str(fleet.folder / "cluster.yaml"))
    return fleet.clients("waiter")


def ask_about_tasks(client: Client, own: list[int], meanwhile: Future[Figures]) -> Figures:
    dice = random.Random(1)
    times: dict[str, list[float]] = {"": [], "/why": []}
    while not meanwhile.done():
        for suffix, taken in times.items():
            reply = client.call(f"tasks/{dice.choice(own)}{suffix}")
            taken.append(1000 * reply.seconds if reply.json() else 0)
            time.sleep(0.02)
    return {f"ms for {name}, {rank}": statistics.quantiles(times[suffix], n=100)[place]
            for name, suffix in (("show", ""), ("why", "/why")) for rank, place in (("median", 49), ("p99", 98))}


def scale_queue(fleet: Fleet) -> Figures:
    """20 tasks for each node from 64 clients, which then wait; then gangs, at a replica a second a node"""
    clients, count = hold_back(fleet), 20 * fleet.size
    memory, cpu, began = fleet.memory(), fleet.cpu(), time.perf_counter()
    fleet.submit_all(clients, task("sleep 3600", gpus=2), count)
    took = time.perf_counter() - began
    until(lambda: fleet.status()["tasks"]["Queued"] == count - 4 * USERS, every=0.2)
    figures = {"submissions a second": count / took, "µs of the controller for each": 1e6 * (fleet.cpu() - cpu) / count,
               "KiB for each": 1024 * (fleet.memory() - memory) / count}
    own = [int(row[0]) for row in fleet.tasks("id", "--user", "waiter0", "--status", "Queued")]
    for pace, rate in (("half", fleet.size // 2), ("full", fleet.size)):
        with ThreadPoolExecutor(1) as aside:
            gangs = aside.submit(churn, fleet, GANG, 15 * rate, rate)
            figures |= {f"at {pace} pace, {label}": figure
                        for label, figure in ask_about_tasks(clients[0], own, gangs).items()}
            figures[f"at {pace} pace, replicas a second"] = gangs.result()["replicas a second"]
    return figures


def for_seconds(seconds: float, request: tuple[bytes, bytes]) -> Iterator[tuple[bytes, bytes]]:
    end = time.perf_counter() + seconds
    return takewhile(lambda _: time.perf_counter() < end, iter(lambda: request, None))


def scale_overload(fleet: Fleet) -> Figures:
    """50,000 tasks a second offered for 30 s, in batches of 100 from 640 connections; then kill -9"""
    batch = message("task-batches", {"tasks": [task("sleep 2")] * 100})
    clients = fleet.clients("user", 10 * USERS)
    began = time.perf_counter()
    replies = list(drive(clients, for_seconds(30, batch), 500))
    took = time.perf_counter() - began
    accepted = [each["id"] for reply in replies if reply.status == 201 for each in reply.json()]
    refused = [reply for reply in replies if reply.status != 201]
    figures: Figures = {"offered a second": 100 * len(replies) / took, "accepted a second": len(accepted) / took,
                        "refusals without Retry-After": sum(b"Retry-After: " not in reply.head for reply in refused),
                        "MiB at most": fleet.memory("VmHWM"), "nodes that fell silent": fleet.lapses_of_contact()}
    fleet.crash()
    until(fleet.status, every=0.2)
    return figures | {"acknowledged tasks lost": fleet.missing(accepted)}


def scale_hour(fleet: Fleet) -> Figures:
    """An hour of gangs and single tasks, a replica every 10 s for each node; medians of 10 minutes"""
    # A second one might be idle for so long that the controller would close it.
    clients = fleet.clients("user", 1)
    mix = message("task-batches", {"tasks": [task("sleep 5", GANG, fault_tolerance=True), *[task("sleep 5")] * 4]})
    readings: list[tuple[float, int, int]] = []
    for _ in range(360):
        for reply in drive(clients, for_seconds(10, mix), fleet.size / 10 / (GANG + 4)):
            reply.json()
        readings.append((fleet.memory(), fleet.count("fd"), fleet.count("task")))
        if len(readings) % 6 == 0:
            print("minute {}: {:.0f} MiB, {} descriptors, {} threads".format(len(readings) // 6, *readings[-1]),
                  file=sys.stderr)
    return {f"{name}, to minute {end // 6}": statistics.median(each[place] for each in readings[end - 60:end])
            for place, name in enumerate(("MiB", "descriptors", "threads")) for end in (120, 240, 360)}


# Joining takes longer than most measures, so those of one chain share a cluster.
CHAINS: list[list[Callable[[Fleet], Figures]]] = [
    [scale_idle, scale_gang, scale_churn, scale_singles, scale_reconnect], [scale_queue, scale_overload], [scale_hour]]
MEASURES = [each.__name__ for chain in CHAINS for each in chain]


def run(names: list[str], binary: Path, sizes: list[int]) -> None:
    print(f"{'nodes':>40}" + "".join(f"{size:10}" for size in sizes), flush=True)
    for chain in filter(None, ([each for each in chain if each.__name__ in names] for chain in CHAINS)):
        by_size = []
        for size in sizes:
            with tempfile.TemporaryDirectory() as folder:
                fleet = Fleet(binary, Path(folder), size)
                try:
                    fleet.open()
                    by_size.append([measure(fleet) for measure in chain])
                finally:
                    fleet.close()
        for measure, *columns in zip(chain, *by_size):
            print(f"{measure.__name__}: {measure.__doc__}")
            for label in columns[0]:
                print(f"{label:>40}" + "".join(f"{column[label]:10.1f}" for column in columns), flush=True)
