import os
import subprocess
from pathlib import Path

from harness import until
from team_harness import UIDS


def test_users_manage_their_own_tasks_and_administrators_all(site):
    site.open_up("admins: [ops]")
    ana, bo, ops = (site.holder(user) for user in ("ana", "bo", "ops"))
    assert site.json("submit", "--", "true", env=ana)["owner"] == "ana"
    assert site.json("ls", "--all", env=bo) == []
    for words in (["stop", 1], ["logs", 1], ["hold", 1], ["admin", "actors"], ["admin", "token", "bo"]):
        site.call(*words, env=bo, status=1)
    site.call("apply", "-", input=b"admins: [bo]", env=bo, status=1)
    for words in (["token", "root"], ["backup", "backup"]):
        assert "act as root" in site.call("admin", *words, env=ops, status=1).stderr
    assert site.json("stop", 1, env=ops)[0]["status"] == "Stopped"


def test_tokens_are_stored_hashed_and_expire_and_are_revoked(site):
    site.open_up()
    ana, brief = site.holder("ana"), site.holder("bo", "--expires", "1ms")
    secret = ana["TROUPE_TOKEN"].split("_")[2]
    assert "expired" in site.call("ls", env=brief, status=1).stderr
    wrong = {**ana, "TROUPE_TOKEN": ana["TROUPE_TOKEN"].replace(secret, secret[::-1])}
    assert "not one of this cluster's" in site.call("ls", env=wrong, status=1).stderr
    site.call("ls", env=ana)
    site.admin("revoke", "--user", "ana")
    site.end()
    ana["TROUPE_SERVER"] = site.restart().json("status")["http"]
    assert "revoked" in site.call("ls", env=ana, status=1).stderr
    assert secret not in site.out("admin", "tokens", "--json")
    assert not any(secret.encode() in file.read_bytes() for file in site.home.rglob("*") if file.is_file())


def test_login_pins_the_clusters_authority(site, network):
    site.open_up(http="0.0.0.0:7420")
    assert site.json("status")["http"] == "https://192.0.2.1:7420"
    laptop, token = site.daemon("laptop", network.prefix(2)), site.out("admin", "token", "ana")
    assert "in the clear" in laptop.call("login", "http://192.0.2.1", input=token.encode(), status=2).stderr
    assert laptop.json("login", "192.0.2.1", input=token.encode())["pinned"]
    assert laptop.json("submit", "--", "true")["owner"] == "ana"
    assert (laptop.home / "login.json").stat().st_mode & 0o77 == 0

    site.end()
    site.daemon("another").start(*site.words).says("Agents join at")
    assert "not trusted" in laptop.call("ls", status=1).stderr
    assert "not trusted" in laptop.call("login", "192.0.2.1", "--token", token, status=1).stderr
    laptop.call("logout")
    laptop.call("ls", status=3)


def test_login_uses_the_systems_trust_for_a_certificate_of_ones_own(site):
    subprocess.run("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost "
                   "-keyout own.key -out own.crt".split(), cwd=site.folder, check=True, capture_output=True)
    site.open_up("{}", "--tls-cert", "own.crt", "--tls-key", "own.key")
    holder = site.holder("ana")
    holder["TROUPE_SERVER"] = holder["TROUPE_SERVER"].replace("127.0.0.1", "localhost")
    laptop = site.daemon("laptop")
    assert "not trusted" in laptop.call("login", env=holder, status=1).stderr
    assert laptop.json("login", env={**holder, "SSL_CERT_FILE": "own.crt"})["pinned"] is False


def test_replicas_run_as_their_submitter_also_through_a_login_machine(team):
    team.agent("n1")
    ana, bo = team.person("ana", team.agent("door", "--login-only").home), team.person("bo")
    assert [node["name"] for node in ana.json("nodes")] == ["n1"] and ana.json("status")["login_machines"] == ["door"]
    script = ("echo $(id -u) $(id -G) $USER $HOME > /dev/stdout; ulimit -n; ulimit -l; ulimit -Hl; "
              "cat $TROUPE_HOSTFILE; touch $TROUPE_SCRATCH/mine && echo $TROUPE_SCRATCH")
    identity, files, locked, most_locked, _, scratch = ana.out("run", "--", "sh", "-c", script).splitlines()
    assert identity == "61001 61001 61500 ana /home/ana" and int(files) > 1024 and locked == most_locked
    until(lambda: not Path(scratch).parent.exists())
    bo.call("show", 1, status=1)
    ana.call("admin", "actors", status=1)

    lab = team.folder / "lab"
    lab.mkdir()
    lab.chmod(0o070)
    os.chown(lab, 0, 61500)
    ana.call("run", "--workdir", lab, "--", "touch", "result")
    assert (lab / "result").stat().st_uid == UIDS["ana"]
    assert "Permission denied" in bo.call("run", "--workdir", lab, "--", "true", status=1).stderr
    for name in ("store/CURRENT", "keys/authority.pem", "api.token", "troupe.log", "logs/1"):
        assert subprocess.run([*team.acting("bo")[:-1], "test", "-r", team.home / name]).returncode == 1


def test_nothing_runs_as_root_unless_root_submitted_it(team):
    team.agent("n1")
    for user, message in (("ghost", "has no user"), ("toor", "only root's own"), ("0", "has no user")):
        assert message in team.call("run", "--", "touch", "ran", env=team.holder(user), status=1).stderr
    assert "administrator" in team.json("why", 1)["remedies"][0]["message"]
    assert not (team.folder / "ran").exists() and team.out("run", "--", "id", "-u") == "0\n"
    assert "as root" in team.call("agent", "--join", team.listen, "--shared-account", status=2).stderr


def test_an_agent_without_root_runs_only_its_own_users_tasks_unless_it_is_shared(team):
    agent = team.agent("n1", prefix=team.acting("bo"))
    ana, bo = team.person("ana"), team.person("bo")
    assert bo.out("run", "--", "id", "-un") == "bo\n"
    assert "only bo's tasks" in ana.call("run", "--", "true", status=1).stderr
    agent.end()
    agent.start(*agent.words, "--shared-account")
    assert ana.out("run", "--", "id", "-un") == "bo\n"
