import json
import subprocess

import api
from harness import PATIENCE, alive, gate, until
from team_harness import UIDS


def ids(site, *words, env):
    return [task["id"] for task in site.json("ls", *words, env=env)]


def test_a_share_opens_a_task_until_it_is_taken_back(site):
    site.open_up()
    ana, bo = site.holder("ana"), site.holder("bo")
    for _ in range(2):
        site.call("submit", "--name", "sft", "--", "true", env=ana)
    site.call("stop", 2, env=ana)
    for task in (1, 2):
        assert site.out("share", task, "bo", "cy", env=ana) == f"Task {task} is shared with bo, cy.\n"
    site.end()
    ana["TROUPE_SERVER"] = bo["TROUPE_SERVER"] = site.restart().json("status")["http"]
    assert (ids(site, "--shared", env=bo), ids(site, "--all", env=bo), ids(site, env=bo)) == ([2, 1], [2, 1], [])
    assert "bo, cy" in site.out("show", 1, env=bo) and ids(site, "--shared", env=ana) == []

    follower = site.spawn("events", 1, "-f", env=bo)
    assert follower.stdout.readline()
    site.call("unshare", 1, "bo", env=ana)
    site.call("hold", 1, env=ana)
    assert b"Held" not in follower.communicate()[0]
    assert site.call("show", 1, env=bo, status=1).stderr == site.call("show", 9, env=bo, status=1).stderr.replace(
        "9", "1")


def test_a_project_sees_what_is_visible_to_it_and_its_administrator_manages_it(site):
    site.open_up("projects: [{name: filed, members: [ana]}]")
    ana, bo, lea = (site.holder(user) for user in ("ana", "bo", "lea"))
    site.call("project", "add", "nlp", "--members", "ana", "--admins", "lea")
    assert "not a member" in site.call("submit", "--project", "nlp", "--", "true", env=bo, status=1).stderr
    site.call("submit", "--project", "nlp", "--", "true", env=ana)
    site.call("project", "edit", "nlp", "--members", "bo", env=lea)
    assert (ids(site, "--all", env=bo), ids(site, "--all", env=lea)) == ([], [1])
    site.call("visibility", 1, "Project", env=ana)
    assert ids(site, "--shared", env=bo) == [1]
    assert "cluster file" in site.call("project", "edit", "filed", "--members", "bo", status=1).stderr
    assert "anyone could" in site.call("project", "edit", "nlp", "--remove", "ana,bo,lea", env=lea, status=1).stderr

    assert site.json("apply", "-", input=b"{}")["changes"] == ["- project filed"]
    site.end()
    site.start("controller", "--listen", site.listen, "--http", "127.0.0.1:0", "--config", "cluster.yaml")
    bo["TROUPE_SERVER"] = site.says("Agents join at").json("status")["http"]
    assert ids(site, "--shared", env=bo) == [1]
    site.call("project", "edit", "nlp", "--remove", "bo")
    assert ids(site, "--all", env=bo) == []


def test_everyone_sees_the_size_of_a_live_task_and_nothing_else(team):
    team.agent("n1")
    ana, bo = team.person("ana"), team.person("bo")
    first = ana.submit(gate("never"), "--name", "moonshot", "--gpus", 4, "--replicas", 2, "--label", "moon=1")
    ana.reach(first, "Running")
    second = bo.submit("true", "--gpus", 1)
    bo.reach(second, "Queued")
    assert {key: value for key, value in bo.json("top")[1].items() if value and key not in ("cpu", "memory")} == {
        "id": first, "owner": "ana", "pool": "default", "status": "Running", "replica_count": 2,
        "resources": {"gpus": 8, "cpus": 2, "memory": None}}
    assert bo.json("top", "--name", "moon") == []
    assert f"task {first} (ana" in bo.out("why", second) and ana.json("top")[1]["name"] == "moonshot"
    for words in (["why", second], ["show", second], ["events", second], ["top"], ["nodes"], ["pools"], ["status"]):
        assert "moon" not in bo.out(*words, "--json")
    ana.call("share", first, "bo")
    clone = int(bo.out("clone", first))
    assert ana.show(first)["related"] == [] and bo.show(first)["related"][0]["task"] == clone
    team.call("stop", first, second, clone)


