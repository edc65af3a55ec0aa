import os
import signal
import sys
from contextlib import closing
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parent / "system"))
pytest.register_assert_rewrite("rig", "disks", "traces", "chaos", "browser", "page", "manual",
                               "preload", "reading", "terminal")
os.environ["PATH"] += ":/usr/sbin:/sbin"


@pytest.fixture(autouse=True)
def watchdog(request):
    """Fails a test that hangs, in a way that still lets it clean up."""
    signal.signal(signal.SIGALRM, lambda *_: pytest.fail("the test hung"))
    mark = request.node.get_closest_marker("patience")
    signal.setitimer(signal.ITIMER_REAL, mark.args[0] if mark else 150, 60)
    yield
    signal.setitimer(signal.ITIMER_REAL, 0)


@pytest.fixture
def lab():
    from rig import scratch_lab
    with scratch_lab() as made:
        yield made


@pytest.fixture
def forge(lab):
    from reports import Forge
    return Forge(lab)


@pytest.fixture(scope="session")
def browser():
    from browser import Browser
    with closing(Browser()) as made:
        yield made


@pytest.fixture
def report(lab, browser):
    """Writes a report and opens it. The page must log nothing, whatever the test does with it."""
    def write_and_open(line="", *more, **view):
        path = lab.root / "report.html"
        assert str(path) in lab.iolab(f"report {line}", *more, "-o", path).stderr
        browser.open(path, **view)
        return path
    yield write_and_open
    browser.check()
