"""Everything here runs where there is no network but loopback, because Ray probes cloud metadata addresses."""

import os
import subprocess

import pytest

import harness
from harness import BINARY, Cluster
from site_harness import Site


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    monkeypatch.setattr(harness, "PATIENCE", 300)


@pytest.fixture
def sealed():
    """The words that run a command in a network namespace of this test's own."""
    keeper = subprocess.Popen(
        ["unshare", "--map-root-user", "--net", "sh", "-c", "PATH=$PATH:/usr/sbin; ip link set lo up && echo && cat"],
        stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    try:
        assert keeper.stdout.readline(), "this test needs user and network namespaces"
        yield ["nsenter", f"--target={keeper.pid}", "--user", "--net", "--preserve-credentials"]
    finally:
        keeper.communicate()


def seal(cluster, sealed):
    """Tasks inherit the environment of the commands that submit them."""
    frameworks = os.environ.get("TROUPE_FRAMEWORKS") or pytest.fail("run these tests with `tools/dev frameworks`")
    home = cluster.folder / "user"
    home.mkdir()
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    cluster.prefix = [*sealed, BINARY]
    cluster.env.update(HOME=str(home), PATH=f"{frameworks}/bin:{cluster.env['PATH']}")
    return cluster


@pytest.fixture
def troupe(tmp_path, sealed):
    cluster = seal(Cluster(tmp_path), sealed)
    yield cluster
    cluster.close()


@pytest.fixture
def site(tmp_path, sealed):
    site = seal(Site(tmp_path), sealed)
    yield site
    site.close()
