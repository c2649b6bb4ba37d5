"""A controller and 4 agents: outages, memory and the delay of logs."""

import json
import statistics
import subprocess
import time
from pathlib import Path

from benchmarks.clusters import Cluster, Site, mebibytes, until


def outage(site: Site, standby: bool) -> float:
    """From the kill until a new task has run, which takes the store, the pool and an agent."""
    site.fill(1000)
    figures = []
    for _ in range(5):
        successor = site.start_controller("--standby") if standby else None
        time.sleep(1)
        before = time.perf_counter()
        site.controller.kill()
        site.controller.wait()
        site.controller = successor or site.start_controller()
        until(site.status)
        site.call("run", "--", "true")
        figures.append(1000 * (time.perf_counter() - before))
    return max(figures)


def restart(site: Site) -> float:
    """ms from kill -9 of a controller with 1,000 running tasks until a new task has run (worst of 5)"""
    return outage(site, False)


def takeover(site: Site) -> float:
    """ms, the same with a standby"""
    return outage(site, True)


def last_stamp(cluster: Cluster, task: str, attempt: int) -> float:
    lines = json.loads(cluster.call("logs", task, "--attempt", str(attempt), "--json"))
    return max(float(line["text"]) for line in lines)


def relocation(site: Site) -> float:
    """ms beyond a lease of 5 s, from kill -9 of an agent until its task runs elsewhere (worst of 3)"""
    (site.folder / "cluster.yaml").write_text("lease: 5s\n")
    site.call("apply", str(site.folder / "cluster.yaml"))
    figures = []
    for _ in range(3):
        time.sleep(3)
        task = site.call("submit", "--resubmits", "1", "--", "sh", "-c",
                         "[ $TROUPE_ATTEMPT = 2 ] && exec date +%s.%N; exec sleep 600")
        site.call("wait", task, "--for", "Running")
        node = json.loads(site.call("show", task, "--json"))["replicas"][0]["node"]
        number = int(node[1:]) - 1
        before = time.time()
        site.agents[number].kill()
        site.agents[number].wait()
        site.call("wait", task)
        figures.append(1000 * (last_stamp(site, task, 2) - before - 5))
        site.agents[number] = site.spawn(node, "agent", "--join", site.address, "--name", node, "--gpus", "8")
        until(lambda: site.status()["ready_nodes"] == 4)
    time.sleep(1)
    return max(figures)


def agent_memory(site: Site) -> float:
    """MiB resident in an agent, idle after one task"""
    site.call("run", "--", "echo")
    time.sleep(1)
    return mebibytes(Path(f"/proc/{site.agents[0].pid}/status"), "VmRSS")


def shim_memory(site: Site) -> float:
    """MiB of private pages in a node's only shim"""
    site.fill(1)
    program = json.loads(site.call("show", "1", "--json"))["replicas"][0]["pid"]
    shim = Path(f"/proc/{program}/stat").read_text().split()[3]
    return mebibytes(Path(f"/proc/{shim}/smaps_rollup"), "Private_Clean", "Private_Dirty")


def log_delay(site: Site) -> float:
    """ms from a line's `date` until `logs -f` prints it (99th percentile of 300)"""
    task = site.call("submit", "--", "sh", "-c", "sleep 1; for n in $(seq 300); do date +%s.%N; sleep 0.01; done")
    with subprocess.Popen([site.binary, "logs", task, "-f"], env=site.env, stdout=subprocess.PIPE) as follower:
        delays = [1000 * (time.time() - float(line)) for line in follower.stdout or ()]
    return statistics.quantiles(delays, n=100)[-1]


def flooded_delay(site: Site) -> float:
    """ms, the same while `yes` runs on that node"""
    site.call("submit", "--", "yes")
    return log_delay(site)
