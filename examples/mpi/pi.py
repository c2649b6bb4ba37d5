"""Integrates 4 / (1 + x^2) from 0 to 1. Each rank takes a share of the strips, so the sum needs them all."""

import math
import os

from mpi4py import MPI

STRIPS = 600_000


def main() -> None:
    world = MPI.COMM_WORLD
    middles = ((strip + 0.5) / STRIPS for strip in range(world.rank, STRIPS, world.size))
    pi = world.allreduce(math.fsum(4 / (1 + x * x) for x in middles) / STRIPS)
    places = world.gather(f"replica {os.environ.get('TROUPE_REPLICA')} on {os.environ.get('TROUPE_NODE')}")
    if world.rank == 0:
        for rank, place in enumerate(places):
            print(f"rank {rank} of {world.size} ran in {place}")
        print(f"pi is {pi:.10f}")


if __name__ == "__main__":
    main()
