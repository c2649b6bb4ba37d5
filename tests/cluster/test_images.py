import json
import os
import shutil
import signal
import socket
import subprocess
import threading

import pytest

import images
from harness import ROOT, alive, gate, small_disk_at, until

pytestmark = images.needs_static_guest


@pytest.fixture
def registry(tmp_path):
    registry = images.Registry(tmp_path / "registry", private=True)
    yield registry
    registry.close()


@pytest.fixture
def image(tmp_path):
    return images.build(tmp_path / "layout", {**images.busybox(), "app/note": b"first"}, Entrypoint=["echo", "entry"],
                        Cmd=["default"], Env=["COLOUR=red", "PATH=/bin"], WorkingDir="/app")


def log_in(cluster, registry, login=images.LOGIN, verb="add"):
    cluster.call("secret", verb, "IMAGES", "--registry", registry.host, input=login.encode())


def test_a_gang_trains_from_a_registry_reads_a_dataset_and_checkpoints_to_a_volume(site, registry):
    name = registry.push(images.build(site.folder / "layout", images.python()), "team/python:3")
    (site.folder / "data/points").mkdir(parents=True)
    (site.folder / "data/points/points.csv").write_text("".join(f"{x / 50},{3 * x / 50 + 1}\n" for x in range(50)))
    (site.folder / "ckpt").mkdir()
    site.open_up(f"volumes: [{{name: ckpt, path: {site.folder}/ckpt}}, {{name: data, path: {site.folder}/data}}]")
    for node in ("n1", "n2"):
        site.agent(node)
    site.call("dataset", "add", "points", "--path", "data/points")
    log_in(site, registry)

    words = ("run", ROOT / "examples/image/task.yaml", "--upload", ROOT / "examples/image", "--image", name)
    assert site.out(*words, "--gpus", 4, "--replicas", 4).count("y = 3.00 x + 1.00") == 4
    assert json.loads((site.folder / "ckpt/line/line.json").read_text())[0] == 400
    assert site.show(1)["progress"]["step"] == 400
    pulls = [event["node"] for event in site.json("events", 1) if event["reason"] == "ImageUnpacking"]
    assert sorted(pulls) == ["n1", "n2"]
    assert "step" not in site.out(*words)
    assert not [event for event in site.json("events", 2) if event["reason"] == "ImagePulling"]


def test_the_images_own_settings_apply_unless_the_task_has_others(cluster, image):
    assert cluster.out("run", "--image", image) == "entry default\n"
    script = "echo $COLOUR $PWD ${MINE:-private}; cat note; ls /proc/1/ns/net -l; df -k /dev/shm"
    lines = cluster.out("run", "--image", image, "--", "sh", "-c", script, env={"MINE": "1"}).splitlines()
    assert lines[0] == "red /app private" and lines[1].startswith("first")
    assert lines[1].endswith(os.readlink("/proc/self/ns/net")) and int(lines[-1].split()[1]) > 2 ** 20
    task = f"{{image: '{image}', command: 'echo $COLOUR $(pwd) > out; cat out', workdir: runs, env: {{COLOUR: blue}}}}"
    assert cluster.out("run", "-", input=task.encode()) == "blue /app/runs\n"
    assert cluster.out("run", "--image", image, "--", "ls", "/app") == "note\n"
    missing = cluster.finish(int(cluster.out("submit", "--image", image, "--", "python3")))
    assert missing["reason"] == "StartFailed" and "python3: No such file" in missing["message"]


def test_archives_are_images_too(cluster, image):
    for kind in ("oci-archive", "docker-archive"):
        subprocess.run(["skopeo", "copy", "--quiet", image, f"{kind}:{cluster.folder}/{kind}.tar"], check=True)
        for name in (f"{kind}:{kind}.tar", f"./{kind}.tar"):
            assert cluster.out("run", "--image", name) == "entry default\n"


def test_a_tag_that_moves_changes_no_restart(cluster, image, registry):
    name = registry.push(image, "app:latest")
    log_in(cluster, registry)
    task = cluster.submit("cat note; echo; exec sleep 600", "--image", name, "--replicas", 2, "--restarts", 1)
    first = cluster.reach(task, "Running")
    registry.push(images.build(cluster.folder / "next", {**images.busybox(), "note": b"second"}), "app:latest")
    os.kill(first["replicas"][1]["pid"], signal.SIGKILL)
    until(lambda: cluster.out("logs", task, "--attempt", 2, status=None).count("first") == 2)
    assert cluster.show(task)["configuration"]["image_digest"] == first["configuration"]["image_digest"]
    assert cluster.out("run", "--image", name, "--", "cat", "/note") == "second"


