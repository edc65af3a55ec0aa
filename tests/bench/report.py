"""Times how long a report of 100,000 trials takes to open in Chromium, beside an empty page.

docs/speed.md gives the method. It fails if a median is 3 s or more.
"""
import random
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import targets

TRIALS, LIMIT = 100000, 3
# For each, its machines and its cases. The rounds make up the rest.
SHAPES = {"1 machine, 2 cases": (1, 2), "12 machines, 24 cases": (12, 24),
          "100 machines, 50 cases": (100, 50), "1,000 machines, 20 cases": (1000, 20),
          "1,000 machines, 100 cases": (1000, 100)}
PEER = "an empty page"
# The second frame begins only once the first has been drawn.
AWAIT_PAINT = "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))"


def spell_row(trial, machines, cases):
    machine, case = trial % machines, trial // machines % cases
    iops = 1e4 * (1 + case / 4) * random.lognormvariate(0, 0.05)
    return (f"m{machine},{4 << case % 2}k,{1 + case // 2},{iops:.2f},{iops * 4096:.0f},"
            f"{1e9 / iops:.0f},{random.uniform(3e9, 6e9) / iops:.0f},{random.gauss(9e3, 99):.1f}\n")


def write_report(iolab, directory, machines, cases):
    """Returns its path, and the seconds that it took to write."""
    table = directory / f"{machines}-{cases}.csv"
    page, database = table.with_suffix(".html"), f"--db={table.with_suffix('.db')}"
    table.write_text("machine,bs,depth,iops,bytes_per_s,lat_p50_ns,lat_p99_ns,cpu_ns_per_op\n" +
                     "".join(spell_row(trial, machines, cases) for trial in range(TRIALS)))
    options = {"env": {"IOLAB_HOME": str(directory)}, "check": True, "capture_output": True}
    subprocess.run([iolab, "import", table, database], **options)
    began = time.monotonic()
    subprocess.run([iolab, "report", "-o", page, database], **options)
    return page, time.monotonic() - began


def time_opening(browser, page):
    began = time.monotonic()
    browser.open(page)
    browser.driver.execute_async_script(AWAIT_PAINT)
    return time.monotonic() - began


def main():
    sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "system"))
    from browser import Browser

    options = targets.parser(__doc__, rounds=5).parse_args()
    with tempfile.TemporaryDirectory(dir="/var/tmp") as name, closing(Browser()) as browser:
        pages = {shape: write_report(options.build / "iolab", Path(name), *counts)
                 for shape, counts in SHAPES.items()}
        pages[PEER] = Path(name, "empty.html"), 0
        pages[PEER][0].write_text("<!doctype html><title>empty</title><p>Nothing.")
        turns = {shape: [] for shape in pages}
        for _ in range(options.rounds):
            for shape in random.sample(list(pages), len(pages)):
                turns[shape].append(time_opening(browser, pages[shape][0]))
                assert shape == PEER or browser.points("trials", "trials")
        print(f"{f'{TRIALS:,} trials':26}    MB  writing  opening  slowest  under {LIMIT} s")
        medians = {shape: statistics.median(own) for shape, own in turns.items()}
        for shape, (page, writing) in pages.items():
            verdict = "" if shape == PEER else targets.verdict(medians[shape] < LIMIT)
            print(f"{shape:26}{page.stat().st_size / 1e6:6.1f}{writing:7.2f} s"
                  f"{medians[shape]:7.2f} s{max(turns[shape]):7.2f} s  {verdict}")
    targets.finish()


if __name__ == "__main__":
    main()
