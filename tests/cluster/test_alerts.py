"""Alerts, in the event streams and at webhooks that the tests serve themselves."""

import json
import socket
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from harness import gate, until


class Hook(ThreadingHTTPServer):
    def __init__(self, tls=None):
        hook, self.status, self.taken, self.refused = self, 200, [], 0

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body, status = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), hook.status
                if status == 200:
                    hook.taken.append((self.path, body))
                else:
                    hook.refused += 1
                self.send_response(status)
                self.send_header("Location", "/elsewhere")
                self.end_headers()

            def log_message(self, *_):
                pass

        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.host = f"127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


@pytest.fixture
def hook():
    with Hook() as server:
        yield server


def allowing(cluster, *hosts):
    (cluster.folder / "cluster.yaml").write_text(json.dumps({"metrics": {"interval": "1s"}, "webhook_hosts": hosts}))
    return cluster.up("--config", "cluster.yaml", "--gpus", 8, "--cpus", 8)


def told(cluster, alert, count):
    """Whether each event fired, once there are that many."""
    events = until(lambda: len(found := cluster.json("alert", "events", alert)) >= count and found)
    return [event["firing"] for event in events]


def test_each_kind_of_alert_fires_once_and_clears_once(troupe):
    allowing(troupe)
    for name, *words in (("running", "status", "--status", "Running"), ("ended", "status"), ("ousted", "preemption"),
                         ("waits", "wait", "--for", "1s"), ("stuck", "stall"),
                         ("diverged", "metric", "--metric", "loss", "--nan"),
                         ("high", "metric", "--metric", "loss", "--above", 5, "--for", "2s"),
                         ("never", "metric", "--metric", "loss", "--above", 5, "--for", "1h")):
        troupe.call("alert", "add", name, "--on", *words)
    follower = troupe.spawn("alert", "events", "diverged", "-f")
    loss = troupe.folder / "loss"
    loss.write_text("9")
    task = troupe.submit("i=0; until [ -e end ]; do i=$((i+1)); echo step $i loss $(cat loss); sleep 0.1; done",
                         "--gpus", 8, "--class", "idle", "--restarts", 1)
    assert told(troupe, "high", 1) == [True]
    assert {each["name"] for each in troupe.json("alert", "ls") if each["firing"]} == {"running", "high"}
    loss.write_text("nan")
    assert b"has loss NaN" in follower.stdout.readline()
    loss.write_text("1")
    assert b"Cleared" in follower.stdout.readline()

    urgent = troupe.submit(gate("yield"), "--gpus", 8)
    assert told(troupe, "waits", 1) == told(troupe, "ousted", 1) == [True]
    troupe.open("yield")
    told(troupe, "ousted", 2)
    troupe.open("end")
    troupe.finish(task)
    hung = troupe.submit("echo step 1; sleep 600", "--hang-timeout", "1s", "--restarts", 0)
    assert troupe.finish(hung)["reason"] == "Hang"

    assert told(troupe, "ended", 3) == [True] * 3
    for name in ("high", "diverged", "ousted", "stuck"):
        assert told(troupe, name, 2) == [True, False], name
    assert [each["firing"] for each in troupe.json("alert", "events", "waits", "--task", task)] == [True, False]
    assert [each["firing"] for each in troupe.json("alert", "events", "running", "--task", urgent)] == [True, False]
    assert troupe.json("alert", "events", "never") == [] and not any(a["firing"] for a in troupe.json("alert", "ls"))
    assert ("AlertFiring", f"diverged: task {task} (sh) has loss NaN") in [
        (event["reason"], event["message"]) for event in troupe.json("events", task)]


def test_a_nan_in_the_last_line_still_fires(cluster):
    cluster.call("alert", "add", "diverged", "--on", "metric", "--metric", "loss", "--nan")
    task = cluster.submit(f"echo step 1 loss 2; {gate('end')}; echo step 2 loss nan; exit 1")
    until(lambda: cluster.json("metrics", task, "--metric", "loss")["series"][0]["last"])
    cluster.open("end")
    assert told(cluster, "diverged", 2) == [True, False]


def test_a_bad_node_fires_and_its_return_clears(site):
    agent = site.open_up("lease: 2s").agent("n1")
    site.call("alert", "add", "nodes", "--on", "node")
    agent.end()
    assert told(site, "nodes", 1) == [True] and "n1 is Unreachable" in site.out("alert", "events")
    agent.start(*agent.words)
    assert told(site, "nodes", 2) == [True, False]


