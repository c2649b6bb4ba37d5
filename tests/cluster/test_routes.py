"""Every route, as every kind of caller: who is let in, and whether each reply is as it is described."""

import hashlib
import itertools
import json

import jsonschema

import api
from harness import until

ROLES = {"owner": "ana", "shared": "bo", "member": "mia", "lead": "lea", "outsider": "otto", "admin": "ops",
         "root": "root", "nobody": None}
ROOT = {"root"}
ADMINS = ROOT | {"admin"}
OWNERS = ADMINS | {"owner"}
STEERERS = OWNERS | {"lead"}
READERS = STEERERS | {"shared", "member"}
USERS = READERS | {"outsider"}
# Only those who may see the task may ever be told this word.
PRIVATE = "confidential"
WEBSOCKET = {"Upgrade": "websocket", "Connection": "Upgrade", "Sec-WebSocket-Version": "13",
             "Sec-WebSocket-Key": "dGhlIHNhbXBsZSBub25jZQ=="}


class Stage:
    """Makes a fresh subject for each call that would use one up."""

    def __init__(self, team):
        self.team, self.numbers, self.role = team, itertools.count(), None
        server = team.json("status")["http"]
        self.holders = {role: team.holder(user) if user else {"TROUPE_SERVER": server, "TROUPE_TOKEN": ""}
                        for role, user in ROLES.items()}
        (team.folder / "data").mkdir(mode=0o777)
        (team.folder / "data/weights").write_text("1")
        self.post("root", "volumes", {"name": "data", "path": str(team.folder / "data")})
        self.post("root", "projects", {"name": "nlp", "members": ["ana", "mia"], "admins": ["lea"]})
        self.done = self.finished()
        self.running = self.task(command="exec /usr/bin/python3 -m http.server -b 127.0.0.1 $TROUPE_PORT_WEB",
                                 ports={"web": 0})
        self.port = team.reach(self.running, "Running")["replicas"][0]["ports"]["web"]

    def post(self, role, path, body=None):
        response = api.begin(self.holders[role if role in USERS else "root"], "POST", f"/api/v1/{path}", body)
        reply = api.finish(response)
        assert response.status < 300, reply
        return reply

    def name(self):
        return f"it{next(self.numbers)}"

    def task(self, **keys):
        task = {"name": PRIVATE, "command": f"echo {PRIVATE}", "project": "nlp", "visibility": "project",
                "workdir": "/", "output": str(self.team.folder / "data"), **keys}
        return self.post("owner", f"tasks/{self.post('owner', 'tasks', task)['id']}/revise", {"share": ["bo"]})["id"]

    def finished(self):
        return self.team.finish(self.task())["id"]

    def queued(self):
        return self.task(resources={"gpus": 99})

    def held(self):
        return self.post("owner", f"tasks/{self.queued()}/hold")["id"]

    def added(self, role, kind, **keys):
        name = self.name()
        self.post(role or self.role, kind, {"name": name, **keys})
        return name

    def fire(self):
        name = self.added(None, "alerts", on="status")
        self.post(self.role, f"tasks/{self.post(self.role, 'tasks', {'command': 'true'})['id']}/stop")
        return f"?alert={name}&after=0"

    def node(self):
        self.team.agent(name := self.name(), "--login-only")
        return name


