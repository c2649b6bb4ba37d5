import shutil
import signal
import socket
import ssl
import struct
import subprocess

import pytest

from harness import alive, gate, until


def test_a_node_reports_its_machine_and_the_cluster_file_overrides_it(site):
    site.open_up("pools: [{name: default}, {name: big}]\nnodes: [{name: n2, pool: big, gpus: 4, gpu_model: H100}]")
    site.agent("n1", "--memory", "3Gi", "--network-group", "rack1", "--address", "127.0.0.7")
    site.agent("n2")
    first, second = site.json("nodes")
    assert (first["memory"], first["network_group"], first["address"]) == (3 << 30, "rack1", "127.0.0.7")
    assert first["disk"] == shutil.disk_usage(site.folder).total
    assert (second["pool"], second["gpus"], second["gpu_model"], second["address"]) == ("big", 4, "H100", "127.0.0.1")
    assert site.out("run", "--pool", "big", "--", "printenv", "TROUPE_NODE") == "n2\n"


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_replicas_outlive_both_daemons_and_an_exit_meanwhile_is_kept(site, how):
    agent = site.open_up().agent("n1")
    staying = site.reach(site.submit("exec sleep 600", "--resubmits", 1), "Running")
    ending = site.reach(site.submit(f"echo before; {gate('go')}; seq 100000; exit 9"), "Running")
    until(lambda: site.out("logs", ending["id"]))
    assert {agent.end(how), site.end(how)} == {0 if how == signal.SIGTERM else -how}
    site.open("go")
    until(lambda: not alive(ending["replicas"][0]["pid"]))
    agent.start()
    assert site.restart().finish(ending["id"])["exit_code"] == 9
    assert site.out("logs", ending["id"]).split() == ["before", *map(str, range(1, 100001))]
    assert site.await_task(staying["id"], substatus=None)["replicas"] == staying["replicas"]
    site.call("stop", staying["id"])
    site.finish(staying["id"])
    until(lambda: agent.processes() == [agent.process.pid] and not list(agent.home.glob("nodes/n1/*")))


def test_run_and_wait_carry_on_through_a_restart_of_the_controller(site):
    site.open_up().agent("n1")
    run = site.spawn("run", "--", "sh", "-c", f"echo before; {gate('go')}; echo after; exit 5")
    assert run.stdout.readline() == b"before\n"
    site.end(signal.SIGTERM)
    site.restart()
    assert any(b"the controller was away" in line for line in run.stderr)
    site.open("go")
    assert run.wait() == 5 and b"before" not in run.stdout.read()


def test_a_silent_nodes_task_says_so_and_ends_at_a_forced_stop(site):
    agent = site.open_up().agent("n1")
    task = site.reach(site.submit("exec sleep 600", "--gpus", 3), "Running")
    agent.end()
    assert site.await_task(1, substatus="NodeUnreachable")["status"] == "Running"
    assert site.json("why", 1)["node"] == "n1" and "stop --force 1" in site.out("why", 1)
    site.await_node("n1", "Unreachable")
    waiting = site.reach(site.submit("true"), "Queued")["id"]
    assert "n1 is Unreachable" in site.json("why", waiting)["message"]
    assert site.json("stop", 1)[0]["status"] == "Stopping"
    site.call("stop", 1, "--force")
    site.reach(1, "Stopped")
    until(lambda: site.node("n1")["strays"])
    assert site.free_gpus() == [5] and alive(task["replicas"][0]["pid"])
    agent.start()
    until(lambda: site.free_gpus() == [8])
    assert not alive(task["replicas"][0]["pid"]) and site.finish(waiting)["status"] == "Succeeded"


def test_a_task_ends_after_node_timeout(site):
    agent = site.open_up("node_timeout: 2s").agent("n1")
    site.reach(site.submit("exec sleep 600"), "Running")
    agent.process.send_signal(signal.SIGSTOP)
    assert (task := site.finish(1))["status"] == "Error" and task["reason"] == "NodeLost"
    agent.process.send_signal(signal.SIGCONT)
    until(lambda: not alive(task["replicas"][0]["pid"]))


def test_a_second_agent_of_one_name_is_refused_even_with_a_copy_of_its_home(site):
    first = site.open_up().agent("n1")
    task = site.reach(site.submit("exec sleep 600"), "Running")
    assert "already joined as n1" in site.daemon("other").start(*first.words, "--token", site.token()).refusal()
    shutil.copytree(first.home / "agent", site.folder / "clone/agent")
    assert "already running as n1" in site.daemon("clone").start(*first.words).refusal()
    assert site.show(1) == task and first.process.poll() is None


def test_a_removed_node_stops_its_replicas_and_needs_a_new_token(site):
    early = site.open_up().token()
    agent = site.agent("n1")
    pid = site.reach(site.submit("echo kept; exec sleep 600"), "Running")["replicas"][0]["pid"]
    until(lambda: site.out("logs", 1))
    assert "still has live tasks (1)" in site.call("admin", "remove", "n1", status=1).stderr
    site.admin("remove", "n1", "--force")
    assert "was removed" in agent.refusal() and not alive(pid)
    assert site.finish(1)["reason"] == "NodeLost" and site.out("logs", 1) == "kept\n"
    until(lambda: site.json("nodes") == [])
    words = agent.words
    assert "was removed" in agent.start(*words, "--token", early).refusal()
    agent.start(*words, "--token", site.token())
    site.call("run", "--", "true")


