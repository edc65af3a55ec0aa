"""Made-up files of fio's, which give the analysis inputs whose truth is known."""
import json
import math
import random

from scipy import stats

RUNTIME_MS = 1000


def typical(values):
    """The trimmed geometric mean, by SciPy."""
    return math.exp(stats.trim_mean([math.log(value) for value in values], 0.2))


def entry(name, iops, options=None, host=None):
    ops = round(iops)
    return {"jobname": name, "groupid": 0, "error": 0, "job options": options or {},
            **({"hostname": host, "port": 8765} if host else {}),
            "read": {"total_ios": ops, "io_bytes": ops * 4096, "runtime": RUNTIME_MS,
                     "lat_ns": {"max": 10**7, "mean": 1e9 / iops}}}


class Forge:
    def __init__(self, lab):
        self.lab, self.clock, self.random = lab, 1700000000, random.Random(1)

    def around(self, mean, count=8, noise=0.01):
        return [round(mean * 1e5 * math.exp(self.random.gauss(0, noise))) for _ in range(count)]

    def file(self, entries):
        self.clock += 3600
        key = "client_stats" if "hostname" in entries[0] else "jobs"
        return self.lab.write(f"{self.clock}.json", json.dumps(
            {"fio version": "fio-3.33", "timestamp": self.clock, key: entries}))

    def run(self, flags="", **jobs):
        """Imports one run, given each job's IOPS round by round."""
        files = [self.file([entry(name, iops) for name, iops in zip(jobs, values)])
                 for values in zip(*jobs.values())]
        self.lab.iolab(f"import {flags}", *files)

    def sweep(self, machines):
        """Imports one run, given for each machine the IOPS with 4k blocks and with 8k."""
        self.lab.iolab("import", *(
            self.file([entry("a", iops, {"bs": size}, host) for host,
                       iops in zip(machines, values)])
            for level, size in enumerate(("4k", "8k"))
            for values in zip(*(levels[level] for levels in machines.values()))))

    def facts(self, **facts):
        """Gives the latest run's machines facts, as an agent would have."""
        for name, value in facts.items():
            self.lab.sql("INSERT INTO fact SELECT id, '', ?, ? FROM boot "
                         "WHERE run_id = (SELECT max(id) FROM run)", name, value)
