"""A made-up team at work on local mode, so that every page of the console has something to show."""

import json

from harness import ROOT, until

TRAINER = """
import math, os, pathlib, random, sys, time
saved = pathlib.Path(sys.argv[1], "step")
first = int(saved.read_text()) if saved.exists() else 0
print(f"\\033[32mINFO\\033[0m rank {os.environ['TROUPE_REPLICA']} resumes at {first}")
for step in range(first + 1, 10**6):
    sum(range(random.randrange(10000, 40000)))
    time.sleep(0.1)
    print(f"step {step} loss={0.4 + 2.6 * math.exp(-step / 150) + random.uniform(0, 0.1):.4f}")
    if os.environ["TROUPE_REPLICA"] == "0" and step % int(sys.argv[2]) == 0:
        saved.with_suffix(".new").write_text(str(step))
        saved.with_suffix(".new").replace(saved)
    if os.environ["TROUPE_ATTEMPT"] + os.environ["TROUPE_REPLICA"] == "11" and step == int(sys.argv[2]) * 3 // 2:
        sys.exit("RuntimeError: NCCL error: remote process exited")
"""
TASK_TABS = ("", "/info", "/events", "/logs", "/monitoring", "/storage", "/recovery", "/terminal")
SETTINGS = ("", "/datasets", "/models", "/secrets", "/alerts", "/tokens", "/policies", "/projects", "/labels", "/nodes",
            "/audit")


def configuration(folder):
    size = {"gpus": 8, "cpus": 64, "memory": "512Gi"}
    return {
        "name": "lab", "region": "eu-1", "metrics": {"interval": "1s"}, "admins": ["ops"],
        "peers": [{"region": "us-1", "name": "east", "url": "https://east.example.com:7420"}],
        "pools": [{"name": "research", "quota": {"gpus": 64}, "user_quota": {"gpus": 56},
                   "specs": [{"name": "h100x8", "gpus": 8, "cpus": 32}, {"name": "h100x2", "gpus": 2, "cpus": 8}]},
                  {"name": "serving"}],
        "nodes": [{"name": f"n{number}", "pool": "research" if number < 7 else "serving", **size,
                   "gpu_model": "H100" if number < 7 else "L40S", "network_group": f"pod{(number + 3) // 4}"}
                  for number in range(1, 9)],
        "projects": [{"name": "nlp", "members": ["ana", "bo"], "admins": ["ops"]}],
        "labels": [{"key": "stage", "values": ["pretrain", "sft", "eval"]}, {"key": "*"}],
        "volumes": [{"name": "ckpt", "path": str(folder / "ckpt"), "access": {"*": "rw"}}]}


def stage(cluster, users, checkpoint_every=20):
    """`users` gives the environments of ana and bo. The result has the ids of some tasks, by name."""
    folder = cluster.folder
    (folder / "ckpt").mkdir()
    (folder / "ckpt").chmod(0o777)
    (folder / "train.py").write_text(TRAINER)
    (folder / "serve.py").write_text((ROOT / "examples/service/serve.py").read_text())
    (folder / "scene.json").write_text(json.dumps(configuration(folder)))
    cluster.up("--config", "scene.json")
    ana, bo = users()
    tasks = {}

    def submit(who, name, command, **keys):
        task = {"name": name, "command": command, "project": "nlp", "pool": "research", "visibility": "project",
                "inherit_env": False, "grace": "1s", **keys}
        tasks[name] = int(cluster.out("submit", "-", input=json.dumps(task).encode(), env=who))
        return tasks[name]

    cluster.call("alert", "add", "failures", "--on", "status", "--status", "Failed", env=ana)
    cluster.call("secret", "add", "HF_TOKEN", input=b"not-a-real-one", env=ana)
    cluster.call("policy", "add", "keep-off-n8", "--effect", "deny", "--nodes", "n8", "--expires", "2d", env=ana)
    cluster.call("dataset", "add", "corpus", "--volume", "ckpt", env=ana)
    cluster.finish(submit(ana, "tokenise-corpus", "echo 1 >ckpt/vocab", output="ckpt", resources={"cpus": 16}))
    cluster.call("model", "register", tasks["tokenise-corpus"], "tokeniser", env=ana)
    cluster.finish(submit(bo, "eval-mmlu", "true", spec="h100x2", labels={"stage": "eval"}, **{"class": "idle"}))
    cluster.finish(submit(ana, "sft-lr3e-4", "echo loading shard 7; echo \"KeyError: 'input_ids'\"; exit 1",
                          spec="h100x2", labels={"stage": "sft"}))
    submit(ana, "pretrain-7b", ["/usr/bin/python3", "train.py", "ckpt", str(checkpoint_every)], replicas=3,
           spec="h100x8", output="ckpt", fault_tolerance=True, labels={"stage": "pretrain"}, env={"LR": "3e-4"},
           resources={"storage": "1Gi"})
    submit(bo, "reward-model", "sleep 1000", replicas=3, resources={"gpus": 4, "cpus": 8})
    submit(bo, "sweep-dropout", "sleep 1000", spec="h100x2", priority="low", **{"class": "idle"})
    submit(ana, "chat-api", ["/usr/bin/python3", "serve.py"], type="service", pool="serving", replicas=2,
           resources={"gpus": 1}, ports={"http": 0}, health_check={"port": "http", "path": "/healthz"},
           metrics={"port": "http"})
    cluster.reach(tasks["chat-api"], "Running")
    cluster.reach(submit(ana, "sft-13b", "sleep 1000", replicas=3, spec="h100x8", labels={"stage": "sft"}), "Queued")
    cluster.call("admin", "cordon", "n8")
    until(lambda: ((shown := cluster.show(tasks["pretrain-7b"]))["progress"]["step"] and len(shown["attempts"]) == 2
                   and shown["progress"]["checkpoint_at"]))
    return tasks


def pages(tasks):
    return ["/", "/?scope=all", "/new", f"/new?clone={tasks['pretrain-7b']}", f"/tasks/{tasks['sft-13b']}",
            f"/tasks/{tasks['sft-lr3e-4']}", *(f"/tasks/{tasks['pretrain-7b']}{tab}" for tab in TASK_TABS),
            "/dashboard", "/dashboard/all", "/dashboard/idle", "/dashboard/services",
            "/resources", "/resources/nodes", "/resources/usage", *(f"/settings{tab}" for tab in SETTINGS)]