def test_a_node_that_was_removed_while_away_kills_what_is_left_when_it_joins_again(site):
    agent = site.open_up("lease: 2s").agent("n1")
    pid = site.reach(site.submit("exec sleep 600", "--resubmits", 1), "Running")["replicas"][0]["pid"]
    agent.end()
    site.admin("remove", "n1", "--force")
    agent.start(*agent.words, "--token", site.token()).says("has joined")
    assert site.show(1)["attempts"][0]["reason"] == "NodeLost"
    until(lambda: not alive(pid))


def test_wrong_expired_revoked_and_foreign_tokens_are_refused_and_logged_once(site):
    site.open_up()
    other = site.daemon("other").start("controller", "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0")
    revoked = site.token()
    site.admin("revoke", revoked)
    cases = {"nonsense": "not a join token", site.token()[:-9]: "cut short", site.token("--expires", "1ms"): "expired",
             revoked: "revoked", other.says("Agents join").out("admin", "join-token"): "not one of this cluster's"}
    agent = site.daemon("n1")
    for token, message in [*cases.items()] * 2:
        said = agent.start("agent", "--join", site.listen, "--token", token).refusal()
        assert message in said and token not in said
    assert "no pool" in agent.start("agent", "--join", site.listen, "--token", site.token(), "--pool", "typo").refusal()
    assert "needs --token" in agent.start("agent", "--join", site.listen).refusal()
    assert site.json("nodes") == []
    assert (site.log().count("was revoked"), site.log().count("token expired")) == (1, 1)
    assert revoked.split(".")[2] not in site.log()


def test_a_certificate_is_renewed_by_itself_and_a_stale_token_does_no_harm(site):
    agent = site.open_up("certificate_lifetime: 6s").agent("n1")
    credential = agent.home / "agent/credential.pem"
    first = site.folder / "first.pem"
    shutil.copy(credential, first)
    until(lambda: subprocess.run(["openssl", "x509", "-checkend", "0", "-in", first], capture_output=True).returncode)
    agent.end()
    agent.start(*agent.words, "--token", site.token("--expires", "1ms")).says("has joined")
    assert credential.stat().st_mode & 0o77 == 0


def closes(connection):
    connection.settimeout(60)
    try:
        while connection.recv(65536):
            pass
    except (ConnectionError, ssl.SSLError):
        pass
    connection.close()
    return True


def test_garbage_silence_strange_certificates_and_oversized_messages_are_refused(site):
    agent = site.open_up().agent("n1")
    address = ("127.0.0.1", int(site.listen.split(":")[1]))
    subprocess.run("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=member-x "
                   "-keyout foreign.pem -out foreign.pem".split(), cwd=site.folder, check=True, capture_output=True)

    def secure(credential):
        context = ssl.create_default_context(cafile=site.home / "ca.pem")
        if credential:
            context.load_cert_chain(credential)
        return context.wrap_socket(socket.create_connection(address), server_hostname="troupe-controller")

    silent = [socket.create_connection(address) for _ in range(600)] + [secure(agent.home / "agent/credential.pem")]
    for _ in range(3):
        garbage = socket.create_connection(address)
        garbage.sendall(b"GET / HTTP/1.1\r\n\r\n")
        oversized = secure(agent.home / "agent/credential.pem")
        oversized.sendall(struct.pack("<II", 0, 1 << 27))
        assert all(map(closes, (garbage, oversized, secure(None), secure(site.folder / "foreign.pem"))))
    site.agent("n2")
    assert all(map(closes, silent))
    site.call("run", "--replicas", 2, "--gpus", 8, "--", "true")
    warnings = [line.split(" warning ")[1] for line in site.log().splitlines() if " warning " in line]
    assert len(warnings) == len(set(warnings))
    for reason in ("stayed silent", "http request", "verify failed", "did not return a certificate", "over the limit"):
        assert any(reason in warning for warning in warnings), (reason, warnings)


def test_a_standby_takes_over_and_a_controller_that_loses_its_lock_ends(site):
    site.open_up()
    with socket.create_server(("127.0.0.1", 0)) as spare:
        second = f"127.0.0.1:{spare.getsockname()[1]}"
    standby = site.daemon("standby")
    standby.home = site.home
    standby.start("controller", "--standby", "--listen", second, "--http", "127.0.0.1:0").says("Standing by")
    site.agent("n1", "--join", second)
    task = site.reach(site.submit(f"{gate('go')}; echo done", "--resubmits", 1), "Running")
    site.end()
    assert standby.says("Agents join at").json("status")["pid"] == standby.process.pid

    site.start(*site.words, "--standby").says("Standing by")
    (site.home / "lock").unlink()
    assert "lost the lock" in standby.refusal()
    site.says("Agents join at").open("go")
    assert site.out("logs", task["id"], "-f") == "done\n" and len(site.show(1)["attempts"]) == 1


def test_each_home_keeps_to_its_kind_of_daemon(site):
    agent = site.open_up().agent("n1")
    assert "`down` is for local mode" in site.call("down", status=1).stderr
    agent.end()
    site.end()
    assert "home of `troupe controller`" in site.call("up", status=1).stderr
    assert "home of `troupe agent`" in agent.call("controller", status=1).stderr
    assert "troupe controller" in site.call("run", "--", "true", status=3).stderr
    shutil.rmtree(site.home / "keys")
    assert "would lock every agent out" in site.start().refusal()
