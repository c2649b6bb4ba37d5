"""Reports, and the page for Prometheus."""

import csv
import io
import json
import re
import statistics
import subprocess
import urllib.error
import urllib.request
from datetime import datetime

import pytest

from harness import gate, until


def seconds(time):
    return datetime.fromisoformat(time).timestamp()


def test_the_idle_report_matches_figures_worked_out_from_a_scripted_history(team):
    team.agent("n1")
    ana, bo = team.person("ana"), team.person("bo")
    idle = ("--class", "idle")
    done = bo.submit("true", *idle, "--gpus", 1, "--memory", "1Gi")
    bo.finish(done)
    victim = ana.submit(gate("never"), *idle, "--gpus", 4)
    survivor = ana.submit(gate("end"), *idle, "--gpus", 2, "--replicas", 2, "--restarts", 1)
    for task in (victim, survivor):
        ana.reach(task, "Running")
    until(lambda: team.json("metrics", victim, "--metric", "memory")["series"][0]["last"])
    urgent = team.submit("true", "--gpus", 8)
    team.finish(urgent)
    until(lambda: len(each := ana.show(survivor)["attempts"]) == 2 and each[1]["started_at"])
    team.open("end")
    ana.finish(survivor)
    never = bo.submit("true", *idle, "--gpus", 8, "--replicas", 2)
    bo.reach(never, "Queued")

    def spans(task, start):
        return [seconds(each["finished_at"]) - seconds(each[start]) for each in team.show(task)["attempts"]]

    hours = {task: gpus * sum(spans(task, "placed_at")) / 3600
             for task, gpus in {done: 1, victim: 4, survivor: 4, urgent: 8}.items()}
    ran = [sum(spans(task, "started_at")) for task in (done, victim, survivor)]
    report = team.json("report", "idle")
    # Times are shown to the millisecond.
    assert (report["submissions"], report["preemption_rate"]) == (4, 2 / 3)
    assert report["gpu_hours"] == pytest.approx(sum(hours.values()) - hours[urgent], abs=0.02 / 3600)
    assert [report[key] for key in ("time_to_first_preemption", "mean_run_time", "median_run_time")] == pytest.approx(
        [statistics.mean(spans(task, "started_at")[0] for task in (victim, survivor)), statistics.mean(ran),
         statistics.median(ran)], abs=0.004)
    assert [[user[key] for key in ("user", "submissions", "gpus", "cpus", "memory")] for user in report["users"]] == [
        ["ana", 2, 8, 3, 0], ["bo", 2, 17, 3, 1 << 30]]
    assert sum(point["submissions"] for point in report["trend"]) == 4 and report["trend"][0]["mean_run_time"] is None
    assert sum(int(row["submissions"]) for row in csv.DictReader(io.StringIO(team.out("report", "idle", "--csv")))) == 4
    assert re.search(r"Preemption rate +66.7%", team.out("report", "idle"))
    assert [user["user"] for user in bo.json("report", "idle")["users"]] == ["bo"]

    resources = team.json("report")
    assert {user["name"]: user["gpu_hours"] for user in resources["users"]} == pytest.approx(
        {"ana": hours[victim] + hours[survivor], "bo": hours[done], "root": hours[urgent]}, abs=0.02 / 3600)
    assert [(each["name"], each["count"]) for each in resources["interruptions"]] == [("Preempted", 2)]
    assert 0.1 < resources["goodput"] < 1 and bo.json("report")["interruptions"] == []
    ana.call("rm", victim, "--yes")
    assert team.json("report", "idle")["submissions"] == 4


