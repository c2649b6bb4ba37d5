import os
import signal
import socket
import urllib.request

import images
from harness import until

SERVER = "echo up $$; exec /usr/bin/python3 -m http.server --bind 127.0.0.1 $TROUPE_PORT_HTTP 2>/dev/null >&2"


def service(cluster, check="{port: http, path: /healthz}", command=SERVER, ports="{http: 0}", *options):
    return cluster.submit_file(f"{{type: service, replicas: 2, command: '{command}', ports: {ports}, "
                               f"health_check: {check}}}", *options)


def readiness(cluster, task):
    return [replica["ready"] for replica in cluster.show(task)["replicas"]]


def test_a_replica_is_ready_only_while_its_check_passes(cluster):
    task = service(cluster)
    cluster.reach(task, "Running")
    until(lambda: cluster.out("logs", task).count("up") == 2)
    assert readiness(cluster, task) == [False, False] and "does not pass yet" in cluster.json("why", task)["message"]
    (cluster.folder / "healthz").write_text("fine")
    until(lambda: readiness(cluster, task) == [True, True])
    for replica in cluster.show(task)["replicas"]:
        with urllib.request.urlopen(f"http://{replica['address']}:{replica['ports']['http']}/healthz") as reply:
            assert reply.read() == b"fine"
    (cluster.folder / "healthz").unlink()
    until(lambda: readiness(cluster, task) == [False, False])
    assert cluster.show(task)["status"] == "Running"


def test_a_replica_that_ends_is_restarted_alone_on_its_port(site):
    site.open_up().agent("n1")
    task = service(site, "{port: http}")
    until(lambda: readiness(site, task) == [True, True])
    follower = site.spawn("logs", task, "--replica", 1, "-f")
    steady, victim = site.show(task)["replicas"]
    for count in (1, 2, 3):
        assert follower.stdout.readline() == f"up {victim['pid']}\n".encode()
        os.kill(victim["pid"], signal.SIGKILL)
        again = until(lambda: (now := site.show(task)["replicas"][1])["ready"] and now["restarts"] == count and now)
        assert again["ports"] == victim["ports"]
        victim = again
    site.end()
    shown = site.restart().show(task)
    assert (shown["status"], len(shown["attempts"]), shown["replicas"][0]["pid"]) == ("Running", 1, steady["pid"])
    assert site.out("logs", task, "--replica", 1).count("up") == 4
    site.call("stop", task)
    assert site.finish(task)["status"] == "Stopped" and site.admin("verify")["problems"] == []


def test_a_check_that_never_passes_fails_the_task_with_what_it_saw(cluster):
    for check, words in (("{port: http, path: /healthz, timeout: 5s}", "GET /healthz on port"),
                         ("{command: 'exit 3', timeout: 1s}", "exited with status 3")):
        task = cluster.finish(service(cluster, check, SERVER, "{http: 0}", "--restarts", 2))
        assert (task["status"], task["reason"], len(task["attempts"])) == ("Failed", "HealthCheck", 1)
        assert words in task["message"] and "timeout" in cluster.out("why", task["id"])


@images.needs_static_guest
def test_a_replica_that_stops_passing_is_replaced(cluster):
    image = images.build(cluster.folder / "layout", images.busybox())
    task = service(cluster, "{command: [test, -e, /fine], timeout: 3s}", "touch /fine; exec sleep 600", "{}",
                   "--image", image)
    until(lambda: readiness(cluster, task) == [True, True])
    cluster.call("exec", task, "--", "rm", "/fine")
    until(lambda: [(each["ready"], each["restarts"]) for each in cluster.show(task)["replicas"]] == [
        (True, 1), (True, 0)])


def test_a_service_that_keeps_ending_fails(cluster):
    task = cluster.finish(cluster.submit("echo bye", "--type", "service"))
    assert (task["status"], task["attempts"][0]["cause"], task["replicas"][0]["restarts"]) == ("Failed", "CrashLoop", 4)
    assert cluster.out("logs", task["id"]) == "bye\n" * 5


def test_a_port_that_is_taken_is_named(cluster):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        task = cluster.finish(cluster.submit_file(f"{{command: 'true', ports: {{web-ui: {port}}}}}"))
        assert task["attempts"][0]["cause"] == "PortTaken" and f"port {port}" in task["message"]
    assert cluster.out("run", "-", input=b"{command: 'echo $TROUPE_PORT_WEB_UI', ports: {web-ui: %d}}" % port) == (
        f"{port}\n")