def test_two_unix_users_cannot_read_each_others_logs_secrets_or_scratch_files(team):
    agent = team.agent("n1")
    people = {user: team.person(user) for user in ("ana", "bo")}
    scratch = {}
    for user, person in people.items():
        person.call("secret", "add", "KEY", input=f"mark-{user}-secret".encode())
        script = (f"echo mark-$USER-log; echo mark-$USER-file $KEY > $TROUPE_SCRATCH/notes; "
                  f"echo $TROUPE_SCRATCH > {user}.scratch; {gate('never')}")
        person.call("submit", "--secret", "KEY", "--", "sh", "-c", script, env={"HIDDEN": f"mark-{user}-env"})
        scratch[user] = until(lambda: team.lines(f"{user}.scratch"))[0]
        until(lambda: f"mark-{user}-log" in person.out("logs", len(scratch)))

    for user, other, task in (("ana", "bo", 2), ("bo", "ana", 1)):
        for words in (["logs", task], ["show", task], ["exec", task, "--", "env"], ["clone", task], ["why", task]):
            assert "no task" in people[user].call(*words, status=1).stderr
        assert f"mark-{other}" not in people[user].out("secret", "ls", "--json")
        pid = team.show(task)["replicas"][0]["pid"]
        places = [team.home, agent.home, *scratch.values(), f"{scratch[other]}/notes", f"/proc/{pid}/environ",
                  f"/proc/{pid}/root{scratch[other]}", *team.home.rglob("*"), *agent.home.rglob("*")]
        search = ["grep", "-rhaos", "-D", "skip", r"mark-[a-z]*-[a-z]*", *map(str, places)]
        on_disk = subprocess.run([*team.acting(user)[:-1], *search], capture_output=True).stdout.decode()
        from_a_task = people[user].out("run", "--", *search, status=None)
        for found in (on_disk, from_a_task):
            assert f"mark-{user}-file" in found and f"mark-{other}" not in found
        by_root = subprocess.run(search, capture_output=True).stdout.decode()
        assert all(f"mark-{other}-{kind}" in by_root for kind in ("log", "file", "secret", "env"))
        assert (team.folder / f"{user}.scratch").stat().st_uid == UIDS[user]
    team.call("stop", 1, 2)


def test_users_make_and_revoke_their_own_tokens(site):
    site.open_up()
    ana, bo = site.holder("ana", "--expires", "7d"), site.holder("bo")
    assert "cannot outlast" in site.call("token", "add", "--expires", "8d", env=ana, status=1).stderr
    second = {**ana, "TROUPE_TOKEN": site.out("token", "add", env=ana).strip()}
    listed = site.json("token", "ls", env=second)
    assert [token["user"] for token in listed] == ["ana", "ana"] and listed[1]["expires_at"] <= listed[0]["expires_at"]
    site.call("token", "rm", second["TROUPE_TOKEN"], env=bo, status=1)
    site.call("submit", "--", "true", env=ana)
    stream = api.begin(second, "GET", "/api/v1/tasks/1/watch")
    assert json.loads(stream.readline()[5:])["id"] == 1
    site.call("token", "rm", second["TROUPE_TOKEN"], env=ana)
    site.call("hold", 1)
    assert b"Held" not in api.finish(stream) and "revoked" in site.call("ls", env=second, status=1).stderr


def test_a_session_ends_with_its_token(team):
    team.agent("n1")
    ana = team.holder("ana")
    task = int(team.out("submit", "--workdir", "/", "--", "sleep", 600, env=ana))
    team.reach(task, "Running")
    entered = team.spawn("exec", task, "--", "sh", "-c", "echo $$; exec sleep 600", env=ana)
    pid = int(entered.stdout.readline())
    team.call("token", "rm", ana["TROUPE_TOKEN"])
    entered.communicate(timeout=PATIENCE)
    until(lambda: not alive(pid))
    assert entered.returncode != 0 and team.show(task)["status"] == "Running"
    team.call("stop", task)
