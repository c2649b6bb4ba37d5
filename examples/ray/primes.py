"""Counts the primes below a million, with a share of the range on each node of the Ray cluster that has a CPU."""

import math
import os

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

LIMIT = 1_000_000


def count_primes(first: int, end: int) -> tuple[int, str]:
    prime = bytearray([0, 0]) + bytearray([1]) * (end - 2)
    for factor in range(2, math.isqrt(end) + 1):
        prime[factor * factor::factor] = bytes(len(range(factor * factor, end, factor)))
    return sum(prime[first:]), f"replica {os.environ.get('TROUPE_REPLICA')} of task {os.environ.get('TROUPE_TASK')}"


def main() -> None:
    ray.init()
    nodes = [node["NodeID"] for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU")]
    bounds = [LIMIT * index // len(nodes) for index in range(len(nodes) + 1)]
    remote = ray.remote(count_primes)
    shares = ray.get([remote.options(scheduling_strategy=NodeAffinitySchedulingStrategy(node, soft=False))
                      .remote(first, end) for node, first, end in zip(nodes, bounds, bounds[1:])])
    for count, place in shares:
        print(f"{place} found {count}")
    print(f"there are {sum(count for count, _ in shares)} primes below {LIMIT}")


if __name__ == "__main__":
    main()
