"""Real kernels, in guests that `iolab guest` keeps. They are always emulated.

`make guest-for-amd64` builds all that one architecture needs.
"""
import base64
import os
import shlex
import subprocess
import uuid
from pathlib import Path

from rig import BUILD, descendants, end, read_proc, read_until

UNAMES = {"amd64": "x86_64", "arm64": "aarch64", "armhf": "armv7l", "s390x": "s390x"}
AGENT_CONFIG = "/etc/iolab/agent.conf"


def kernel(arch="amd64", series=None):
    """The image of one of Debian's kernels. Only amd64 has 6.12, which is its default, and 6.1."""
    series = series or ("6.12" if arch == "amd64" else "6.1")
    images = list((BUILD / arch / "guest/unpacked/boot").glob(f"vmlinuz-{series}.*"))
    assert len(images) == 1, f"run `make guest-for-{arch}`"
    return images[0]


def qemu_under(process):
    return next((pid for pid in descendants(process.pid)
                 if read_proc(pid, "comm").startswith("qemu-system")), None)


class Guest:
    """A machine of the lab, tagged `guest`, whose target `disk` is a filesystem on /mnt.

    The flags are those of `iolab guest`. `--carry=FILE` puts a program in /bin with its libraries,
    `--disk=bare=1g` adds the bare target /dev/disk/bare, and `--disk=4g,rate=20m` slows the disk.
    It boots in the background; `wait`, or the first command, waits for that.
    """

    def __init__(self, lab, name="guest", *flags, arch="amd64", series=None):
        self.name, self.is_up = name, False
        self.process = lab.start(
            "guest --accel=tcg --shell --tag=guest", name, f"--boot={kernel(arch, series)}",
            f"--carry={BUILD / arch / 'guest/unpacked/bin/busybox'}", *flags, stdin=subprocess.PIPE)

    def wait(self):
        if not self.is_up:
            read_until(self.process, " is up ")
            self.is_up = True
        return self

    def shell(self, script, code=0):
        """Runs it as root, in busybox's shell. Returns its output and errors, stripped."""
        mark = uuid.uuid4().hex
        self.wait().process.stdin.write(
            f"(eval {shlex.quote(script)}) </dev/null >/tmp/{mark} 2>&1; code=$?; "
            f"cat /tmp/{mark}; rm /tmp/{mark}; echo; echo {mark} $code\n")
        self.process.stdin.flush()
        said = ""
        while not (line := self.process.stdout.readline()).startswith(mark):
            assert line, f"the guest has ended:\n{said}{self.process.stderr.read()}"
            said += line
        assert code is None or int(line.split()[1]) == code, f"{script}\n{said}"
        return said.strip()

    def write(self, path, contents, mode=0o755):
        """For a small file. Carry a large one."""
        data = base64.encodebytes(contents.encode() if isinstance(contents, str) else contents)
        self.shell(f"base64 -d >{path} <<END\n{data.decode()}END\nchmod {mode:o} {path}")

    def kill_agent(self, signal="KILL"):
        """Only the agent itself, and not its workers. It stays down until `start_agent`."""
        self.shell(f"""for pid in $(pidof iolab-agent); do
            if grep -q -e --config /proc/$pid/cmdline; then
                kill -{signal} $pid; while [ -e /proc/$pid ]; do sleep 0.02; done
            fi; done""")

    def start_agent(self, *flags):
        """With its old key, state and address. To grant it less, edit AGENT_CONFIG first."""
        self.shell(f"iolab-agent --config {AGENT_CONFIG} --daemon {shlex.join(flags)}")

    def image(self, size):
        """The host's side of the guest's one disk of this size."""
        return next(os.open(path, os.O_RDONLY)
                    for path in Path(f"/proc/{qemu_under(self.process)}/fd").iterdir()
                    if path.is_file() and path.stat().st_size == size)

    def stop(self):
        end(self.process)
