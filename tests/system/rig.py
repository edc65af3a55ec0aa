"""A lab for one test: a controller's home, a directory to load, and agents on loopback."""
import json
import os
import re
import shlex
import shutil
import signal
import socket
import sqlite3
import subprocess
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[2]
BUILD = (SOURCE / os.environ.get("IOLAB_BUILD", "build")).resolve()
SANITIZED = BUILD.name == "sanitized"
HOST = os.uname().nodename
KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30
MS, SECOND = 10**6, 10**9
PATIENCE = 120  # seconds, for any one command
NOBODY = 65534
TINY = "--name=tiny --ioengine=null --size=64k"

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="it needs root, for its own devices")


def shell(*command, **options):
    return subprocess.run([str(word) for word in command], check=True, capture_output=True,
                          text=True, timeout=PATIENCE, **options).stdout


def wait_for(condition, seconds=30):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.005)
    return value


def read_until(process, pattern):
    """Reads its standard error up to the end of a line that matches, and returns all of that."""
    said, line = "", b""
    # A byte at a time, so that `finish` gets the rest.
    while byte := os.read(process.stderr.fileno(), 1):
        line += byte
        if byte == b"\n":
            said += line.decode()
            if re.search(pattern, line.decode()):
                return said
            line = b""
    pytest.fail(f"it ended without saying {pattern!r}:\n{said}")


def seconds_lost():
    """At least as long as any task has waited since boot: for a CPU, memory, a disk or the host."""
    waits = re.findall(r"some .*total=(\d+)", "".join(
        read_proc("pressure", name) for name in ("cpu", "memory", "io")))
    if not waits:
        return time.monotonic()
    steal = int(Path("/proc/stat").read_text().split()[8]) / os.sysconf("SC_CLK_TCK")
    return steal + sum(map(int, waits)) / 1e6 * os.cpu_count()  # pressure is a mean over the CPUs


@contextmanager
def within(seconds):
    """A deadline that iolab promises. Time that the machine kept it waiting does not count."""
    lost, began = seconds_lost(), time.monotonic()
    yield
    assert time.monotonic() - began - (seconds_lost() - lost) < seconds


def closed_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def own_address():
    """A port to listen at later. Each test has a loopback address of its own, so none takes it."""
    return f"127.{'.'.join(str(1 + byte % 254) for byte in os.urandom(3))}:7466"


def read_proc(pid, name):
    """Empty if the process has gone."""
    try:
        return Path(f"/proc/{pid}/{name}").read_text()
    except OSError:
        return ""


def descendants(pid):
    try:
        threads = os.listdir(f"/proc/{pid}/task")
    except OSError:
        return []
    children = [int(child) for thread in threads
                for child in read_proc(pid, f"task/{thread}/children").split()]
    return children + [lower for child in children for lower in descendants(child)]


def is_alive(pid):
    return read_proc(pid, "stat").rpartition(") ")[2][:1] not in ("", "Z")


def trial_worker(pid):
    """The worker under a process that has started its job's threads, or None."""
    return next((child for child in descendants(pid)
                 if read_proc(child, "comm") == "iolab-worker\n"
                 and "Threads:\t1\n" not in read_proc(child, "status") and is_alive(child)), None)


def pause_worker(run, span, after=0.5):
    """Stops it for some seconds, while a function runs, or (with None) for good. Returns the ns."""
    worker = wait_for(lambda: trial_worker(run.pid))
    time.sleep(after)
    os.kill(worker, signal.SIGSTOP)
    began = time.monotonic_ns()
    if span:
        span() if callable(span) else time.sleep(span)
        os.kill(worker, signal.SIGCONT)
    return time.monotonic_ns() - began


def end(process):
    if process.poll() is None:
        process.send_signal(signal.SIGCONT)
        process.terminate()
    try:
        process.communicate(timeout=20)
    except subprocess.TimeoutExpired:
        process.kill()
        process.communicate()


class Agent:
    def __init__(self, lab, name, flags, command, address, dials=False):
        self.way = "--connect" if dials else "--listen"
        self.lab, self.name, self.flags, self.command = lab, name, flags, command
        self.state = lab.root / f"{name}.state"
        self.dir = lab.root / f"{name}.dir"
        self.log = lab.root / f"{name}.log"
        self.dir.mkdir()
        shutil.chown(self.dir, lab.root.stat().st_uid)
        self.address = address

    def start(self):
        """It ends with its input, so that it cannot outlive the tests even if they are killed."""
        with self.log.open("a") as log:
            self.process = self.lab.spawn(
                [*self.command, "--state", self.state, "--dir", self.dir, self.way, self.address,
                 "--exit-with-stdin", *self.flags],
                stdin=subprocess.PIPE, stderr=log)
        self.announcement = self.process.stdout.readline()
        assert self.announcement, self.log.read_text()
        address, self.key = shlex.split(self.announcement)[-2:]
        self.address = address if self.way == "--listen" else self.address

    def kill(self):
        self.process.kill()
        self.process.wait()

    def spooled(self):
        return list((self.state / "spool").glob("*.result"))

    def is_clean(self):
        return not list(self.dir.iterdir()) and not self.spooled()


