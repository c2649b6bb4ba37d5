import pytest

NODES = "name,gpus,gpu_model,cpu_milli,memory_mib,network_group\na,8,V100,,,\nb,8,T4,4000,,\n"
TASKS = """id,submit_s,duration_s,user,group,class,replicas,gpus_per_replica,cpu_milli,memory_mib,gpu_model
long,0,100,u,,,1,8,,,V100|A100
gang,1,10,u,,,2,8,,,
short,2,50.5,v,,,1,1,,,
slow,3,500,v,,,1,0.5,,,
never,4,,v,,,1,1,,,
huge,5,1,v,,,3,8,,,
"""


def simulate(troupe, verb, *options, tasks=TASKS, status=0):
    (troupe.folder / "nodes.csv").write_text(NODES)
    (troupe.folder / "tasks.csv").write_bytes(tasks.encode())
    return troupe.call("sim", verb, "--nodes", "nodes.csv", "--tasks", "tasks.csv", *options, status=status)


def test_a_replay_sees_durations_only_as_time_limits(troupe):
    summary = simulate(troupe, "replay", "--out", "out.csv", "--time-limits").stdout.decode()
    assert troupe.lines("out.csv") == [
        "id,start_s,end_s,nodes", "long,0,100,a", "gang,100,110,a|b", "short,2,52.5,b", "slow,110,610,b"]
    assert "1 with no duration, 1 that the nodes could never hold" in summary
    simulate(troupe, "replay", "--out", "out.csv")
    assert troupe.lines("out.csv")[2:] == ["gang,503,513,a|b", "short,2,52.5,b", "slow,3,503,b"]


def test_packing_offers_each_task_once(troupe):
    assert b"10.5 of 16 GPUs" in simulate(troupe, "pack", "--out", "out.csv").stdout
    assert troupe.lines("out.csv") == ["id,node,gpus", "long,a,0|1|2|3|4|5|6|7", "short,b,0", "slow,b,1", "never,b,2"]


@pytest.mark.parametrize("saved", [
    "\ufeff" + TASKS.replace("\n", "\r\n"), TASKS.replace(",", ";"), TASKS.replace(",", "\t"),
    "My trace\n\n" + TASKS.replace("\n", "\n,,\n"), TASKS.replace("id,", " ID ,").replace("V100", '"v100').replace(
        "A100", 'a100"')])
def test_a_trace_reads_the_same_however_it_was_saved(troupe, saved):
    clean = simulate(troupe, "replay", "--out", "-").stdout
    assert simulate(troupe, "replay", "--out", "-", tasks=saved).stdout == clean


@pytest.mark.parametrize("tasks, error", [
    (TASKS.replace("50.5", "5O"), 'tasks.csv:4: duration_s: "5O" is not a number'),
    (TASKS.replace(",", ";").replace("50.5", "1.500"), 'tasks.csv:4: duration_s: the point in "1.500" may separate'),
    (TASKS.replace("slow", "short"), 'tasks.csv:5: id: "short" is in an earlier row'),
    (TASKS.replace("slow", "Total"), "tasks.csv:5: id: this is a spreadsheet's row of sums"),
    (TASKS.replace(",0.5,", ",1.5,"), "tasks.csv:5: gpus_per_replica:"),
    (TASKS.replace("submit_s", "start"), "tasks.csv:1: the header lacks submit_s")])
def test_a_wrong_trace_is_refused_by_line_and_column(troupe, tasks, error):
    assert error in simulate(troupe, "replay", "--out", "out.csv", tasks=tasks, status=2).stderr
    assert not (troupe.folder / "out.csv").exists()


def test_an_id_stays_text_in_the_output(troupe):
    rows = simulate(troupe, "pack", "--out", "-", tasks='id,gpus_per_replica\n"=1,""x",1\n').stdout.splitlines()
    assert rows[1].startswith(b'"\'=1,""x",')


def test_stress_keeps_the_queue_that_it_was_asked_for(troupe):
    printed = simulate(troupe, "stress", "--size", 20, "--queued", 500, "--events", 2, "--classes").stdout.decode()
    assert int(printed.split(" queued")[0].split()[-1]) in (500, 501)
