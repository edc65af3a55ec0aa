"""Verdicts, gates and histories: against SciPy, on known inputs, and on real runs."""
import json
import math
import shlex

import numpy
import pytest
from scipy import stats
from scipy.optimize import brentq

from preload import MadeUpDisk
from rig import HOST, SECOND, TINY, closed_port
from said import SIGNS, lines_with, tables, warned


def yuen(baseline, level):
    """SciPy's ratio, interval and p-value. Its degrees of freedom are solved for."""
    a, b = numpy.log(baseline), numpy.log(level)
    test = stats.ttest_ind(b, a, trim=0.2, equal_var=False)
    difference = stats.trim_mean(b, 0.2) - stats.trim_mean(a, 0.2)
    freedom = brentq(lambda f: 2 * stats.t.sf(abs(test.statistic), f) - test.pvalue, 0.5, 1000)
    reach = stats.t.ppf(0.975, freedom) * difference / test.statistic
    return (*numpy.exp([difference, difference - reach, difference + reach]), test.pvalue)


def figures(row):
    return pytest.approx((row["ratio"], row["ci_low"], row["ci_high"], row["p_value"]), rel=1e-5)


@pytest.mark.parametrize("count", [2, 5, 8, 23])
def test_the_interval_is_yuens_on_logarithms(lab, forge, count):
    small, large = forge.around(1, count, 0.02), forge.around(0.95, count, 0.06)
    forge.sweep({"m": (small, large)})
    row = lab.one("compare --metric iops")
    assert yuen(small, large) == figures(row)
    assert (row["factor"], row["baseline"], row["level"], row["n_baseline"], row["n"]) == \
        ("bs", "4k", "8k", count, count)


def test_p_values_are_corrected_by_holm_over_the_table(lab, forge):
    machines = {name: (forge.around(1, 8, 0.05), forge.around(ratio, 8, 0.05))
                for name, ratio in zip("abcd", (0.9, 0.97, 0.85, 1))}
    forge.sweep(machines)
    alone = sorted(yuen(*levels)[3] for levels in machines.values())
    expected = numpy.minimum(numpy.maximum.accumulate(alone * numpy.arange(4, 0, -1)), 1)
    assert sorted(row["p_value"] for row in lab.json("compare --metric iops")) == \
        pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("ratio, noise, flags, verdict, gate, bisect", [
    (0.8, 0.01, "", "worse", 1, 1),
    (1.2, 0.01, "", "better", 0, 0),
    (0.8, 0.01, "--metric lat_mean_ns", "worse", 1, 1),
    (0.8, 0.01, "--baseline 8192", "better", 0, 0),
    (0.98, 0.005, "", "same", 0, 0),
    (0.8, 0.01, "--margin 30%", "same", 0, 0),
    (1, 0.2, "", "inconclusive", 4, 125),
])
def test_verdicts_and_exit_codes(lab, forge, ratio, noise, flags, verdict, gate, bisect):
    forge.sweep({"m": (forge.around(1, 8, noise), forge.around(ratio, 8, noise))})
    row = lab.one(f"compare {flags}")
    assert row["verdict"] == verdict and lines_with(lab.iolab(f"compare {flags}").stdout, verdict)
    lab.iolab(f"compare {flags} --gate", code=gate)
    lab.iolab(f"compare {flags} --bisect", code=bisect)


def test_a_mistake_never_looks_like_a_bad_commit_to_git_bisect(lab):
    lab.iolab("compare --bisect --metric nonsense", code=125)


def test_an_inconclusive_row_says_how_many_rounds_would_decide_it(lab, forge):
    pattern = [round(1e5 * math.exp(0.1 * z)) for z in stats.norm.ppf(numpy.arange(0.05, 1, 0.1))]
    forge.sweep({"m": (pattern, [round(0.92 * value) for value in pattern])})
    row = lab.one("compare")
    assert row["verdict"] == "inconclusive" and row["more_needed"] > 0
    more = pattern * math.ceil(1 + row["more_needed"] / 10)
    forge.sweep({"m": (more, [round(0.92 * value) for value in more])})
    assert lab.one("compare")["verdict"] == "worse"


