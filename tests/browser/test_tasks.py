"""The life of a task, as its owner follows it in the console."""

from selenium.webdriver import ActionChains
from selenium.webdriver.common.keys import Keys

from harness import gate, until

MARKUP = "<img src=x onerror=alert(1)>"


def test_a_task_is_created_in_the_form_and_watched_until_it_succeeds(cluster, page):
    page.sees("You have no task yet").click("Create task").fill("Name", "first").fill("Replicas", 2)
    page.fill("Command", f"echo $GREETING from $RANK; {gate('go')}").fill("Working folder", cluster.folder)
    page.click("Add variable").fill("Name of variable 1", "GREETING").fill("Value of variable 1", "1.10")
    page.fill("GPUs each", "many").until(lambda: "many" in page.remark("GPUs each"))
    page.fill("GPUs each", 4).sees("4 replicas Room enough").sees("no limit")
    assert "resources:\n  gpus: 4\n" in page.value("YAML") and not page.remark("GPUs each")

    page.fill("Time limit", "soon").click("Submit").until(lambda: "soon" in page.remark("Time limit"))
    page.fill("Time limit", "1h")
    ActionChains(page.driver).double_click(page.find("button", "Submit")).perform()
    task = page.task()
    page.sees("Running", ".heading").click("Logs").sees("[0] 1.10 from 0").sees("[1] 1.10 from 1")
    cluster.open("go")
    page.sees("Succeeded", ".heading").click("Status").sees("Succeeded", ".timeline")
    assert [(each["id"], each["time_limit"]) for each in cluster.json("ls")] == [(task, 3600)]
    assert "Stop" not in page.text(".heading")


def test_the_form_follows_the_yaml_and_keeps_its_comments(cluster, page):
    page.open("/new").fill("YAML", "# mine\nname: kept  # this too\ngrace: 5s\nenv:\n  A: no # why\n  B: ''\n"
                                   "roles:\n  ps: {command: [echo, a b], resources: {gpu_model: H100}}\n---\n")
    assert (page.value("Name"), page.value("Value of variable 1")) == ("kept", "no")
    assert page.value("Command of role 1") == "echo 'a b'"
    page.fill("Name", "a: b").fill("GPUs of role 1", 1).fill("Fallback pools", "x, y").fill("Fallback pools", "")
    page.click("Bring it back after a failure, a hang or preemption").fill("Resubmits", 7)
    page.fill("Value of variable 1", "off")
    text = page.value("YAML")
    assert "# mine" in text and "# why" in text and "fallback" not in text

    page.fill("YAML", "name: x\n  y: [").sees("line 1", ".failure")
    assert not page.find("input", "Name").is_enabled()
    page.fill("YAML", text + "replics: 2\n").click("Submit").sees("replicas", ".failure")
    page.fill("YAML", text).driver.refresh()
    page.click("Submit")
    shown = cluster.show(page.task())
    assert (shown["name"], shown["roles"]["ps"]["resources"]["gpus"]) == ("a: b", 1)
    assert {key: shown["configuration"][key] for key in ("env", "grace", "resubmits", "commands", "gpu_models")} == {
        "env": {"A": "off", "B": ""}, "grace": 5, "resubmits": 7, "commands": {"ps": ["echo", "a b"]},
        "gpu_models": {"ps": ["H100"]}}


def test_a_clone_keeps_what_the_form_does_not_change(cluster, page):
    task = cluster.submit_file(r"""{command: [echo, "rank=$(TROUPE_REPLICA)", "a b"], env: {PEM: "one\ntwo"},
                                   resources: {gpus: 8}, roles: {a: {}, b: {replicas: 2, resources: {cpus: 2}}}}""")
    page.open(f"/new?clone={task}").sees("2 replicas It needs 3").fill("GPUs each", 1).sees("Room enough")
    page.act("textarea", "Command", lambda field: field.send_keys(" 'c  d'"))
    page.act("textarea", "Value of variable 1", lambda field: field.send_keys("!"))
    shown = cluster.finish(page.click("Submit").task())
    assert cluster.out("logs", shown["id"], "--replica", 2) == "rank=2 a b c  d\n"
    assert shown["configuration"]["env"] == {"PEM": "one\ntwo!"}
    assert [(role["resources"]["gpus"], role["resources"]["cpus"]) for role in shown["roles"].values()] == [
        (1, 1), (1, 2)]