class Lab:
    def __init__(self, root):
        self.root, self.home, self.dir = root, root / "home", root / "work"
        self.db = self.home / "results.db"
        self.dir.mkdir()
        self.programs, self.user = BUILD, []
        self.cleanup = ExitStack()
        self.sanitizer = (f"log_path={root}/sanitizer:allocator_may_return_null=1:"
                          "verify_asan_link_order=0")  # preload.so comes before it
        self.env = {**os.environ, "IOLAB_HOME": str(self.home), "ASAN_OPTIONS": self.sanitizer,
                    "UBSAN_OPTIONS": self.sanitizer, "XDG_STATE_HOME": str(root / "state")}

    def close(self):
        self.cleanup.close()
        assert not [report.read_text() for report in self.root.glob("sanitizer.*")]

    def become_ordinary_user(self):
        """From here on commands run without privileges, and may lock 8 MiB."""
        self.user = ["prlimit", f"--memlock={8 * MIB}"]
        if os.geteuid() == 0:
            self.programs = self.root
            for program in ("iolab", "iolab-agent"):
                shutil.copy(BUILD / program, self.root)
            for directory in (self.root, self.dir):
                os.chown(directory, NOBODY, NOBODY)
            self.user += ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]

    def spawn(self, command, env=None, **options):
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE,
                   "stderr": subprocess.PIPE, "text": True, "cwd": self.dir, **options}
        process = subprocess.Popen([str(word) for word in (*self.user, *command)],
                                   env={**self.env, **(env or {})}, **options)
        self.cleanup.callback(end, process)
        return process

    def start(self, line, *more, prefix=(), **options):
        """Starts iolab. The line is split as a shell would, and `more` is passed as it is."""
        return self.spawn([*prefix, self.programs / "iolab", *shlex.split(line), *more], **options)

    @staticmethod
    def finish(process, code=0, stdin=None):
        out, err = process.communicate(stdin, timeout=PATIENCE)
        assert code is None or process.returncode == code, f"{out}\n{err}"
        return subprocess.CompletedProcess(process.args, process.returncode, out, err)

    def iolab(self, line, *more, code=0, stdin="", **options):
        return self.finish(self.start(line, *more, stdin=subprocess.PIPE, **options), code, stdin)

    def json(self, line, *more, **options):
        return json.loads(self.iolab(line, *more, "--format=json", **options).stdout)

    def one(self, line, *more, **options):
        [row] = self.json(line, *more, **options)
        return row

    def refusal(self, line, *more, **options):
        """What iolab says of bad input."""
        done = self.iolab(line, *more, code=2, **options)
        assert not done.stdout
        return done.stderr

    def sql(self, query, *parameters):
        with closing(sqlite3.connect(self.db, timeout=PATIENCE)) as db, db:
            return db.execute(query, parameters).fetchall()

    def script(self, statements):
        with closing(sqlite3.connect(self.db)) as db:
            db.executescript(";".join(["BEGIN", *statements, "COMMIT"]))

    def column(self, query, *parameters):
        return [row[0] for row in self.sql(query, *parameters)]

    def value(self, query, *parameters):
        [[value]] = self.sql(query, *parameters)
        return value

    def write(self, name, contents):
        path = self.dir / name
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return path

    def count(self, status="ok", machine="%"):
        """How many trials have a status; none while there is no database yet."""
        try:
            return self.value("SELECT count(*) FROM trials WHERE status = ? AND machine LIKE ?",
                              status, machine) if self.db.exists() else 0
        except sqlite3.OperationalError:
            return 0

    def check_whole(self, trials):
        """Every planned trial is stored, once, and the database is sound."""
        assert self.sql("SELECT status, count(*) FROM trials GROUP BY 1") == [("ok", trials)]
        assert self.sql("SELECT count(*), count(DISTINCT trial_id) FROM results "
                        "WHERE kernel IS NOT NULL") == [(trials, trials)]
        assert self.value("SELECT sum(ops) FROM samples") == \
            self.value("SELECT sum(ops) FROM results")
        assert self.column("SELECT DISTINCT status FROM runs") == ["complete"]
        assert self.value("PRAGMA integrity_check") == "ok"
        assert not self.sql("PRAGMA foreign_key_check")

    def agent(self, name, *flags, allow=None, tags=(), prefix=(), host="127.0.0.1", program=None):
        """Starts an agent by hand, and registers it."""
        agent = Agent(self, name, ["--allow", allow or self.iolab("key").stdout.strip(), *flags],
                      [*prefix, program or self.programs / "iolab-agent"], f"{host}:0")
        agent.start()
        self.iolab("agents add", name, agent.address, agent.key, *(f"--tag={t}" for t in tags))
        return agent

    def dialling_agent(self, name, address, *flags, prefix=()):
        """Starts an agent that dials in, and registers it by the line that it prints."""
        agent = Agent(self, name, [*flags, "--allow", self.iolab("key").stdout.strip()],
                      [*prefix, self.programs / "iolab-agent"], address, dials=True)
        agent.start()
        self.iolab("agents add", name, *shlex.split(agent.announcement)[4:])
        return agent


@contextmanager
def scratch_lab():
    # Not in /tmp, which may be in memory: direct I/O should reach a disk.
    with tempfile.TemporaryDirectory(prefix="iolab-test-", dir="/var/tmp") as root, \
            closing(Lab(Path(root).resolve())) as lab:
        yield lab