def test_with_one_trial_a_level_there_is_a_ratio_and_no_interval(lab, forge):
    forge.sweep({"m": ([1000], [500])})
    row = lab.one("compare")
    assert (row["ratio"], row["ci_low"], row["verdict"]) == \
        (pytest.approx(0.5), None, "inconclusive")


def test_two_single_runs_need_drift_or_history(lab, forge):
    forge.run(a=forge.around(1))
    forge.run(a=forge.around(0.8))
    alone = lab.one("compare 1 2")
    assert (alone["verdict"], alone["ci_low"]) == ("inconclusive", None)
    assert alone["basis"] == "one_run" and "--drift" in alone["finding"]
    assert lab.one("compare 1 2 --drift 2%")["verdict"] == "worse"
    wide = lab.one("compare 1 2 --drift 10")
    assert wide["verdict"] == "inconclusive"
    assert math.log(wide["ci_high"] / wide["ratio"]) == pytest.approx(1.96 * 0.1 * 2**0.5, rel=0.01)
    for _ in range(4):
        forge.run(a=forge.around(1))
    assert (lab.one("compare 1 2")["verdict"], lab.one("compare 1 2")["basis"]) == \
        ("worse", "history")
    for mean in (0.7, 1.2, 0.8, 1.3):
        forge.run(a=forge.around(mean))
    assert lab.one("compare 1 2")["verdict"] == "inconclusive"


