from harness import gate, until
from terminal import Terminal

VALUE = "hunter2-correct-horse"


def test_a_secret_reaches_its_task_and_no_file_or_reply(site):
    site.open_up().agent("n1")
    site.call("secret", "add", "KEY", input=b"\xef\xbb\xbf" + VALUE.encode() + b"\r\n")
    script = ('echo "$KEY" | wc -c; echo "key=$KEY."; printf %s "${KEY%-*}"; touch half; ' + gate("rest") +
              '; echo "-${KEY##*-}"; ' + gate("done") + '; echo "last $KEY"; exit 1')
    site.env["KEY"] = VALUE
    task = site.submit(script, "--secret", "KEY")
    until(lambda: (site.folder / "half").exists())
    site.open("rest")
    replies = [site.out("exec", task, "--", "env")]
    assert "KEY=***\n" in replies[0]
    stored = [path.read_bytes() for home in ("controller", "n1") for path in (site.folder / home).rglob("*")
              if path.is_file() and path.name != "troupe"]
    site.open("done")
    assert site.finish(task)["configuration"]["secrets"] == ["KEY"]
    assert site.out("logs", task) == f"{len(VALUE) + 1}\nkey=***.\n***\nlast ***\n"
    missing = site.finish(int(site.out("submit", "--secret", "KEY", "--", "/no/$(KEY)")))
    assert "/no/***" in missing["message"]
    replies += [site.out(*words, "--json") for words in (["show", task], ["why", task], ["events", task],
                                                         ["secret", "ls"], ["secret", "show", "KEY"])]
    assert not any(VALUE in reply for reply in replies) and not any(VALUE.encode() in file for file in stored)


def test_a_secret_is_its_owners_alone(team):
    team.agent("n1")
    ana, bo = team.person("ana"), team.person("bo")
    ana.call("secret", "add", "KEY", "--from-env", env={"KEY": VALUE})
    for person in (bo, team):
        assert person.json("secret", "ls") == []
        assert "has no secret KEY" in person.call("run", "--secret", "KEY", "--", "true", status=1).stderr
        person.call("secret", "rm", "KEY", status=1)
    bo.call("secret", "add", "KEY", input=b"another")
    for person, value in ((ana, VALUE), (bo, "another")):
        assert person.out("run", "--secret", "KEY", "--", "sh", "-c", "echo $KEY | rev") == value[::-1] + "\n"


def test_secrets_are_changed_deleted_and_restored(cluster):
    with Terminal(cluster, "secret", "add", "KEY") as terminal:
        terminal.expect("not shown")
        terminal.type(f"{VALUE}\n")
        assert VALUE not in terminal.expect("Added")
        assert terminal.status() == 0 and terminal.modes() == terminal.first_modes
    for words, value, problem in ((["add", "KEY"], b"again", "already have"), (["add", "PIN"], b"12", "at least 4"),
                                  (["add", "A=hidden"], b"1234", "name is that"), (["add", "B"], b"", "no value"),
                                  (["add", "C", "--registry", "https://x.example"], b"a:bcd", "host alone")):
        said = cluster.call("secret", *words, input=value, status=None).stderr
        assert problem in said and "hidden" not in said
    cluster.call("secret", "edit", "KEY", input=b"first line\nsecond line\n")
    assert cluster.out("run", "--secret", "KEY", "--", "sh", "-c", 'echo "$KEY" | sed "s/^/> /"') == "> ***\n> ***\n"

    cluster.call("admin", "backup", cluster.folder / "backup")
    task = cluster.submit(f"{gate('go')}; exit 1", "--secret", "KEY", "--restarts", 3)
    cluster.reach(task, "Running")
    cluster.call("secret", "rm", "KEY")
    cluster.open("go")
    assert [each["cause"] for each in cluster.finish(task)["attempts"]] == [None, "SecretMissing"]
    cluster.call("down")
    cluster.home = cluster.folder / "restored"
    cluster.call("admin", "restore", "backup")
    assert cluster.up().out("run", "--secret", "KEY", "--", "sh", "-c", 'echo "$KEY" | wc -l') == "2\n"
