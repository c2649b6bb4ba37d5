"""The JSON Schemas for editors agree with the reader."""

import json
import re

import jsonschema
import pytest
import yaml

from harness import ROOT


class EditorLoader(yaml.SafeLoader):
    """As in YAML 1.2, `on` and a date are text."""
    yaml_implicit_resolvers = {
        first: [(tag, pattern) for tag, pattern in resolvers if not tag.endswith((":bool", ":timestamp"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()}


EditorLoader.add_implicit_resolver("tag:yaml.org,2002:bool", re.compile("^(true|false)$"), "tf")

RIGHT = {
    "task": ["name:\nresources:\nenv: {A: , B: 1.10, C: true}\nroles:", "replicas: '2'\nname: 7", "priority: HIGH",
             "resources: {gpus: 0.5, cpus: 500m, memory: 16Gi, gpu_model: H100}", "roles: {a: , b: {replicas: 2}}",
             "fault_tolerance: yes", "fault_tolerance: {restarts: 1, fail_fast: {exit_codes: 3}}", "inherit_env: 0",
             "exclude: [n1, n2]\ntime_limit: 1h30m\ngrace: 5", "array: 0-9%2\nafter: [{task: 3, on: Success}]"],
    "cluster": ["{}", "nodes:\npools: [{name: 1, users: {ana: }, classes: Spot, paused: off}]", "admins: ops",
                "health_check: nvidia-smi", "health_check: {command: [a, b], interval: 1m}",
                "node_policies: [{name: a, nodes: n1, expires: 2030-01-31}]"]}
WRONG = {
    "task": ["replica: 2", "replicas: 0", "replicas: 5000", "replicas: two", "priority: highest", "env: [A]",
             "resources: {memory: lots}", "resources: {gpu: 1}", "mounts: [{volume: a}]", "mounts: [{path: }]",
             "mounts: [null]", "fault_tolerance: maybe", "roles: {a: {image: [b]}}", "ports: {a: }"],
    "cluster": ["node: []", "nodes: [{gpus: 8}]", "nodes: n1", "pools: [{name: a, access: few}]", "lease: soon",
                "health_check: {comand: a}"]}


def validator(kind):
    schema = json.loads((ROOT / f"schemas/{kind}.schema.json").read_text())
    jsonschema.Draft7Validator.check_schema(schema)
    return jsonschema.Draft7Validator(schema)


@pytest.mark.parametrize("kind", RIGHT)
def test_the_committed_schema_is_the_programs(troupe, kind):
    assert troupe.out("schema", kind) == (ROOT / f"schemas/{kind}.schema.json").read_text(), "run: tools/dev openapi"


@pytest.mark.parametrize("kind", RIGHT)
def test_the_schema_and_the_reader_accept_and_refuse_the_same(troupe, kind):
    schema = validator(kind)
    for content in RIGHT[kind] + WRONG[kind]:
        right = content in RIGHT[kind]
        if kind == "task":
            content += "\ncommand: [sleep, 1]"
        assert schema.is_valid(yaml.load(content, EditorLoader)) == right, content
        # A cluster file that is right gets as far as looking for the controller.
        read = troupe.call("submit" if kind == "task" else "apply", "-", "--dry-run", input=content.encode(),
                           status=None)
        assert (read.returncode != 2) == right, (content, read.stderr)


def test_the_examples_are_accepted():
    tasks = [*ROOT.glob("examples/*/task.yaml"), ROOT / "tools/package/spirals.yaml"]
    assert len(tasks) > 5
    schema = validator("task")
    for path in tasks:
        schema.validate(yaml.load(path.read_text(), EditorLoader))
    cluster = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/cluster-file.md").read_text(), re.DOTALL)[1]
    validator("cluster").validate(yaml.load(cluster, EditorLoader))


def test_another_kind_is_refused(troupe):
    assert 'the nearest is "task"' in troupe.call("schema", "tsak", status=2).stderr