def test_an_array_is_created_followed_and_cloned_with_all_its_keys(cluster, page):
    first = cluster.submit(gate("go"), "--name", "prepare")
    page.open("/new").fill("YAML", """{command: 'echo $A $TROUPE_ARRAY_INDEX', spread: true, decider: a, slots: 2,
        roles: {a: {env: {A: index, B: ''}}}, mounts: [{scratch: work, path: /scratch-of-role, only: a}]}""")
    page.fill("Name", "sweep").fill("Array", "3-1").click("Submit").until(lambda: "range" in page.remark("Array"))
    page.fill("Array", "1-3%2").click("Add dependency").fill("Task of dependency 1", "prepare")
    array = page.choose("Outcome of dependency 1", "any").click("Submit").task()
    page.sees("sweep[1-3%2]", "h1").sees(f"Waiting for task {first} to end").sees("ArrayLimit", "tbody")
    assert page.obstacles() == [] and "Terminal" not in page.text()
    clone = page.click("Clone").click("Submit").task(other_than=array)
    assert [cluster.show(clone)[key] for key in ("configuration", "after")] == [
        cluster.show(array)[key] for key in ("configuration", "after")]

    cluster.open("go")
    page.sees("3 of 3 members succeeded").click("Logs of member 2").sees("index 2").sees("sweep[2]", "h1")
    page.click(f"#{clone}").click("List").sees("sweep[3]", "tbody").misses("prepare", "tbody")
    page.click("List all tasks").sees("prepare", "tbody")


def test_cancel_ends_a_deletion_that_waits(cluster, page):
    task = cluster.submit(f"trap '' TERM; touch trapped; {gate('go')}")
    until((cluster.folder / "trapped").exists)
    page.open("/dashboard").click(f"Actions for task {task}").click("Stop and delete").click("Delete")
    cluster.reach(task, "Stopping")
    page.confirm("Cancel")
    cluster.open("go")
    page.sees("No such task runs").click("All tasks").sees("Stopped", "tbody")


def test_a_queued_task_says_why_and_its_remedies_can_be_applied(cluster, page):
    def apply(words, button):
        page.until(lambda: [page.driver.find_element(
            "xpath", f"//li[contains(., '{words}')]/button[. = '{button}']").click()], words)

    holder = cluster.submit("sleep 600", "--replicas", 2, "--gpus", 6)
    cluster.reach(holder, "Running")
    waiting = cluster.submit("echo $TROUPE_GPUS", "--gpus", 4)
    page.open(f"/tasks/{waiting}").sees("4 free GPUs", ".why").sees("Position 1", ".timeline")
    cluster.call("share", waiting, "bo")
    apply("--gpus 2", "Apply")
    clone = page.confirm("Replace").task(other_than=waiting)
    page.sees("Succeeded", ".heading")
    assert (cluster.out("logs", clone), cluster.finish(waiting)["status"]) == ("2\n", "Stopped")
    assert cluster.show(clone)["shared_with"] == ["bo"]

    page.open(f"/tasks/{cluster.submit('true', '--gpus', 8)}")
    apply(f"troupe stop {holder}", "Stop")
    page.confirm("Stop").sees("Succeeded", ".heading")


def test_a_failure_is_read_and_debugged_in_a_terminal(cluster, page):
    failed = cluster.submit("[ $RANK = 0 ] && sleep 600; echo no such shard; exit 3", "--replicas", 2, "--env", "X=42",
                            "--env", f"HOME={cluster.folder}")  # Or the shell would run its user's own start-up files.
    cluster.finish(failed)
    page.click(cluster.show(failed)["name"]).sees("no such shard", ".why").click("Read the log")
    page.sees("no such shard", ".log")
    assert page.value("Replica") == "1"
    page.click("Terminal").sees("Resubmit it in debug mode").click("Status").click("Debug").confirm("Resubmit")
    debug = page.task(other_than=failed)
    page.sees("Shift+Tab").until(lambda: page.run("return document.activeElement.matches('.xterm textarea')"))
    page.press("e=é; echo got $((X + 1)) $(stty size) ${#e}$e", Keys.ENTER).sees("got 43", ".xterm-rows")
    rows = page.run("return document.querySelector('.xterm-rows').children.length")
    assert f"got 43 {rows} " in page.text(".xterm-rows") and " 1é" in page.text(".xterm-rows")
    page.press("exit 7", Keys.ENTER).sees("exited with status 7").click("Reconnect").misses("got 43")
    page.click("Fault tolerance").sees(f"#{failed}").click("Stop").confirm("Stop").sees("Stopped", ".heading")
    page.click("More").click("Delete").confirm("Delete").sees("Workloads", "h1")
    assert debug not in [each["id"] for each in cluster.json("ls")]


