"""The wording of each view for people, held by the files in tests/golden.

UPDATE_GOLDEN=1 rewrites them; read the diff. No figure or date in them is measured: they come from
tests/fixtures/v1, from forged imports, or from a stand-in agent. Lines of standard error begin with
"! ", and an exit code other than 0 comes last.
"""
import os
import re
import shutil

import pytest

import peer
from experiments import LOCKING, forge_csv, locking
from planted import FAULTING, PLAIN, RUNNABLE, SYNCING, THROTTLED, WRITE, plant, stall, sweep
from reports import entry
from rig import GIB, MIB, MS, SECOND, SOURCE, closed_port
from said import SIGNS, warned

GOLDEN = SOURCE / "tests/golden"
LATEST = "SELECT trial_id FROM trials WHERE run_id = (SELECT max(id) FROM run)"
PROGRESS = re.compile(r"\d+ (of \d+ )?(trials? done|answered)")  # how often depends on the clock


class Transcript:
    def __init__(self, lab):
        self.lab, self.parts = lab, []
        lab.env["LC_ALL"] = "C.UTF-8"
        self.masks = {re.escape(lab.iolab("--version").stdout.strip()): "iolab VERSION",
                      re.escape(f"{lab.dir}/"): "",
                      r"(?m)(  \(\d+ rounds?.*), .*s\)$": r"\1, TIME)"}

    def heading(self, text):
        self.parts.append(f"#### {text}\n")

    def add(self, *lines):
        """Runs each command, and returns the last."""
        for line in lines:
            done = self.lab.iolab(line, code=None)
            errors = [f"! {said}\n" for said in done.stderr.splitlines()
                      if not PROGRESS.match(said)]
            ending = f"[exit {done.returncode}]\n" if done.returncode else ""
            self.parts.append(f"$ iolab {line}\n{done.stdout}{''.join(errors)}{ending}")
        return done

    def check(self, name):
        text, path = "\n".join(self.parts), GOLDEN / f"{name}.txt"
        for pattern, mask in self.masks.items():
            text = re.sub(pattern, mask, text)
        if os.environ.get("UPDATE_GOLDEN") == "1":
            path.write_text(text, "utf-8")
        assert text == path.read_text("utf-8"), "if the change is meant, set UPDATE_GOLDEN=1"


@pytest.fixture
def views(lab):
    return Transcript(lab)


def as_iolabs(lab):
    """Makes the latest import a run of iolab's own, which may have counters, phases and stalls."""
    lab.sql("UPDATE run SET tool = 'iolab', schedule = 'together', seed = 1, "
            "command = 'iolab run ' || plan || '.fio' WHERE id = (SELECT max(id) FROM run)")


def set_counter(lab, name, value, variant="%"):
    lab.sql("INSERT OR IGNORE INTO counter_name (name) VALUES (?)", name)
    lab.sql("REPLACE INTO counter (trial_id, name, value) "
            "SELECT trial_id, (SELECT id FROM counter_name WHERE name = ?), ? "
            f"FROM ({LATEST} AND variant LIKE ?)", name, value, variant)


def test_the_first_releases_runs(lab, views):
    lab.home.mkdir(exist_ok=True)
    shutil.copyfile(SOURCE / "tests/fixtures/v1/results.db", lab.db)
    views.add("runs", "show 1", "show 2", "show 3", "show 4", "stalls 1", "stalls 2", "stalls 3",
              "compare 1", "compare 2", "compare 3 --by machine", "explain 1", "history")
    views.check("stored")


def test_markdown(lab, views):
    lab.home.mkdir(exist_ok=True)
    shutil.copyfile(SOURCE / "tests/fixtures/v1/results.db", lab.db)
    views.add(*(f"{line} --format markdown" for line in (
        "runs", "show 1", "stalls 1", "compare 1", "compare 3 --by machine", "explain 1",
        "history")))
    views.check("markdown")


def test_show_and_stalls(lab, forge, views):
    views.heading("A sweep on two machines, with stalls that recur")
    forge.sweep({"arm": (forge.around(1, 3), forge.around(0.8, 3)),
                 "x86": (forge.around(2, 3), forge.around(1.9, 3))})
    views.add("show", "stalls")
    as_iolabs(lab)
    lab.sql(f"INSERT INTO phase SELECT trial_id, 0, 0, 'run', ? FROM ({LATEST})", SECOND)
    for start in (100, 300, 500, 700):
        lab.sql("INSERT INTO stall VALUES (1, 0, ?, ?, 'writeback')", start * MS, 110 * MS)
    views.add("show", "stalls")
    views.heading("The machines took turns, and a trial failed")
    lab.sql("UPDATE run SET schedule = 'serial', status = 'incomplete'")
    lab.sql("DELETE FROM stall")
    lab.sql("DELETE FROM result WHERE trial_id = 2")
    lab.sql("UPDATE trial SET status = 'failed', error = 'the cause' WHERE id = 2")
    views.add("show")
    views.check("show")


