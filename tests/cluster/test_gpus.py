"""With a stand-in for NVIDIA's library."""

import os
import subprocess
from pathlib import Path

import pytest

import images
from harness import BINARY, until


@pytest.fixture
def cards(tmp_path):
    """The folder that says how three cards are, and the variables that lead to it."""
    folder = tmp_path / "cards"
    folder.mkdir()
    (folder / "count").write_text("3")
    return folder, {"STAND_IN_GPUS": str(folder), "LD_LIBRARY_PATH": str(Path(BINARY).parent / "tests/nvml"),
                    "TROUPE_CDI_PATH": str(folder)}


def states(cluster, node=0):
    return [card["state"] for card in cluster.json("nodes")[node]["cards"]]


def test_cards_are_described_and_a_foreign_process_is_left_alone(troupe, cards):
    folder, env = cards
    (folder / "0.processes").write_text("1")
    (folder / "1.percent").write_text("87")
    troupe.env.update(env)
    troupe.up()
    until(lambda: states(troupe) == ["Foreign", "Ready", "Ready"])
    node = troupe.json("nodes")[0]
    assert (node["gpus"], node["free_gpus"], node["gpu_model"], node["simulated"]) == (3, 2, "Stand-in H100", False)
    assert [node["cards"][1][key] for key in ("memory", "memory_used", "utilisation")] == [80 << 30, 1 << 30, 87]
    assert "GPU 0 is skipped" in troupe.out("nodes") and "87%" in troupe.out("nodes", "--gpus")

    own = troupe.submit("sleep 600", "--gpus", 2)
    assert troupe.reach(own, "Running")["replicas"][0]["gpus"] == [1, 2]
    (folder / "1.processes").write_text("1")
    waiter = troupe.submit("true", "--gpus", 1)
    troupe.reach(waiter, "Queued")
    (folder / "0.processes").unlink()
    assert troupe.finish(waiter)["replicas"][0]["gpus"] == [0]
    assert states(troupe) == ["Ready"] * 3


@pytest.mark.parametrize("sign, content, words", [("xid", "79", "Xid 79"), ("ecc", "2", "2 uncorrected ECC errors"),
                                                  ("lost", "1", "fallen off the bus")])
def test_a_failed_gpu_leaves_the_pool_and_its_task_moves(site, cards, sign, content, words):
    folder, env = cards
    site.open_up().agent("n1", "--gpus", 3, prefix=["env", *(f"{k}={v}" for k, v in env.items()), *site.prefix])
    tasks = [site.submit("sleep 600", "--gpus", 1, *options) for options in (["--resubmits", 1], [], [])]
    gpus = [site.reach(task, "Running")["replicas"][0]["gpus"][0] for task in tasks]
    (folder / f"{gpus[2]}.xid").write_text("13")
    until(lambda: site.node("n1")["cards"][gpus[2]]["last_xid"] == 13)
    site.agent("n2")
    for gpu in gpus[:2]:
        (folder / f"{gpu}.{sign}").write_text(content)

    moved = until(lambda: (task := site.show(tasks[0]))["status"] == "Running" and task["attempts"][1:] and task)
    assert [(each["reason"], each["nodes"]) for each in moved["attempts"]] == [("GpuFault", ["n1"]), (None, ["n2"])]
    ended = site.finish(tasks[1])
    assert (ended["status"], ended["reason"]) == ("Error", "GpuFault") and words in ended["message"]
    node = until(lambda: (node := site.node("n1"))["status"] == "Ready" and node["gpus"] == 1 and node)
    assert node["tasks"] == [tasks[2]] and words in site.out("nodes")


def test_in_local_mode_each_node_has_its_own_cards(troupe, cards):
    troupe.env.update(cards[1])
    troupe.up("--nodes", 2, "--gpus", 2)
    (cards[0] / "2.xid").write_text("48")
    until(lambda: states(troupe, 1) == ["Failed"])
    assert states(troupe) == ["Ready"] * 2 and troupe.free_gpus() == [2, 1]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can make devices")