def table(s):
    """By operation: who is let in, and a function that gives the subject, the body and the query."""
    def call(subject=None, body=None, query=""):
        return lambda: [each() if callable(each) else each for each in (subject, body, query)]

    def new(**keys):
        return lambda: {"name": s.name(), **keys}

    def volume():
        return s.added("root", "volumes", path="/mnt")

    def policy():
        return s.added("owner", "policies", nodes=["n1"], mode="preferred")

    def secret():
        return s.added(None, "secrets", value="hush")

    def label_rule():
        return s.post("root", "label-rules", {"key": s.name()})["key"]

    def assets(noun, path):
        def one():
            return s.added("owner", path, volume="data")
        return {f"list{noun}s": (USERS, call()), f"add{noun}": (USERS, call(body=new(volume="data"))),
                f"get{noun}": (USERS, call(one)), f"edit{noun}": (OWNERS, call(one, {"description": "it"})),
                f"delete{noun}": (OWNERS, call(one))}

    task, digest = {"command": "true", "resources": {"gpus": 99}}, hashlib.sha256(b"tar").hexdigest()
    later = {"nodes": "n2", "from": "2099-01-01T00:00:00Z", "for": "1h"}
    return {
        "health": (USERS | {"nobody"}, call()),
        "signIn": (USERS | {"nobody"}, call(body=lambda: {"code": s.post("owner", "sign-in-links")["path"][7:]})),
        **dict.fromkeys(("getVisitor", "signOut", "addSignInLink"), (USERS, call())),
        **dict.fromkeys(("openapi", "status", "listNodes", "listPools", "getCapacity", "listPolicies", "listVolumes",
                         "listReservations", "listSecrets", "listProjects", "listLabelRules", "listLiveTasks"),
                        (USERS, call())),
        **dict.fromkeys(("prometheus", "reportTasks", "reportResources", "reportIdle", "reportServices", "listAlerts",
                         "listAlertEvents"), (USERS, call())),
        "addAlert": (USERS, call(body=new(on="metric", metric="loss", above="3"))),
        "getAlert": ({"owner"}, call(lambda: s.added("owner", "alerts", on="stall"))),
        "editAlert": ({"owner"}, call(lambda: s.added("owner", "alerts", on="stall"), {"all": True})),
        "deleteAlert": (USERS, call(lambda: s.added(None, "alerts", on="node"))),
        "followAlertEvents": (USERS, call(query=s.fire)),
        **dict.fromkeys(("listTasks", "listTaskRows", "listTokens"), (USERS, call(query="?all=true"))),
        **dict.fromkeys(("listAudit", "askActors", "verifyStore", "shutDown"), (ADMINS, call())),
        "applyConfiguration": (ADMINS, call(body={"admins": ["ops"]})),
        "bisect": (READERS & OWNERS, call(body={"task": str(s.done), "probe": "true", "workdir": "/"})),
        "cordonNode": (ADMINS, call("n1", {"closed": False})),
        "removeNode": (ADMINS, call(s.node)),
        "takeBackup": (ROOT, call(body=lambda: {"folder": str(s.team.folder / s.name())})),
        "addPolicy": (USERS, call(body=new(nodes=["n1"], mode="preferred"))),
        "getPolicy": (OWNERS, call(policy)),
        "editPolicy": (OWNERS, call(policy, {"effect": "allow"})),
        "deletePolicy": (OWNERS, call(policy)),
        "addReservation": (ADMINS, call(body=lambda: {**later, "from": f"{2100 + next(s.numbers)}-01-01T00:00:00Z"})),
        "deleteReservation": (ADMINS, call(lambda: s.added("root", "reservations", **{
            **later, "from": f"{2100 + next(s.numbers)}-01-01T00:00:00Z"}))),
        "addVolume": (ADMINS, call(body=new(path="/mnt"))),
        "getVolume": (OWNERS, call(lambda: s.added("root", "volumes", path="/mnt", access={"ana": "r"}))),
        "editVolume": (ADMINS, call(volume, {"quota": "1Gi"})),
        "deleteVolume": (ADMINS, call(volume)),
        **assets("Dataset", "datasets"), **assets("Model", "models"),
        "addSecret": (USERS, call(body=new(value="hush"))),
        "getSecret": ({"owner"}, call(lambda: s.added("owner", "secrets", value="hush"))),
        "editSecret": ({"owner"}, call(lambda: s.added("owner", "secrets", value="hush"), {"value": "quiet"})),
        "deleteSecret": (USERS, call(secret)),
        "getUpload": (USERS, call(digest)),
        "sendUpload": (USERS, call(digest, b"tar", "?size=3")),
        "addProject": (ADMINS, call(body=new())),
        "getProject": (READERS - {"shared"}, call("nlp")),
        "editProject": (ADMINS | {"lead"}, call("nlp", {"add": ["newcomer"]})),
        "deleteProject": (ADMINS, call(lambda: s.added("root", "projects", admins=["lea"]))),
        "setLabelRule": (ADMINS, call(body={"key": "*"})),
        "deleteLabelRule": (ADMINS, call(label_rule)),
        "addToken": (OWNERS, call(body={"user": "ana"})),
        "revokeToken": (OWNERS, call(lambda: s.post("owner", "tokens", {})["id"])),
        "addJoinToken": (ADMINS, call(body={})),
        "submitTask": (USERS, call(body=task)),
        "submitBatch": (USERS, call(body={"tasks": [task, task]})),
        **dict.fromkeys(("getTask", "watchTask", "explainTask", "listEvents", "followEvents", "getLogs", "getLogLines",
                         "getClone", "getMetrics"), (READERS, call(s.done))),
        "cloneTask": (READERS, call(s.done, {"project": None, "name": "copy", "command": "true"})),
        **dict.fromkeys(("stopTask", "holdTask"), (STEERERS, call(s.queued))),
        "releaseTask": (STEERERS, call(s.held)),
        "updateTask": (STEERERS, call(s.queued, {"priority": "high"})),
        **dict.fromkeys(("deleteTask", "resubmitTask"), (OWNERS, call(s.finished))),
        "reviseTask": (OWNERS, call(s.done, {"labels": {"a": "b"}})),
        "registerModel": (OWNERS, call(s.done, new())),
        "execInTask": (OWNERS, call(s.running, query="?command=true")),
        "forwardToTask": (OWNERS, call(s.running, query=f"?port={s.port}")),
        "tetherTask": (OWNERS, call(s.queued)),
    }


