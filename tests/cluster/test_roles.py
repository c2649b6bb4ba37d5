"""What single roles and init steps have of their own, and which nodes a gang takes."""

import json

import pytest

import images
from harness import gate, until


def submit(cluster, **task):
    return cluster.submit_file(json.dumps(task))


def image_of(folder, name):
    return images.build(folder / name, {**images.busybox(), "name": name.encode()}, Env=["PATH=/bin"],
                        Entrypoint=["sh", "-c", 'echo "$(cat /name) $0 $* in $PWD"'], Cmd=["default"])


@images.needs_static_guest
def test_roles_and_init_steps_run_in_their_own_images_and_a_clone_does_the_same(site):
    site.open_up().agent("n1")
    base, other, tools = (image_of(site.folder, name) for name in ("base", "other", "tools"))
    task = submit(
        site, image=base, env={"WHO": "all", "AT": "$(TROUPE_ROLE)-$(TROUPE_REPLICA)"},
        files={"/etc/app/hosts": "$(TROUPE_HOSTS_WORKER)\n"},
        mounts=[{"scratch": "data", "path": "/out", "only": "fetch"},
                {"scratch": "data", "path": "/data", "access": "r", "only": "worker"}],
        roles={"chief": {"image": other, "args": ["$(WHO)", "$(TROUPE_HOSTS_WORKER)"], "workdir": "/own",
                         "env": {"WHO": "chief"}},
               "worker": {"replicas": 2,
                          "init": [{"name": "greet", "args": ["first"]},
                                   {"name": "fetch", "image": tools, "command": "echo $(cat /name) $AT > /out/got"}],
                          "command": "cat /data/got /etc/app/hosts; ! touch /data/more 2>/dev/null && [ ! -e /out ]"}})
    for each in (task, int(site.out("clone", task))):
        address = site.finish(each)["replicas"][1]["address"]
        assert site.show(each)["status"] == "Succeeded"
        assert site.out("logs", each, "--replica", 0) == f"other chief {address},{address} in /own\n"
        assert site.out("logs", each, "--replica", 2).splitlines() == [
            "base first  in /", "tools worker-2", address, address]
    shown = site.out("show", task)
    assert all(part in shown for part in (other, "greet, fetch", "scratch data (r), only for worker", "/etc/app/hosts"))


@images.needs_static_guest
def test_an_init_step_that_fails_or_is_stopped_keeps_the_command_from_running(cluster):
    keys = {"image": image_of(cluster.folder, "base"), "command": "echo main"}
    failed = submit(cluster, **keys, init=[{"name": "check", "command": "exit 9"}, {"name": "never"}])
    cluster.call("wait", failed, status=9)
    assert cluster.out("logs", failed) == "[troupe: init step check exited with status 9]\n"

    slow = submit(cluster, **keys, grace="1h",
                  init=[{"name": "slow", "command": "trap 'exit 0' TERM; echo begun; while sleep 0.02; do :; done"}])
    until(lambda: cluster.out("logs", slow))
    assert "init steps" in cluster.json("why", slow)["message"]
    cluster.call("stop", slow)
    assert cluster.finish(slow)["status"] == "Stopped" and "main" not in cluster.out("logs", slow)


def test_without_an_image_a_role_starts_in_its_own_folder_or_on_a_scratch_mount(cluster):
    (cluster.folder / "sub").mkdir()
    task = submit(cluster, type="pytorch", slots=3, command="echo $PET_NPROC_PER_NODE $(pwd) $(ls)",
                  mounts=[{"scratch": "work", "path": "/scratch-of-role", "only": "b"}],
                  roles={"a": {"workdir": "sub", "slots": 2}, "b": {"workdir": "/scratch-of-role"}})
    cluster.call("wait", task)
    assert sorted(cluster.out("logs", task).splitlines()) == [f"[0] 2 {cluster.folder}/sub", "[1] 3 /scratch-of-role"]


def test_a_task_succeeds_once_all_replicas_of_its_decider_have(cluster):
    task = submit(cluster, decider="client", roles={
        "server": {"command": "exec sleep 600"},
        "client": {"replicas": 2, "command": f"[ $TROUPE_ROLE_INDEX = 0 ] || {gate('go')}"}})
    until(lambda: [each["status"] for each in cluster.show(task)["replicas"]] == ["Running", "Succeeded", "Running"])
    cluster.open("go")
    shown = cluster.finish(task)
    assert shown["status"] == "Succeeded"
    assert [each["status"] for each in shown["replicas"]] == ["Stopped", "Succeeded", "Succeeded"]


@pytest.mark.parametrize("code, attempts", [(127, 1), (130, 2)])
def test_exit_codes_up_to_a_bound_are_not_retried(cluster, code, attempts):
    task = submit(cluster, command=f"exit {code}",
                  fault_tolerance={"restarts": 1, "resubmits": 0, "fail_fast": {"exit_codes_up_to": 127}})
    assert len(cluster.finish(task)["attempts"]) == attempts


def test_a_gang_takes_the_nodes_that_it_names_one_each_or_whole(troupe):
    troupe.up("--nodes", 3, "--gpus", 4, "--cpus", 8)

    def nodes_of(task):
        return [replica["node"] for replica in troupe.reach(task, "Running")["replicas"]]

    spread = submit(troupe, command=gate("go"), replicas=2, spread=True, nodes=["n2", "n3"])
    assert nodes_of(spread) == ["n2", "n3"]
    whole = submit(troupe, command=f"echo $TROUPE_GPUS; {gate('end')}", replicas=2, exclusive=True)
    assert "1 has them" in troupe.json("why", troupe.reach(whole, "Queued")["id"])["message"]
    troupe.open("go")
    taken = nodes_of(whole)
    assert sorted(troupe.free_gpus()) == [0, 0, 4]
    beside = troupe.reach(submit(troupe, command="true", nodes=taken), "Queued")["id"]
    options = [remedy["options"] for remedy in troupe.json("why", beside)["remedies"]]
    assert ["--nodelist", ""] in options
    troupe.call("wait", int(troupe.out("clone", beside, "--nodelist", "")))
    troupe.open("end")
    clone = int(troupe.out("clone", whole))
    troupe.call("wait", whole, beside, clone)
    assert troupe.out("logs", clone, "--replica", 1) == "4\n"
    for keys, complaint in (("nodes: [n9]", "no node"), ("exclusive: true, resources: {gpus: 5}", "whole nodes")):
        assert complaint in troupe.call("submit", "-", input=f"{{command: x, {keys}}}".encode(), status=1).stderr