def test_a_container_is_entered_stopped_once_and_adopted(cluster, image):
    script = "trap 'echo term; ending=1' TERM; (sleep 0 &); echo up; until [ $ending ]; do sleep 0.02; done; sleep 0.3"
    task = cluster.submit(script, "--image", image)
    pid = cluster.reach(task, "Running")["replicas"][0]["pid"]
    until(lambda: "up" in cluster.out("logs", task))
    cluster.kill()
    cluster.up()
    inside = until(lambda: cluster.out("exec", task, "--", "sh", "-c", "cat note; echo; ps -o stat,args", status=None))
    assert inside.startswith("first") and "/.troupe/init" in inside and "\nZ" not in inside
    cluster.call("stop", task)
    assert cluster.finish(task)["status"] == "Stopped" and not alive(pid)
    assert cluster.out("logs", task).splitlines().count("term") == 1


def failure_of(cluster, image, *options):
    task = cluster.finish(cluster.submit("true", "--image", image, *options))
    assert task["status"] == "Failed" and cluster.json("why", task["id"])["remedies"]
    return task["reason"], task["attempts"][0]["cause"], len(task["attempts"])


def test_each_failure_to_get_an_image_has_its_own_cause(cluster, image, registry):
    name = registry.push(image, "app:1")
    assert failure_of(cluster, name, "--restarts", 2) == ("ImagePull", "ImageDenied", 1)
    log_in(cluster, registry, "ana:wrong-password")
    assert failure_of(cluster, name) == ("ImagePull", "ImageDenied", 1)
    log_in(cluster, registry, verb="edit")
    cluster.call("run", "--image", name)
    for unknown in (f"{registry.host}/app:2", f"{registry.host}/denied/timeout:1", f"{image}0", "./nothing.tar"):
        assert failure_of(cluster, unknown, "--restarts", 2) == ("ImagePull", "ImageNotFound", 1), unknown
    foreign = images.build(cluster.folder / "foreign", images.busybox(), architecture="s390x")
    assert failure_of(cluster, foreign) == ("ImagePull", "ImageUnusable", 1)

    # The node has the image, and still asks whether this user may.
    cluster.call("secret", "rm", "IMAGES")
    assert failure_of(cluster, name) == ("ImagePull", "ImageDenied", 1)
    registry.close()
    assert failure_of(cluster, name, "--restarts", 1) == ("ImagePull", "RegistryUnreachable", 2)
    assert "is not an image" in cluster.call("submit", "--image", "Not An Image", status=2).stderr


def test_a_login_in_the_users_home_counts(troupe, image, registry):
    troupe.env["HOME"] = str(troupe.folder)
    subprocess.run(["skopeo", "login", "--tls-verify=false", f"--authfile={troupe.folder}/.docker/config.json",
                    "-u", "ana", "-p", images.LOGIN.split(":")[1], registry.host], check=True, capture_output=True)
    assert troupe.up().out("run", "--image", registry.push(image, "app:1")) == "entry default\n"


def test_a_node_without_runc_says_so(troupe, image):
    (troupe.folder / "bin").mkdir()
    for tool in ("skopeo", "umoci"):
        (troupe.folder / "bin" / tool).symlink_to(shutil.which(tool))
    troupe.call("up", "--detach", "--http", "127.0.0.1:0", env={"PATH": str(troupe.folder / "bin")})
    assert failure_of(troupe, image, "--restarts", 1) == ("ContainerRuntime", "RuntimeMissing", 1)
    assert "runc" in troupe.show(1)["message"]


def test_a_gang_says_who_still_pulls_and_a_stop_does_not_wait_for_that(site, image):
    """The second node's skopeo waits at a gate."""
    (site.folder / "bin").mkdir()
    slow = site.folder / "bin/skopeo"
    slow.write_text(f"#!/bin/sh\n[ $1 != copy ] || {gate(site.folder / 'go')}\nexec {shutil.which('skopeo')} \"$@\"\n")
    slow.chmod(0o755)
    site.open_up().agent("n1")
    site.agent("n2", prefix=["env", f"PATH={slow.parent}:{os.environ['PATH']}", *site.prefix])
    for ending in ("Stopped", "Succeeded"):
        task = site.submit("true", "--image", image, "--replicas", 2, "--gpus", 8)
        site.reach(task, "PartiallyPending")
        until(lambda: "pulling image" in site.show(task)["replicas"][1]["message"])
        assert "replica 1 on n2 is pulling" in site.json("why", task)["message"]
        site.call("stop", task) if ending == "Stopped" else site.open("go")
        assert site.finish(task)["status"] == ending


