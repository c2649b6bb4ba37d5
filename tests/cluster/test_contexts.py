import json
import signal

import pytest

from site_harness import Site


@pytest.fixture
def east(tmp_path):
    (tmp_path / "east").mkdir()
    site = Site(tmp_path / "east")
    yield site.open_up("{name: east, region: us-1}")
    site.close()


def log_in(laptop, site, *words):
    holder = site.holder("ana")
    return laptop.json("login", holder["TROUPE_SERVER"], *words, input=holder["TROUPE_TOKEN"].encode())["context"]


def test_contexts_are_listed_switched_and_spanned(site, east):
    laptop = site.open_up("{name: lab, region: eu-1}").daemon("laptop")
    assert [log_in(laptop, each) for each in (site, east, east)] == ["eu-1/lab", "us-1/east", "us-1/east"]
    assert [(each["name"], each["current"]) for each in laptop.json("context")] == [
        ("local", False), ("eu-1/lab", False), ("us-1/east", True)]
    assert "troupe_" not in laptop.out("context", "--json")
    assert (laptop.home / "contexts.json").stat().st_mode & 0o77 == 0
    laptop.submit("true", "--name", "a")
    laptop.submit("true", "--name", "b", "--context", "lab")
    laptop.submit("true", "--name", "c")
    laptop.call("context", "eu-1")
    assert laptop.json("status")["region"] == "eu-1"
    assert [(task["name"], task["context"]) for task in laptop.json("ls", "--all-contexts")] == [
        ("c", "us-1/east"), ("b", "eu-1/lab"), ("a", "us-1/east")]
    assert "there are local, eu-1/lab" in laptop.call("ls", "--context", "west", status=2).stderr

    east.process.send_signal(signal.SIGSTOP)
    for command in ("ls", "top"):
        answered, silent = laptop.json(command, "--all-contexts")
        assert (answered["name"], silent["context"]) == ("b", "us-1/east") and silent["error"]
    east.end()
    assert "us-1/east (no answer)" in laptop.out("ls", "--all-contexts")
    laptop.call("logout")
    assert [each["name"] for each in laptop.json("context")] == ["local", "us-1/east"]
    laptop.call("ls", "--all-contexts", status=3)


def test_a_login_of_the_first_release_is_a_context(site, east):
    laptop, holder = site.open_up().daemon("laptop"), site.holder("ana")
    laptop.home.mkdir()
    old = {"server": holder["TROUPE_SERVER"], "token": holder["TROUPE_TOKEN"]}
    (laptop.home / "login.json").write_text(json.dumps(old))
    assert log_in(laptop, east, "--context", "mine") == "mine"
    laptop.call("context", "use", "default")
    assert laptop.json("status")["pid"] == site.process.pid
