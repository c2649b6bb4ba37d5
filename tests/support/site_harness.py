"""A controller and its agents as real processes, each with a home of its own."""

import contextlib
import os
import signal
import subprocess

from harness import BINARY, Cluster, alive, until


class Daemon(Cluster):
    """What it says goes to a file, so that it never waits for a reader."""

    def __init__(self, folder, name):
        super().__init__(folder)
        self.name, self.home, self.output = name, folder / name, folder / f"{name}.out"
        self.words, self.process = (), None

    def start(self, *words):
        self.words = words or self.words
        with open(self.output, "wb") as output:
            self.process = self.spawn(*self.words, stdout=output, stderr=output)
        return self

    def says(self, text):
        def said():
            ended = self.process.poll() is not None
            assert text in self.output.read_text() or not ended, self.output.read_text()
            return text in self.output.read_text()
        until(said)
        return self

    def end(self, how=signal.SIGKILL):
        self.process.send_signal(how)
        return self.process.wait(120)

    def refusal(self):
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(120)
        assert self.process.returncode not in (None, 0), self.output.read_text()
        return self.output.read_text()

    def log(self):
        return (self.home / "troupe.log").read_text()


class Site(Daemon):
    """The controller. Commands go to it."""

    def __init__(self, folder):
        super().__init__(folder, "controller")
        self.daemons, self.listen = [self], None

    def open_up(self, config="{}", *words, listen="127.0.0.1:0", http="127.0.0.1:0"):
        (self.folder / "cluster.yaml").write_text(config)
        self.start("controller", "--listen", listen, "--http", http, "--config", "cluster.yaml", *words)
        self.listen = self.says("Agents join at").json("status")["listen"]
        self.words = ("controller", "--listen", self.listen, "--http", http, *words)
        return self

    def restart(self):
        return self.start().says("Agents join at")

    def daemon(self, name, prefix=None):
        self.daemons.append(Daemon(self.folder, name))
        self.daemons[-1].prefix = prefix or self.prefix
        return self.daemons[-1]

    def token(self, *words):
        return self.out("admin", "join-token", *words).strip()

    def agent(self, name, *words, prefix=None):
        agent = self.daemon(name, prefix)
        sizes = () if "--login-only" in words else ("--gpus", 8, "--cpus", 16)
        words = ("agent", "--join", self.listen, "--name", name, *sizes, *words)
        agent.start(*words, "--token", self.token()).says("has joined").words = words
        if "--login-only" not in words:
            self.await_node(name, "Ready")
        return agent

    def admin(self, command, *words, **options):
        return self.json("admin", command, *words, **options)

    def node(self, name):
        return next((node for node in self.json("nodes") if node["name"] == name), {})

    def await_node(self, name, status):
        return until(lambda: (node := self.node(name)).get("status") == status and node)

    def await_task(self, task, **fields):
        return until(lambda: fields.items() <= (shown := self.show(task)).items() and shown)

    def close(self):
        """Replicas outlive their daemons, so what a test leaves running is ended here."""
        crashed = [each.output.read_text() for each in self.daemons
                   if each.process and each.process.poll() in (-signal.SIGSEGV, -signal.SIGABRT)]
        for daemon in self.daemons:
            for client in daemon.clients:
                if client.returncode is None:
                    client.kill()
                    client.communicate()
        for daemon in self.daemons:
            for link in daemon.home.glob("nodes/*/*/annex"):
                subprocess.run(["rm", "-rf", link.readlink()], check=True)
            until(lambda: not [end(pid) for pid in daemon.processes()])
        assert not crashed


def end(pid):
    try:
        os.kill(pid, signal.SIGKILL)
    except ProcessLookupError:
        pass


def frozen(pid):
    with open(f"/proc/{pid}/stat") as stat:
        return alive(pid) and stat.read().rpartition(") ")[2].startswith("T")


class Network:
    """Hosts on one switch, 192.0.2.1 and up, in namespaces that reach nothing else."""

    def __init__(self, count):
        self.keepers = []
        self.switch = self.keep(["unshare", "--map-root-user", "--net"])
        self.run(self.switch, "ip link add switch type bridge && ip link set switch up")
        self.hosts = [self.keep([*self.switch, "unshare", "--net"]) for _ in range(count)]
        for number, host in enumerate(self.hosts, 1):
            self.run(self.switch, f"ip link add port{number} type veth peer name wire netns {self.keepers[number].pid}"
                                  f" && ip link set port{number} master switch up")
            self.run(host, f"ip addr add 192.0.2.{number}/24 dev wire && ip link set wire up && ip link set lo up")

    def keep(self, command):
        keeper = subprocess.Popen([*command, "sh", "-c", "echo && cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.keepers.append(keeper)
        assert keeper.stdout.readline(), "this test needs user and network namespaces"
        return ["nsenter", f"--target={keeper.pid}", "--user", "--net", "--preserve-credentials"]

    def run(self, host, script):
        subprocess.run([*host, "sh", "-c", f"PATH=$PATH:/usr/sbin; {script}"], check=True)

    def prefix(self, number):
        return [*self.hosts[number - 1], BINARY]

    def cut(self, number):
        self.run(self.hosts[number - 1], "nft 'add table inet cut; " + "".join(
            f"add chain inet cut {hook} {{ type filter hook {hook} priority 0; }}; "
            f"add rule inet cut {hook} {side} wire drop; "
            for hook, side in (("input", "iifname"), ("output", "oifname"))) + "'")

    def heal(self, number):
        self.run(self.hosts[number - 1], "nft delete table inet cut")

    def close(self):
        for keeper in self.keepers:
            keeper.communicate()
