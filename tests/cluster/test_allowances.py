"""What keeps one caller from taking all."""

import contextlib
import resource
import socket

import api
from harness import until


def status_of(holder, path="/api/v1/nodes", method="GET", body=None, headers=None):
    response = api.begin(holder, method, path, body, headers)
    api.finish(response)
    return response.status, response.getheader("Retry-After")


def test_a_flood_is_refused_and_a_command_waits_its_turn(site):
    site.open_up("request_rate: 2")
    ana, bo = site.holder("ana"), site.holder("bo")
    until(lambda: status_of(ana) == (429, "1"))
    assert status_of(bo) == (200, None)
    site.call("submit", "--", "true", env=ana)
    assert len(site.json("ls", "--all")) == 1 and until(lambda: site.admin("audit", "--grep", "requests a second"))


def test_a_full_queue_refuses_more_but_not_a_repeat(site):
    site.open_up("queue_limit: 2")
    ana = site.holder("ana")
    for key in "abb":
        site.call("submit", "--key", key, "--", "true", env=ana)
    assert status_of(ana, "/api/v1/tasks", "POST", {"command": "true"}) == (429, "30")
    assert "limit of 2" in site.call("clone", 1, env=ana, status=1).stderr
    site.submit("true")
    site.call("stop", 1)
    assert site.out("clone", 1, env=ana) == "4\n"


def test_wrong_tokens_are_throttled_and_keep_no_right_one_out(site):
    ana = site.open_up().holder("ana")
    wrong = {**ana, "TROUPE_TOKEN": "troupe_a_b"}
    assert status_of(wrong) == (401, None)
    until(lambda: status_of(wrong) == (429, "2"))
    assert status_of(ana) == (200, None)


def test_headers_streams_and_connections_have_limits(site):
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    ana = site.open_up().holder("ana")
    for size in (20_000, 100_000):
        assert status_of(ana, headers={"Filler": "x" * size})[0] == 413
    site.call("submit", "--", "true", env=ana)
    with contextlib.ExitStack() as stack:
        for _ in range(512):
            stream = api.begin(ana, "GET", "/api/v1/tasks/1/watch")
            stack.callback(stream.connection.close)
            assert stream.status == 200
        assert status_of(ana, "/api/v1/tasks/1/watch") == (429, "1") and status_of(ana) == (200, None)
        for _ in range(512):
            stack.enter_context(socket.create_connection(stream.connection.sock.getpeername()))
        assert status_of(ana) == (429, "2")
        site.call("ls")
    until(lambda: status_of(ana, "/api/v1/tasks/1/logs") == (200, None))
