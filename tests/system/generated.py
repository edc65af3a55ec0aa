"""Small jobs, drawn from a seed, over every option that iolab's table shares with fio."""
import os
import random
from dataclasses import dataclass, field

from rig import KIB

QUEUED = ("libaio", "io_uring", "posixaio")
# These are set beside fio, or held to known answers, in test_programs, _workloads and _qualifying.
TESTED_APART = """program arguments grace_time read_iolog replay_redirect replay_no_stall
    replay_time_scale latency_target latency_window latency_percentile create_only verify_only
    filename_format numa_cpu_nodes steadystate_check_interval""".split()


@dataclass
class Plan:
    jobs: list = field(default_factory=list)  # each is a dict of options, with its name
    existing: dict = field(default_factory=dict)  # the sizes of files that are there beforehand

    def flags(self):
        """fio has --readonly only as a bare switch."""
        return [f"--{name}" if name == "readonly" else f"--{name}={value}"
                for job in self.jobs for name, value in job.items()]

    def __str__(self):
        return " ".join(self.flags()) + (f" with {self.existing}" if self.existing else "")


def is_random(job):
    return job.get("rw", "").startswith("rand")


def is_mixed(job):
    return job.get("rw", "").startswith(("readwrite", "randrw"))


def writes(job):
    return is_mixed(job) or "write" in job.get("rw", "")


def is_direct(job):
    return job.get("direct") == 1 or job.get("buffered") == 0


def engine(job):
    return job.get("ioengine", "psync")


def depth(job):
    return job.get("iodepth", 1) if engine(job) in (*QUEUED, "null") else 1


class Draw:
    """One job in the making. Each method gives a value of the option of its name."""

    def __init__(self, rng, plan, choices):
        self.rng, self.plan, self.choices, self.job = rng, plan, choices, {}

    def pick(self, *values):
        return self.rng.choice(values)

    def whole_pages(self):
        return is_direct(self.job) or engine(self.job) == "mmap"

    def block(self):
        return self.pick("4k", "8k", "12k", "16k", *(
            () if self.whole_pages() else ("2k", "2300", "4KiB")))

    def amount(self, low, high):
        """In pages, and now and then in no whole number of anything."""
        odd = not self.whole_pages() and self.rng.random() < 0.15
        return self.rng.randint(low, high) * 4 * KIB + odd * self.rng.randint(1, 4000)

    def percent_or(self, amount):
        return f"{self.pick(10, 25, 50)}%" if self.rng.random() < 0.15 else amount

    def both_ways(self, value):
        return value() if self.rng.random() < 0.8 else f"{value()},{value()}"

    def bs(self):
        return self.both_ways(self.block) if self.rng.random() < 0.9 else "4k-8k"

    def steadystate(self):
        self.job["steadystate_duration"] = "100"
        return self.pick("iops:1%", "bw_slope:4k")

    def rw(self):
        pattern = self.pick(*(rw for rw in self.choices["rw"] if "trim" not in rw))  # needs a disk
        if self.rng.random() < 0.85:
            return pattern
        return f"{pattern}:" + (self.pick("2", "5") if pattern.startswith("rand")
                                else self.pick("4k", "16k", "-8k", "-32k"))

    def filename(self):
        names = self.rng.sample(["a.data", "b.data", "c.data"], self.pick(1, 1, 1, 2, 3))
        if len(self.plan.jobs) == 0 and self.rng.random() < 0.7:
            self.plan.existing = {name: self.pick(256 * KIB, self.amount(48, 96)) for name in names}
        return ":".join(names)

    def size(self):
        if self.plan.existing and "filename" in self.job or "filesize" in self.job:
            return self.pick(self.amount(16, 40), f"{self.pick(50, 75, 100)}%")
        return self.pick(128 * KIB, 192 * KIB, self.amount(16, 48))

    def filesize(self):
        return self.pick(self.amount(24, 48), self.amount(24, 48), "96k-160k")

    def random_distribution(self):
        kind = self.pick(*self.choices["random_distribution"])
        if kind in ("zipf", "normal", "pareto"):  # fio seeds these by the path, unless given a seed
            self.job["randseed"] = self.rng.randrange(1000)
        return kind + self.pick(*{"zipf": (":0.8", ":1.2"), "normal": ("", ":20"), "random": ("",),
                                  "pareto": (":0.2", ":0.7"),
                                  "zoned": (":80/20:20/80", ":60/10:30/40:10/50")}[kind])

    def file_service_type(self):
        kind = choice("file_service_type", "lockstep")(self)
        return kind + (self.pick("", ":3") if kind != "sequential" else "")

    def time_based(self):
        self.job["runtime"] = "30ms"
        return 1

    def cpus_allowed(self):
        return ",".join(map(str, sorted(os.sched_getaffinity(0))[:self.pick(1, 2, 2, 3)]))