def test_verdicts_within_a_run(lab, forge, views):
    for heading, ratio, count, noise in (
            ("Worse", 0.8, 8, 0.01), ("Better", 2.5, 8, 0.01), ("The same", 0.99, 8, 0.005),
            ("Inconclusive", 0.95, 8, 0.06), ("Very noisy", 1, 3, 1), ("One trial", 0.5, 1, 0)):
        views.heading(heading)
        forge.sweep({"m": (forge.around(1, count, noise), forge.around(ratio, count, noise))})
        views.add("compare --gate")
    views.heading("No stalls, and then some on one side")
    lab.sql("UPDATE result SET stall_count = 0")
    views.add("compare 1 --metric stall_count")
    lab.sql("UPDATE result SET stall_count = 3 "
            "WHERE trial_id IN (SELECT trial_id FROM trials WHERE variant = 'bs=8k')")
    views.add("compare 1 --metric stall_count")
    views.heading("Several metrics, a phase, and one that these trials lack")
    lab.sql("INSERT INTO phase SELECT trial_id, 0, 0, 'unmap', 1e12 / ops FROM result")
    views.add("compare 1 --metric lat_mean_ns --metric phase.unmap",
              "compare 1 --metric lat_p99_ns")
    views.heading("An effect that differs between machines")
    forge.sweep({name: (forge.around(1, noise=noise), forge.around(ratio, noise=noise))
                 for name, ratio, noise in (("arm", 0.73, 0.002), ("twin", 0.73, 0.002),
                                            ("x86", 0.92, 0.002), ("calm", 1, 0.002),
                                            ("noisy", 0.95, 0.1))})
    views.add("compare", "compare --where machine=arm --where machine=twin")
    views.check("compare-sweeps")


def test_verdicts_between_runs(lab, forge, views):
    views.heading("One run a side")
    forge.run("--label build=old", a=forge.around(1), b=forge.around(1))
    forge.run("--label build=new", a=forge.around(0.8))
    views.add("compare 1 2", "compare 1 2 --drift 2%", "compare 1 2 --drift 20%")
    views.heading("A gate with missing data")
    views.add("compare 1 2 --drift 2% --margin 50% --gate", "compare 1 --gate")
    views.heading("Drift from history, one run against several, and several a side")
    for mean in (1.01, 0.99, 1.02, 1):
        forge.run("--label build=old", a=forge.around(mean))
    views.add("compare 2 3", "compare all --by build --where job=a")
    for mean in (0.81, 0.79):
        forge.run("--label build=new", a=forge.around(mean))
    views.add("compare all --by build --where job=a")
    views.heading("One machine a side, and several")
    for machine, mean in (("x1", 1), ("a1", 0.5), ("x2", 1.05), ("x3", 0.97), ("a2", 0.52)):
        forge.run(f"--machine {machine}", a=forge.around(mean))
        forge.facts(arch=machine[0])
    views.add("compare 9 10 --drift 1%", "compare 9 10 --by arch --drift 1%",
              "compare 9..13 --by arch")
    views.check("compare-runs")


def test_pools_requirements_and_selections(lab, forge, views):
    views.heading("A nightly gate")
    for mean in (1, 1.01, 0.99, 1, 1.005, 0.9):
        forge.run(a=forge.around(mean))
    views.add("label 1..5 nightly=good", "compare last --against nightly=good --gate",
              "compare 5 --against all --gate --margin 6%", "runs --where nightly=good",
              "show 5 6 --where nightly=good")
    views.heading("Requirements")
    views.add("compare --require 'lat_mean_ns<20us' --require 'iops>=100k'",
              "compare 5 6 --require 'iops>=90k'", "compare --require 'lat_p99_ns<1ms'",
              "compare 5 --against 1..4 --require 'iops>90k' --gate",
              "compare --require lat_p99_ns")
    forge.run(a=[1000])
    views.add("compare --require 'iops>900'")
    views.heading("A fleet's totals, and an interval that is widened")
    forge.sweep({name: (forge.around(1, noise=0.05), forge.around(0.94, noise=0.05))
                 for name in "abcdef"})
    as_iolabs(lab)
    views.add("compare --totals --gate", "compare")
    views.check("gates")


