"""What strace saw a program do."""
import re
import shlex
from collections import namedtuple
from pathlib import Path

Op = namedtuple("Op", "kind file offset length")
CALL = re.compile(r"(\w+)\((.*)\) += (\S+)")
FILE = r"\d+<([^>]*)>"
IOCB = re.compile(rf"IOCB_CMD_(\w+), (?:aio_reqprio=[^=]*, )?aio_fildes={FILE}"
                  r"(?:, aio_buf=[^,]*, aio_nbytes=(\d+), aio_offset=(\d+))?")
KINDS = {"PREAD": "read", "PWRITE": "write", "FSYNC": "fsync", "FDSYNC": "fdatasync"}
IO_CALLS = ("read,write,lseek,pread64,pwrite64,preadv,pwritev,preadv2,pwritev2,io_submit,fsync,"
            "fdatasync")


def strace(lab, log, command, calls, env=None, **options):
    """Starts a command, whose threads each get a file named after `log`."""
    return lab.spawn(
        ["strace", "--seccomp-bpf", "-ff", "-y", "-v", "-s0", "-o", log, f"-etrace={calls}",
         *command],
        env={"ASAN_OPTIONS": lab.sanitizer + ":detect_leaks=0", **(env or {})},  # it needs ptrace
        **options)


def oldest_first(paths):
    """Each is named for a thread's id. Those wrap around, so the oldest follows the widest gap."""
    paths = sorted(paths, key=lambda path: int(path.suffix[1:]))
    ids = [int(path.suffix[1:]) for path in paths]
    limit = int(Path("/proc/sys/kernel/pid_max").read_text())
    first = max(range(len(ids)), key=lambda at: (ids[at] - ids[at - 1]) % limit, default=0)
    return paths[first:] + paths[:first]


def read_threads(log):
    """For each thread, its calls: (name, arguments, result)."""
    threads = []
    for path in oldest_first(log.parent.glob(log.name + ".*")):
        threads.append([call.groups() for line in path.read_text().splitlines()
                        if (call := CALL.match(line))])
        path.unlink()
    return threads


def trace(lab, command, calls):
    lab.finish(strace(lab, lab.root / "strace", command, calls))
    return read_threads(lab.root / "strace")


def trace_iolab(lab, line, calls):
    return trace(lab, [lab.programs / "iolab", "run", *shlex.split(line)], calls)


def operations(thread, positions=None):
    """The reads, writes and syncs among a thread's calls, whichever calls made them."""
    positions = {} if positions is None else positions
    for name, arguments, result in thread:
        file = (re.match(FILE, arguments) or [None, ""])[1]
        if name == "io_submit":
            for command, file, length, offset in IOCB.findall(arguments):
                yield Op(KINDS[command], file, int(offset or 0), int(length or 0))
        elif name == "lseek":
            positions[file] = int(result)
        elif name in ("fsync", "fdatasync"):
            yield Op(name, file, 0, 0)
        elif name in ("read", "write") and result.isdigit():
            yield Op(name, file, positions.get(file, 0), int(result))
            positions[file] = positions.get(file, 0) + int(result)
        elif name.startswith(("pread", "pwrite")):
            yield Op("read" if "read" in name else "write", file,
                     int(arguments.split(", ")[-2 if name.endswith("2") else -1]), int(result))
