#!/usr/bin/python3
"""Engines and data patterns beside fio, in shuffled turns. iolab must be ahead in each."""
import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

WRITING = "--rw=randwrite --bs=64k --size=16m --overwrite=1 --invalidate=0 --loops=100"
FILES = "--nrfiles=3000 --filesize=4k --openfiles=1"
WORKLOADS = {
    "pvsync2": "--ioengine=pvsync2 --rw=randread --size=16m --invalidate=0 --loops=50",
    "filecreate": f"--ioengine=filecreate {FILES} --create_on_open=1 --fallocate=none",
    "filestat": f"--ioengine=filestat {FILES}",
    "filedelete": f"--ioengine=filedelete {FILES}",
    "small files": f"--rw=write {FILES} --create_on_open=1 --fallocate=none",
    "pattern": f"{WRITING} --buffer_pattern=0xdeadbeef",
    "compress": f"{WRITING} --buffer_compress_percentage=50",
    "dedupe": f"{WRITING} --dedupe_percentage=50 --refill_buffers=1",
    "pareto": "--ioengine=null --rw=randread --size=4g --random_distribution=pareto:0.2",
}


def rate_of(tool, flags, build):
    """Operations a second, in a directory in memory."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as directory:
        command = ["fio", "--output-format=json"] if tool == "fio" else \
            [build / "iolab", "run", "--format=json"]
        text = subprocess.run([*command, "--name=j", *flags.split()], cwd=directory, text=True,
                              capture_output=True, check=True, timeout=300,
                              env={**os.environ, "IOLAB_HOME": f"{directory}/home"}).stdout
    if tool == "iolab":
        return json.loads(text)[0]["iops"]
    [job] = json.loads(text[text.index("{"):])["jobs"]
    return job["read"]["iops"] + job["write"]["iops"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=lambda path: Path(path).resolve(), default="build")
    parser.add_argument("--rounds", type=int, default=5)
    options, missed = parser.parse_args(), 0
    for name, flags in WORKLOADS.items():
        turns = [{tool: rate_of(tool, flags, options.build)
                  for tool in random.sample(["iolab", "fio"], 2)} for _ in range(options.rounds)]
        ratios = [turn["iolab"] / turn["fio"] for turn in turns]
        missed += statistics.median(ratios) <= 1
        print(f"{name:12} {statistics.median(turn['iolab'] for turn in turns) / 1000:9.0f} k/s, "
              f"{statistics.median(ratios):5.2f} times fio ({min(ratios):.2f}-{max(ratios):.2f})",
              "met" if statistics.median(ratios) > 1 else "MISSED", flush=True)
    sys.exit(missed > 0)


if __name__ == "__main__":
    main()
