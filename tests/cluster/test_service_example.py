import json
import re
from http.client import HTTPConnection

from harness import ROOT, until


def test_each_replica_answers_on_its_own_port_once_it_is_ready(cluster):
    task = int(cluster.out("submit", ROOT / "examples/service/task.yaml", "--workdir", ROOT))
    until(lambda: [replica.get("ready") for replica in cluster.show(task)["replicas"]] == [True, True])
    for replica in (0, 1):
        said = until(lambda: re.search(r"serving at http://(\S+)", cluster.out("logs", task, "--replica", replica)))
        connection = HTTPConnection(said[1])
        connection.request("GET", "/factors/360")
        assert json.load(connection.getresponse()) == {"factors": [2, 2, 2, 3, 3, 5], "replica": replica}
        connection.close()
