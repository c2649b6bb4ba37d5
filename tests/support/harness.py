"""Drives the real binary, on a home of its own."""

import contextlib
import json
import os
import signal
import subprocess
import time
from pathlib import Path

import api

ROOT = Path(__file__).resolve().parents[2]
BINARY = os.environ.get("TROUPE_BINARY", str(ROOT / "build/troupe"))
PATIENCE = 120


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)
    return result


def alive(pid):
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()
    except OSError:
        return False
    return fields[0] not in "ZX" or int(fields[17]) > 1


def gate(name):
    """Shell code that waits until the file exists."""
    return f"until [ -e {name} ]; do sleep 0.02; done"


@contextlib.contextmanager
def small_disk_at(home):
    """A disk of 32 MiB in a mount namespace of its own: the command that runs Troupe there, and a path into it."""
    home.mkdir()
    keeper = subprocess.Popen(
        ["unshare", "--map-root-user", "--mount", "sh", "-c", 'mount -t tmpfs -o size=32m none "$0" && echo && cat',
         home.name], cwd=home.parent, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    try:
        assert keeper.stdout.readline(), "this test needs user namespaces"
        yield (["nsenter", f"--target={keeper.pid}", "--user", "--mount", "--preserve-credentials", "--wd", BINARY],
               Path(f"/proc/{keeper.pid}/root{home}"))
    finally:
        keeper.communicate()


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        self.home = folder / "home"
        self.prefix = [BINARY]
        self.env = {name: value for name, value in os.environ.items()
                    if not name.startswith("TROUPE_") and name not in ("COLUMNS", "LINES")}
        self.clients = []

    def spawn(self, *words, env=None, **options):
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        client = subprocess.Popen([*self.prefix, *map(str, words)], cwd=self.folder, **options,
                                  env={**self.env, "TROUPE_HOME": str(self.home), **(env or {})})
        self.clients.append(client)
        return client

    def call(self, *words, status=0, input=b"", env=None):
        client = self.spawn(*words, env=env, stdin=subprocess.PIPE)
        out, err = client.communicate(input, timeout=PATIENCE)
        assert status is None or client.returncode == status, (words, client.returncode, out[-2000:], err)
        return subprocess.CompletedProcess(words, client.returncode, out, err.decode())

    def out(self, *words, **options):
        return self.call(*words, **options).stdout.decode()

    def json(self, command, *words, **options):
        return json.loads(self.out(command, "--json", *words, **options))

    def up(self, *words):
        self.call("up", "--detach", "--http", "127.0.0.1:0", *words)
        return self

    def kill(self):
        pid = self.json("status")["pid"]
        os.kill(pid, signal.SIGKILL)
        until(lambda: not alive(pid))

    def submit(self, script, *options):
        return int(self.out("submit", *options, "--", "sh", "-c", script))

    def submit_file(self, content, *options):
        return int(self.out("submit", "-", *options, input=content.encode()))

    def show(self, task):
        """Without the readings of storage, which differ from one call to the next."""
        shown = self.json("show", task)
        for replica in shown.get("replicas", ()):
            del replica["storage"]
        return shown

    def reach(self, task, status):
        self.call("wait", task, "--for", status)
        return self.show(task)

    def finish(self, task):
        self.call("wait", task, status=None)
        return self.show(task)

    def free_gpus(self):
        return [node["free_gpus"] for node in self.json("nodes")]

    def lines(self, name):
        path = self.folder / name
        return path.read_text().splitlines() if path.exists() else []

    def open(self, name):
        (self.folder / name).touch()

    def http(self, method, path, body=None, headers=None):
        return api.request(api.UnixConnection(self.home / "api.sock"), method, path, body, headers)

    def holder(self, user, *words):
        """The environment of someone who comes with a token."""
        token = self.out("admin", "token", user, *words).strip()
        return {"TROUPE_SERVER": self.json("status")["http"], "TROUPE_TOKEN": token}

    def processes(self):
        """The daemons, shims and replicas of this home: each names it in its arguments or its environment."""
        found = []
        for entry in Path("/proc").glob("[0-9]*"):
            try:
                text = (entry / "cmdline").read_bytes() + (entry / "environ").read_bytes()
            except OSError:
                continue
            if any(bytes(self.home) + end in text for end in (b"/", b"\0")) and alive(entry.name):
                found.append(int(entry.name))
        return found

    def close(self):
        for client in self.clients:
            if client.returncode is None:
                client.kill()
                client.communicate()
        try:
            self.call("down")
            until(lambda: not self.processes())
        finally:
            for pid in self.processes():
                os.kill(pid, signal.SIGKILL)