def check_pages(holder, path):
    def identity(item):
        return str(item.get("id") or item.get("name") or item.get("key") or item)

    def agree():
        whole, seen, cursor = api.finish(api.begin(holder, "GET", f"{path}?limit=10")), [], ""
        while cursor is not None and len(seen) < 10:
            response = api.begin(holder, "GET", f"{path}?limit=2" + (cursor and f"&cursor={cursor}"))
            cursor, page = response.getheader("Next-Cursor"), api.finish(response)
            assert len(page) == 2 or (cursor is None and len(page) == 1), path
            seen += page
        return list(map(identity, seen)) == list(map(identity, whole))

    # Tasks may still be ending.
    until(agree)
    assert api.finish(api.begin(holder, "GET", f"{path}?cursor=x"))["status"] == 400


def test_every_route_lets_in_whom_it_should_and_answers_as_described(team):
    team.call("apply", "-", input=b"admins: [ops]")
    team.agent("n1")
    team.agent("n2")
    stage, described = Stage(team), team.http("GET", "/api/v1/openapi.json")[2]
    rows = table(stage)
    operations = {operation["operationId"]: (method.upper(), path, operation)
                  for path, methods in described["paths"].items() for method, operation in methods.items()}
    assert sorted(operations) == sorted(rows), "every route needs a row in the table"

    def check(value, content):
        jsonschema.Draft202012Validator({**content["schema"], "components": described["components"]}).validate(value)

    for (name, (allowed, prepare)), role in itertools.product(rows.items(), ROLES):
        method, path, operation = operations[name]
        stage.role = role
        subject, body, query = prepare()
        if isinstance(body, dict):
            check(body, operation["requestBody"]["content"]["application/json"])
        success = min(operation["responses"])
        url = path.format(task=subject, name=subject, digest=subject) + query
        response = api.begin(stage.holders[role], method, url, body, WEBSOCKET if success == "101" else None)
        if response.status == 101:
            response.connection.close()
            assert role in allowed, (name, role)
            continue
        kind = response.getheader("Content-Type")
        if name == "followAlertEvents" and response.status == 200:
            reply = response.readline()
            response.connection.close()
        else:
            reply = api.finish(response)
        context = (name, role, response.status, reply)
        if role == "nobody" and role not in allowed:
            assert response.status == 401, context
        elif role not in allowed:
            hidden = "{task}" in path and role not in READERS
            assert response.status in ((404,) if hidden else (403,) if "{task}" in path else (403, 404)), context
        else:
            # Only local mode can be shut down.
            assert response.status == (409 if name == "shutDown" else int(success)), context
        assert role in READERS or PRIVATE not in str(reply), context
        content = operation["responses"].get(str(response.status), operation["responses"]["default"])["content"][kind]
        values = [json.loads(line[5:]) for line in reply.splitlines() if line] if "event-stream" in kind else [reply]
        assert values, context
        values = [reply.decode()] if name == "prometheus" and response.status == 200 else values
        for value in values:
            check(value, content)

    for name, (method, path, operation) in operations.items():
        if name.startswith("list") and "{task}" not in path:
            assert "cursor" in [each["name"] for each in operation["parameters"]], name
            if name != "listTaskRows":
                check_pages(stage.holders["root"], path)

    changes = {name for name, (method, _, operation) in operations.items()
               if method != "GET" or "101" in operation["responses"]}
    entries = team.admin("audit", "--limit", 0)
    assert {entry["action"] for entry in entries if entry["result"] == "Done"} >= changes - {"shutDown"}
    assert {entry["action"] for entry in entries if entry["result"] != "Done"} >= changes - {"signIn"}
    assert "hush" not in str(entries)
