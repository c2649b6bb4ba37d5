import pytest

from harness import Cluster


@pytest.fixture
def troupe(tmp_path):
    """A home with nothing running. The test fails if `down` leaves any process behind."""
    cluster = Cluster(tmp_path)
    yield cluster
    cluster.close()


@pytest.fixture
def cluster(troupe):
    return troupe.up("--nodes", 2, "--gpus", 8, "--cpus", 16)
