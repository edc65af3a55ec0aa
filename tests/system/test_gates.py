"""Pools, requirements, steps, labels, selections and fleets' totals."""
import csv
import io
import json
import math

import numpy
import pytest
from scipy import stats

from reports import entry, typical
from rig import TINY
from said import lines_with


def nights(forge, *means, flags=""):
    for mean in means:
        forge.run(flags, a=forge.around(mean, noise=0))


def checks(lab, line, code=0):
    return [row for row in lab.json(line, code=code) if row["factor"] == "require"]


def test_a_pool_is_the_baseline_and_remembers_what_last_night_forgot(lab, forge):
    good = [1, 1.004, 0.996, 1.002]
    nights(forge, *good, flags="--label build=good")
    nights(forge, 0.8, 0.8, 1)
    lab.iolab("compare 5 6 --drift 0.1% --gate")
    for pool in ("1..4", "build=good", "last~6..last~3", "1..2 --against 3..4 --against 6"):
        row = lab.one(f"compare 6 --against {pool} --gate", code=1)
        assert (row["level"], row["sample"], row["n_baseline"], row["n"]) == ("6", "run", 4, 1)
    assert row["ratio"] == pytest.approx(0.8 / typical(good))
    reach = stats.t.ppf(0.975, 3) * numpy.std(numpy.log(good), ddof=1) * math.sqrt(1 + 1 / 4)
    assert reach < math.log(row["ci_high"] / row["ratio"]) < 1.5 * reach  # widened for drift
    assert lab.one("compare 2 --against all")["n_baseline"] == 6
    lab.iolab("compare --against build=good --gate")
    lab.iolab("compare 6 --against build=good --bisect", code=1)
    assert lines_with(lab.iolab("explain 6 --against build=good").stdout, "build=good")
    lab.iolab("report 6 --against build=good -o r.html")
    assert "which is worse" in (lab.dir / "r.html").read_text()
    for line in ("5 6 --against 1", "6 --against 6", "6 --against 1 --by job", "--against a=b"):
        assert "--against" in lab.refusal(f"compare {line}")


def test_a_pools_other_plans_machines_and_failures_decide_nothing(lab, forge):
    nights(forge, 1, 1.002, 0.998)
    lab.sql("DELETE FROM result WHERE trial_id = 1")
    lab.sql("UPDATE trial SET status = 'failed' WHERE id = 1")
    forge.run(b=forge.around(5))
    nights(forge, 3, flags="--machine other")
    lab.iolab("import", forge.file([entry("a", 9e5, {"bs": "64k"})]))
    nights(forge, 1)
    assert lab.one("compare --against all --gate")["n_baseline"] == 3
    forge.run(new=forge.around(1))
    lab.iolab("compare --against all --gate", code=3)


@pytest.mark.parametrize("bound, value, verdict, code", [
    ("iops>90k", 9e4, "met", 0), ("iops >= 0.11M", 1.1e5, "violated", 1),
    ("iops>100000", 1e5, "undecided", 4), ("bytes_per_s<500MiB/s", 500 << 20, "met", 0),
    ("bytes_per_s>500m", 500 << 20, "violated", 1), ("lat_mean_ns<=0.02ms", 2e4, "met", 0),
    ("lat_p99_ns<10ms", 1e7, "unmeasured", 3)])
def test_a_requirement_exits_as_a_gate_does(lab, forge, bound, value, verdict, code):
    forge.run(a=[97000, 98000, 99000, 100000, 101000, 102000, 103000])
    for flag, exits in (("", code), ("--gate", code), ("--bisect", 125 if code > 1 else code)):
        row = lab.one(f"compare --require '{bound}' {flag}", code=exits)
        assert (row["verdict"], row["baseline_value"]) == (verdict, pytest.approx(value))


def test_a_requirements_interval_is_over_trials_or_runs_and_one_trial_is_its_figure(lab, forge):
    def interval(values):
        logs = numpy.log(values)
        return pytest.approx(numpy.exp(stats.t.interval(0.95, len(logs) - 1, logs.mean(),
                                                        stats.sem(logs))) / 1000, rel=1e-5)
    for values in ([2000, 2100, 2300], [2500] * 3, [2200]):
        forge.run(a=values)
    row = lab.one("compare 1 --require 'iops>1k'")
    assert [row["ci_low"], row["ci_high"]] == interval([2000, 2100, 2300])
    row = lab.one("compare all --by plan --require 'iops>1k'")
    assert [row["ci_low"], row["ci_high"]] == interval([typical([2000, 2100, 2300]), 2500, 2200])
    assert (row["sample"], row["n"]) == ("run", 3)
    assert lab.one("compare 3 --require 'iops>=2200'")["basis"] == "one_trial"
    lab.iolab("compare 3 --require 'iops>2200'", code=1)
    assert len(checks(lab, "compare 2 --against all --require 'iops>2400'")) == 1


