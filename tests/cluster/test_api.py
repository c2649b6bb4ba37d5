import http.client
import socket

import api
from harness import ROOT


def test_the_committed_description_is_the_served_one(cluster):
    served = api.description(cluster.home / "api.sock")
    assert served == (ROOT / "docs/openapi.json").read_text(), "run: tools/dev openapi"


def test_an_idempotency_key_gives_the_first_task(cluster):
    replies = [cluster.http("POST", "/api/v1/tasks", {"command": "true"}, {"Idempotency-Key": key}) for key in "aab"]
    assert [(status, task["id"]) for status, _, task in replies] == [(201, 1), (201, 1), (201, 2)]


def test_errors_are_problems_that_name_the_cause(cluster):
    for method, path, body, status, detail in (
            ("POST", "/api/v1/tasks", {"comand": "x"}, 400, 'the nearest valid key is "command"'),
            ("POST", "/api/v1/tasks", '{"command": "x",\n}', 400, "request:2: not valid JSON"),
            ("POST", "/api/v1/tasks", '{"command": "x", "command": "y"}', 400, "repeated key"),
            ("POST", "/api/v1/tasks", "[" * 100_000, 400, "limit of 32 levels"),
            ("POST", "/api/v1/tasks", "", 400, "not valid JSON"),
            ("POST", "/api/v1/task-batches", {"tasks": []}, 400, "empty"),
            ("GET", "/api/v1/tasks?limit=many", None, 400, "parameter limit"),
            ("GET", "/api/v1/tasks?stauts=Queued", None, 400, '"status"'),
            ("GET", "/api/v1/tasks/99", None, 404, "no task 99"),
            ("GET", "/api/v1/tasks/%00%ff", None, 404, "no task"),
            ("GET", "/api/v2", None, 404, "openapi.json"),
            ("PUT", "/api/v1/tasks", None, 405, "GET or POST")):
        reply = cluster.http(method, path, body)
        assert reply[:2] == (status, "application/problem+json") and detail in reply[2]["detail"], (path, reply)
    assert cluster.http("POST", "/api/v1/tasks", None, {"Content-Length": str(1 << 30)})[0] == 413
    assert cluster.json("ls") == []


def test_nonsense_and_silence_delay_nobody(cluster):
    with socket.socket(socket.AF_UNIX) as silent, socket.socket(socket.AF_UNIX) as babbler:
        for client in (silent, babbler):
            client.connect(str(cluster.home / "api.sock"))
        silent.sendall(b"POST /api/v1/tasks HTTP/1.1\r\nContent-Length: 100\r\n\r\n{")
        babbler.sendall(b"\x00\xff what\r\n\r\n")
        assert babbler.recv(100).startswith(b"HTTP/1.1 400")
        cluster.call("run", "--", "true")


def test_tcp_needs_the_token(cluster):
    url = cluster.json("status")["http"]
    token = (cluster.home / "api.token").read_text().strip()
    assert (cluster.home / "api.token").stat().st_mode & 0o077 == 0

    def status_of(path, headers=None):
        return api.request(http.client.HTTPConnection(url.removeprefix("http://")), "GET", path, None, headers)[0]

    assert status_of("/healthz") == 200
    for wrong in (None, {"Authorization": "Bearer "}, {"Authorization": f"Bearer {token[:-1]}"}):
        assert status_of("/api/v1/tasks", wrong) == 401
    elsewhere = {"TROUPE_HOME": str(cluster.folder / "other"), "TROUPE_SERVER": url}
    assert "token" in cluster.call("ls", env=elsewhere, status=1).stderr
    assert cluster.out("run", "--", "echo", "remote", env={**elsewhere, "TROUPE_TOKEN": token}) == "remote\n"
    assert token not in (cluster.home / "troupe.log").read_text()
