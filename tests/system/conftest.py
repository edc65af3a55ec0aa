import os
import signal
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("rig", "disks", "traces", "chaos")
os.environ["PATH"] += ":/usr/sbin:/sbin"


@pytest.fixture(autouse=True)
def watchdog():
    """Fails a test that hangs, in a way that still lets it clean up."""
    signal.signal(signal.SIGALRM, lambda *_: pytest.fail("the test hung"))
    signal.setitimer(signal.ITIMER_REAL, 150 + 10 * int(os.environ.get("CHAOS_FAULTS", 0)), 60)
    yield
    signal.setitimer(signal.ITIMER_REAL, 0)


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
