"""Arrays and dependencies."""

import json
import shutil

from harness import gate, until

# Each member notes that it has begun, and ends when its own file or `all` exists.
MEMBER = "echo $TROUPE_ARRAY_INDEX >> begun; until [ -e go$TROUPE_ARRAY_INDEX -o -e all ]; do sleep 0.02; done"


def submit(cluster, command, **keys):
    return cluster.submit_file(json.dumps({"command": command, **keys}))


def members(cluster, array, key="status"):
    return [member[key] for member in cluster.show(array)["members"]]


def test_an_array_keeps_to_its_limit_across_a_crash_and_fails_as_its_member_did(cluster):
    array = submit(cluster, f"{MEMBER}; echo of $TROUPE_ARRAY; [ $TROUPE_ARRAY_INDEX != 20 ] || exit 7",
                   array="10-40:10%2", name="sweep")
    until(lambda: members(cluster, array) == ["Running", "Running", "Queued", "Queued"])
    assert cluster.json("why", array + 3)["reason"] == "ArrayLimit"
    cluster.kill()
    cluster.open("go20")
    cluster.up()
    until(lambda: members(cluster, array) == ["Running", "Failed", "Running", "Queued"])
    until(lambda: cluster.show("sweep")["message"] == "0 of 4 members succeeded, 1 failed, 2 running, 1 waiting")
    assert sorted(task["id"] for task in cluster.json("top")) == [array + 1, array + 3, array + 4]
    cluster.open("all")
    assert f"troupe why {array + 2}" in cluster.call("wait", array, status=7).stderr
    assert sorted(cluster.lines("begun")) == ["10", "20", "30", "40"]

    cluster.submit("true")
    assert [task["array"]["index"] for task in cluster.json("ls", array)] == [40, 30, 20, 10]
    assert "sweep[20]" in cluster.out("ls", "--array", "sweep", "--status", "Failed")
    assert "is no array" in cluster.call("ls", array + 1, status=1).stderr
    assert ["20", str(array + 2), "Failed", "7", "ExitCode"] in map(str.split, cluster.out("show", array).splitlines())
    assert cluster.out("logs", array).splitlines()[2:4] == [f"==> index 20, task {array + 2} <==", f"of {array}"]
    assert [line["task"] - array for line in cluster.json("logs", array)] == [1, 2, 3, 4]
    assert cluster.json("logs", array, "--grep", "nothing") == []
    for words in (["exec", array, "--", "true"], ["metrics", array], ["bisect", array],
                  ["model", "register", array, "best"]):
        assert f"troupe ls {array}" in cluster.call(*words, status=None).stderr

    again = int(cluster.out("resubmit", array + 2))
    assert cluster.finish(again)["array"]["index"] == 20 and cluster.lines("begun")[4:] == ["20"]
    cluster.call("rm", array, "--yes")
    assert [task["id"] for task in cluster.json("ls")] == [again, again - 1]
    assert cluster.json("admin", "verify")["problems"] == []


def test_what_is_asked_of_an_array_reaches_its_members(cluster):
    array = submit(cluster, MEMBER, array="0-3", resources={"gpus": 8}, hold=True)
    assert members(cluster, array, "reason") == ["Held"] * 4
    cluster.call("update", array, "--priority", "high")
    cluster.call("label", array, "lr=small")
    assert {(task["priority"], task["labels"]["lr"]) for task in cluster.json("ls")} == {("high", "small")}
    cluster.call("release", array)
    until(lambda: sorted(members(cluster, array)) == ["Queued", "Queued", "Running", "Running"])
    cluster.call("hold", array)
    assert members(cluster, array, "reason").count("Held") == 2
    cluster.call("release", array)
    cluster.call("stop", array + 1)
    cluster.finish(array + 1)
    assert "member of array" in cluster.call("rm", array + 1, "--yes", status=1).stderr
    cluster.call("stop", array)
    assert cluster.finish(array)["status"] == "Stopped" and members(cluster, array) == ["Stopped"] * 4
    assert cluster.free_gpus() == [8, 8]

    waiting = submit(cluster, "true", array="0-1", hold=True)
    cluster.call("stop", "--array", waiting, "--yes")
    assert cluster.finish(waiting)["status"] == "Stopped"


def test_a_running_member_is_not_extended_into_a_reservation(cluster):
    array = submit(cluster, MEMBER, array="0", time_limit="10m")
    cluster.reach(array, "Running")
    cluster.call("admin", "reserve", "n1", "n2", "--name", "repair", "--from", "1h", "--for", "1h")
    assert "repair" in cluster.call("update", array, "--time-limit", "3h", status=1).stderr
    assert cluster.show(array + 1)["time_limit"] == 600


