import hashlib
import re
import subprocess
from pathlib import Path

from terminal import Terminal


def test_a_clone_takes_changes_from_options_and_from_an_editor(cluster):
    cluster.call("run", "--name", "sft", "--env", "LR=1", "--label", "a=b", "--", "sh", "-c", "echo $LR $FROM_SHELL",
                 env={"FROM_SHELL": "kept"})
    clone = cluster.finish(int(cluster.out("clone", "sft", "--replicas", 2, "--env", "LR=2")))
    assert (clone["name"], clone["labels"], clone["replica_count"]) == ("sft", {"a": "b"}, 2)
    assert cluster.out("logs", 2, "--replica", 1) == "2 kept\n" and "kept" not in cluster.out("clone", 1, "--dry-run")
    assert cluster.show(1)["related"] == [{"task": 2, "relation": "clone", "status": "Succeeded"}]

    def edit(script, status=0):
        return cluster.call("clone", 1, "--edit", status=status,
                            env={"EDITOR": f"sed -i '{script}'", "VISUAL": "", "TMPDIR": str(cluster.folder)})
    clone = cluster.finish(int(edit("s/LR: .*/LR: 3/; /labels/d; /^  a:/d").stdout))
    assert clone["labels"] == {} and cluster.out("logs", 3) == "3 kept\n"
    assert "nothing was submitted" in edit("d", 1).stderr and not list(cluster.folder.glob("troupe-clone-*"))
    refusal = edit("s/^name/nmae/", 2).stderr
    assert ".yaml:2: unknown key" in refusal and "nmae" in Path(re.search(r"are in (\S+)", refusal)[1]).read_text()
    assert len(cluster.json("ls")) == 3


def test_anothers_clone_gets_the_upload_but_no_volume_secret_or_environment(team):
    team.agent("n1")
    ana, bo = team.person("ana"), team.person("bo")
    for name, user in (("hers", "ana"), ("his", "bo")):
        (team.folder / name).mkdir()
        (team.folder / name).chmod(0o777)
        team.call("volume", "add", name, "--path", name, "--access", f"{user}=rw")
    (team.folder / "code").mkdir()
    (team.folder / "code/run.sh").write_text('echo "$WHO" > "${1#--out=}"')
    ana.call("run", "--upload", "code", "--mount", "hers:/ckpt", "--", "sh", "run.sh", "--out=/ckpt/result",
             env={"WHO": "ana"})
    digest = ana.show(1)["configuration"]["upload"]
    assert "from you" in bo.call("submit", "--upload", f"sha256:{digest}", "--", "true", status=1).stderr
    ana.call("share", 1, "bo")
    refusal = bo.call("clone", 1, status=1).stderr
    assert all(words in refusal for words in ("volume hers", "/ckpt/result", "--mount VOLUME:/ckpt"))
    with Terminal(bo, "clone", 1, env={"WHO": "bo"}) as terminal:
        terminal.expect("Replace volume hers at /ckpt")
        terminal.type("his\n")
        assert terminal.status() == 0
    assert bo.finish(2)["owner"] == "bo" and team.lines("his/result") == ["bo"] and team.lines("hers/result") == ["ana"]

    ana.call("secret", "add", "KEY", input=b"hush")
    ana.call("share", ana.submit("echo $KEY", "--secret", "KEY"), "bo")
    assert "bo has no secret KEY" in bo.call("clone", 3, status=1).stderr


def test_a_model_is_registered_with_its_lineage_and_outlives_its_task(cluster):
    for folder in ("store/c4", "store/runs"):
        (cluster.folder / folder).mkdir(parents=True)
    cluster.call("volume", "add", "store", "--path", "store")
    cluster.call("dataset", "add", "c4", "--volume", "store", "--subpath", "c4")
    command = "mkdir /ckpt/final; echo w > /ckpt/final/weights; echo c > /ckpt/config; ln -s /etc /ckpt/out"
    task = cluster.finish(cluster.submit_file(f"{{command: '{command}', output: /ckpt}}", "--mount", "store/runs:/ckpt",
                                              "--mount", "dataset:c4:/data"))["id"]
    version = cluster.json("model", "register", task, "base")["versions"][0]
    listing = subprocess.check_output(["sha256sum", "config", "final/weights"], cwd=cluster.folder / "store/runs")
    lineage = version["lineage"]
    assert (version["subpath"], lineage["task"], lineage["command"], lineage["inputs"], lineage["checksum"]) == (
        "runs", task, command, ["dataset c4:1"], hashlib.sha256(listing).hexdigest())
    assert "leads out" in cluster.call("model", "register", task, "base", "--path", "out", status=1).stderr
    cluster.call("model", "register", task, "base", "--path", "final")
    cluster.call("rm", task, "--yes")
    assert f"2, from task {task}" in cluster.out("model", "show", "base")
    assert cluster.out("run", "--mount", "model:base:2:/model", "--", "cat", "/model/weights") == "w\n"
    for script, words in (("false", "is Failed"), ("true", "names no `output`")):
        task = cluster.finish(cluster.submit(script))["id"]
        assert words in cluster.call("model", "register", task, "base", status=1).stderr
