"""The clusters that measures run on, and what they all need."""

import importlib
import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any


class Cluster:
    def __init__(self, binary: Path, folder: Path) -> None:
        self.binary, self.folder = binary, folder
        self.env = {**os.environ, "TROUPE_HOME": str(folder / "home"), "TROUPE_SERVER": ""}

    def open(self) -> None:
        self.call("up", "--detach", "--nodes", "4", "--gpus", "8", "--http", "127.0.0.1:0")
        self.proc = Path("/proc") / str(json.loads(self.call("status", "--json"))["pid"])

    def close(self) -> None:
        self.call("down")

    def call(self, *words: str) -> str:
        done = subprocess.run([self.binary, *words], env=self.env, text=True, capture_output=True, timeout=1800)
        if done.returncode != 0:
            raise SystemExit(f"troupe {' '.join(words)}: {done.stderr.strip()}")
        return done.stdout.strip()


def support(module: str) -> Any:
    sys.path.append(str(Path(__file__).resolve().parents[2] / "tests/support"))
    return importlib.import_module(module)


def until(condition: Callable[[], object], every: float = 0.005) -> None:
    deadline = time.monotonic() + 600
    while not condition():
        if time.monotonic() > deadline:
            raise SystemExit("the cluster is stuck")
        time.sleep(every)


class Site(Cluster):
    """A controller and 4 agents, as processes on loopback."""

    cpus = 251

    def open(self) -> None:
        with socket.create_server(("127.0.0.1", 0)) as spare:
            self.address = f"127.0.0.1:{spare.getsockname()[1]}"
        self.agents: list[subprocess.Popen[bytes]] = []
        self.controller = self.start_controller()
        until(self.status)
        self.start_agents(self.call("admin", "join-token"))

    def start_agents(self, token: str) -> None:
        for name in ("n1", "n2", "n3", "n4"):
            self.agents.append(self.spawn(name, "agent", "--join", self.address, "--token", token, "--name", name,
                                          "--gpus", "8", "--cpus", str(self.cpus)))
        until(lambda: self.status()["ready_nodes"] == 4)

    def spawn(self, home: str, *words: str) -> "subprocess.Popen[bytes]":
        env = {**self.env, "TROUPE_HOME": str(self.folder / home)}
        return subprocess.Popen([self.binary, *words], env=env, stderr=subprocess.DEVNULL)

    def start_controller(self, *words: str) -> "subprocess.Popen[bytes]":
        return self.spawn("home", "controller", "--listen", self.address, "--http", "127.0.0.1:0", *words)

    def crash(self) -> None:
        """Kills the controller, and starts another."""
        self.controller.kill()
        self.controller.wait()
        self.controller = self.start_controller()

    def status(self) -> dict[str, Any]:
        """Empty while no controller answers."""
        done = subprocess.run([self.binary, "status", "--json"], env=self.env, capture_output=True)
        return dict(json.loads(done.stdout or "{}"))

    def fill(self, count: int) -> None:
        (self.folder / "tasks.yaml").write_text("---\ncommand: [sleep, '3600']\n" * count)
        self.call("submit", str(self.folder / "tasks.yaml"))
        until(lambda: self.status()["tasks"]["Running"] == count)

    def close(self) -> None:
        try:
            if tasks := [str(task["id"]) for task in json.loads(self.call("ls", "--status", "Running", "--limit", "0",
                                                                          "--json"))]:
                self.call("stop", *tasks)
                self.call("wait", *tasks, "--for", "Stopped")
        finally:
            for daemon in (*self.agents, self.controller):
                daemon.terminate()
                daemon.wait()


def mebibytes(file: Path, *fields: str) -> float:
    return sum(int(line.split()[1]) for line in file.read_text().splitlines() if line.split(":")[0] in fields) / 1024


def cpu_seconds(pid: int) -> float:
    """With the threads that come and go."""
    return time.clock_gettime(~pid << 3 | 2)  # As clock_getcpuclockid gives it.


def busy_percent(pid: int) -> float:
    """Of a core, over 20 s."""
    before = cpu_seconds(pid)
    time.sleep(20)
    return 100 * (cpu_seconds(pid) - before) / 20


def timed(cluster: Cluster, *words: str) -> float:
    before = time.perf_counter()
    cluster.call(*words)
    return 1000 * (time.perf_counter() - before)
