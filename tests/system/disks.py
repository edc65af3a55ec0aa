"""Disks whose behaviour is known: loop devices that a test makes, and that go with its lab."""
import os
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from rig import MIB, shell, wait_for

SECTOR = 512


def succeeds(*command):
    return subprocess.run(command, capture_output=True, timeout=60).returncode == 0


def mount(lab, *arguments):
    point = arguments[-1]
    shell("mount", *arguments)
    lab.cleanup.callback(unmount, point)


def unmount(point):
    """A mount namespace that began meanwhile holds a copy, until the mount point is removed."""
    wait_for(lambda: not os.path.ismount(point) or succeeds("umount", point))
    if succeeds("rmdir", point):
        os.mkdir(point)


class Disk:
    def __init__(self, lab, size=64 * MIB, sector=SECTOR):
        self.lab = lab
        # In memory, so that the machine's own disk adds no noise.
        self.image = lab.cleanup.enter_context(tempfile.NamedTemporaryFile(dir="/dev/shm"))
        self.image.truncate(size)
        self.path = shell("losetup", "--find", "--show", "--partscan", f"--sector-size={sector}",
                          self.backing()).strip()
        lab.cleanup.callback(shell, "losetup", "--detach", self.path)
        self.name = os.path.basename(self.path)
        self.point = None
        self.start = dict.fromkeys(("writes", "write_bytes", "read_bytes"), 0)
        self.start = self.counters()

    def backing(self):
        return self.image.name

    def counters(self):
        """Since the test made it."""
        fields = [int(word) for word in Path(f"/sys/block/{self.name}/stat").read_text().split()]
        return {"writes": fields[4] - self.start["writes"],
                "write_bytes": fields[6] * SECTOR - self.start["write_bytes"],
                "read_bytes": fields[2] * SECTOR - self.start["read_bytes"]}

    def contents(self):
        return Path(self.image.name).read_bytes()

    def format(self, *flags):
        shell("mkfs.ext4", "-q", "-E", "lazy_itable_init=0,lazy_journal_init=0", *flags, self.path)

    def mount(self, *flags):
        self.format()
        return self.attach(*flags)

    def attach(self, *flags, source=None, point=None):
        """Mounts what it holds already."""
        self.point = point or self.lab.root / self.name
        self.point.mkdir(exist_ok=True)
        mount(self.lab, *flags, source or self.path, self.point)
        return self.point

    def partition(self):
        """Gives it one partition, and returns that."""
        shell("addpart", self.path, 1, 2048, 32 * MIB // SECTOR)
        wait_for(lambda: os.path.exists(self.path + "p1"))
        return self.path + "p1"

    def setting(self, name):
        return Path(f"/sys/block/{self.name}/queue/{name}")

    def set(self, name, value):
        """A loop device keeps its queue's settings for whoever has it next."""
        self.lab.cleanup.callback(self.setting(name).write_text, self.setting(name).read_text())
        self.setting(name).write_text(str(value))

    @contextmanager
    def frozen(self):
        # On a directory that is no mount point, fsfreeze would freeze the filesystem above it.
        assert shell("findmnt", "-no", "SOURCE", "--mountpoint", self.point).strip() == self.path
        shell("fsfreeze", "--freeze", self.point)
        try:
            yield
        finally:
            shell("fsfreeze", "--unfreeze", self.point)


class SlowDisk(Disk):
    """Its reads and its writes are each held to a rate, by nbdkit behind a FUSE file."""

    def __init__(self, lab, bytes_per_s, size=64 * MIB):
        self.rate = bytes_per_s
        super().__init__(lab, size)

    def backing(self):
        file = Path(tempfile.mkdtemp(prefix="slow-", dir=self.lab.root), "disk")
        ready = file.parent.with_suffix(".pid")
        self.lab.spawn(["nbdfuse", "-P", ready, file, "--command", "nbdkit", "-s",
                        "--exit-with-parent", "--filter=rate", "file", self.image.name,
                        f"rate={8 * self.rate}", "burstiness=0.1"])
        self.lab.cleanup.callback(
            wait_for, lambda: not os.path.ismount(file.parent) or succeeds("umount", file.parent))
        wait_for(ready.exists)
        return file

    def format(self, *flags):
        super().format("-T", "largefile4", "-O", "^has_journal,^resize_inode", "-K", *flags)