def switch(draw):
    return draw.pick(0, 1, 1)


def one_of(*values):
    return lambda draw: draw.pick(*values)


def choice(option, *but):
    """Its values come from the table too, so a new one is tried at once."""
    return lambda draw: draw.pick(*(value for value in draw.choices[option] if value not in but))


def always(job):
    return True


def lacks(*options):
    return lambda job: not any(option in job for option in options)


def has(option):
    return lambda job: option in job


def has_depth(job):
    return depth(job) > 1


def has_files(job):
    return engine(job) != "null"


def has_own_data(job):
    return writes(job) and not {"verify", "verify_pattern", "zero_buffers"} & job.keys()


def writes_by_calls(job):
    return writes(job) and engine(job) not in ("null", "mmap")


def has_priorities(job):
    return "cmdprio_percentage" in job or "cmdprio_bssplit" in job


def is_native(job):
    return engine(job) in ("libaio", "io_uring")


def uses_io_uring(job):
    return engine(job) == "io_uring"


# In the order that they are drawn: an option's chance, the jobs that may get it, and its values.
OPTIONS = {
    "name": (1, always, lambda draw: f"j{len(draw.plan.jobs)}"),
    "description": (0.1, always, one_of("why")),
    "stonewall": (0.5, lambda job: job["name"] != "j0", one_of(1)),
    "ioengine": (0.8, always, choice("ioengine", "exec", "filecreate", "filestat", "filedelete")),
    "rw": (0.95, always, Draw.rw),
    "direct": (0.15, has_files, switch),
    "buffered": (0.05, lacks("direct"), switch),
    "rwmixread": (0.4, is_mixed, one_of(0, 30, 70, 90, 100)),
    "rwmixwrite": (0.3, lambda job: is_mixed(job) and "rwmixread" not in job, one_of(20, 60)),
    "bs": (0.5, always, Draw.bs),
    "bsrange": (0.2, lacks("bs"), lambda draw: draw.both_ways(
        lambda: draw.pick("4k-16k", "4k-12k", "8k-16k"))),
    "bssplit": (0.2, lacks("bs", "bsrange"), lambda draw: draw.both_ways(
        lambda: draw.pick("4k/60:8k/30:16k/10", "4k/:8k/:12k/", "16k/50:8k/50"))),
    "blockalign": (0.1, is_random, one_of("4k", "8k", "16k", "4k,8k")),
    "random_distribution": (0.25, is_random, Draw.random_distribution),
    "norandommap": (0.3, is_random, switch),
    "randseed": (0.1, lacks("randseed"), lambda draw: draw.rng.randrange(1 << 40)),
    "randrepeat": (0.08, always, switch),
    "filename": (0.4, has_files, Draw.filename),
    "directory": (0.1, lacks("filename"), one_of("one", "one:two")),
    "nrfiles": (0.25, lacks("filename"), one_of(2, 3)),
    "file_service_type": (0.5, lambda job: "nrfiles" in job or ":" in job.get("filename", ""),
                          Draw.file_service_type),
    "filesize": (0.15, always, Draw.filesize),
    "size": (0.5, always, Draw.size),
    "io_size": (0.15, always, lambda draw: draw.percent_or(draw.amount(4, 128))),
    "number_ios": (0.1, always, lambda draw: draw.rng.randint(1, 60)),
    "offset": (0.15, always, lambda draw: draw.percent_or(draw.amount(1, 8))),
    "numjobs": (0.2, always, one_of(2, 3)),
    "offset_increment": (0.4, has("numjobs"), lambda draw: draw.percent_or(draw.amount(1, 8))),
    "exitall": (0.03, always, one_of(1)),
    "loops": (0.2, always, one_of(2, 3, 4)),
    "time_based": (0.12, always, Draw.time_based),
    "runtime": (0.05, lacks("runtime"), one_of("100")),
    "ramp_time": (0.07, always, lambda draw: "10ms" if "time_based" in draw.job else "100"),
    "startdelay": (0.03, always, one_of("5ms", "1ms-9ms")),
    "sync": (0.05, always, choice("sync")),
    "invalidate": (0.1, always, switch),
    "fadvise_hint": (0.1, always, choice("fadvise_hint")),
    "fallocate": (0.15, always, choice("fallocate")),
    "overwrite": (0.15, always, switch),
    "create_fsync": (0.08, always, switch),
    "allow_file_create": (0.03, always, switch),
    "unlink": (0.05, lacks("filename"), switch),
    "readonly": (0.05, lambda job: not writes(job) and "filename" in job, one_of(1)),
    "fsync": (0.2, writes, one_of(1, 3, 8)),
    "fdatasync": (0.15, writes, one_of(1, 2, 8)),
    "end_fsync": (0.2, writes, switch),
    "iodepth": (0.7, lambda job: engine(job) in (*QUEUED, "null"), one_of(2, 4, 8, 32)),
    "iodepth_batch": (0.3, has_depth, one_of(0, 2, 3, 64)),
    "iodepth_batch_complete_min": (0.25, has_depth, one_of(0, 1, 2, 4)),
    "iodepth_batch_complete_max": (0.25, has_depth, one_of(4, 8)),
    "fixedbufs": (0.2, uses_io_uring, switch),
    "registerfiles": (0.2, uses_io_uring, switch),
    "sqthread_poll": (0.05, uses_io_uring, switch),
    "rate": (0.04, always, one_of("20m", "10m,30m")),
    "rate_iops": (0.04, lacks("rate"), one_of("5000", "4000,8000")),
    "rate_process": (0.4, lambda job: "rate" in job or "rate_iops" in job, choice("rate_process")),
    "thinktime": (0.08, always, one_of(50, 200)),
    "thinktime_blocks": (0.7, has("thinktime"), one_of(1, 3, 10)),
    "cpus_allowed": (0.12, always, Draw.cpus_allowed),
    "cpumask": (0.02, lacks("cpus_allowed"), one_of(hex(1 << min(os.sched_getaffinity(0))))),
    "cpus_allowed_policy": (0.7, has("cpus_allowed"), choice("cpus_allowed_policy")),
    # fio has no thp, and mmaphuge needs pages that the machine's owner has reserved.
    "iomem": (0.05, always, choice("iomem", "thp", "mmaphuge")),
    "verify": (0.12, lambda job: writes(job) and has_files(job), choice("verify", "pattern")),
    "do_verify": (0.03, always, switch),
    "zero_buffers": (0.05, lacks("verify"), switch),
    "refill_buffers": (0.05, lacks("verify"), switch),
    "scramble_buffers": (0.05, always, switch),
    "kb_base": (0.03, lambda job: job["name"] == "j0", one_of(1024, 1000)),
    "bs_unaligned": (0.1, lambda job: "bsrange" in job and not is_direct(job), switch),
    "percentage_random": (0.15, is_random, one_of(0, 30, 80, "50,100")),
    "random_generator": (0.05, is_random, one_of("tausworthe", "lfsr")),
    "allrandrepeat": (0.05, always, switch),
    "openfiles": (0.1, lambda job: "nrfiles" in job and writes_by_calls(job), one_of(1, 2)),
    "create_on_open": (0.04, lambda job: writes_by_calls(job) and not is_mixed(job), switch),
    "fsync_on_close": (0.04, writes_by_calls, switch),
    "sync_file_range": (0.03, writes_by_calls, one_of("write:4", "wait_before,write:1")),
    "continue_on_error": (0.03, always, choice("continue_on_error")),
    "ignore_error": (0.02, always, one_of(",ENOSPC", "EIO,EIO")),
    "hipri": (0.3, lambda job: engine(job) == "pvsync2", switch),
    "nowait": (0.05, is_native, one_of(0)),
    "force_async": (0.1, uses_io_uring, one_of(1, 3)),
    "sqthread_poll_cpu": (0.5, has("sqthread_poll"), lambda draw: min(os.sched_getaffinity(0))),
    "userspace_reap": (0.03, lambda job: engine(job) == "libaio", one_of(0)),
    "nice": (0.03, always, one_of(19)),
    "prioclass": (0.03, always, one_of(2, 3)),
    "prio": (0.5, has("prioclass"), one_of(0, 7)),
    "cmdprio_percentage": (0.05, is_native, one_of(50)),
    "cmdprio_bssplit": (0.05, lambda job: is_native(job) and not has_priorities(job),
                        one_of("4k/50")),
    "cmdprio_class": (1, has_priorities, one_of(2, 3)),
    "cmdprio": (0.5, has_priorities, one_of(1)),
    "numa_mem_policy": (0.02, always, one_of("bind:0", "local")),
    "rate_min": (0.02, always, one_of(1)),
    "rate_iops_min": (0.02, always, one_of(1)),
    "rate_cycle": (0.5, has("rate_min"), one_of(100000)),
    "steadystate": (0.02, always, Draw.steadystate),
    "steadystate_duration": (0, always, None),
    "steadystate_ramp_time": (0.5, has("steadystate"), one_of(1)),
    "verify_pattern": (0.15, has("verify"), one_of("0xaa55")),
    "verify_interval": (0.1, lambda job: "verify" in job and "bs" not in job, one_of(1024)),
    "verify_backlog": (0.15, has("verify"), one_of(1, 8)),
    "verify_backlog_batch": (0.5, has("verify_backlog"), one_of(1)),
    "buffer_pattern": (0.04, has_own_data, one_of("0xdeadbeef", '"abc"-12')),
    "buffer_compress_percentage": (0.04, has_own_data, one_of(30, 40)),
    "buffer_compress_chunk": (0.5, has("buffer_compress_percentage"), one_of(512)),
    "dedupe_percentage": (0.04, has_own_data, one_of(50)),
    "dedupe_mode": (0.7, has("dedupe_percentage"), choice("dedupe_mode")),
    "dedupe_working_set_percentage": (0.7, has("dedupe_mode"), one_of(10)),
    "dedupe_global": (0.3, lambda job: job.get("dedupe_mode") == "working_set", one_of(0)),
}


