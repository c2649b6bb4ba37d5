"""Searches through long logs."""

from benchmarks.clusters import Cluster, timed


def long_log(cluster: Cluster, size: int) -> str:
    """A finished task that printed so many bytes of a training run's lines."""
    (cluster.folder / "cluster.yaml").write_text("log_limit: 16Gi")
    cluster.call("apply", str(cluster.folder / "cluster.yaml"))
    (cluster.folder / "lines").write_text("".join(
        f"[rank0] step={n} loss={1 / (n + 1):.6f} lr=3e-4 grad_norm={n % 97 / 50:.3f} tokens/s={n * 7919 % 99991}\n"
        for n in range(100_000)))
    task = cluster.call("submit", "--", "sh", "-c", f"while cat {cluster.folder}/lines; do :; done | head -c {size}")
    cluster.call("wait", task)
    return task


def log_search(cluster: Cluster) -> float:
    """ms for each GB of `logs --grep`, on a log of 2 GB that is in the page cache (slowest of 3 words)"""
    task = long_log(cluster, 2 * 10**9)
    return max(timed(cluster, "logs", task, "--grep", word) for word in ("NCCL", "loss=nan", "step=77777 ")) / 2


def log_pattern(cluster: Cluster) -> float:
    """ms for each GB of `logs -i --pattern`, on a log of 1 GB"""
    return timed(cluster, "logs", long_log(cluster, 10**9), "-i", "--pattern", "nccl.*(warn|error)")


def log_tail(cluster: Cluster) -> float:
    """ms for `logs --tail 100` of a 10 GB log (worst of 5)"""
    task = long_log(cluster, 10 * 10**9)
    return max(timed(cluster, "logs", task, "--tail", "100") for _ in range(5))