def test_where_a_level_has_several_runs_the_run_is_the_sample(lab, forge):
    means = {"old": [1, 1.2, 0.9, 1.1], "new": [0.85, 0.8, 1.1]}
    for turn in range(7):
        build = ("old", "new")[turn % 2]
        forge.run(f"--label build={build}", a=forge.around(means[build][turn // 2], noise=0))
    row = lab.one("compare all --by build")
    assert yuen(*means.values()) == figures(row)
    assert (row["sample"], row["n_baseline"], row["n"], row["verdict"]) == \
        ("run", 4, 3, "inconclusive")


def test_a_lone_run_is_set_against_the_spread_of_the_others(lab, forge):
    old = [1, 1.02, 0.99, 1.01]
    for build, mean in [*(("old", mean) for mean in old), ("new", 0.8)]:
        forge.run(f"--label build={build}", a=forge.around(mean, noise=0))
    row = lab.one("compare all --by build")
    reach = stats.t.ppf(0.975, 3) * numpy.std(numpy.log(old), ddof=1) * math.sqrt(1 + 1 / 4)
    assert reach < math.log(row["ci_high"] / row["ratio"]) < 1.5 * reach


def test_a_machine_that_slows_steadily_is_not_taken_for_a_worse_build(lab, forge):
    means = [0.98**run for run in range(8)]
    for run, mean in enumerate(means):
        forge.run(f"--label build={run // 4} --label turn={run % 2}",
                  a=forge.around(mean, noise=0), b=forge.around(mean * 0.93**(run % 2), noise=0))
    assert yuen(means[:4], means[4:])[3] < 0.01
    line = "compare all --by build --where job=a"
    assert lab.one(line)["verdict"] == "inconclusive"
    assert lines_with(lab.iolab(line).stderr, "warning", "turns")
    line = "compare all --by turn --where job=b"
    assert lab.one(line)["verdict"] == "worse"
    assert not lines_with(lab.iolab(line).stderr, "turns")


def test_a_lone_run_is_never_surer_than_its_own_trials(lab, forge):
    for mean in (1, 1.001, 0.999):
        forge.run("--label build=old", a=forge.around(mean, noise=0))
    forge.run("--label build=new", a=[30000, 60000, 85000, 120000, 150000])
    row = lab.one("compare all --by build")
    assert row["verdict"] == "inconclusive" and row["ci_low"] < 0.6 and row["ci_high"] > 1.2


def test_a_direction_that_a_level_does_not_have_is_not_missing_data(lab):
    lab.iolab("run --name=w --rw=write --size=64k --vary fsync=8,0 --repeat=3")
    assert lab.iolab("compare --gate", code=None).returncode in (0, 1, 4)
    lab.iolab(f"run {TINY} --rw=randrw --vary rwmixread=0,50,100 --repeat=3")
    assert lab.iolab("compare --gate", code=None).returncode in (0, 1, 4)
    assert [(row["baseline"], row["level"]) for row in lab.json("compare --metric phase.run")] == \
        [("0", "50"), ("0", "100")]


def test_an_arch_needs_several_machines_to_be_judged(lab, forge):
    for machine, mean in (("x1", 1), ("a1", 0.5), ("x2", 1.05), ("x3", 0.97), ("a2", 0.52)):
        forge.run(f"--machine {machine}", a=forge.around(mean))
        forge.facts(arch=machine[0], kernel="6.1" if machine[0] == "x" else "5.10")
    line = "compare 1 2 --by arch --drift 1%"
    row = lab.one(line)
    assert (row["baseline_machine"], row["machine"], row["sample"]) == ("x1", "a1", "trial")
    assert lines_with(row["finding"], "x1", "a1")
    assert lines_with(lab.iolab(line).stderr, "warning", "kernel", "6.1", "5.10")
    row = lab.one("compare all --by arch")
    assert (row["sample"], row["n_baseline"], row["n"], row["verdict"]) == \
        ("machine", 3, 2, "worse")


def test_kernels_are_never_pooled_in_silence(lab, forge):
    for build, kernel in (("old", "6.1"), ("old", "6.6"), ("new", "6.6")):
        forge.run(f"--label build={build}", a=forge.around(1))
        forge.facts(kernel=kernel)
    assert lines_with(lab.iolab("compare all --by build").stderr, "--where", "kernel", "6.1", "6.6")
    assert not lines_with(lab.iolab("compare all --by build --where kernel=6.6").stderr, "kernel")


def test_an_effect_that_differs_between_machines_is_said_to(lab, forge):
    forge.sweep({name: (forge.around(mean, noise=0.002), forge.around(mean * ratio, noise=0.002))
                 for name, mean, ratio in (("arm", 1, 0.73), ("twin", 2, 0.73), ("x86", 5, 0.92))})
    rows = lab.json("compare")
    assert [row["effect_verdict"] for row in rows] == [None, "same", "differs"]
    assert rows[2]["effect_ci_low"] < 0.92 / 0.73 < rows[2]["effect_ci_high"]
    assert rows[2]["effect_against"] == "arm"
    assert [row["ratio"] for row in rows] == pytest.approx([0.73, 0.73, 0.92], abs=0.005)


def test_a_gate_reports_missing_data_unless_something_is_worse(lab, forge):
    forge.run(a=forge.around(1), b=forge.around(1))
    forge.run(a=forge.around(1))
    forge.run(a=forge.around(0.5))
    assert lines_with(lab.iolab("compare 1 2 --drift 0 --gate", code=3).stderr, "b", "fio")
    lab.iolab("compare 1 2 --drift 0 --gate --where job=a")
    lab.iolab("compare 1 3 --drift 0 --gate", code=1)
    lab.iolab("compare 1 --gate", code=3)


def test_a_gate_counts_a_jobs_missing_trials_over_all_its_variants(lab):
    lab.iolab(f"run {TINY} --vary bs=4k,8k --repeat=4")
    lab.sql("DELETE FROM result WHERE trial_id IN (SELECT id FROM trial WHERE round > 2)")
    lab.sql("UPDATE trial SET status = 'lost' WHERE round > 2")
    assert lines_with(lab.iolab("compare --gate --margin 99%", code=3).stderr, 4, "lost", "tiny")


def test_a_case_unsupported_on_both_sides_is_not_missing_and_a_lost_machine_is(lab):
    lab.agent("a")
    line = "run mmap-stall --on all --size=1m --bs=1m --runtime=0 --time_based=0 --repeat=2"
    lab.iolab(line)
    lab.iolab(line)
    lab.iolab("compare 1 2 --metric ops --drift 0 --gate")
    lab.iolab("compare 2 --metric ops --gate", code=3)
    lab.iolab(f"agents add gone 127.0.0.1:{closed_port()} {'5a' * 32}")
    lab.iolab(line, code=3)
    assert "lost" in lab.iolab("compare 1 3 --metric ops --drift 0 --gate", code=3).stderr


def test_stalls_can_be_compared_although_there_may_be_none(lab):
    lab.iolab(f"run {TINY} --vary bs=4k,8k")
    lab.sql("UPDATE result SET stall_count = 0")
    assert lab.one("compare --metric stall_count")["verdict"] == "same"
    lab.sql("UPDATE result SET stall_count = 3 "
            "WHERE trial_id IN (SELECT trial_id FROM trials WHERE variant = 'bs=8k')")
    row = lab.one("compare --metric stall_count")
    assert (row["verdict"], row["ratio"], row["ci_high"], row["value"]) == ("worse", None, None, 3)
    assert row["ci_low"] == pytest.approx(1 / (1 / stats.beta.ppf(0.025, 24, 1) - 1))


def test_agents_that_share_a_host_are_said_to_and_a_phase_is_a_metric(lab):
    lab.iolab("run page-faults --size=4m --map_advice=none --repeat=3 --local 2")
    done = lab.iolab("compare --metric phase.unmap --format json")
    assert lines_with(done.stderr, SIGNS["shared_host"], HOST, f"{HOST}-2")
    assert {(row["metric"], row["value"] > 0) for row in json.loads(done.stdout)} == \
        {("phase.unmap", True)}


def test_a_disk_that_is_a_fifth_slower_is_worse_by_that(lab):
    disk = MadeUpDisk(lab, 0)
    for _ in range(3):
        for name, request_ns in (("full", 8 * SECOND), ("less", 10 * SECOND)):
            disk.set(request_ns)
            lab.iolab(f"run --name=r --size=1m {disk.ENGINE} --iodepth=4 --time_based "
                      f"--runtime=1h --ramp_time=1m --label speed={name}", prefix=disk.prefix)
    row = lab.one("compare all --by speed")
    assert (row["verdict"], row["ratio"]) == ("worse", pytest.approx(0.8, abs=0.002))


def test_markdown_stands_alone_in_an_email(lab):
    line = "run --name=#a --size=1m --vary bs=4k,64k --repeat=3 --local 2 --label note=*new*"
    lab.iolab(line)
    for command in ("compare", "stalls"):
        done = lab.iolab(f"{command} --format markdown")
        text = done.stdout
        first, *_, commands = text.split("\n\n")
        assert "#a" in first and not first.startswith("#") and r"note=\*new\*" in first
        assert lab.value("SELECT DISTINCT kernel FROM results") in text
        assert [shlex.split(one) for one in commands.splitlines()] == \
            [["iolab", *line.split()], ["iolab", command, "--format", "markdown"]]
        assert all(len(row) <= 80 for row in text.splitlines() if row[:1] != "|"
                   and row[:4] != " " * 4)
        assert bool(lines_with(text, SIGNS["shared_host"])) == ("shared_host" in warned(done)) == \
            (command == "compare")
        assert all(len(set(map(len, table))) == 1 for table in tables(text))


def test_a_run_that_is_not_compared_is_not_warned_of(lab):
    lab.iolab("run --name=w --rw=write --size=64k")
    assert "prefills" in lab.iolab("show").stderr
    for build in ("old", "new"):
        lab.iolab(f"run --name=r --ioengine=null --size=4k --repeat=2 --label build={build}")
    assert "prefills" not in lab.iolab("compare all --by build").stderr
    assert "of 2 runs" in lab.iolab("label all --remove build").stderr


def test_a_run_that_was_cut_short_says_how_far_it_came(lab):
    lab.iolab("run --name=r --ioengine=null --size=4k --vary bs=1k,2k --repeat=5")
    lab.script(["PRAGMA foreign_keys = ON", "DELETE FROM trial WHERE round > 3",
                "UPDATE run SET status = 'interrupted'"])
    assert "(3 of 5 rounds" in lab.iolab("effects").stdout
