"""Times the commands that read results, on a database with a million of them.

docs/speed.md gives the method.
"""
import os
import random
import sqlite3
import statistics
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path

import targets

ROWS = 1000000
MACHINES, ROUNDS = 5, 10
PLAN = ["--name=r", "--size=256k", "--rw=randread", "--vary=bs=4k,8k,16k,32k,64k",
        "--vary=ioengine=psync,mmap", f"--repeat={ROUNDS}", f"--local={MACHINES}"]
ONE_CASE = ["--where=bs=4k", "--where=ioengine=mmap"]
COMMANDS = {"show": ["show"], "compare": ["compare"],
            "compare two runs": ["compare", "last~1", "last"],
            "history of a case": ["history", *ONE_CASE]}
# For each table, the columns that a copy of the run changes. A copy's ids are :n million higher.
SHIFT = "{} + :n * 1000000"
COPIES = {
    "run": {"id": "id + :n", "uuid": "uuid || :n",
            "started_at": "strftime('%Y-%m-%dT%H:%M:%fZ', started_at, :n || ' hours')"},
    "boot": {"id": SHIFT, "run_id": "run_id + :n"},
    "fact": {"boot": SHIFT},
    "run_case": {"id": SHIFT, "run_id": "run_id + :n"},
    "job": {"id": SHIFT, "case_id": SHIFT},
    "trial": {"id": SHIFT, "case_id": SHIFT, "boot": SHIFT},
    "result": {"trial_id": SHIFT, "duration_ns": "duration_ns * (1 + abs(random()) % 100 / 1e3)"},
}
DETAILS = {table: {"trial_id": SHIFT} for table in ("phase", "sample", "histogram", "counter")}


def copy_run(db, tables, copies):
    for table, changes in tables.items():
        names = [row[1] for row in db.execute(f"PRAGMA table_info({table})")]
        columns = ", ".join(changes.get(name, name).format(name) for name in names)
        db.execute(f"CREATE TEMP TABLE first AS SELECT * FROM {table}")
        db.executemany(f"INSERT INTO {table} SELECT {columns} FROM first",
                       ({"n": n} for n in copies))
        db.execute("DROP TABLE first")


def fill(iolab, directory):
    """One real run, copied until there are enough. Only the latest hundred have their details."""
    subprocess.run([iolab, "run", *PLAN], cwd=directory, check=True, capture_output=True)
    with closing(sqlite3.connect(directory / "results.db")) as db, db:
        runs = ROWS // db.execute("SELECT count(*) FROM results").fetchone()[0]
        copy_run(db, COPIES, range(1, runs))
        copy_run(db, DETAILS, range(runs - 100, runs))


def measure(command):
    """Seconds, and peak megabytes. The figure that wait gives would include this process's."""
    began = time.monotonic()
    done = subprocess.run(["/usr/bin/time", "-f%M", *command], stdout=subprocess.DEVNULL,
                          stderr=subprocess.PIPE, text=True, check=True)
    return time.monotonic() - began, int(done.stderr.split()[-1]) / 1000


def main():
    options = targets.parser(__doc__, rounds=5).parse_args()
    with tempfile.TemporaryDirectory(dir=options.build) as home:
        os.environ["IOLAB_HOME"] = home
        fill(options.build / "iolab", Path(home))
        commands = {name: [options.build / "iolab", *words] for name, words in COMMANDS.items()}
        commands["sqlite3 scan"] = ["sqlite3", f"{home}/results.db",
                                    "SELECT count(*), avg(iops) FROM results"]
        turns = {name: [] for name in commands}
        for _ in range(options.rounds):
            for name in random.sample(list(commands), len(commands)):
                turns[name].append(measure(commands[name]))
    print(f"{'a million results':20} seconds      MB  over a scan  1 s and 200 MB")
    for name, own in turns.items():
        seconds, megabytes = map(statistics.median, zip(*own))
        ratio = statistics.median(a[0] / b[0] for a, b in zip(own, turns["sqlite3 scan"]))
        verdict = targets.verdict(seconds < 1 and megabytes < 200) if name in COMMANDS else ""
        print(f"{name:20} {seconds:7.3f} {megabytes:7.0f} {ratio:12.2f}  {verdict}")
    targets.finish()


if __name__ == "__main__":
    main()
