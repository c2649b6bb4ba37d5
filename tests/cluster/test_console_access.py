"""The console's files, links and cookie, as a browser's requests meet them."""

import gzip
import http.client
import json
import re
from datetime import datetime

import pytest

WEBSOCKET = {"Upgrade": "websocket", "Connection": "Upgrade", "Sec-WebSocket-Version": "13",
             "Sec-WebSocket-Key": "dGhlIHNhbXBsZSBub25jZQ=="}


def expiry(token):
    return datetime.fromisoformat(token["expires_at"]).timestamp()


class Visitor:
    def __init__(self, cluster):
        self.cluster, self.origin, self.cookie = cluster, cluster.json("status")["http"], {}

    def ask(self, method, path, body=None, **headers):
        connection = http.client.HTTPConnection(self.origin.removeprefix("http://"), timeout=60)
        try:
            headers = {name.replace("_", "-"): value for name, value in headers.items()}
            connection.request(method, path, body and json.dumps(body), {**self.cookie, **headers})
            response = connection.getresponse()
            response.content = b"" if response.status == 101 else response.read()
            return response
        finally:
            connection.close()

    def code(self, env=None):
        return self.cluster.json("console", env=env)["url"].removeprefix(f"{self.origin}/#code=")

    def sign_in(self, **body):
        response = self.ask("POST", "/api/v1/sign-in", body, Origin=self.origin)
        if response.status == 200:
            self.cookie = {"Cookie": "other=1; " + response.getheader("Set-Cookie").split(";")[0]}
        return response


@pytest.fixture
def visitor(cluster):
    return Visitor(cluster)


def test_the_page_and_its_files_need_no_identity_and_reach_nothing_outside(visitor):
    page = visitor.ask("GET", "/")
    policy = page.getheader("Content-Security-Policy")
    assert all(part in policy for part in ("default-src 'none'", "script-src 'self';", "frame-ancestors 'none'"))
    assert visitor.ask("GET", "/tasks/7/logs?search=a").content == page.content
    assert visitor.ask("HEAD", "/").getheader("Content-Length") == str(len(page.content))
    files = re.findall(r'(?:src|href)="([^"]*)"', page.content.decode())
    assert len(files) == 3
    for file in files:
        plain, packed = visitor.ask("GET", file), visitor.ask("GET", file, Accept_Encoding="br, gzip")
        assert plain.status == 200 and "immutable" in plain.getheader("Cache-Control")
        assert gzip.decompress(packed.content) == plain.content
    for path in ("/assets/../api.token", "/assets/none.js", "/tasksx", "/api/v1/tasks", "/metrics"):
        assert visitor.ask("GET", path).status == 401, path


def test_a_cookie_changes_nothing_for_another_origin(cluster, visitor):
    attributes = visitor.sign_in(code=visitor.code()).getheader("Set-Cookie").split("; ")
    assert {"HttpOnly", "SameSite=Strict"} <= set(attributes)
    task = cluster.reach(cluster.submit("sleep 600"), "Running")["id"]
    changes = (("POST", f"/api/v1/tasks/{task}/stop", {}),
               ("GET", f"/api/v1/tasks/{task}/exec?command=true", WEBSOCKET),
               ("DELETE", "/api/v1/sign-in", {}), ("GET", "/api/v1/admin", WEBSOCKET))
    for method, path, headers in changes:
        for origin in ({}, {"Origin": "null"}, {"Origin": "http://127.0.0.1:1"},
                       {"Origin": visitor.origin + ".example"},
                       {"Origin": visitor.origin, "Sec_Fetch_Site": "same-site"}):
            assert visitor.ask(method, path, **headers, **origin).status == 403, (path, origin)
    assert visitor.ask("GET", "/api/v1/tasks", Sec_Fetch_Site="same-site").status == 403
    assert visitor.ask("POST", "/api/v1/sign-in", {"code": visitor.code()}, Origin="http://example.org").status == 403
    assert cluster.http("POST", changes[0][1], headers={"Origin": "http://example.org"})[0] == 403
    assert cluster.show(task)["status"] == "Running" and visitor.ask("GET", "/api/v1/tasks").status == 200
    for method, path, headers in changes[1::-1]:
        assert visitor.ask(method, path, **headers, Origin=visitor.origin).status in (101, 200)


def test_a_link_works_once_and_gives_no_more_than_its_maker_has(cluster, visitor):
    code = visitor.code(cluster.holder("ana", "--expires", "1h"))
    who = json.loads(visitor.sign_in(code=code).content)
    assert (who["user"], who["administrator"]) == ("ana", False)
    assert visitor.sign_in(code=code).status == 401 and visitor.ask("GET", "/api/v1/audit").status == 403
    lent, made = cluster.json("admin", "tokens")
    assert abs(expiry(made) - expiry(lent)) < 1

    secret = visitor.cookie["Cookie"].split("_")[-1]
    assert "Max-Age=0" in visitor.ask("DELETE", "/api/v1/sign-in", Origin=visitor.origin).getheader("Set-Cookie")
    assert visitor.ask("GET", "/api/v1/sign-in").status == 401
    assert [bool(token["revoked_at"]) for token in cluster.json("admin", "tokens")] == [False, True]
    kept = cluster.out("admin", "audit", "--json") + (cluster.home / "troupe.log").read_text()
    assert "signIn" in kept and code not in kept and secret not in kept


def test_signing_out_leaves_a_pasted_token_valid_and_guesses_are_throttled(cluster, visitor):
    holder = cluster.holder("ana")
    assert visitor.sign_in(token=f" {holder['TROUPE_TOKEN']}\n").status == 200
    assert visitor.ask("DELETE", "/api/v1/sign-in", Origin=visitor.origin).status == 200
    assert cluster.json("status", env=holder)["user"] == "ana"
    assert holder["TROUPE_TOKEN"] not in cluster.out("admin", "audit", "--json")
    assert visitor.sign_in(code="a", token="b").status == 400
    assert any(visitor.sign_in(code="guess").status == 429 for _ in range(200))
    assert visitor.sign_in(code=visitor.code()).status == 200
