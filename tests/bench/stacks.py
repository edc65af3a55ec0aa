"""What sampling kernel stacks costs a job, in shuffled turns. docs/measuring.md gives the figures.

With --before, it instead sets this build against an earlier one, both with no stacks.
"""
import json
import os
import random
import statistics
import tempfile
from pathlib import Path

import targets

from speed import output_of

LEAST_RATIO = 0.97
WORKLOADS = {
    "user code": "--ioengine=null",
    "cached reads": "--rw=randread --invalidate=0",
    "sleeps": "--ioengine=null --thinktime={sleep}us",
    "io_uring": "--rw=randread --ioengine=io_uring --iodepth=32 --invalidate=0",
    "direct reads": "--rw=randread --direct=1",
}


def run(build, flags, folder, options):
    """The rates of its trials, in the order of their variants and then of their rounds."""
    env = {**os.environ, "IOLAB_HOME": tempfile.mkdtemp(dir=folder)}
    output_of([build / "iolab", "run", "--name=j", "--size=16m", "--time_based", f"--dir={folder}",
               f"--runtime={round(options.seconds * 1000)}ms",
               *flags.format(sleep=options.sleep).split()], env=env)
    return [row["iops"] for row in json.loads(output_of(
        [build / "iolab", "sql", "--format=json",
         "SELECT iops FROM results ORDER BY variant, round"], env=env))]


def measure(flags, folder, options):
    """The rates of the baseline, and of the other side. iolab shuffles a sweep's turns itself."""
    if not options.before:
        rates = run(options.build, f"{flags} --vary stacks=0,1 --repeat={options.rounds}", folder,
                    options)
        assert len(rates) == 2 * options.rounds, "some trials gave no result; run it as root"
        return rates[:options.rounds], rates[options.rounds:]
    sides = [(options.before, []), (options.build, [])]
    for _ in range(options.rounds):
        for build, rates in random.sample(sides, len(sides)):
            rates += run(build, flags, folder, options)
    return [rates for _, rates in sides]


def spell_ratio(ours, theirs):
    """The median of the rounds' ratios, and a 95% bootstrap interval for it."""
    ratios = [a / b for a, b in zip(ours, theirs)]
    medians = sorted(statistics.median(random.choices(ratios, k=len(ratios))) for _ in range(2000))
    low, high = medians[50], medians[-50]
    verdict = "too noisy" if low < LEAST_RATIO <= high else targets.verdict(low >= LEAST_RATIO)
    return f"{statistics.median(ratios):.3f} ({low:.3f}-{high:.3f})  >= {LEAST_RATIO} {verdict}"


def main():
    parser = targets.parser(__doc__, rounds=60)
    parser.add_argument("--before", type=lambda path: Path(path).resolve())
    parser.add_argument("--seconds", type=float, default=0.2)
    parser.add_argument("--sleep", type=int, default=4, help="of the job that sleeps, in us")
    parser.add_argument("--only", default="", help="the workloads whose names hold this")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.build) as folder:
        for name in (name for name in WORKLOADS if options.only in name):
            baseline, rates = measure(WORKLOADS[name], folder, options)
            print(f"{name:13}{statistics.median(baseline):10.3g}/s  {spell_ratio(rates, baseline)}",
                  flush=True)
    targets.finish()


if __name__ == "__main__":
    main()
