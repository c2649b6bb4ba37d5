from harness import until


def test_changes_and_refusals_outlive_their_task_and_a_crash(site):
    site.open_up()
    ana, bo = site.holder("ana"), site.holder("bo")
    site.call("submit", "--name", "sft", "--env", "KEY=hush", "--", "true", env=ana)
    site.call("logs", 1, env=bo, status=1)
    site.call("show", 7, env=bo, status=1)
    for words in (["show", 1], ["share", 1, "bo"], ["stop", 1]):
        site.call(*words, env=ana)
    site.call("rm", 1, "--yes", env=bo, status=1)
    site.call("rm", 1, "--yes", env=ana)
    site.end()
    entries = site.restart().admin("audit", "--task", 1)[::-1]
    assert [(entry["user"], entry["action"], entry["result"]) for entry in entries] == [
        ("ana", "submitTask", "Done"), ("bo", "getLogs", "NotFound"), ("ana", "reviseTask", "Done"),
        ("ana", "stopTask", "Done"), ("bo", "deleteTask", "Forbidden"), ("ana", "deleteTask", "Done")]
    assert {entry["subject"] for entry in entries} == {"sft of ana"} and "bo" in entries[2]["details"]
    assert entries[0]["origin"] == f"127.0.0.1, token {ana['TROUPE_TOKEN'].split('_')[1]}"
    assert len(site.admin("audit", "--refused")) == len(site.admin("audit", "--user", "bo")) == 2
    assert len(site.admin("audit", "--action", "TOKEN", "--grep", "for ana")) == 1
    assert site.admin("audit", "--since", entries[-1]["time"]) == entries[-1:]
    everything = site.out("admin", "audit", "--csv")
    assert "hush" not in everything and ana["TROUPE_TOKEN"].split("_")[2] not in everything


def test_nodes_logins_and_the_configuration_are_audited(site):
    site.open_up().agent("n1")
    site.admin("drain", "n1")
    site.call("apply", "-", input=b"lease: 30s")
    site.call("ls", env={**site.holder("ana"), "TROUPE_TOKEN": "troupe_wrong_guess"}, status=1)
    entries = until(lambda: (found := site.admin("audit"))[0]["result"] == "Unauthenticated" and found)
    by_action = {entry["action"]: entry for entry in entries[::-1]}
    assert (by_action["joinNode"]["subject"], by_action["joinNode"]["origin"]) == ("n1", "127.0.0.1")
    assert by_action["cordonNode"]["origin"] == "the socket" and "lease" in by_action["applyConfiguration"]["details"]
    assert "guess" not in str(entries)


def test_entries_are_deleted_after_the_retention(site):
    site.open_up("audit_retention: 1ms").submit("true")
    assert until(lambda: site.admin("audit") == [])
    site.end()
    site.restart()

    def deleted():
        site.call("apply", "-", input=b"{}")
        left = site.admin("audit", "--task", 1)
        site.call("apply", "-", input=b"audit_retention: 1ms")
        return not left
    until(deleted)