def test_a_registry_that_comes_back_is_tried_again(cluster, image, registry):
    registry.push(image, "app:1")
    door = socket.socket()
    door.bind(("127.0.0.1", 0))
    host = f"127.0.0.1:{door.getsockname()[1]}"
    cluster.call("secret", "add", "IMAGES", "--registry", host, input=images.LOGIN.encode())
    task = int(cluster.out("submit", "--image", f"{host}/app:1", "--restarts", 20))
    until(lambda: "ImageRetry" in cluster.out("events", task))

    def carry(source, target):
        with source:
            try:
                while data := source.recv(65536):
                    target.sendall(data)
                target.shutdown(socket.SHUT_WR)
            except OSError:
                pass

    def forward():
        while door.fileno() >= 0:
            try:
                near = door.accept()[0]
            except OSError:
                return
            far = socket.create_connection(("127.0.0.1", int(registry.host.split(":")[1])))
            for ends in ((near, far.dup()), (far, near.dup())):
                threading.Thread(target=carry, args=ends, daemon=True).start()

    with door:
        door.listen()
        threading.Thread(target=forward, daemon=True).start()
        assert cluster.finish(task)["status"] == "Succeeded"
        door.shutdown(socket.SHUT_RDWR)


def test_unused_images_go_when_the_disk_is_short(troupe, image):
    other = images.build(troupe.folder / "other", images.busybox())
    with small_disk_at(troupe.home) as (troupe.prefix, inside):
        troupe.up()
        troupe.call("run", "--image", other, "--", "true")
        task = troupe.submit("sleep 600", "--image", image)
        troupe.reach(task, "Running")
        assert len(list(inside.glob("cache/*/rootfs"))) == 2
        (inside / "filler").write_bytes(bytes(shutil.disk_usage(inside).free - 4 * 2 ** 20))
        until(lambda: len(list(inside.glob("cache/*/rootfs"))) == 1)
        assert troupe.out("exec", task, "--", "cat", "/app/note") == "first"
        troupe.call("down")
    troupe.prefix = troupe.prefix[-1:]


def test_an_image_gives_no_right_that_its_user_lacks(team, image):
    team.agent("n1")
    ana = team.person("ana")
    shared = team.folder / "shared"
    shared.mkdir(mode=0o755)
    (shared / "closed").write_text("for root")
    (shared / "closed").chmod(0o600)
    team.call("volume", "add", "shared", "--path", shared)
    assert "Permission denied" in ana.call("run", "--image", image, status=1).stderr

    hostile = {**images.busybox(), "etc/passwd": str(shared / "closed"), "made": "/mnt/new", "root/private": b"mine"}
    name = images.build(team.folder / "hostile", hostile)
    script = ("id -u; id -G; whoami; grep -E 'CapBnd|NoNewPrivs' /proc/self/status; cat /etc/passwd /mnt/closed; "
              "touch /mnt/file; cat /root/private; echo; touch /bin/tool ~/file && echo wrote")
    task = ana.submit(f"{script}; sleep 600", "--image", name, "--mount", "shared:/mnt")
    until(lambda: "wrote" in ana.out("logs", task))
    for said in (ana.out("logs", task), ana.out("exec", task, "--", "sh", "-c", f"({script}) 2>&1")):
        assert said.split()[:4] == ["61001", "61001", "61500", "ana"] and "NoNewPrivs:\t1" in said
        assert said.count("Permission denied") == 2 and "for root" not in said and "mine" in said
    ana.call("run", "--image", name, "--mount", "shared:/mnt", "--workdir", "/made", "--", "true", status=1)
    assert [path.name for path in shared.iterdir()] == ["closed"]


def test_an_agent_without_root_runs_images_and_mounts(team):
    team.agent("n1", prefix=team.acting("bo"))
    bo = team.person("bo")
    name = images.build(team.folder / "layout", images.busybox())
    team.call("volume", "add", "all", "--path", team.folder)
    for options in (["--image", name], []):
        task = bo.submit("echo $TROUPE_TASK > /ckpt/mark; sleep 600", "--mount", "all:/ckpt", *options)
        until(lambda: team.lines("mark") == [str(task)])
        assert (team.folder / "mark").stat().st_uid == 61002
        assert bo.out("exec", task, "--", "cat", "/ckpt/mark") == f"{task}\n"
        bo.call("stop", task)
        bo.finish(task)
    until(lambda: not list(team.folder.glob("n1/nodes/n1/*")))
    assert team.node("n1")["unenforced_limits"] == ["cpu", "memory"]
    assert "limits on cpu, memory are not enforced" in team.out("nodes")
