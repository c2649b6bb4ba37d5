"""A private Slurm of 4 nodes, from Debian's packages, tuned for speed."""

import ctypes
import functools
import os
import shlex
import shutil
import socket
import subprocess
import time
from pathlib import Path

from benchmarks.clusters import until

PATH = "/usr/sbin:/usr/bin:/sbin:/bin"

# It schedules at once, keeps no accounts, and confines nothing. Jobs in `main` requeue those in `low`.
SETTINGS = {
    "ClusterName": "bench", "SlurmUser": "root", "SlurmctldHost": "localhost(127.0.0.1)", "SlurmctldPort": "16817",
    "CommunicationParameters": "NoCtldInAddrAny,NoInAddrAny", "SlurmdParameters": "config_overrides",
    "SchedulerType": "sched/backfill",
    "SchedulerParameters": "batch_sched_delay=0,sched_min_interval=0,sched_interval=1",
    "SelectType": "select/cons_tres", "SelectTypeParameters": "CR_CPU", "GresTypes": "gpu",
    "PriorityType": "priority/basic", "PreemptType": "preempt/partition_prio", "PreemptMode": "REQUEUE",
    "AccountingStorageType": "accounting_storage/none", "JobAcctGatherType": "jobacct_gather/none",
    "JobCompType": "jobcomp/none", "ProctrackType": "proctrack/linuxproc", "TaskPlugin": "task/none",
    "MpiDefault": "none", "MailProg": "/bin/true", "SlurmctldDebug": "error", "SlurmdDebug": "error",
    "MaxJobCount": "200000", "EpilogMsgTime": "1", "SlurmdTimeout": "10", "ReturnToService": "2",
}


def check_machine() -> None:
    if os.geteuid() != 0 or not all(shutil.which(name, path=PATH) for name in ("slurmctld", "slurmd", "sbatch", "ip")):
        raise SystemExit("tools/bench: Slurm needs root, and: apt-get install slurmctld slurmd slurm-client iproute2")


@functools.cache
def leave_the_network() -> None:
    """Slurm's jobs listen wherever they like, so this process keeps nothing but loopback."""
    new_network, new_host_name = 0x40000000, 0x04000000
    if ctypes.CDLL(None, use_errno=True).unshare(new_network | new_host_name) != 0:
        raise SystemExit(f"tools/bench: cannot make a network namespace: {os.strerror(ctypes.get_errno())}")
    socket.sethostname("localhost")
    # The C library resolves no name while 127.0.0.1 is the only address.
    subprocess.run("ip link set lo up && ip address add 127.0.0.2/8 dev lo", shell=True, env={"PATH": PATH}, check=True)


class Slurm:
    def __init__(self, folder: Path) -> None:
        self.folder, self.own = folder, folder / "slurm"
        self.env = {**os.environ, "PATH": PATH, "SLURM_CONF": str(self.own / "slurm.conf")}
        self.daemons: dict[str, "subprocess.Popen[bytes]"] = {}

    def call(self, *words: str) -> str:
        return subprocess.run(words, env=self.env, cwd=self.folder, text=True, capture_output=True, check=True).stdout

    def start(self, name: str, *words: str) -> None:
        self.daemons[name] = subprocess.Popen(words, env=self.env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def configure(self) -> None:
        own = self.own
        (own / "state").mkdir(parents=True)
        for number in range(8):
            (own / f"gpu{number}").symlink_to("/dev/null")
        (own / "gres.conf").write_text(f"Name=gpu File={own}/gpu[0-7]\n")
        (own / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\nCgroupAutomount=no\n")
        places = {"StateSaveLocation": "state", "SlurmdSpoolDir": "%n", "SlurmctldPidFile": "controller.pid",
                  "SlurmdPidFile": "%n.pid", "SlurmctldLogFile": "controller.log", "SlurmdLogFile": "%n.log"}
        (own / "slurm.conf").write_text("\n".join([
            *(f"{key}={value}" for key, value in SETTINGS.items()),
            *(f"{key}={own}/{name}" for key, name in places.items()),
            f"AuthInfo=socket={own}/munge.sock,cred_expire=5",
            *(f"NodeName=n{number} NodeHostname=localhost NodeAddr=127.0.0.1 Port={17000 + number} CPUs=8 "
              "RealMemory=1000000 Gres=gpu:8" for number in range(1, 5)),
            "PartitionName=main Nodes=ALL Default=YES PriorityTier=2 PreemptMode=OFF",
            "PartitionName=low Nodes=ALL PriorityTier=1 PreemptMode=REQUEUE\n"]))

    def open(self) -> None:
        self.configure()
        self.call("mungekey", "--create", f"--keyfile={self.own}/munge.key")
        self.start("munge", "munged", "--foreground", "--num-threads=10", "--origin=127.0.0.1",
                   *(f"--{option}={self.own}/munge.{ending}" for option, ending in
                     (("key-file", "key"), ("socket", "sock"), ("pid-file", "pid"), ("seed-file", "seed"))))
        until((self.own / "munge.sock").exists)
        self.start("controller", "slurmctld", "-D")
        until(lambda: self.call("ss", "-Hltn", "sport = :16817"), every=0.05)
        for number in range(1, 5):
            self.start(f"n{number}", "slurmd", "-D", "-N", f"n{number}")
        until(lambda: self.call("sinfo", "-hN", "-p", "main", "-o", "%t").split() == ["idle"] * 4, every=0.1)

    def submit(self, script: str, replicas: int = 1, gpus: int = 1, idle: bool = False, again: bool = False) -> str:
        step = f"srun --kill-on-bad-exit sh -c {shlex.quote(script)}" if replicas > 1 else script
        # A second step in the same job is its quickest restart. A requeue waits 5 s or more.
        return self.call("sbatch", "--parsable", f"--nodes={replicas}", f"--gres=gpu:{gpus}", "--output=%j.out",
                         f"--partition={'low' if idle else 'main'}", "--wrap", f"{step} || {step}" if again else step
                         ).strip()

    def live(self) -> list[str]:
        return [line.split()[0] for line in self.call("squeue", "-h").splitlines()]

    def pids(self) -> list[int]:
        """With munged, which it cannot do without."""
        return [daemon.pid for daemon in self.daemons.values()]

    def crash(self) -> None:
        self.daemons["controller"].kill()
        self.daemons["controller"].wait()
        time.sleep(0.2)
        self.start("controller", "slurmctld", "-D")

    def close(self) -> None:
        try:
            if "n4" in self.daemons:
                self.call("scancel", "--quiet", "--state=PENDING")
                self.call("scancel", "--quiet", "--user=root")
                # Each live step has a socket there, and would outlive its node's daemon.
                until(lambda: not any(path.is_socket() for path in self.own.glob("n?/*")), every=0.1)
        finally:
            for daemon in reversed(self.daemons.values()):
                daemon.terminate()
                daemon.wait()
