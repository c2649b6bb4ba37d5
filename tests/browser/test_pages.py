"""Every page, the settings, and the console's ways in and out."""

import json
from pathlib import Path

import pytest
from selenium.webdriver.common.keys import Keys

import scene
from browser import LAPTOP, PHONE
from harness import BINARY, Cluster, until

SHOWN = {"/dashboard": "reward-model", "/dashboard/all": "tokenise-corpus", "/dashboard/idle": "Participating users",
         "/dashboard/services": "2 of 2", "/resources": "h100x8", "/resources/nodes": "pod2",
         "/resources/usage": "ExitCode", "/settings/models": "tokeniser:1", "/settings/audit": "submitTask"}


def test_every_page_fits_a_phone_and_passes_axe_in_both_themes(team, browser):
    team.end(15)
    team.home = team.folder / "local"
    tasks = scene.stage(team, lambda: map(team.holder, ("ana", "bo")))
    browser.sign_in(team)
    for path in scene.pages(tasks):
        browser.resize(LAPTOP)
        browser.open(path).sees(SHOWN.get(path, ""))
        assert not browser.text(".failure"), path
        for size, scheme in ((LAPTOP, "light"), (PHONE, "dark")):
            browser.resize(size)
            browser.prefer(scheme)
            browser.until(lambda: browser.run("return document.documentElement.scrollWidth <= innerWidth && "
                                              "document.documentElement.style.colorScheme") == scheme, "a fit")
            assert not browser.obstacles(), (path, scheme)

    browser.resize(LAPTOP)
    browser.open(f"/tasks/{tasks['pretrain-7b']}/monitoring").sees("restart", ".key").sees("Step rate")
    browser.sees("checkpoint", ".key").choose("By", "replica").sees("replica 2", ".u-legend")
    browser.open("/dashboard/idle")
    assert browser.text(".stats dd").split()[0] == "2" and browser.text("tbody").split()[:2] == ["bo", "2"]
    browser.open("/resources/nodes").click("n1").sees("of ana", "dialog")
    assert not browser.obstacles()


def test_the_dashboard_flags_low_use_and_the_map_a_failed_card(troupe, browser):
    cards = troupe.folder / "cards"
    cards.mkdir()
    for name, content in {"count": 3, "0.percent": 2, "1.percent": 90, "2.ecc": 1}.items():
        (cards / name).write_text(str(content))
    troupe.env.update(STAND_IN_GPUS=str(cards), LD_LIBRARY_PATH=str(Path(BINARY).parent / "tests/nvml"))
    (troupe.folder / "cluster.yaml").write_text("metrics: {interval: 1s}")
    troupe.up("--config", "cluster.yaml", "--cpus", 4)
    tasks = [troupe.reach(troupe.submit("sleep 600", "--gpus", 1, "--name", name), "Running") for name in "ab"]
    idle, busy = sorted(tasks, key=lambda task: task["replicas"][0]["gpus"])
    until(lambda: troupe.json("top", "--low", "--low-for", "3s"))

    page = browser.sign_in(troupe).open("/dashboard?low_for=3s").sees("NotTraining").sees("90%").click("GPU use")
    page.until(lambda: page.text("tbody .name a").split() == [busy["name"], idle["name"]])
    page.choose("Use", "maximum").click("Low use only").misses("90%").sees("2%")
    page.open("/resources/nodes").find("[role=img]", f"GPU 1: task {busy['id']} of {busy['owner']}; healthy")
    page.sees("×", ".tile .failed")
    page.open("/dashboard").click(f"Actions for task {idle['id']}").click("Stop and delete").confirm("Delete")
    assert [each["id"] for each in troupe.json("ls")] == [busy["id"]]


