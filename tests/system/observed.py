"""What fio or iolab did with a generated plan: by strace, by its own report, and by the files."""
import json
import os
import random
import re
import shutil
from collections import Counter
from dataclasses import dataclass, field

from traces import FILE, IO_CALLS, Op, operations, read_threads, strace

CALLS = IO_CALLS + (",openat,fadvise64,fallocate,ftruncate,msync,io_getevents,sched_setaffinity,"
                    "clock_nanosleep")
DATA = re.compile(r"/((?:(?:one|two)/)?)(?:iolab-\w+/)?(\w\.data|j\d\.\d\.\d)$")
SECTOR, LARGEST_BLOCK = 512, 16384


@dataclass
class Observed:
    error: str = ""
    threads: list = field(default_factory=list)  # of jobs: each is a list of Op
    layouts: dict = field(default_factory=dict)  # for each file, how it was last made
    manners: dict = field(default_factory=dict)  # for each file that was used, its flags and advice
    cpus: list = field(default_factory=list)
    files: dict = field(default_factory=dict)  # those left: the size, and which sectors changed
    reported: Counter = field(default_factory=Counter)  # by (job, direction, "ops" or "bytes")


def data_name(path):
    match = DATA.search(path)
    return match and match[1] + match[2]


def first_contents(name, size):
    return random.Random(name).randbytes(size)


def file_of(name, arguments, result):
    match = re.match(FILE, result if name == "openat" else arguments)
    return match and data_name(match[1])


def reserved(steps):
    """Room past a file's end, which stays if a later thread of fio's asks for less."""
    return max((int(step.split(", ")[-1]) for step in steps if "KEEP_SIZE" in step), default=-1)


def note_layouts(calls, layouts):
    """The thread that makes files also syncs them after a trial, which is no part of a layout."""
    steps, before = {}, {}
    for name, arguments, result in calls:
        file = file_of(name, arguments, result)
        if file and name == "openat":
            steps[file] = Counter()
            if "O_CREAT" in arguments:
                before[file], layouts[file] = layouts.get(file, Counter()), steps[file]
        elif file and name == "fallocate" and \
                reserved(before.get(file, ())) > reserved([arguments]) >= 0:
            layouts[file] = before[file]
        elif file and name == "write":
            steps[file]["filled"] += int(result)
        elif file and name in ("fallocate", "fsync"):
            steps[file][name + arguments.partition(">")[2]] = 1


def events(calls, manners):
    """Its operations, and what else decides their cost. What precedes a file's first is setup."""
    setup, used, positions = {}, set(), {}
    for call in calls:
        name, arguments, result = call
        file, words = file_of(*call), arguments.split(", ")
        ops = [op._replace(file=data_name(op.file)) for op in operations([call], positions)
               if data_name(op.file)]
        for op in ops:
            used.add(op.file)
            manners.setdefault(op.file, set()).update(setup.get(op.file, ()))
        if name == "openat" and file:
            positions.pop(re.match(FILE, result)[1], None)
            setup[file] = set(re.findall(r"O_(?:DIRECT|D?SYNC)\b", arguments))
        elif name == "fadvise64" and file not in used:
            setup.get(file, set()).add(words[-1])
        elif name == "fadvise64" and words[-1] == "POSIX_FADV_DONTNEED":
            yield Op("invalidate", file, int(words[1]), int(words[2]))
        elif name == "msync":
            # Of one block, or of a whole mapping, which fio may not have made yet.
            yield Op("msync", "", 0, int(words[1]) if int(words[1]) <= LARGEST_BLOCK else 0)
        elif name == "io_getevents" and result != "0":
            yield Op("reap", "", 0, int(result))
        elif name == "io_submit":
            yield Op("submit", "", 0, len(ops))
        yield from ops


def read_trace(log, seen):
    for calls in read_threads(log):
        if any(name == "openat" and "O_WRONLY" in arguments and file_of(name, arguments, result)
               for name, arguments, result in calls):
            note_layouts(calls, seen.layouts)
            continue
        if ops := list(events(calls, seen.manners)):
            seen.threads.append(ops)
        masks = [arguments.partition("[")[2] for name, arguments, _ in calls
                 if name == "sched_setaffinity"]
        seen.cpus += masks if len(masks) == 1 else []  # more is a trial of what is allowed
    seen.cpus.sort()


def read_files(directory, plan, seen):
    for path in directory.rglob("*"):
        if name := data_name(str(path)):
            now = path.read_bytes()
            was = first_contents(name, plan.existing.get(name, 0)).ljust(len(now), b"\0")
            # By a sample of each, which is too long to stay the same by chance.
            seen.files[name] = len(now), [
                at for at in range(SECTOR // 2, len(now) - 64, SECTOR)
                if now[at:at + 64] != was[at:at + 64]]


class Attempt:
    """Starts one program on a plan, in a directory of its own."""

    def __init__(self, lab, name, plan, command):
        self.lab, self.plan, self.root = lab, plan, lab.root / name
        self.directory = self.root / "work"
        shutil.rmtree(self.root, ignore_errors=True)  # the last plan's
        for inner in ("one", "two"):
            (self.directory / inner).mkdir(parents=True)
        for file, size in plan.existing.items():
            (self.directory / file).write_bytes(first_contents(file, size))
        self.process = strace(lab, self.root / "trace", command, CALLS, cwd=self.directory,
                              env={"IOLAB_HOME": str(self.root / "home")})

    def finish(self, read_report):
        done = self.lab.finish(self.process, code=None)
        # fio exits with 0 after a crash, and after some refusals.
        failed = done.returncode or not done.stdout or \
            re.search("got signal|job rejected", done.stderr + done.stdout)
        seen = Observed(error=done.stderr or "it failed" if failed else "")
        if not seen.error:
            read_trace(self.root / "trace", seen)
            read_files(self.directory, self.plan, seen)
            seen.reported = +Counter(read_report(done.stdout))
        return seen


def fio_report(text):
    counts = Counter()
    for job in json.loads(text[text.index("{\n"):])["jobs"]:
        for way in ("read", "write"):
            counts[job["jobname"], way, "ops"] += job[way]["total_ios"]
            counts[job["jobname"], way, "bytes"] += job[way]["io_bytes"]
    return counts


def iolab_report(text):
    return {(row["job"], row["direction"], figure): row[figure] for row in json.loads(text)
            for figure in ("ops", "bytes") if row["direction"] != "sync"}


def start_fio(lab, plan):
    # It can spin for ever. Its first two flags spare it a third of a second of calibrating, and of
    # waiting for a thread.
    attempt = Attempt(lab, "fio", plan, ["prlimit", "--cpu=20", "fio",
                                         "--clocksource=clock_gettime", "--disk_util=0",
                                         "--output-format=json", *plan.flags()])
    return lambda: attempt.finish(fio_report)


def iolab_flags(plan):
    """Files are kept, as fio's are, unless they are to be unlinked."""
    jobs = [job if job.get("unlink") else {**job, "keep_files": 1} for job in plan.jobs]
    return type(plan)(jobs).flags()


def run_iolab(lab, plan, *first):
    return Attempt(lab, "iolab", plan, [os.fspath(lab.programs / "iolab"), "run", *first,
                                        *iolab_flags(plan), "--destroy-data", "--format=json"]
                   ).finish(iolab_report)