def shared_options(table):
    """From `iolab options --format json`: the choices of each option that fio has too."""
    return {row["option"]: row["values"].split(", ") for row in table
            if not row["note"].endswith("Not in fio.") and row["option"] not in TESTED_APART}


def draw_job(rng, plan, choices, richness):
    draw = Draw(rng, plan, choices)
    for option, (chance, applies, value) in OPTIONS.items():
        if applies(draw.job) and rng.random() < (chance if chance >= 0.7 else chance * richness):
            draw.job[option] = value(draw)
    names = draw.job.get("filename", "").split(":")
    if not {"size", "filesize"} & draw.job.keys() and not set(names) <= plan.existing.keys():
        draw.job["size"] = draw.amount(16, 48)
    return draw.job


def generate(seed, choices):
    rng, plan = random.Random(seed), Plan()
    for _ in range(rng.choice((1, 1, 1, 1, 2, 2, 3))):
        plan.jobs.append(draw_job(rng, plan, choices, richness=rng.choice((0.5, 1, 1.5))))
    if len(plan.jobs) > 1 or plan.existing:
        plan.jobs[0].pop("kb_base", None)  # in iolab it is for a whole plan
        for job in plan.jobs:
            job.pop("steadystate", None)  # and in fio this is
    # fio tries for ever to open a file that it chose at random and readonly kept it from making.
    if any("random" in job.get("file_service_type", "") for job in plan.jobs):
        for job in plan.jobs:
            job.pop("readonly", None)
    return plan
