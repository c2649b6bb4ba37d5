"""Fits a line to /data/points.csv, with each replica taking its share of the points.

It uses only Python's own library, so that any image with Python runs it.
"""

import json
import os
import socket
import time
from pathlib import Path
from typing import TextIO

RANK, WORLD = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
CHECKPOINT = Path("/ckpt/line.json")
STEPS = 400


def meet() -> list[TextIO]:
    """Rank 0 gets a connection to each other rank, and they get one to it."""
    address = (os.environ["MASTER_ADDR"], int(os.environ["MASTER_PORT"]))
    if RANK == 0:
        server = socket.create_server(address)
        return [server.accept()[0].makefile("rw") for _ in range(1, WORLD)]
    while True:
        try:
            return [socket.create_connection(address).makefile("rw")]
        except ConnectionRefusedError:
            time.sleep(0.05)


def all_reduce(values: list[float], peers: list[TextIO]) -> list[float]:
    if RANK == 0:
        values = [sum(column) for column in zip(values, *(json.loads(peer.readline()) for peer in peers))]
    for peer in peers:
        print(json.dumps(values), file=peer, flush=True)
    return values if RANK == 0 else list(json.loads(peers[0].readline()))


def main() -> None:
    points = [[float(cell) for cell in line.split(",")] for line in Path("/data/points.csv").read_text().split()]
    done, slope, offset = json.loads(CHECKPOINT.read_text()) if CHECKPOINT.exists() else (0, 0.0, 0.0)
    peers = meet()
    for step in range(done + 1, STEPS + 1):
        errors = [(x, slope * x + offset - y) for x, y in points[RANK::WORLD]]
        sums = [sum(x * e for x, e in errors), sum(e for _, e in errors), sum(e * e for _, e in errors)]
        by_slope, by_offset, loss = (total / len(points) for total in all_reduce(sums, peers))
        slope, offset = slope - 0.5 * by_slope, offset - 0.5 * by_offset
        if RANK == 0 and step % 100 == 0:
            CHECKPOINT.with_suffix(".partial").write_text(json.dumps([step, slope, offset]))
            CHECKPOINT.with_suffix(".partial").replace(CHECKPOINT)
            print(f"step {step} loss {loss:.6f}")
    print(f"y = {slope:.2f} x + {offset:.2f}")


if __name__ == "__main__":
    main()
