"""What sampling kernel stacks costs a job, in shuffled turns. docs/measuring.md gives the figures.

With --before, it also sets this build with stacks off against another build, such as a release.
"""
import argparse
import json
import os
import random
import statistics
import tempfile
from pathlib import Path

from speed import output_of

LEAST_RATIO = 0.97
WORKLOADS = {
    "user code": "--ioengine=null",
    "cached reads": "--rw=randread --invalidate=0",
    "sleeps": "--ioengine=null --thinktime={sleep}us",
    "io_uring": "--rw=randread --ioengine=io_uring --iodepth=32 --invalidate=0",
    "direct reads": "--rw=randread --direct=1",
}


def take_turn(build, flags, folder, options):
    command = [build / "iolab", "run", "--format=json", "--name=j", "--size=16m", "--time_based",
               f"--runtime={round(options.seconds * 1000)}ms", f"--dir={folder}",
               *flags.format(sleep=options.sleep).split()]
    [row] = json.loads(output_of(command, env={**os.environ, "IOLAB_HOME": f"{folder}/home"}))
    return row["iops"]


def spell_ratio(ours, theirs):
    """The median of the rounds' ratios, and a 95% bootstrap interval for it."""
    ratios = [a / b for a, b in zip(ours, theirs)]
    medians = sorted(statistics.median(random.choices(ratios, k=len(ratios))) for _ in range(2000))
    low, high = medians[50], medians[-50]
    verdict = "met" if low >= LEAST_RATIO else "MISSED" if high < LEAST_RATIO else "too noisy"
    return f"{statistics.median(ratios):.3f} ({low:.3f}-{high:.3f})  >= {LEAST_RATIO} {verdict}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=lambda path: Path(path).resolve(), default="build")
    parser.add_argument("--before", type=lambda path: Path(path).resolve())
    parser.add_argument("--rounds", type=int, default=25)
    parser.add_argument("--seconds", type=float, default=0.4)
    parser.add_argument("--sleep", type=int, default=5, help="of the job that sleeps, in us")
    parser.add_argument("--only", default="", help="the workloads whose names hold this")
    options = parser.parse_args()
    sides = {"on": (options.build, " --stacks=1"), "off": (options.build, "")}
    if options.before:
        sides["before"] = (options.before, "")
    with tempfile.TemporaryDirectory(dir=options.build) as folder:
        for name in (name for name in WORKLOADS if options.only in name):
            rates = {side: [] for side in sides}
            for _ in range(options.rounds):
                for side, (build, flags) in random.sample(list(sides.items()), len(sides)):
                    rates[side].append(take_turn(build, WORKLOADS[name] + flags, folder, options))
            for side, other in zip(sides, list(sides)[1:]):
                print(f"{name:13}{statistics.median(rates[other]):10.3g}/s {side:>4} / {other:7}"
                      f"{spell_ratio(rates[side], rates[other])}", flush=True)


if __name__ == "__main__":
    main()
