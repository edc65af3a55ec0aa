"""Compares iolab's cost with fio's and with a bare loop's, in shuffled turns.

docs/speed.md gives the method.
"""
import argparse
import json
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

TUNING = ["--norandommap", "--iodepth_batch=32", "--iodepth_batch_complete_min=1",
          "--iodepth_batch_complete_max=32"]
QUEUED = "--rw=randread --direct=1 --iodepth=32 --ioengine="
MAPPED = "--ioengine=mmap --rw=randread"


@dataclass
class Workload:
    name: str
    floor: str
    flags: str
    targets: dict  # the least speed, or with on_disk the most CPU, as a ratio to each peer's
    jobs: int = 1
    on_disk: bool = False


WORKLOADS = [
    Workload("libaio", "libaio", QUEUED + "libaio", {"floor": 0.9, "fio": 3, "tuned fio": 1.25}),
    Workload("mmap", "mmap", MAPPED, {"floor": 0.7, "fio": 2.3}),
    Workload("mmap fill", "fill", "--ioengine=mmap --rw=write --bs=1m --map_op=fill",
             {"floor": 0.95}),
    Workload("libaio, 2 jobs", "libaio", QUEUED + "libaio", {"floor": 0.9}, jobs=2),
    Workload("mmap, 2 jobs", "mmap", MAPPED, {"floor": None}, jobs=2),
    Workload("libaio, disk", "libaio", QUEUED + "libaio",
             {"floor": None, "fio": None, "tuned fio": 1}, on_disk=True),
    Workload("io_uring, disk", "io_uring", QUEUED + "io_uring",
             {"floor": None, "fio": None, "tuned fio": 1}, on_disk=True),
]


def output_of(command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
    return done.stdout


def job_flags(workload, files, seconds):
    # invalidate=0, or fio would drop the mapping's pages on every pass over the file.
    flags = [*workload.flags.split(), "--time_based", f"--runtime={round(seconds * 1000)}ms",
             "--invalidate=0"]
    return flags + [flag for file in files for flag in (f"--name={file.name}",
                                                        f"--filename={file}")]


def run_floor(build, workload, files, seconds):
    loops = [subprocess.Popen([build / "floor", workload.floor, file, str(seconds)],
                              stdout=subprocess.PIPE, text=True) for file in files]
    figures = [[float(word) for word in loop.communicate()[0].split()] for loop in loops]
    return [(ops, took, cpu) for ops, took, cpu in figures]


def run_fio(flags):
    text = output_of(["fio", "--output-format=json", *flags])
    return [(job["read"]["total_ios"], job["read"]["runtime"] / 1000,
             (job["usr_cpu"] + job["sys_cpu"]) / 100 * job["job_runtime"] / 1000)
            for job in json.loads(text[text.index("{"):])["jobs"]]


def run_iolab(build, flags, home):
    rows = json.loads(output_of([build / "iolab", "run", "--format=json", "--destroy-data", *flags],
                                env={**os.environ, "IOLAB_HOME": str(home)}))
    return [(row["ops"], row["duration_ns"] / 1e9, row["cpu_ns_per_op"] * row["ops"] / 1e9)
            for row in rows]


def cpu_of_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def take_turn(tool, workload, files, home, options):
    """Operations a second; and CPU seconds for each, by its own account and of all processes."""
    flags = job_flags(workload, files, options.seconds)
    before = cpu_of_children()
    if tool == "floor":
        jobs = run_floor(options.build, workload, files, options.seconds)
    elif tool == "iolab":
        jobs = run_iolab(options.build, flags, home)
    else:
        jobs = run_fio((TUNING if tool == "tuned fio" else []) + flags)
    total = sum(ops for ops, _, _ in jobs)
    return {"rate": sum(ops / took for ops, took, _ in jobs),
            "cpu": sum(cpu for _, _, cpu in jobs) / total,
            "all cpu": (cpu_of_children() - before) / total}


def report(workload, turns):
    """Prints a line for each peer, and returns how many targets were missed."""
    missed = 0
    for figure in ("cpu", "all cpu") if workload.on_disk else ("rate",):
        for peer, target in workload.targets.items():
            own, theirs = ([turn[figure] for turn in turns[tool]] for tool in ("iolab", peer))
            ratios = [a / b for a, b in zip(own, theirs)]
            ratio = statistics.median(ratios)
            scale, unit = (1e6, "us") if workload.on_disk else (1e-6, "M/s")
            verdict = ""
            if target and figure != "all cpu":
                holds = ratio <= target if workload.on_disk else ratio >= target
                missed += not holds
                verdict = f"{'<=' if workload.on_disk else '>='} {target} " \
                          f"{'met' if holds else 'MISSED'}"
            print(f"{workload.name:15} {figure:8} {peer:10}"
                  f"{statistics.median(own) * scale:8.3g} {statistics.median(theirs) * scale:7.3g} "
                  f"{unit:4}{ratio:6.2f} ({min(ratios):.2f}-{max(ratios):.2f})  {verdict}",
                  flush=True)
    return missed


def make_file(path, mebibytes):
    with open(path, "wb") as file:
        for _ in range(mebibytes):
            file.write(os.urandom(1 << 20))
        os.fsync(file.fileno())
    return path


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=lambda path: Path(path).resolve(), default="build")
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--seconds", type=float, default=1.5)
    parser.add_argument("--only", default="", help="the workloads whose names hold this")
    options = parser.parse_args()
    missed = 0
    print(f"{'workload':15} {'figure':8} {'peer':10}{'iolab':>8} {'peer':>7}      "
          "ratio (range)      target")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as memory, \
            tempfile.TemporaryDirectory(dir=options.build) as disk:
        in_memory = [make_file(Path(memory) / name, 16) for name in ("a", "b")]
        on_disk = [make_file(Path(disk) / "a", 256)]
        for workload in (w for w in WORKLOADS if options.only in w.name):
            files = (on_disk if workload.on_disk else in_memory)[:workload.jobs]
            turns = {tool: [] for tool in ("iolab", *workload.targets)}
            for _ in range(options.rounds):
                for tool in random.sample(list(turns), len(turns)):
                    turns[tool].append(take_turn(tool, workload, files, Path(memory) / "home",
                                                 options))
            missed += report(workload, turns)
    print(f"{missed} targets missed")


if __name__ == "__main__":
    main()
