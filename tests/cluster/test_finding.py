import csv
import io
import re

from terminal import Terminal


def ids(cluster, *words):
    return [task["id"] for task in cluster.json("ls", *words)]


def queue(cluster, count):
    cluster.call("submit", "-", input="".join(
        f"---\n{{name: t{n * 7 % 13}, command: 'true', resources: {{gpus: 99}}, labels: {{third: '{n % 3}'}}}}\n"
        for n in range(count)).encode())


def test_filters_and_columns(cluster):
    cluster.finish(cluster.submit("true", "--name", "=SUM(1)", "--project", "nlp", "--label", "a=1", "--label", "b=2"))
    cluster.finish(cluster.submit("false", "--name", "Sft", "--class", "spot", "--label", "a=1"))
    third = cluster.reach(cluster.submit("true", "--type", "pytorch", "--gpus", 99, "--priority", "low"), "Queued")
    for words, found in ((["--name", "SF"], [2]), (["--label", "a=1", "--label", "b"], [1]), (["--class", "spot"], [2]),
                         (["--status", "failed,queued"], [3, 2]), (["--project", "nlp"], [1]), (["--spec", "x"], []),
                         (["--type", "pytorch"], [3]), (["--since", third["created_at"]], [3]), (["--until", "1d"], []),
                         (["--since", "2020-01-01"], [3, 2, 1]), (["--sort", "priority", "--reverse"], [3, 1, 2])):
        assert ids(cluster, *words) == found, words
    rows = list(csv.DictReader(io.StringIO(cluster.out("ls", "--csv"))))
    assert list(rows[0]) == "id name owner project pool status priority spec created updated ran".split()
    assert (rows[2]["name"], rows[0]["ran"], rows[0]["created"]) == ("'=SUM(1)", "", third["created_at"])
    assert cluster.out("ls", "--columns", "id,Labels", "--limit", 2, "--reverse").split() == [
        "ID", "LABELS", "1", "a=1,b=2", "2", "a=1"]
    assert "there are id, name" in cluster.call("ls", "--columns", "nmae", status=2).stderr


def test_pages_hold_each_task_once_while_tasks_come_and_go(cluster):
    queue(cluster, 600)
    queue(cluster, 600)
    cluster.call("stop", "--label", "third=1", "--yes")
    expected = ids(cluster, "--sort", "name", "--limit", 0)
    assert len(expected) == 1200
    seen, cursor = [], []
    while True:
        page = cluster.call("ls", "--sort", "name", "--limit", 250, "--columns", "id", *cursor)
        seen += map(int, page.stdout.split()[1:])
        if not (more := re.search(r"--cursor (\S+)", page.stderr)):
            break
        cursor = ["--cursor", more[1]]
        cluster.call("stop", seen[-1], expected[-1])
        cluster.call("rm", seen[-1], "--yes")
        cluster.submit("true", "--name", "a-newcomer")
    assert seen == expected
    assert "keep the order" in cluster.call("ls", *cursor, status=2).stderr
    assert cluster.json("admin", "verify")["problems"] == []


def test_a_batch_is_shown_and_confirmed_and_has_a_result_for_each_task(cluster):
    queue(cluster, 6)
    refused = cluster.call("stop", "--label", "third=0", status=2).stderr
    assert "stop 2 tasks" in refused and "t8" in refused
    assert [task["id"] for task in cluster.json("stop", "--label", "third=0", "--dry-run")] == [4, 1]
    for answer, status, stopped in (("\n", 1, []), ("y\n", 0, [4, 1])):
        with Terminal(cluster, "stop", "--label", "third=0") as terminal:
            terminal.expect("Stop 2 tasks? [y/N] ")
            terminal.type(answer)
            assert terminal.status() == status and ids(cluster, "--status", "Stopped") == stopped
    assert cluster.out("label", 1, 2, "keep=yes", "third-") == "Task 1 has keep=yes.\nTask 2 has keep=yes.\n"
    cluster.call("label", "--status", "Stopped", "old=1", "--yes")
    assert ids(cluster, "--label", "old=1") == [4, 1]
    results = cluster.json("rm", "--label", "keep", "--status", "Stopped,Queued,Pending", "--yes", status=1)
    assert [(each["id"], "error" in each) for each in results] == [(2, True), (1, False)]
    for words in (["rm", "--yes"], ["stop"], ["stop", 2, "--all"], ["rm", "--name", "", "--yes"], ["label", 2],
                  ["rm", "--project", "", "--yes"]):
        cluster.call(*words, status=2)
    assert ids(cluster) == [6, 5, 4, 3, 2]


def test_a_twin_is_named(cluster):
    def warning(*words, env=None):
        return cluster.call("submit", "--gpus", 99, *words, "--", "true", env=env).stderr
    assert warning("--name", "first") == warning("--env", "SEED=2") == ""
    assert "the same as your task 1 (first)" in warning("--name", "second")
    assert "your task 1 " in warning("--name", "first", env={"ANOTHER_SHELL": "1"})
    cluster.call("stop", "--all", "--yes")
    assert warning("--name", "first") == ""


def test_labels_follow_the_rules(site):
    site.open_up("labels: [{key: stage, values: [pretrain, sft]}]")
    site.submit("true", "--label", "stage=sft")
    site.call("label-rule", "add", "ticket", "--pattern", "T-[0-9]+", "--required")
    for labels, words in (([], "is required"), (["ticket=T-1x"], "a match for"),
                          (["stage=SFT"], "one of pretrain, sft"), (["stgae=sft"], 'nearest allowed key is "stage"')):
        assert words in site.call("submit", *(f"--label={each}" for each in labels), "--", "true", status=1).stderr
    site.call("label", 1, "stage=pretrain")
    site.call("label", 1, "ticket=T-7")
    assert "is required" in site.call("label", 1, "ticket-", status=1).stderr
    site.call("label-rule", "add", "*")
    assert site.json("label", 1, "any=thing")[0]["labels"] == {"stage": "pretrain", "ticket": "T-7", "any": "thing"}
    assert "cluster file" in site.call("label-rule", "rm", "stage", status=1).stderr
    assert "--pattern" in site.call("label-rule", "add", "x", "--pattern", "(", status=2).stderr
