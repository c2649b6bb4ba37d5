"""A real controller and store with thousands of `troupe sim agents`, and users who come over TLS."""

import json
import os
import resource
import ssl
import subprocess
import time
from collections.abc import Iterable
from pathlib import Path

from benchmarks.clusters import Site, cpu_seconds, mebibytes, until
from benchmarks.load import Client, drive, message

USERS = 64
AGENT_PROCESSES = 2


def task(command: str, replicas: int = 1, gpus: int = 1, **more: object) -> dict[str, object]:
    return {"command": command.split(), "replicas": replicas, "resources": {"gpus": gpus}, "workdir": "/", **more}


class Fleet(Site):
    def __init__(self, binary: Path, folder: Path, size: int) -> None:
        super().__init__(binary, folder)
        self.size = size
        self.tokens: dict[str, str] = {}

    def open(self) -> None:
        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        subprocess.run("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost "
                       "-keyout api.pem -out api.pem".split(), cwd=self.folder, check=True, capture_output=True)
        self.tls = ssl.create_default_context(cafile=self.folder / "api.pem")
        super().open()

    def start_controller(self, *words: str) -> "subprocess.Popen[bytes]":
        return super().start_controller("--tls-cert", str(self.folder / "api.pem"), *words)

    def start_agents(self, token: str) -> None:
        share = self.size // AGENT_PROCESSES
        for first in range(1, self.size, share):
            self.agents.append(self.spawn("agents", "sim", "agents", "--join", self.address, "--token", token,
                                          "--first", str(first), "--count", str(share)))
        until(lambda: self.heard() == self.size == self.status()["ready_nodes"], every=0.5)

    def close(self) -> None:
        for daemon in (*self.agents, self.controller):
            daemon.kill()
            daemon.wait()

    def heard(self) -> int:
        return int(json.loads(self.call("admin", "inspect", "health", "--json"))["state"]["heard"])

    def clients(self, name: str, count: int = USERS) -> list[Client]:
        """Connections of the users NAME0 to NAME63."""
        return self.connect([f"{name}{number % USERS}" for number in range(count)])

    def administrator(self) -> Client:
        return self.connect([self.status()["user"]])[0]

    def connect(self, users: list[str]) -> list[Client]:
        port = int(self.status()["http"].rpartition(":")[2])
        for user in set(users) - set(self.tokens):
            self.tokens[user] = self.call("admin", "token", user)
        return [Client(port, self.tls, self.tokens[user]) for user in users]

    def submit_all(self, clients: list[Client], body: object, count: int, rate: float = 0, path: str = "tasks") -> None:
        """What is refused for now is sent again when the controller says."""
        request = message(path, body)
        while count:
            replies = drive(clients, (request for _ in range(count)), rate)
            count = sum(reply.status == 429 or (reply.status != 201 and reply.json()) for reply in replies)
            time.sleep(1 if count else 0)

    def in_pool(self, client: Client) -> int:
        pool = client.call("pools").json()[0]
        return int(pool["running_tasks"] + pool["queued_tasks"])

    def tasks(self, columns: str, *words: str) -> list[list[str]]:
        table = self.call("ls", "--all", "--limit", "0", "--csv", "--columns", columns, *words)
        return [row.split(",") for row in table.splitlines()[1:]]

    def missing(self, ids: Iterable[int]) -> int:
        return len(set(ids) - {int(row[0]) for row in self.tasks("id")})

    def lapses_of_contact(self) -> int:
        return sum(log.read_text().count(" is Unreachable") for log in (self.folder / "home").glob("troupe*.log"))

    def cpu(self) -> float:
        return cpu_seconds(self.controller.pid)

    def memory(self, field: str = "VmRSS") -> float:
        return mebibytes(Path(f"/proc/{self.controller.pid}/status"), field)

    def count(self, kind: str) -> int:
        """The controller's descriptors (fd) or threads (task)."""
        return len(os.listdir(f"/proc/{self.controller.pid}/{kind}"))
