"""Local mode, with 4 nodes of 8 simulated GPUs."""

import json
import statistics
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks.clusters import Cluster, busy_percent, mebibytes, support, until


def time_to_start(cluster: Cluster, replicas: int, *words: str) -> float:
    """From just before the client starts, to the time that the last replica's `date` prints."""
    figures = []
    for _ in range(51):
        time.sleep(0.1)
        before = time.time()
        task = cluster.call("submit", "--replicas", str(replicas), "--gpus", "8", *(words or ("--", "date", "+%s.%N")))
        cluster.call("wait", task)
        stamps = [float(line["text"]) for line in json.loads(cluster.call("logs", task, "--json"))]
        figures.append(1000 * (max(stamps) - before))
    return statistics.median(figures)


def start(cluster: Cluster) -> float:
    """ms from submit to the first instruction (median of 51)"""
    return time_to_start(cluster, 1)


def gang(cluster: Cluster) -> float:
    """ms, the same for the last of 4 replicas"""
    return time_to_start(cluster, 4)


def status(cluster: Cluster) -> float:
    """ms for the whole `troupe status` process (median of 201)"""
    figures = []
    for _ in range(201):
        before = time.perf_counter()
        subprocess.run([cluster.binary, "status"], env=cluster.env, stdout=subprocess.DEVNULL, check=True)
        figures.append(1000 * (time.perf_counter() - before))
    return statistics.median(figures)


def throughput(cluster: Cluster) -> float:
    """ms a task, for 500 empty tasks from 4 clients, submitted to finished"""
    before = time.perf_counter()
    with ThreadPoolExecutor(4) as clients:
        tasks = list(clients.map(lambda _: cluster.call("submit", "--", "true"), range(500)))
    cluster.call("wait", *tasks)
    return 1000 * (time.perf_counter() - before) / len(tasks)


def sampling(cluster: Cluster) -> float:
    """% of a core, with 8 replicas that have a storage quota, 100 scratch files and a line of log a second"""
    script = "cd $TROUPE_SCRATCH; touch $(seq 100); while sleep 1; do echo step $((step += 1)); done"
    task = cluster.call("submit", "--replicas", "8", "--gpus", "4", "--storage", "1Gi", "--", "bash", "-c", script)
    cluster.call("wait", task, "--for", "Running")
    return busy_percent(int(cluster.proc.name))


def image_start(cluster: Cluster) -> float:
    """ms more than `start`, with a cached image from a registry on loopback that asks for a password"""
    images = support("images")
    registry = images.Registry(cluster.folder / "registry", private=True)
    try:
        name = registry.push(images.build(cluster.folder / "layout", images.python()), "bench:1")
        (cluster.folder / "login").write_text(images.LOGIN)
        cluster.call("secret", "add", "LOGIN", "--registry", registry.host, "--from-file", f"{cluster.folder}/login")
        clock = ["/usr/bin/python3", "-IS", "-c", "import time; print(time.time())"]
        return time_to_start(cluster, 1, "--image", name, "--", *clock) - time_to_start(cluster, 1, "--", *clock)
    finally:
        registry.close()


def idle_cpu(cluster: Cluster) -> float:
    """% of a core, idle after one task"""
    cluster.call("run", "--", "true")
    return busy_percent(int(cluster.proc.name))


def idle_memory(cluster: Cluster) -> float:
    """MiB resident, idle after one task"""
    cluster.call("run", "--", "true")
    time.sleep(1)
    return mebibytes(cluster.proc / "status", "VmRSS")


def hang(cluster: Cluster) -> float:
    """% beyond a hang timeout of 10 s, from the last step until SIGTERM"""
    script = "trap 'date +%s.%N >&2; exit' TERM; echo step 1; sleep 1; echo step 2; date +%s.%N > $0; sleep 600 & wait"
    stamp = cluster.folder / "stamp"
    task = cluster.call("submit", "--restarts", "0", "--hang-timeout", "10", "--", "sh", "-c", script, str(stamp))
    time.sleep(11)
    until(lambda: json.loads(cluster.call("show", task, "--json"))["finished_at"])
    return 10 * (float(cluster.call("logs", task).split()[-1]) - float(stamp.read_text()) - 10)


def samples_cost(cluster: Cluster, replicas: int) -> float:
    cluster.close()
    cluster.env["TROUPE_HOME"] += "-samples"
    cost = json.loads(cluster.call("sim", "samples", "--json", "--replicas", str(replicas), "--duration", "1h"))
    if cost["dropped"]:
        raise RuntimeError(f"samples were dropped: {cost}")
    return float(cost["cores"]) * 100


def samples(cluster: Cluster) -> float:
    """% of a core for the samples of 5,000 nodes, each with one replica of 8 GPUs"""
    return samples_cost(cluster, 1)


def dense_samples(cluster: Cluster) -> float:
    """% of a core for the samples of 5,000 nodes, each with 8 replicas"""
    return samples_cost(cluster, 8)
