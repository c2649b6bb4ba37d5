"""Fits y = 2a - 3b + 0.5 on an array whose rows are spread over all processes.

Each process has data for only some of the inputs, so none could find all the weights alone.
"""

import os

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

TRUTH = np.array([2, -3, 0.5], dtype=np.float32)
ROWS = 256


def shard(rank: int) -> np.ndarray:
    inputs = np.zeros((ROWS, 3), dtype=np.float32)
    inputs[:, rank % 2] = np.random.default_rng(rank).normal(size=ROWS)
    inputs[:, 2] = 1
    return inputs


def step(weights: jax.Array, inputs: jax.Array, targets: jax.Array) -> jax.Array:
    return weights - 0.3 * jax.grad(lambda w: ((inputs @ w - targets) ** 2).mean())(weights)


def main() -> None:
    # JAX reads JAX_COORDINATOR_ADDRESS by itself, but not these two.
    jax.distributed.initialize(num_processes=int(os.environ["JAX_NUM_PROCESSES"]),
                               process_id=int(os.environ["JAX_PROCESS_ID"]))
    by_row = NamedSharding(Mesh(jax.devices(), ("rows",)), PartitionSpec("rows"))
    mine = shard(jax.process_index())
    inputs = jax.make_array_from_process_local_data(by_row, mine)
    targets = jax.make_array_from_process_local_data(by_row, mine @ TRUTH)

    weights, compiled = np.zeros(3, dtype=np.float32), jax.jit(step)
    for _ in range(100):
        weights = np.asarray(compiled(weights, inputs, targets))
    print(f"process {jax.process_index()} of {jax.process_count()} ends with weights",
          *(f"{weight:.2f}" for weight in weights))


if __name__ == "__main__":
    main()
