import os
import tempfile
from pathlib import Path

import pytest

from benchmarks import slurm as private


@pytest.fixture(scope="session")
def slurm():
    private.check_machine()
    private.leave_the_network()
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o755)
        cluster = private.Slurm(Path(name))
        try:
            cluster.open()
            yield cluster
        finally:
            cluster.close()
