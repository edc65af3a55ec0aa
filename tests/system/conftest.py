import os
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("rig", "disks", "traces")
os.environ["PATH"] += ":/usr/sbin:/sbin"


@pytest.fixture
def lab():
    from rig import Lab
    # Not in /tmp, which may be in memory: direct I/O should reach a disk.
    with tempfile.TemporaryDirectory(prefix="iolab-test-", dir="/var/tmp") as root:
        made = Lab(Path(root).resolve())
        try:
            yield made
        finally:
            made.close()


@pytest.fixture
def forge(lab):
    from reports import Forge
    return Forge(lab)