def test_requirements_leave_the_rows_of_a_comparison_alone_and_join_its_gate(lab, forge):
    forge.sweep({"m": (forge.around(1), forge.around(0.8))})
    line = "compare --require 'iops>50k' --require 'iops<200k'"
    rows = lab.json(line)
    assert rows[:1] == lab.json("compare") and [row["verdict"] for row in rows[1:]] == ["met"] * 4
    assert [row["verdict"] for row in csv.DictReader(io.StringIO(
        lab.iolab(f"{line} --format csv").stdout))] == [row["verdict"] for row in rows]
    lab.iolab(f"{line} --gate", code=1)
    lab.iolab("compare --require 'iops>90k'", code=1)
    lab.iolab("compare --require 'iops>90k' --where bs=4k")
    for bad in ("iops", "iops<", "<5", "iosp<5", "iops<5ms", "lat_max_ns<5k", "iops<-1", "ops<nan"):
        assert lines_with(lab.refusal("compare --require", bad), "require")


def test_a_requirement_of_no_stalls_minds_a_single_one_and_a_lost_trial(lab):
    lab.iolab(f"run {TINY} --repeat=8")
    lab.sql("UPDATE result SET stall_count = 0")
    lab.iolab("compare --require 'stall_count<=0'")
    lab.sql("UPDATE result SET stall_count = 1 WHERE trial_id = 3")
    lab.iolab("compare --require 'stall_count<=0'", code=1)
    lab.sql("DELETE FROM result WHERE trial_id = 3")
    lab.sql("UPDATE trial SET status = 'lost' WHERE id = 3")
    lab.iolab("compare --require 'stall_count<=0'", code=3)


def test_previous_is_the_next_smaller_level_unless_a_level_has_that_name(lab, forge):
    def steps(line):
        return [(row["baseline"], row["level"]) for row in lab.json(f"{line} --baseline previous")]
    lab.iolab("run --name=a --ioengine=null --size=1m --vary bs=64k,1m,512,4k --repeat=1")
    assert steps("compare") == [("512", "4k"), ("4k", "64k"), ("64k", "1m")]
    for build, wait in (("b", "1m"), ("previous", "500ms"), ("c", "30s")):
        forge.run(f"--label build={build} --label wait={wait}", a=forge.around(1))
    assert steps("compare 2..4 --by wait") == [("500ms", "30s"), ("30s", "1m")]
    assert steps("compare 2..4 --by build") == [("previous", "b"), ("previous", "c")]
    assert "numbers" in lab.refusal("compare 2 4 --by build --baseline previous")


def test_labels_are_set_replaced_and_removed_and_name_runs(lab, forge):
    odd = """a "b".c=it's 1..2=x"""
    nights(forge, 1, 1, 1, flags="--label kept=1")
    lab.iolab("label 1 last build=old", odd)
    lab.iolab("label --where build=old 3 build=new")
    lab.iolab("label 1..2 --remove kept")
    extra = dict([odd.split("=", 1)])
    labels = [{"build": "old", **extra}, {}, {"kept": "1", "build": "new", **extra}]
    assert [row["run_id"] for row in lab.json("runs", odd)] == [1, 3]
    for line in ("build=x", "1", "1 =x", "1 9 a=b", "1 a=1 a=2", "2 --remove kept",
                 "1 build=x --remove build", "--where build=none a=b"):
        lab.refusal(f"label {line}")
    assert [row["labels"] for row in lab.json("runs")] == labels


def test_where_narrows_runs_and_every_part_of_show(lab):
    lab.iolab(f"run {TINY} --label k=v")
    lab.iolab("run --size=64k --vary bs=4k,8k --repeat=2 --name=w --rw=write --fsync=4 "
              "--name=r --ioengine=null")
    for where, runs in (("k=v", [1]), ("direction=sync", [2]), ("bs=4096", [1, 2]), ("job=x", [])):
        assert [row["run_id"] for row in lab.json(f"runs --where {where}")] == runs
    assert lab.json("show all --where direction=sync --where bs=8k") == [
        row for row in lab.json("show") if (row["direction"], row["variant"]) == ("sync", "bs=8k")]
    whole = lab.iolab("show").stdout
    assert whole.index(" sync ") < whole.index(" write ")
    lab.sql("DELETE FROM stall")
    lab.sql("INSERT INTO stall SELECT max(trial_id), 0, 1, 1000, 'writeback' FROM result")
    lab.sql("UPDATE trial SET status = 'lost', error = 'gone' WHERE id = 1")
    lab.sql("DELETE FROM result WHERE trial_id = 1")
    for where, has_stall, has_loss in (("job=w", True, False), ("job=r", False, False),
                                       ("k=v", False, True)):
        shown = lab.iolab(f"show all --where {where}").stdout
        assert where in shown and ("writeback" in shown, "gone" in shown) == (has_stall, has_loss)


def test_show_has_the_average_that_compare_has_and_phases_that_matter(lab, forge):
    lab.iolab(f"run {TINY} --repeat=5")
    values = [100, 110, 150, 400, 900]
    for trial, value in enumerate(values, 1):
        lab.sql("UPDATE result SET ops = ?, duration_ns = 1e9, lat_p99_ns = ? WHERE trial_id = ?",
                value, 2 * value, trial)
    assert lines_with(lab.iolab("show").stdout, round(typical(values)), round(2 * typical(values)))
    lab.sql("DELETE FROM phase")
    lab.sql("INSERT INTO phase SELECT id, 0, 0, 'run', 1e9 FROM trial")
    lab.sql("INSERT INTO phase SELECT id, 0, 1, 'unmap', 1e8 FROM trial")
    assert "unmap" not in lab.iolab("show").stdout and "unmap" in lab.iolab("show --phases").stdout
    lab.sql("UPDATE phase SET duration_ns = 5e8 WHERE name = 'unmap'")
    assert "unmap" in lab.iolab("show").stdout