def test_warnings_and_the_signs_that_other_tests_know_them_by(lab, forge, views):
    signs = set()
    for kind, options, counters, change in (
            ("no_device", {"direct": "1"}, {"device_read_bytes": 0, "device_write_bytes": 0}, ""),
            ("cpu", {"direct": "1"}, {}, "cpu_ns_per_op = 1e4"),
            ("cpu", {}, {"cpu_pressure_ns": SECOND}, ""),
            ("steal", {}, {"steal_ns": SECOND // 5}, ""),
            ("backlog", {}, {}, "lat_p50_ns = 500000000, service_p50_ns = 1000"),
            ("page_cache", {}, {"device_read_bytes": 0}, ""),
            ("page_cache", {"loops": "2"}, {"device_write_bytes": 0}, "direction = 'write'")):
        lab.iolab("import", forge.file([entry("a", 1e5, options)]))
        as_iolabs(lab)
        for name, value in counters.items():
            set_counter(lab, name, value)
        if change:
            lab.sql(f"UPDATE result SET {change} WHERE trial_id IN ({LATEST})")
        assert warned(views.add("show")) == {kind}
        signs.add(kind)

    views.heading("Machines on one host, a stored warning, and a needless --drift")
    forge.sweep({name: (forge.around(1), forge.around(0.8)) for name in ("m", "m-2")})
    lab.sql("UPDATE boot SET boot_id = 'one' WHERE run_id = 8")
    assert warned(views.add("compare")) == {"shared_host"}
    assert signs | {"shared_host"} == SIGNS.keys()
    lab.sql("INSERT INTO warning (run_id, machine, text) VALUES (8, 'm', 'what its agent said')")
    views.add("compare --where machine=m --drift 1%")

    views.heading("Kernels that differ between the sides, and within one")
    for build, kernel in (("old", "6.1"), ("old", "6.6"), ("new", "6.6")):
        forge.run(f"--label build={build}", b=forge.around(1))
        forge.facts(kernel=kernel)
    views.add("compare 9 11 --by build", "compare 9..11 --by build")

    views.heading("A reboot during a run")
    forge.run(c=forge.around(1, 4))
    as_iolabs(lab)
    forge.facts(kernel="6.1")
    lab.sql("INSERT INTO boot (id, run_id, machine, boot_id, facts_digest) "
            "SELECT 100, run_id, machine, 'second', 'other' FROM boot WHERE run_id = 12")
    lab.sql("INSERT INTO fact VALUES (100, '', 'kernel', '6.6')")
    lab.sql(f"UPDATE trial SET boot = 100 WHERE round > 2 AND id IN ({LATEST})")
    views.add("show")
    views.check("warnings")


def test_effects(lab, views):
    views.heading("Effects that depend on each other")
    forge_csv(lab, LOCKING, locking, rounds=12, noise=0.04)
    views.add("effects", "effects --format markdown", "effects --by data --baseline random")
    views.heading("Too noisy, and one trial a side")
    forge_csv(lab, LOCKING, locking, rounds=3, noise=0.5)
    views.add("effects")
    forge_csv(lab, {"f": "ab"}, lambda row: 1e6 * (3 if row["f"] == "b" else 1), rounds=1)
    views.add("effects")
    views.heading("One machine differs, and an obvious effect")
    forge_csv(lab, {"machine": "abcdef", "bs": ["4k", "64k"], "f": "01"}, noise=0.01,
              truth=lambda row: (9e6 if row["bs"] == "64k" else 1e6)
              * (0.6 if (row["machine"], row["f"]) == ("c", "1") else 1))
    views.add("effects", "effects --metric lat_p99_ns")
    views.heading("Each level against the one before; latencies; and zeros")
    forge_csv(lab, {"iodepth": [1, 2, 4, 8]}, lambda row: 1e5 * max(row["iodepth"], 2),
              metric="lat_p99_ns")
    views.add("effects --baseline previous")
    forge_csv(lab, {"a": "01"}, lambda row: 6 * int(row["a"]), noise=0, metric="stall_count")
    views.add("effects")
    views.heading("Between runs")
    for seed, ratio in enumerate((1, 1.01, 0.99, 0.7)):
        forge_csv(lab, {"f": "ab"}, lambda row: 1e6 * ratio, seed=seed, noise=0.002)
    views.add("effects last --against 7..9", "effects 7 10 --by run")
    views.masks[r"\d{4}-\d\d-\d\d \d\d:\d\d"] = "DATE"
    views.check("effects")


def test_causes(lab, views):
    hogged = {**PLAIN, (f"{WRITE};copy_in", RUNNABLE): 10000}
    sweep(lab, PLAIN, SYNCING)
    views.add("explain")
    for sides, with_stacks in (((SYNCING, PLAIN), False), ((PLAIN, hogged), True)):
        plant(lab, sides, with_stacks=with_stacks)
        views.add("explain")
    plant(lab, (PLAIN, SYNCING))
    views.add("profile")
    stall(lab, FAULTING, PLAIN)
    views.add("explain --where randseed=1")
    stall(lab, THROTTLED)
    views.add("explain --where randseed=1")
    views.check("causes")


def test_explain(lab, forge, views):
    views.heading("Results from fio")
    forge.sweep({"m": (forge.around(1), forge.around(1))})
    views.add("explain")
    views.heading("Nothing differs")
    as_iolabs(lab)
    views.add("explain")
    views.heading("The results differ, and then counters do too")
    forge.sweep({"m": (forge.around(1), forge.around(0.8))})
    as_iolabs(lab)
    views.add("explain")
    forge.facts(page_size="4096")
    set_counter(lab, "buffer_bytes", MIB)
    for variant, pages, faults in (("bs=4k", 1, 0), ("bs=8k", 256, 80000)):
        set_counter(lab, "buffer_distinct_pages", pages, variant)
        set_counter(lab, "minor_faults", faults, variant)
    views.add("explain")
    views.heading("A fact and a label differ")
    for mean, kernel, config in ((1, "6.1", "a"), (0.8, "6.6", "b")):
        forge.run(f"--label config={config}", a=forge.around(mean))
        as_iolabs(lab)
        forge.facts(kernel=kernel)
    views.add("explain 3 4 --drift 1%")
    views.check("explain")


def test_history(forge, views):
    for run in range(1, 21):
        forge.run(f"--label config={'a' if run < 13 else 'b'}",
                  stepped=forge.around(1 if run < 13 else 0.85, 3), flat=forge.around(1, 3),
                  unexplained=forge.around(1 if run < 7 else 1.5, 3),
                  ageing=forge.around(0.99**run, 3),
                  mended=forge.around(1 if run < 7 else 0.6 if run < 13 else 0.8, 3))
        forge.facts(kernel="6.1.0" if run < 13 else "6.6.2")
    views.add("history --gate", "history --where job=flat --gate", "history --metric lat_p99_ns",
              "history 1..13 --where job=stepped --gate", "history 1..3 --where job=flat --gate")
    views.add("compare all --by config --where job=stepped")
    views.check("history")


def test_plan(lab, views):
    lab.write("p.fio", "[global]\nsize=1m\nfilename=f\nrepeat=3\n[fill]\nrw=write\nprefill=1\n"
                       "[measure]\nstonewall\nrw=randread\nbs={4k,16k}\ndirect={0,1}\n")
    views.add("plan", "plan p.fio", "plan --name=a --size=4MiB --rate_iops=100 --group_reporting",
              "plan --name=a --size=1m --bs=banana --iodpeth=4")
    views.check("plan")


def stand_in(lab, messages, name, timed=False):
    """An agent whose trials take no time. Each case does a fifth less than the one before."""
    def fill_in(reply):
        if reply.HasField("opened"):
            reply.opened.boot_id = name
            reply.opened.uses.add(target="disk", need_bytes=8 * MIB, free_bytes=20 * GIB)
            for case in reply.opened.cases:
                case.create_once_bytes = 8 * MIB
                if timed:
                    case.time_limit, case.time_based = 30 * SECOND, True
                else:
                    case.read_bytes = 8 * MIB
        for job in reply.result.jobs:
            reply.result.boot_id = name
            ops = 10000 - 2000 * reply.result.id.case_index + 20 * reply.result.id.round
            [done] = job.measurements
            done.ops, done.bytes = ops, ops * 4096
            done.latency.counts[0], done.latency.sum = ops, ops * 9
    peer.Agent(lab, messages, name, fill_in)


def test_a_dry_run_and_the_end_of_a_run(lab, views, tmp_path):
    messages, port = peer.load_messages(tmp_path), closed_port()
    stand_in(lab, messages, "dut")
    stand_in(lab, messages, "timed", timed=True)
    lab.iolab(f"agents add gone 127.0.0.1:{port} {'5a' * 32}")
    views.masks.update({r"\d{4}-\d\d-\d\d \d\d:\d\d": "YYYY-MM-DD hh:mm", f":{port}": ":PORT"})
    job = "run --name=r --size=8m --seed=1"
    views.add(f"{job} --on dut --vary direct=0,1 --repeat=4 --dry-run",
              f"{job} --on timed --time_based --runtime=30s --repeat=5 --dry-run",
              f"{job} --on dut --repeat=1", f"{job} --on dut --vary direct=0,1 --repeat=4",
              f"{job} --on dut,gone --repeat=2")
    views.check("run")


def test_a_csv_file(lab, views):
    lab.write("builds.csv", "started_at,kernel,compiler,duration_ns\n" + "".join(
        f"2025-03-31T14:0{i}Z,6.1,{compiler},{seconds}e9\n" for i, (compiler, seconds) in enumerate(
            zip(["gcc"] * 3 + ["clang"] * 3, (8.21, 8.34, 8.18, 7.12, 7.25, 7.09)))))
    views.add("import builds.csv", "show", "compare")
    views.check("csv")
