"""What a trial costs besides its work: beside the first release, and as a fleet grows.

docs/speed.md gives the method.
"""
import os
import sqlite3
import statistics
import subprocess
import tempfile
import time
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import targets

TINY = "--name=tiny --ioengine=null --size=4k"
MIXED = "--rw=randrw --fdatasync=32"
STORED = {"direct reads": "--rw=randread --direct=1 --ioengine=libaio --iodepth=32 --name=a",
          "reads, writes and syncs": f"{MIXED} --name=a",
          "four such jobs": f"{MIXED} --name=a --name=b --name=c --name=d"}


def run(build, directory, flags):
    """Seconds; and the CPU seconds and peak megabytes of the controller, without its agents."""
    home, began, peak = Path(directory, build.name), time.monotonic(), 0
    (home / "results.db").unlink(missing_ok=True)
    process = subprocess.Popen([build / "iolab", "run", *flags.split()], cwd=directory,
                               env={**os.environ, "IOLAB_HOME": str(home)},
                               stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while "--local" in flags and not os.waitid(os.P_PID, process.pid,
                                               os.WEXITED | os.WNOWAIT | os.WNOHANG):
        with suppress(IndexError):
            status = Path(f"/proc/{process.pid}/status").read_text()
            peak = int(status.split("VmHWM:")[1].split()[0])
        time.sleep(0.05)
    os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
    seconds = time.monotonic() - began
    ticks = sum(map(int, Path(f"/proc/{process.pid}/stat").read_text().split()[13:15]))
    assert process.wait() == 0, f"{build}/iolab run {flags} failed"
    return seconds, ticks / os.sysconf("SC_CLK_TCK"), peak * 1024 / 1e6


def gap(build, directory, plan):
    """The time that each further trial adds to a run."""
    few, many = (run(build, directory, f"{plan} --repeat={count}")[0] for count in (10, 110))
    return (many - few) / 100


def beside_the_release(name, rounds, builds, measure, unit):
    turns = targets.in_shuffled_turns(rounds, {build: partial(measure, build) for build in builds})
    own, released = (turns[build] for build in builds)
    ratio, text = targets.ratio(released, own)
    print(f"{name}: {unit(statistics.median(own))}; the release, "
          f"{unit(statistics.median(released))}, {text} times as long ",
          targets.verdict(ratio >= 2), flush=True)


def growth(rounds, build, directory):
    turns = targets.in_shuffled_turns(rounds, {
        count: partial(run, build, directory, f"{TINY} --repeat=3 --local={count}")
        for count in (400, 4096)})
    few, many = ([cpu / count / 3 for _, cpu, _ in turns[count]] for count in turns)
    ratio, text = targets.ratio(many, few)
    megabytes = {count: max(peak for _, _, peak in turns[count]) for count in turns}
    print(f"4,096 agents: {statistics.median(took for took, _, _ in turns[4096]):.0f} s, "
          f"{megabytes[4096]:.0f} MB ({megabytes[400]:.0f} MB for 400) ",
          targets.verdict(megabytes[4096] < 400))
    print(f"CPU for a trial: {statistics.median(many) * 1000:.2f} ms, {text} of that at 400 ",
          targets.verdict(ratio <= 1.2), flush=True)


def storage(name, builds, directory, plan):
    sizes = []
    for build in builds:
        run(build, directory, f"--size=64m --time_based --runtime=2 --repeat=10 {plan}")
        path = Path(directory, build.name, "results.db")
        with closing(sqlite3.connect(path)) as db:
            [(used,)] = db.execute("SELECT sum(pgsize) FROM dbstat")
            db.executescript("PRAGMA foreign_keys = ON; DELETE FROM trial; VACUUM")
            [(rest,)] = db.execute("SELECT sum(pgsize) FROM dbstat")
        sizes.append((used - rest) / 10 / 1000)
    print(f"a stored trial of 2 s, {name}: {sizes[0]:.1f} kB; the release, {sizes[1]:.1f} kB ",
          targets.verdict(sizes[0] < 15 * plan.count("--name")), flush=True)


def main():
    parser = targets.parser(__doc__, rounds=5)
    parser.add_argument("--only", default="gap thousand growth storage")
    options = parser.parse_args()
    builds = [options.build, options.build / "released/optimised"]
    with tempfile.TemporaryDirectory(dir=options.build) as directory:
        for name, plan in {"null": TINY, "64 KiB of a file": "--name=r --size=64k"}.items():
            if "gap" in options.only:
                beside_the_release(f"one more trial, {name}", options.rounds, builds,
                                   partial(gap, directory=directory, plan=plan),
                                   lambda seconds: f"{seconds * 1000:.1f} ms")
        if "thousand" in options.only:
            beside_the_release(
                "3 rounds on 1,000 agents", min(options.rounds, 3), builds,
                lambda build: run(build, directory, f"{TINY} --repeat=3 --local=1000")[0],
                lambda seconds: f"{seconds:.1f} s")
        if "growth" in options.only:
            growth(min(options.rounds, 3), options.build, directory)
        for name, plan in STORED.items():
            if "storage" in options.only:
                storage(name, builds, directory, plan)
    targets.finish()


if __name__ == "__main__":
    main()
