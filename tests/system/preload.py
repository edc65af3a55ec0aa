"""Trials that wait for the test, and a disk whose speed is made up. preload.c does the work."""
import tempfile
from pathlib import Path

from rig import BUILD, wait_for

PRELOAD = f"LD_PRELOAD={BUILD / 'preload.so'}"
# A job that thinks reads the clock after every operation, so it is held exactly where it is asked.
THINKING = "--thinktime=1ms"


class Hold:
    """Holds some trials of an agent, or of a local run, that was started with `prefix`.

    Trials are numbered from 1, and each waits once it has measured `after` operations. One that
    does not think may go further first, but it cannot end.
    """

    def __init__(self, lab, *trials, after=1):
        self.directory = Path(tempfile.mkdtemp(prefix="hold-", dir=lab.root))
        self.prefix = ["env", PRELOAD, f"IOLAB_TEST_HOLD={self.directory}"]
        self.trials = list(trials or [1])
        for trial in self.trials:
            (self.directory / f"{trial}.hold").write_text(str(after))

    def file(self, suffix):
        return self.directory / f"{self.trials[0]}.{suffix}"

    def reached(self):
        """Waits until the next of the trials is held, and returns its worker's id."""
        def worker():
            text = self.file("held").read_text() if self.file("held").exists() else ""
            return text.endswith("\n") and text.split()[0] == self.file("hold").read_text() \
                and int(text.split()[1])
        return wait_for(worker)

    def advance(self, after):
        """Lets that trial go on until it has measured so many operations in all."""
        self.file("next").write_text(str(after))
        self.file("next").replace(self.file("hold"))
        return self.reached()

    def release(self):
        """Lets that trial go on to its end, once it has been held. Returns its worker's id."""
        worker = self.reached()
        self.file("hold").unlink()
        self.trials.pop(0)
        return worker


class MadeUpDisk:
    """To a command started with `prefix`, libaio serves one request at a time, in a set time.

    No real time passes. With seconds for each request, this machine's own delays are lost in them.
    """

    # Otherwise iolab takes completions from the kernel's ring, with no call. It is fio's default.
    ENGINE = "--ioengine=libaio --iodepth_batch_complete=1"

    def __init__(self, lab, request_ns):
        self.setting = lab.root / "request-ns"
        self.prefix = ["env", PRELOAD, f"IOLAB_TEST_DISK={self.setting}"]
        self.set(request_ns)

    def set(self, request_ns):
        self.setting.write_text(str(int(request_ns)))
