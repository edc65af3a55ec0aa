#!/usr/bin/python3
"""Engines and data patterns beside fio, in shuffled turns. iolab must be ahead in each."""
import json
import os
import statistics
import subprocess
import tempfile
from functools import partial

import targets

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
    options = targets.parser(__doc__, rounds=5).parse_args()
    for name, flags in WORKLOADS.items():
        turns = targets.in_shuffled_turns(options.rounds, {
            tool: partial(rate_of, tool, flags, options.build) for tool in ("iolab", "fio")})
        ratio, text = targets.ratio(turns["iolab"], turns["fio"])
        print(f"{name:12} {statistics.median(turns['iolab']) / 1000:9.0f} k/s, {text} times fio",
              targets.verdict(ratio > 1), flush=True)
    targets.finish()


if __name__ == "__main__":
    main()