@pytest.mark.parametrize("hidden", ["", "devices"])
def test_a_replica_can_open_only_its_own_cards(troupe, cards, hidden):
    """The cards' files are other harmless devices. Without the devices hierarchy of version 1, version 2 is used."""
    setup = ("mkdir dev && mount -t tmpfs none dev && cp -a /dev/null /dev/urandom dev && mknod dev/nvidia0 c 1 5 && "
             "mknod dev/nvidia1 c 1 7 && mknod dev/nvidia2 c 1 8 && mount --move dev /dev && "
             f'{{ [ ! -d /sys/fs/cgroup/{hidden or "none"} ] || umount /sys/fs/cgroup/{hidden}; }} && exec "$@"')
    subprocess.run(["unshare", "--mount", "sh", "-c", setup, "sh", BINARY, "up", "--detach", "--http", "127.0.0.1:0"],
                   cwd=troupe.folder, env={**troupe.env, **cards[1], "TROUPE_HOME": str(troupe.home)}, check=True)
    until(lambda: states(troupe))
    if "gpus" in troupe.json("nodes")[0]["unenforced_limits"]:
        pytest.skip("no control group can deny devices here")
    troupe.reach(troupe.submit("sleep 600", "--gpus", 1), "Running")
    script = "echo $CUDA_VISIBLE_DEVICES; for n in 0 1 2; do head -c1 /dev/nvidia$n >/dev/null 2>&1 && echo $n; done; :"
    assert troupe.out("run", "--gpus", 2, "--", "sh", "-c", script).split() == ["0,1", "1", "2"]
    assert troupe.out("run", "--", "sh", "-c", script).split() == []
    assert troupe.out("exec", 1, "--", "sh", "-c", script).split() == ["0", "0"]


@images.needs_static_guest
def test_containers_get_their_gpus_through_cdi(troupe, cards):
    folder, env = cards
    troupe.env.update(env)
    image = images.build(troupe.folder / "layout", images.busybox())
    troupe.up().reach(troupe.submit("sleep 600", "--gpus", 1), "Running")
    task = troupe.finish(troupe.submit("true", "--gpus", 1, "--image", image))
    assert (task["reason"], task["attempts"][0]["cause"]) == ("ContainerRuntime", "CdiMissing")
    assert "nvidia-ctk cdi generate" in troupe.out("why", task["id"])

    (folder / "libcuda.so").write_text("the driver\n")
    (folder / "nvidia.yaml").write_text(f"""
cdiVersion: 0.5.0
kind: nvidia.com/gpu
devices:
  - {{name: "0", containerEdits: {{deviceNodes: [{{path: /dev/nvidia0, hostPath: /dev/zero}}]}}}}
  - {{name: "1", containerEdits: {{deviceNodes: [{{path: /dev/nvidia1, hostPath: /dev/zero}}]}}}}
  - {{name: GPU-2, containerEdits: {{deviceNodes: [{{path: /dev/nvidia2, hostPath: /dev/zero}}]}}}}
containerEdits:
  env: [NVIDIA_VISIBLE_DEVICES=void]
  mounts: [{{hostPath: {folder}/libcuda.so, containerPath: /usr/lib/libcuda.so, options: [ro, nosuid, nodev, bind]}}]
  hooks: [{{hookName: createContainer, path: /bin/sh, args: [sh, -c, "echo > {folder}/hooked"]}}]
""")
    script = "echo $CUDA_VISIBLE_DEVICES $NVIDIA_VISIBLE_DEVICES /dev/nvidia*; head -c2 /dev/nvidia1; cat /usr/lib/*"
    said = troupe.out("run", "--gpus", 2, "--image", image, "--", "sh", "-c", script)
    assert said == "0,1 void /dev/nvidia1 /dev/nvidia2\n\0\0the driver\n" and (folder / "hooked").exists()
