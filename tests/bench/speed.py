"""Compares iolab's cost with fio's and with a bare loop's, in shuffled turns.

docs/speed.md gives the method.
"""
import json
import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import targets

TUNING = ["--norandommap", "--iodepth_batch=32", "--iodepth_batch_complete_min=1",
          "--iodepth_batch_complete_max=32", "--gtod_reduce=1"]
QUEUED = "--direct=1 --iodepth=32 --ioengine="
FLAGS = {"libaio": QUEUED + "libaio", "io_uring": QUEUED + "io_uring --fixedbufs --registerfiles",
         "psync": "--ioengine=psync", "mmap": "--ioengine=mmap",
         "fill": "--ioengine=mmap --bs=1m --map_op=fill"}
IN_MEMORY = {"floor": 0.95, "fio": 1, "tuned fio": 1}
ON_DISK = {"floor": 1.1, "fio": 1, "tuned fio": 1}


@dataclass
class Workload:
    loop: str
    direction: str
    targets: dict  # the least speed, or on the disk the most CPU, as a ratio to each peer's
    jobs: int = 1
    on_disk: bool = False

    @property
    def name(self):
        return f"{self.loop} {self.direction}" + (
            ", disk" if self.on_disk else ", 2 jobs" if self.jobs > 1 else "")


WORKLOADS = [
    *(Workload(loop, direction, IN_MEMORY) for loop in ("libaio", "psync", "mmap")
      for direction in ("read", "write")),
    Workload("fill", "write", {"floor": 0.95}),
    *(Workload(loop, "read", {"floor": 0.9}, jobs=2) for loop in ("libaio", "mmap")),
    *(Workload(loop, direction, ON_DISK, on_disk=True) for loop in ("libaio", "io_uring")
      for direction in ("read", "write")),
]


def output_of(command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
    return done.stdout


def job_flags(workload, files, seconds):
    """fio would drop a mapping's pages on every pass, and both would alter each write's data."""
    order = "" if workload.loop == "fill" else "rand"
    flags = [*FLAGS[workload.loop].split(), f"--rw={order}{workload.direction}", "--time_based",
             f"--runtime={round(seconds * 1000)}ms", "--invalidate=0", "--scramble_buffers=0"]
    return flags + [flag for file in files for flag in (f"--name={file.name}",
                                                        f"--filename={file}")]


def run_floor(build, loop, workload, files, seconds):
    loops = [subprocess.Popen([build / "floor", loop, workload.direction, file, str(seconds)],
                              stdout=subprocess.PIPE, text=True) for file in files]
    return [tuple(map(float, loop.communicate()[0].split())) for loop in loops]


def run_fio(flags, direction):
    text = output_of(["fio", "--output-format=json", *flags])
    return [(job[direction]["total_ios"], job[direction]["runtime"] / 1000,
             (job["usr_cpu"] + job["sys_cpu"]) / 100 * job["job_runtime"] / 1000)
            for job in json.loads(text[text.index("{"):])["jobs"]]


def run_iolab(build, flags, home):
    rows = json.loads(output_of([build / "iolab", "run", "--format=json", "--destroy-data", *flags],
                                env={**os.environ, "IOLAB_HOME": str(home)}))
    return [(row["ops"], row["duration_ns"] / 1e9, row["cpu_ns_per_op"] * row["ops"] / 1e9)
            for row in rows]


def take_turn(tool, workload, files, home, options):
    """Operations a second; or on the disk, the CPU time of each."""
    flags = job_flags(workload, files, options.seconds)
    if tool in ("floor", "deferred"):
        jobs = run_floor(options.build, workload.loop if tool == "floor" else tool, workload, files,
                         options.seconds)
    elif tool == "iolab":
        jobs = run_iolab(options.build, flags, home)
    else:
        jobs = run_fio((TUNING if tool == "tuned fio" else []) + flags, workload.direction)
    if workload.on_disk:
        return sum(cpu for _, _, cpu in jobs) / sum(ops for ops, _, _ in jobs)
    return sum(ops / took for ops, took, _ in jobs)


def report(workload, turns):
    if "deferred" in turns:  # the floor is the better of io_uring's two ways
        turns["floor"] = min(turns["floor"], turns["deferred"], key=statistics.median)
    scale, unit = (1e6, "us") if workload.on_disk else (1e-6, "M/s")
    for peer, target in workload.targets.items():
        ratio, text = targets.ratio(turns["iolab"], turns[peer])
        own, theirs = (statistics.median(turns[tool]) * scale for tool in ("iolab", peer))
        print(f"{workload.name:22}{peer:10}{own:7.3g} {theirs:7.3g} {unit:4}{text:20}"
              f"{'<=' if workload.on_disk else '>='} {target:<5}",
              targets.verdict(ratio <= target if workload.on_disk else ratio >= target), flush=True)


def make_file(path, mebibytes):
    with open(path, "wb") as file:
        for _ in range(mebibytes):
            file.write(os.urandom(1 << 20))
        os.fsync(file.fileno())
    return path


def main():
    parser = targets.parser(__doc__, rounds=9)
    parser.add_argument("--seconds", type=float, default=1)
    parser.add_argument("--only", default="", help="the workloads whose names hold this")
    options = parser.parse_args()
    print(f"{'workload':22}{'peer':10}{'iolab':>7} {'peer':>7}     ratio (range)       target")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as memory, \
            tempfile.TemporaryDirectory(dir=options.build) as disk:
        in_memory = [make_file(Path(memory) / name, 16) for name in ("a", "b")]
        on_disk = [make_file(Path(disk) / "a", 256)]
        for workload in (w for w in WORKLOADS if options.only in w.name):
            files = (on_disk if workload.on_disk else in_memory)[:workload.jobs]
            tools = ["iolab", *workload.targets, *["deferred"] * (workload.loop == "io_uring")]
            report(workload, targets.in_shuffled_turns(options.rounds, {
                tool: partial(take_turn, tool, workload, files, Path(memory) / "home", options)
                for tool in tools}))
    targets.finish()


if __name__ == "__main__":
    main()
