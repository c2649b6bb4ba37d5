import os
import tempfile
from pathlib import Path

import pytest

from harness import Cluster
from site_harness import Network, Site
from team_harness import Team


@pytest.fixture
def troupe(tmp_path):
    """A home with nothing running. The test fails if `down` leaves any process behind."""
    cluster = Cluster(tmp_path)
    yield cluster
    cluster.close()


@pytest.fixture
def cluster(troupe):
    return troupe.up("--nodes", 2, "--gpus", 8, "--cpus", 16)


@pytest.fixture
def site(tmp_path):
    """A controller that has not been started."""
    site = Site(tmp_path)
    yield site
    site.close()


@pytest.fixture
def network(site):
    """Three hosts. The controller and the commands run on the first."""
    network = Network(3)
    site.prefix = network.prefix(1)
    yield network
    network.close()


@pytest.fixture
def team():
    """A running controller, and users besides root."""
    if os.geteuid() != 0:
        pytest.skip("only root can act as other users")
    with tempfile.TemporaryDirectory() as name:
        team = Team(Path(name))
        try:
            yield team.open_up()
        finally:
            team.close()