def test_a_pipeline_in_one_file_runs_in_order_and_drops_what_can_no_longer_run(cluster):
    def stage(name, *after, **keys):
        return json.dumps({"name": name, "command": f"echo {name} >> order", **keys,
                           "after": [dict(zip(("task", "on"), each.split(":"))) for each in after]})

    ids = cluster.out("submit", "-", input="\n---\n".join([
        stage("train", command=f"{gate('go')}; echo train >> order; exit 3"), stage("watch", "train:start"),
        stage("evaluate", "train"), stage("publish", "evaluate", array="0-1"), stage("page", "train:failure"),
        stage("clean", "publish:any", "page")]).encode()).split()
    train, watch, evaluate, publish, _, clean = map(int, ids)
    cluster.call("wait", watch)
    assert (cluster.show(evaluate)["substatus"], cluster.json("why", evaluate)["message"]) == (
        "Blocked", f"waiting for task {train} to succeed")
    clone = int(cluster.out("clone", evaluate))
    cluster.kill()
    cluster.open("go")
    cluster.up().call("wait", clean)
    assert cluster.lines("order") == ["watch", "train", "page", "clean"]
    for task in (evaluate, publish, publish + 1, publish + 2, clone):
        assert [cluster.finish(task)[key] for key in ("status", "reason")] == ["Failed", "DependencyFailed"]
    cluster.call("wait", int(cluster.out("resubmit", evaluate)))


def test_members_pair_up_with_those_of_another_array(cluster):
    first = submit(cluster, f"{MEMBER}; [ $TROUPE_ARRAY_INDEX != 1 ]", array="0-2")
    after = [{"task": first, "on": "each"}]
    second = submit(cluster, "true", array="1-2", after=after)
    assert cluster.json("clone", second, "--dry-run")["array"]["range"] == "1-2"
    clone = int(cluster.out("clone", second))
    cluster.open("go2")
    cluster.call("wait", second + 2, clone + 2)
    assert members(cluster, second, "reason") == members(cluster, clone, "reason") == ["Dependency", None]
    cluster.open("all")
    assert cluster.finish(second)["reason"] == "DependencyFailed"
    wider = json.dumps({"command": "true", "array": "2-3", "after": after}).encode()
    assert "every index" in cluster.call("submit", "-", input=wider, status=2).stderr


def test_singletons_of_one_name_run_one_after_the_other(cluster):
    task = json.dumps({"name": "chain", "singleton": True, "command": f"echo $TROUPE_TASK >> ran; {gate('go')}"})
    first, second, third = map(int, cluster.out("submit", "-", input="\n---\n".join([task] * 3).encode()).split())
    fourth = cluster.submit_file(task)
    cluster.call("stop", second)
    until(lambda: cluster.show(third)["message"] == f"waiting for task {first} to end")
    cluster.open("go")
    cluster.call("wait", fourth)
    assert cluster.lines("ran") == [str(first), str(third), str(fourth)]


def test_run_follows_an_array_on_a_cluster_of_its_own(troupe):
    file = b"{array: 0-2, command: 'echo hello $TROUPE_ARRAY_INDEX; exit $((TROUPE_ARRAY_INDEX / 2 * 5))'}"
    lines = troupe.out("run", "-", input=file, status=5).splitlines()
    assert lines[1::2] == ["hello 0", "hello 1", "hello 2"]


def test_an_array_sends_one_alert_for_its_end(cluster):
    cluster.call("alert", "add", "failed", "--on", "status", "--status", "Failed")
    array = submit(cluster, "false", array="0-2")
    cluster.finish(array)
    last = cluster.finish(cluster.submit("false"))["id"]

    def told():
        return {each["task"] for each in cluster.json("alert", "events")}

    until(lambda: told() >= {array, last})
    assert told() == {array, last}


def test_a_restored_array_waits_until_it_is_released(site):
    site.open_up().agent("n1")
    first = submit(site, "true", hold=True)
    array = submit(site, "true", array="0-2%1", after=[{"task": first}])
    site.call("admin", "backup", "backup")
    site.end()
    for part in ("store", "keys", "logs"):
        shutil.rmtree(site.home / part, ignore_errors=True)
    site.admin("restore", "backup")
    site.restart().call("release", first)
    site.await_task(array, substatus=None, status="Queued")
    assert members(site, array, "reason") == ["Restored"] * 3
    site.call("release", array)
    site.call("wait", array)
    assert site.admin("verify")["ok"]


def test_one_who_sees_an_array_reads_only_the_members_that_are_shared_too(team):
    team.agent("n1")
    ana, bo = team.person("ana"), team.person("bo")
    array = submit(ana, "echo result $TROUPE_ARRAY_INDEX", array="0-1")
    ana.call("wait", array)
    assert "no task" in bo.call("submit", "-", input=b"{command: x, after: [{task: %d}]}" % array, status=1).stderr
    ana.call("share", array, "bo")
    ana.call("unshare", array + 1, "bo")
    assert [task["id"] for task in bo.json("ls", array)] == [array + 2]
    assert [line["text"] for line in bo.json("logs", array)] == ["result 1"]