def test_settings_are_added_changed_and_deleted(cluster, page):
    def add(tab, button, **fields):
        page.click(tab).click(button)
        for label, value in fields.items():
            page.fill(label, value)

    def only(*words):
        (item,) = json.loads(cluster.out(*words, "ls", "--json"))
        return item

    page.click("Settings")
    add("Volumes", "Add volume", Name="data", Folder=cluster.folder, Users="*=rw", Quota="much")
    page.click("Add").until(lambda: "much" in page.remark("Quota"))
    page.fill("Quota", "1Gi").confirm("Add").click("Actions for data").click("Edit").fill("Quota", "").confirm("Save")
    assert (only("volume")["access"], only("volume")["quota"]) == ({"*": "rw"}, None)
    page.click("Actions for data").click("Use and directories").sees("free of").confirm("Close")
    add("Datasets", "Add dataset", Name="corpus")
    page.confirm("Add").sees("corpus:1")

    task = cluster.submit_file("{command: mkdir out && echo 1 >out/weights, output: out, name: net}")
    cluster.finish(task)
    page.open(f"/tasks/{task}").click("More").click("Register model").confirm("Register").sees("Registered net:1")
    page.click("Settings").click("Models").click("Actions for net:1").click("Lineage").sees("weights").confirm("Close")

    add("Secrets", "Add secret", Name="KEY", Value="hush\nhush\n")
    assert "hush" not in page.confirm("Add").sees("KEY", "tbody").text()
    assert cluster.out("run", "--secret", "KEY", "--", "sh", "-c", 'printf %s "$KEY" | wc -l') == "2\n"
    add("Alerts", "Add alert", Name="hot")
    page.choose("Fires when", "metric").choose("Metric", "memory").fill("Threshold", "2Gi").fill("For", "5m")
    page.confirm("Add").click("Actions for hot").click("Edit").choose("Is", "below").confirm("Save")
    assert (only("alert")["below"], only("alert")["for"]) == (pytest.approx(2 << 30), 300)
    page.sees("below").click("Actions for hot").click("Edit").fill("For", "").confirm("Save")
    assert only("alert")["for"] == 0
    add("Node policies", "Add policy", Name="off", Nodes="n2", Users="ana")
    page.confirm("Add").click("Actions for off").click("Edit").choose("Mode", "preferred").confirm("Save")
    assert (only("policy")["mode"], only("policy")["users"]) == ("preferred", ["ana"])
    add("Projects", "Add project", Name="nlp", Members="ana, bo", Administrators="cy")
    page.confirm("Add").click("Actions for nlp").click("Edit").fill("Members", "bo cy").fill("Administrators", "di")
    page.confirm("Save")
    assert (only("project")["members"], only("project")["admins"]) == (["bo", "cy"], ["di"])
    add("Label rules", "Add rule", Key="stage", Values="sft\npretrain")
    page.choose("Required", "true").confirm("Add")
    page.open("/new").fill("Command", "true").click("Submit").sees('"stage" is required', ".rows")

    page.open("/settings/labels").click("Actions for stage").click("Delete").confirm("Delete").sees("There is no rule")
    page.click("Nodes").click("Actions for n1").click("Cordon").confirm("Cordon").sees("Cordoned")
    page.click("Actions for n1").click("Uncordon").misses("Cordoned")
    page.click("Actions for n2").click("Drain").fill("Evict what still runs after", "0s").confirm("Drain")
    assert cluster.json("nodes")[1]["status"] != "Ready"
    add("Tokens", "Make token", For="ana", Lasts="1d")
    token = page.click("Make").sees("Copy it now").text("pre")
    assert cluster.json("status", env={"TROUPE_SERVER": page.origin, "TROUPE_TOKEN": token})["user"] == "ana"
    page.confirm("Close").click("Audit log").fill("Action", "cordonNode").misses("addToken").sees("n2", "tbody")


def test_the_link_of_up_signs_in_once_and_a_token_until_it_is_revoked(troupe, browser):
    link = next(word for word in troupe.call("up", "--detach", "--http", "127.0.0.1:0").stderr.split() if "#" in word)
    browser.origin = link.split("/#")[0]
    browser.driver.get(link)
    user = troupe.json("status")["user"]
    browser.sees("Workloads")
    assert "#" not in browser.driver.current_url and browser.run("return document.cookie") == ""
    browser.open("/resources").click(user).click("Sign out").sees("Sign in to Troupe")
    assert not browser.obstacles()
    browser.driver.get(link)
    browser.sees("has been used").open("/settings/tokens").fill("Token", "troupe_a_b").click("Sign in")
    browser.sees("token", ".failure").fill("Token", token := troupe.holder("ana")["TROUPE_TOKEN"]).press(Keys.ENTER)
    browser.sees(token.split("_")[1], "tbody")
    troupe.call("token", "rm", token)
    browser.sees("Sign in to Troupe")


def test_zero_failed_and_disconnected_look_different_and_it_comes_back(cluster, page):
    page.open("/dashboard/idle")
    assert page.text(".stats dd").split()[:3] == ["0", "0", "—"]
    page.open("/dashboard/idle?since=never").sees("is not a time", ".failure")
    assert set(page.text(".stats dd").split()) == {"—"}

    task = cluster.submit("echo before; until [ -e go ]; do sleep 0.02; done; echo after; sleep 600", "--name", "kept")
    page.open(f"/tasks/{task}/logs").sees("before", ".log")
    cluster.kill()
    page.sees("Disconnected").sees("kept", "h1").sees("before", ".log")
    cluster.call("up", "--detach", "--http", page.origin.removeprefix("http://"))
    cluster.open("go")
    page.misses("Disconnected").sees("before\nafter", ".lines")
    assert page.text(".log").count("before") == 1


def test_a_task_is_stopped_by_keyboard_alone(cluster, page):
    def tab_to(name):
        page.until(lambda: page.press(Keys.TAB).driver.switch_to.active_element.accessible_name == name, name)
        page.press(Keys.ENTER)

    task = cluster.submit("sleep 600")
    page.sees("Running", "tbody")
    tab_to(f"Actions for task {task}")
    tab_to("Stop")
    page.sees(f"Stop task {task}?")
    tab_to("Stop")
    page.sees("Stopped", "tbody")
    assert page.driver.switch_to.active_element.accessible_name == f"Actions for task {task}"


def test_the_selectors_lead_to_the_same_view_of_a_peer(cluster, page):
    (cluster.folder / "east").mkdir()
    east = Cluster(cluster.folder / "east")
    try:
        (east.folder / "cluster.yaml").write_text("{name: east, region: us-1}")
        url = east.up("--config", "cluster.yaml").json("status")["http"]
        east.submit("true", "--name", "over-there")
        peers = [{"region": "us-1", "name": "east", "url": url}]
        cluster.call("apply", "-", input=json.dumps({"region": "eu-1", "peers": peers}).encode())
        home = page.origin
        page.sign_in(east).origin = home
        page.open("/dashboard/all?name=over").choose("Region", "us-1").sees("over-there")
        assert page.driver.current_url == f"{url}/dashboard/all?name=over" and page.value("Cluster") == "east"
    finally:
        east.close()
