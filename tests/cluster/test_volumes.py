import os
import subprocess
from pathlib import Path

import pytest

from harness import BINARY, gate, until


@pytest.fixture
def shared(cluster):
    folder = cluster.folder / "shared"
    for name in ("runs/old", "c4/a", "c4/b"):
        (folder / name).mkdir(parents=True)
        (folder / name / "file").write_text(name)
    cluster.call("volume", "add", "shared", "--path", "shared")
    return folder


def refusal(cluster, *mounts):
    task = cluster.finish(cluster.submit("true", "--restarts", 2, *(f"--mount={mount}" for mount in mounts)))
    assert (task["status"], task["reason"], len(task["attempts"])) == ("Failed", "Mount", 1), task["message"]
    assert cluster.json("why", task["id"])["remedies"]
    return task["attempts"][0]["cause"]


def test_mounts_need_no_image_and_leave_the_node_as_it_is(cluster, shared):
    script = ("cat /troupe-test/old/file; echo; echo new > /troupe-test/new/file; ls /troupe-test/all; pwd; "
              "touch /troupe-test/old/more || touch /troupe-test/lost || echo refused; touch here")
    out = cluster.out("run", "--mount", "shared/runs/old:/troupe-test/old:r", "--mount", "shared:/troupe-test/all",
                      "--mount", "shared/runs/new/7:/troupe-test/new:rw", "--", "sh", "-c", script).splitlines()
    assert out[:4] == ["runs/old", "c4", "runs", str(cluster.folder)] and out[-1] == "refused"
    assert (shared / "runs/new/7/file").read_text() == "new\n" and (cluster.folder / "here").exists()
    assert not Path("/troupe-test").exists()

    task = cluster.submit(gate("/troupe-test/done"), "--mount", "shared:/troupe-test", "--workdir", "/troupe-test/runs")
    cluster.reach(task, "Running")
    cluster.call("exec", task, "--", "touch", "../done")
    assert cluster.finish(task)["status"] == "Succeeded"


def test_writes_under_a_mounted_output_are_checkpoints(cluster, shared):
    task = cluster.submit_file("{command: 'touch /troupe-test/ckpt; sleep 600', output: /troupe-test, "
                               "mounts: [{volume: shared, subpath: runs, path: /troupe-test}]}")
    until(lambda: (cluster.show(task).get("progress") or {}).get("checkpoint_at"))


def test_a_task_keeps_the_version_that_it_was_submitted_with(cluster, shared):
    for kind in ("dataset", "model"):
        cluster.call(kind, "add", "c4", "--volume", "shared", "--subpath", "c4/a", "--description", "Web text")
        task = cluster.submit("cat /troupe-test/file; touch /troupe-test/x", "--mount", f"{kind}:c4:/troupe-test")
        assert cluster.finish(task)["configuration"]["mounts"][0]["version"] == "1"
        assert "Read-only" in cluster.out("logs", task)
        versions = cluster.json(kind, "add", "c4", "--path", shared / "c4/b")["versions"]
        assert [each["version"] for each in versions] == ["1", "2"]
        again = int(cluster.out("resubmit", task))
        assert cluster.out("logs", again, "-f").startswith("c4/a")
        for name, content in (("c4", "c4/b"), ("c4:1", "c4/a")):
            mount = f"--mount={kind}:{name}:/troupe-test"
            assert cluster.out("run", mount, "--", "cat", "/troupe-test/file") == content
        assert "never changes" in cluster.call(kind, "add", "c4:2", "--volume", "shared", status=1).stderr
        assert f"{kind} rm c4" in cluster.call("volume", "rm", "shared", status=1).stderr
        cluster.call(kind, "rm", "c4:2")
        assert "no version" in cluster.call("run", f"--mount={kind}:c4:2:/d", "--", "true", status=1).stderr
        assert cluster.json(kind, "add", "c4", "--volume", "shared")["versions"][-1]["version"] == "3"
        cluster.call(kind, "edit", "c4", "--description", "Cleaned")
        assert "Cleaned" in cluster.out(kind, "ls")
        cluster.call(kind, "rm", "c4")
        assert cluster.json(kind, "ls") == []
    cluster.call("volume", "rm", "shared")
    assert (shared / "c4/a/file").exists()


def test_no_mount_leaves_its_volume_or_covers_the_system(cluster, shared):
    for mount, words in (("shared:/etc", "system directory"), ("shared:/data/../usr/lib", "system directory"),
                         ("shared:/", "system directory"), ("shared/../x:/data", "leaves its volume"),
                         ("shared", "has no path")):
        assert words in cluster.call("submit", "--mount", mount, "--", "true", status=2).stderr
    assert "no volume" in cluster.call("submit", "--mount", "other:/data", "--", "true", status=1).stderr
    (shared / "out").symlink_to(cluster.folder)
    (shared / "up").symlink_to("..")
    (shared / "in").symlink_to(shared / "runs")
    (shared / "c4/a/beside").symlink_to("../b")
    (cluster.folder / "system").symlink_to("/etc")
    cluster.call("dataset", "add", "c4", "--path", "shared/c4/a")
    for mount in ("shared/out:/data", "shared/up/shared:/data", "shared/out/made:/data:rw", "dataset:c4/beside:/data"):
        assert refusal(cluster, mount) == "SourceEscapes"
    assert not (cluster.folder / "made").exists()
    assert refusal(cluster, f"shared:{cluster.folder}/system/troupe-test") == "MountRefused"
    assert refusal(cluster, f"shared:{cluster.folder}") == "MountRefused"
    assert cluster.out("run", "--mount", "shared/in/old:/troupe-test", "--", "cat", "/troupe-test/file") == "runs/old"