def test_totals_are_those_of_the_view_with_percentiles_of_merged_histograms(lab):
    lab.iolab("run --name=a --size=1m --local 2 --vary bs=4k,8k --repeat=3")
    rows = lab.json("compare --totals --metric bytes_per_s,lat_max_ns,lat_p99_ns,lat_mean_ns")
    of_level = "FROM results WHERE variant = 'bs=8k'"
    p99 = []
    for number in (1, 2, 3):
        buckets = lab.sql("SELECT (low_ns + high_ns) / 2, count FROM histograms WHERE trial_id IN "
                          f"(SELECT trial_id {of_level} AND round = ?)", number)
        p99.append(numpy.percentile(numpy.repeat(*zip(*buckets)), 99, method="inverted_cdf"))
    assert [row["value"] for row in rows] == [
        *(pytest.approx(typical(lab.column(f"SELECT {name} FROM totals WHERE variant = 'bs=8k'")))
          for name in ("bytes_per_s", "lat_max_ns")),
        pytest.approx(typical(p99), rel=0.01),
        pytest.approx(typical(lab.column(
            f"SELECT total(lat_mean_ns * ops) / sum(ops) {of_level} GROUP BY round")))]
    for line in ("explain", "history", "report -o r.html", "compare --require 'ops>=256'"):
        lab.iolab(f"{line} --totals")
    lab.iolab("compare --require 'ops>=256'", code=1)
    lab.iolab(f"run {TINY}")
    assert "schedule=together" in lab.refusal("compare --totals")
    lab.iolab("compare all --totals --require 'ops>=1'", code=3)


def test_each_job_of_a_case_has_totals_of_its_own(lab):
    lab.iolab("run --size=64k --local 2 --vary bs=4k,8k --repeat=2 --name=a --name=b")
    lab.script(["DELETE FROM histogram WHERE job = 0"])
    rows = lab.json("compare --totals --metric lat_p99_ns")
    assert [row["job"] for row in rows] == ["b"]
    assert [row["job"] for row in lab.json("compare --totals --metric duration_ns")] == ["a", "b"]


def test_a_fleet_that_lacks_a_machine_is_not_a_slower_fleet(lab):
    for count in (3, 3, 3, 3, 3, 2):
        lab.iolab(f"run {TINY} --local {count} --repeat=3")
    lab.sql("UPDATE result SET duration_ns = 1e9")
    assert lab.one("compare 4 5 --totals --gate")["basis"] == "history"
    lost = "SELECT max(trial_id) FROM trials WHERE run_id = 5"
    lab.sql(f"DELETE FROM result WHERE trial_id = ({lost})")
    lab.sql(f"UPDATE trial SET status = 'lost' WHERE id = ({lost})")
    done = lab.iolab("compare 4 5 --totals --gate --format json", code=3)
    assert [(row["ratio"], row["n"]) for row in json.loads(done.stdout)] == [(pytest.approx(1), 2)]
    assert lines_with(done.stderr, "warning", "totals", 1, "round")
    for line in ("compare 4 6", "compare 6 --against 1..4"):
        done = lab.iolab(f"{line} --totals --gate --format json", code=3)
        assert json.loads(done.stdout) == [] and lines_with(done.stderr, "warning", "fleets")
    assert lines_with(lab.iolab("history --totals").stderr, "warning", "fleets")
    assert lab.one("compare 4 6 --totals --by machine")["ratio"] == pytest.approx(2 / 3)


def test_a_history_of_totals_is_incomplete_while_its_latest_run_has_none(lab):
    def run_on(machines):
        lab.iolab(f"run {TINY} --local {machines}")
        lab.sql("UPDATE result SET duration_ns = 1e9")

    for machines in (2, 2, 2, 2, 1):
        run_on(machines)
    assert lines_with(lab.iolab("history --totals --gate", code=3).stderr, "run 5", "no totals")
    run_on(2)
    lab.iolab("history --totals --gate")


def test_people_see_no_interval_that_leaves_out_1_where_the_table_shows_no_difference(lab, forge):
    calm = [round(1e5 * math.exp(0.1 * z)) for z in numpy.linspace(-1.5, 1.5, 8)]
    forge.sweep({f"m{i}": (calm, [round(value * (1 if i else 0.83)) for value in calm])
                 for i in range(12)})
    row = lab.json("compare")[0]
    assert row["verdict"] == "inconclusive" and row["ci_high"] < 1
    [line] = lines_with(lab.iolab("compare").stdout, "m0", "widened")
    low, high = map(float, line.split("x ")[1].split()[0].split("-"))
    assert low < row["ci_low"] and high >= 1