def test_pools_and_nodes_have_figures_for_now_and_over_time(troupe):
    (troupe.folder / "cluster.yaml").write_text("metrics: {interval: 1s}")
    troupe.up("--config", "cluster.yaml", "--nodes", 2, "--gpus", 8, "--cpus", 8)
    troupe.reach(troupe.submit(gate("never"), "--gpus", 6), "Running")
    troupe.reach(troupe.submit("true", "--gpus", 8, "--replicas", 2), "Queued")
    expected = {"gpu_capacity": 16, "gpu_allocation": 6, "fragmentation": 20, "queued_tasks": 1, "queued_gpus": 16}

    def stored():
        return {each["metric"]: each["last"] for each in troupe.json("report", "--since", "1m")["pools"][0]["series"]}

    report = troupe.json("report", "--nodes")
    assert expected.items() <= report["pools"][0]["now"].items() and "gpu_utilisation" not in report["pools"][0]["now"]
    assert sorted(node["now"]["gpu_allocation"] for node in report["nodes"]) == [0, 6]
    until(lambda: expected.items() <= stored().items())
    assert [node["name"] for node in troupe.json("report", "--node", "n2")["nodes"] if node["series"]] == ["n2"]
    assert re.search(r"default +fragmentation +20%", troupe.out("report"))
    assert "pool,default,gpu_capacity,number," in troupe.out("report", "--csv")
    for words, status, hint in ((["--pool", "x"], 1, "no pool"), (["idle", "--nodes"], 2, "does not take"),
                                (["usage"], 2, "there are resources")):
        assert hint in troupe.call("report", *words, status=status).stderr


def test_all_tasks_are_everyones_of_the_last_14_days(troupe):
    troupe.call("sim", "fill", "--tasks", 1000)
    troupe.up()
    recent = troupe.json("report", "tasks", "--limit", 0)
    assert 990 < len(recent) < 1000 == len(troupe.json("report", "tasks", "--since", "15d", "--limit", 0))
    assert troupe.json("report", "tasks", "--class", "idle", "--status", "Failed,Error", "--limit", 0) == [
        task for task in recent if (task["class"], task["status"]) == ("idle", "Failed")]
    refusal = troupe.call("report", "tasks", "--type", "service", "--status", "Succeeded", status=2)
    assert "never Succeeded" in refusal.stderr


def test_prometheus_accepts_and_scrapes_the_page_which_names_no_task(cluster):
    def page():
        status, kind, content = cluster.http("GET", "/metrics")
        assert (status, kind) == (200, "text/plain; version=0.0.4")
        return content

    def series():
        return {line.rpartition(b" ")[0] for line in page().splitlines() if not line.startswith(b"#")}

    cluster.reach(cluster.submit(gate("never"), "--gpus", 3), "Running")
    before = series()
    cluster.reach(cluster.submit(gate("never"), "--gpus", 2), "Running")
    assert series() == before
    checked = subprocess.run(["promtool", "check", "metrics"], input=page(), capture_output=True)
    assert (checked.returncode, checked.stderr) == (0, b"")

    holder = cluster.holder("prometheus")
    (cluster.folder / "prometheus.yml").write_text(json.dumps({"scrape_configs": [{
        "job_name": "troupe", "scrape_interval": "1s", "authorization": {"credentials": holder["TROUPE_TOKEN"]},
        "static_configs": [{"targets": [holder["TROUPE_SERVER"].removeprefix("http://")]}]}]}))
    log = cluster.folder / "prometheus.log"
    with log.open("w") as errors:
        cluster.clients.append(subprocess.Popen(
            ["prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data",
             "--web.listen-address=127.0.0.1:0"], cwd=cluster.folder, stderr=errors))
    address = until(lambda: re.search(r'"Listening on" address=(\S+)', log.read_text()))[1]

    def query(expression):
        try:
            with urllib.request.urlopen(f"http://{address}/api/v1/query?query={expression}") as reply:
                return [float(each["value"][1]) for each in json.load(reply)["data"]["result"]]
        except urllib.error.HTTPError:
            return []

    assert until(lambda: query("troupe_pool_allocated_gpus")) == [5]
    assert query("troupe_scheduler_offers_total") == [2] and query("troupe_store_sync_seconds_count")[0] > 2
    assert query("troupe_store_bytes")[0] > 0 and len(query("troupe_mailbox_messages")) > 10