def test_a_shared_task_is_cloned_by_the_other_user_who_can_do_nothing_else(team, browser):
    (team.folder / "private").mkdir(mode=0o777)
    team.call("volume", "add", "private", "--path", team.folder / "private", "--access", "ana=rw")
    team.agent("n1")
    ana, bo = team.holder("ana"), team.holder("bo")
    task = int(team.out("submit", "--name", "recipe", "--workdir", "/", "--mount", "private:/mnt/data", "--",
                        "sh", "-c", "id -un; test -e /mnt/data/x || true", env=ana))
    team.finish(task)
    browser.sign_in(team, bo).click("Shared").sees("Nobody has shared").open(f"/tasks/{task}").sees("there is no task")
    assert "Audit log" not in browser.click("Settings").sees("Tokens").text()

    browser.sign_in(team, ana).click(f"Actions for task {task}").click("Share").fill("Users", "bo").confirm("Share")
    browser.sign_in(team, bo).click("Shared")
    assert browser.menu(f"Actions for task {task}") == ["Clone"]
    browser.click("Clone").sees("the task uses /mnt/data/x").click("Submit").sees("private", ".failure")
    clone = browser.click("Remove mount 1").fill("Name", "my copy").click("Submit").task()
    browser.sees("Succeeded", ".heading").sees(f"Task {clone} of bo").click("Logs").sees("bo", ".log")


def test_the_list_is_live_keeps_its_filters_and_changes_batches(cluster, page):
    def names():
        return page.text("tbody .name a").splitlines()

    first = cluster.submit("sleep 600", "--name", "a+b & c", "--label", "sweep=1")
    cluster.finish(cluster.submit("false", "--name", MARKUP, "--label", f"sweep={MARKUP}"))
    cluster.finish(cluster.submit("true", "--name", "other"))
    page.until(lambda: names() == ["other", MARKUP, "a+b & c"])
    page.fill("Name", "a+b &").until(lambda: names() == ["a+b & c"])
    page.fill("Name", "zzz").click("Clear the filters").fill("Labels: key=value, key", "sweep")
    page.click("Columns").click("Labels").press(Keys.ESCAPE).sees(f"sweep={MARKUP}")
    page.click("Status").click("Failed").until(lambda: names() == [MARKUP])
    page.driver.refresh()
    page.until(lambda: names() == [MARKUP])
    assert not page.run("return document.querySelector('main img')")

    page.open("/").click("Name").until(lambda: names() == [MARKUP, "a+b & c", "other"])
    page.click("Select all").click("Label 3").fill("Set", "keep=yes, note=a,b").confirm("Label")
    assert len(cluster.json("ls", "--label", "keep=yes", "--label", "note=a,b")) == 3
    page.click("Select all").click("Delete 2").click("Cancel").click("Stop 1").confirm("Stop").sees("Stopped", "tbody")
    assert len(cluster.json("ls")) == 3 and cluster.show(first)["status"] == "Stopped"
    page.click("Select all").click("Delete 3")
    cluster.call("rm", "--yes", first)
    page.click("Delete").sees("1 of 3 tasks were not changed").sees(f"there is no task {first}").confirm("Close")
    page.sees("You have no task yet")


def test_a_long_list_has_pages(cluster, page):
    assert cluster.http("POST", "/api/v1/task-batches",
                        {"tasks": [{"command": "true", "resources": {"gpus": 99}}] * 51})[0] == 201
    page.sees("#51").click("Next page").misses("#51")
    assert page.text("tbody .name small") == "#1"
    page.driver.back()
    page.sees("#51")


def test_attempts_and_a_bisect_are_shown(cluster, page):
    task = cluster.submit("[ $TROUPE_ATTEMPT = 2 ]", "--restarts", 2, "--replicas", 2, "--gpus", 8)
    cluster.finish(task)
    page.open(f"/tasks/{task}/recovery").sees("2 · restart").sees("1 of 2", ".stats").sees("ExitCode")
    page.click("Bisect").fill("Probe", "true").confirm("Bisect").sees("Healthy").sees("n1, n2")
    page.click("Events").sees("Restarting").choose("Replica", "1").misses("Submitted").sees("ReplicaSucceeded")
    page.click("Storage").sees("n2")
    until(lambda: cluster.free_gpus() == [8, 8])