def test_a_missing_read_only_or_full_volume_is_named(troupe):
    setup = ("mkdir frozen full && mount -t tmpfs -o ro none frozen && mount -t tmpfs -o size=4k none full && "
             'echo > full/file && exec "$@"')
    subprocess.run(["unshare", "--map-root-user", "--mount", "sh", "-c", setup, "sh", BINARY, "up", "--detach",
                    "--http", "127.0.0.1:0"],
                   cwd=troupe.folder, env={**troupe.env, "TROUPE_HOME": str(troupe.home)}, check=True)
    for name in ("absent", "frozen", "full"):
        assert ("cannot see" in troupe.call("volume", "add", name, "--path", name).stderr) == (name == "absent")
    assert refusal(troupe, "absent:/data") == "VolumeMissing"
    assert refusal(troupe, "full/absent:/data") == "SourceMissing"
    assert refusal(troupe, "frozen:/data:rw") == "VolumeReadOnly"
    assert refusal(troupe, "full:/data:rw") == "VolumeFull"
    troupe.call("run", "--mount", "full:/troupe-test/a:r", "--mount", "frozen:/troupe-test/b:r", "--", "true")
    assert [troupe.json("volume", "show", "full")[key] for key in ("capacity", "free", "used")] == [4096, 0, 4096]
    assert troupe.json("volume", "show", "absent")["used"] is None


def test_a_quota_warns_those_who_write_and_refuses_the_next(cluster, shared):
    cluster.call("volume", "edit", "shared", "--directory", "runs", "--quota", "1Mi")
    script = "head -c 2000000 /dev/zero > /troupe-test/big; sleep 600"
    task = cluster.submit(script, "--mount", "shared/runs:/troupe-test", "--storage", "1Mi")
    until(lambda: "VolumeQuota" in cluster.out("events", task))
    assert refusal(cluster, "shared/runs/old:/data") == "VolumeFull"
    assert cluster.show(task)["status"] == "Running"
    until(lambda: cluster.json("volume", "show", "shared")["directories"][0]["used"] > 2000000)
    cluster.call("run", "--mount", "shared:/troupe-test", "--", "rm", "/troupe-test/runs/big")
    until(lambda: cluster.call("run", "--mount", "shared/runs:/troupe-test", "--", "true", status=None).returncode == 0)


def test_access_goes_by_user_project_and_directory(team):
    shared = team.folder / "shared"
    for name in ("", "bo", "nlp", "closed"):
        (shared / name).mkdir()
        (shared / name).chmod(0o700 if name == "closed" else 0o777)
    (shared / "bo/link").symlink_to("../nlp")
    team.call("apply", "-", input=f"""
projects: [{{name: nlp, members: [ana]}}]
volumes:
  - name: shared
    path: {shared}
    access: {{ana: R}}
    directories: [{{path: bo, access: {{bo: rw}}}}, {{path: nlp/, projects: {{nlp: rw}}}}]""".encode())
    team.agent("n1")
    ana, bo, ops = (team.person(user) for user in ("ana", "bo", "ops"))
    write = ("--", "touch", "/troupe-test/file")
    for person, mount in ((ana, "shared/nlp"), (bo, "shared/bo")):
        person.call("run", "--mount", f"{mount}:/troupe-test", *write)
    assert [os.stat(shared / name / "file").st_uid for name in ("nlp", "bo")] == [61001, 61002]
    assert "Read-only" in ana.out("run", "--mount", "shared:/troupe-test", *write, status=1)
    assert "may only read" in ana.call("run", "--mount", "shared/bo:/troupe-test:rw", *write, status=1).stderr
    assert "no access" in bo.call("run", "--mount", "shared:/troupe-test", *write, status=1).stderr
    assert refusal(bo, "shared/bo/link:/data") == "SourceEscapes"
    assert refusal(ana, "shared/closed/inner:/data") == "VolumeDenied"

    ana.call("dataset", "add", "words", "--volume", "shared", "--subpath", "nlp")
    assert bo.json("dataset", "ls") == [] and ops.json("volume", "ls") == []
    assert [each["path"] for each in bo.json("volume", "show", "shared")["directories"]] == ["bo"]
    bo.call("dataset", "add", "words", "--volume", "shared", "--subpath", "bo", status=1)
    bo.call("dataset", "add", "theirs", "--volume", "shared", "--subpath", "nlp", status=1)
    bo.call("volume", "add", "mine", "--path", "/", status=1)
    assert "cluster file" in team.call("volume", "edit", "shared", "--quota", "1Gi", status=1).stderr

    team.call("apply", "-", input=f"volumes: [{{name: shared, path: {shared}, access: {{bo: r}}}}]".encode())
    assert "no access" in ana.call("resubmit", 1, status=1).stderr