def test_posts_are_retried_in_order_across_a_crash_and_a_dead_webhook_delays_nothing(troupe, hook):
    with socket.create_server(("127.0.0.1", 0)) as dead:
        silent = f"127.0.0.1:{dead.getsockname()[1]}"
        allowing(troupe, hook.host, silent)
        hook.status = 503
        for name, host, form in (("a-dead", silent, "plain"), ("plain", hook.host, "plain"),
                                 ("slack", hook.host, "slack")):
            troupe.call("alert", "add", name, "--on", "status", "--status", "Running", "--format", form,
                        "--webhook", "-", input=f"http://{host}/{name}/hush\n".encode())
        task = troupe.finish(troupe.submit("true", "--name", "<!channel> & co"))["id"]
        assert told(troupe, "plain", 2) == told(troupe, "slack", 2) == [True, False]
        until(lambda: "status 503" in troupe.out("alert", "events", "plain"))
        troupe.kill()
        hook.status = 200
        troupe.up()
        until(lambda: [each["delivery"] for each in troupe.json("alert", "events")].count("delivered") == 4)
        assert [each["delivery"] for each in troupe.json("alert", "events", "a-dead")] == ["pending"] * 2

    assert [(body["alert"], body["firing"], body["task"]) for path, body in hook.taken if path == "/plain/hush"] == [
        ("plain", True, task), ("plain", False, task)]
    assert [body["text"] for path, body in hook.taken if path == "/slack/hush"][1] == (
        f"[Cleared] slack on local: task {task} (&lt;!channel&gt; &amp; co) has ended as Succeeded")
    shown = troupe.out("alert", "ls", "--json") + troupe.out("admin", "audit", "--json") + troupe.out("alert", "events")
    assert "hush" not in shown
    assert not any(b"/hush" in file.read_bytes() for file in troupe.home.rglob("*") if file.is_file())


def test_only_the_hosts_that_administrators_list_are_reached(troupe, hook):
    allowing(troupe, hook.host)

    def add(url, status):
        return troupe.call("alert", "add", "it", "--on", "status", "--webhook", url, status=status).stderr

    with Hook() as other:
        assert "webhook_hosts" in add(f"http://{other.host}/", 1)
        assert "no user" in add(f"http://{hook.host}@{other.host}/", 2)
    add(f"http://{hook.host}/", 0)

    def outcome():
        task = troupe.finish(troupe.submit("true"))["id"]
        return until(lambda: [each["problem"] for each in troupe.json("alert", "events", "--task", task)
                              if each["delivery"] == "failed"])[0]

    hook.status = 307
    assert "status 307" in outcome()
    troupe.call("apply", "-", input=b"{}")
    assert "may not be sent" in outcome() and (hook.refused, hook.taken) == (1, [])
    assert troupe.json("alert", "edit", "it", "--webhook", "")["webhook_host"] is None


def test_a_webhook_over_tls_must_have_a_trusted_certificate(troupe):
    key, certificate = troupe.folder / "key.pem", troupe.folder / "certificate.pem"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost", "-addext",
                    "subjectAltName=DNS:localhost", "-keyout", key, "-out", certificate], check=True,
                   capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with Hook(tls) as hook:
        allowing(troupe, f"localhost:{hook.server_port}")
        troupe.call("alert", "add", "it", "--on", "status", "--webhook", f"https://localhost:{hook.server_port}/")
        troupe.submit("true")
        until(lambda: "certificate" in troupe.out("alert", "events"))
        assert not hook.taken
        troupe.call("down")
        troupe.env["SSL_CERT_FILE"] = str(certificate)
        troupe.up()
        until(lambda: hook.taken)


def test_alerts_tell_only_of_what_their_owner_may_see(team):
    team.agent("n1")
    ana, bo = team.person("ana"), team.person("bo")
    for person in (ana, bo, team):
        person.call("alert", "add", "all", "--on", "status", "--all")
    hidden, shared = (ana.submit(gate("end")) for _ in range(2))
    assert "no task" in bo.call("alert", "add", "spy", "--on", "stall", "--task", hidden, status=1).stderr
    ana.call("share", shared, "bo")
    team.open("end")
    assert told(ana, "all", 2) == told(team, "all", 2) == [True, True]
    assert [event["task"] for event in bo.json("alert", "events")] == [shared]
    assert [event["reason"] for event in bo.json("events", shared)].count("AlertFiring") == 1


def test_alerts_are_edited_and_deleted_and_senseless_ones_are_refused(cluster):
    cluster.call("alert", "add", "big", "--on", "metric", "--metric", "memory", "--above", "16Gi")
    edited = cluster.json("alert", "edit", "big", "--for", "10m")
    assert (edited["condition"], edited["above"]) == ("memory is above 16Gi for 10m", 16 << 30)
    assert "alert edit" in cluster.call("alert", "add", "big", "--on", "stall", status=1).stderr
    for words, hint in ((["wait"], "needs --for"), (["metric"], "needs --metric"), (["stal"], '"stall"'),
                        (["metric", "--metric", "cpu"], "one of --above"), (["stall", "--nan"], "--on metric"),
                        (["metric", "--metric", "cpu", "--above", "4Gi"], "no threshold"),
                        (["node", "--all"], "--pool")):
        assert hint in cluster.call("alert", "add", "x", "--on", *words, status=2).stderr
    cluster.call("alert", "rm", "big")
    assert cluster.json("alert", "ls") == []
