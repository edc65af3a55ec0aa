"""effects, on experiments whose truth is known. tests/unit/effects.c holds its error rates."""
import math
import shutil

import numpy
import pytest
from pytest import approx
from scipy import stats
from scipy.stats import mstats

from experiments import LOCKING, forge_csv, locking
from rig import SOURCE

KEYS = {"job", "direction", "metric", "factor", "baseline", "level", "given", "machine", "ratio",
        "ci_low", "ci_high", "trials", "verdict"}


def answers(lab, flags=""):
    return {(row["factor"], row["given"], row["machine"]): row
            for row in lab.json(f"effects {flags}")}


def verdicts(rows):
    return {key: row["verdict"] for key, row in rows.items()}


def test_with_two_cases_it_is_yuens_test_on_each_rounds_difference(lab):
    rows = forge_csv(lab, {"f": "ab"}, lambda row: 1e6 * (0.8 if row["f"] == "b" else 1), rounds=13)
    logs = [math.log(b["bytes_per_s"] / a["bytes_per_s"]) for a, b in zip(rows[::2], rows[1::2])]
    mean, kept = stats.trim_mean(logs, 0.2), 13 - 2 * 2
    error = math.sqrt(mstats.winsorize(numpy.array(logs), 0.2).var() * 13
                      / (kept * (kept - 1)))
    reach = stats.t.ppf(0.975, kept - 1) * error
    row = lab.one("effects")
    assert row.keys() >= KEYS
    assert [math.log(row[key]) for key in ("ci_low", "ratio", "ci_high")] == \
        approx([mean - reach, mean, mean + reach], abs=1e-6)
    assert (row["verdict"], row["trials"], row["given"], row["machine"]) == ("worse", 26, "", None)


@pytest.mark.parametrize("keep", [
    lambda row: True,
    lambda row: hash((row["round"], len(row["lock"]), len(row["data"]), row["files"])) % 5,
    lambda row: (row["lock"], row["data"], row["files"]) != ("locked", "random", 2),
], ids=["balanced", "trials missing", "a case missing"])
def test_an_effect_that_depends_on_another_factor_is_given_at_each_level(lab, keep):
    forge_csv(lab, LOCKING, locking, rounds=16, keep=keep)
    rows = answers(lab)
    assert verdicts(rows).items() >= {
        ("lock", "data=untouched", None): "worse", ("lock", "data=random", None): "same",
        ("data", "lock=none", None): "worse", ("data", "lock=locked", None): "same",
        ("files", "", None): "same"}.items()
    assert rows["lock", "data=untouched", None]["ratio"] == approx(0.75, rel=0.02)


def test_the_whole_experiment_finds_what_no_pair_does(lab):
    forge_csv(lab, {"a": "01", "b": "01", "c": "01", "d": "01"}, noise=0.1, rounds=10,
              truth=lambda row: 1e6 * (0.88 if row["a"] == "1" else 1))
    assert "worse" not in {row["verdict"] for row in lab.json("compare")}
    assert [row["factor"] for row in lab.json("effects") if row["verdict"] == "worse"] == ["a"]


def test_an_effect_of_one_machine_is_told_apart_from_the_others(lab):
    forge_csv(lab, {"machine": "abcdef", "f": "01"},
              lambda row: 1e6 * (0.5 if (row["machine"], row["f"]) == ("c", "1") else 1))
    rows = answers(lab)
    assert rows["f", "", "c"]["ratio"] == approx(0.5, rel=0.04)
    assert (len(rows), rows["f", "", None]["machines"], rows["f", "", None]["verdict"]) == \
        (2, 5, "same")


def test_between_runs_the_run_is_the_sample_and_a_label_is_a_factor(lab):
    for seed, build in enumerate(["old", "new"] * 4):
        forge_csv(lab, {"bs": ["4k", "64k"]}, seed=seed, rounds=4, noise=0.005,
                  truth=lambda row: 1e6 * (0.7 if (build, row["bs"]) == ("new", "4k") else 1))
        lab.iolab(f"label last build={build}")
    rows = answers(lab, "all --by build")
    assert verdicts(rows) == {("build", "bs=4k", None): "worse", ("build", "bs=64k", None): "same"}
    assert verdicts(rows).items() <= verdicts(answers(lab, "all")).items()
    [lone] = lab.json("effects 1 2 --by run --where bs=4k --drift 20%")
    assert lone["verdict"] == "inconclusive" and lone["ci_low"] < 0.7 < 1 < lone["ci_high"]


def test_a_metric_with_zeros_is_judged_by_its_events(lab):
    forge_csv(lab, {"a": "01", "b": "01"}, lambda row: 6 * int(row["a"]), noise=0,
              metric="stall_count")
    rows = answers(lab)
    assert (rows["a", "", None]["verdict"], rows["a", "", None]["value"]) == ("worse", 6)
    assert rows["b", "", None]["ratio"] == approx(1)


def test_every_metric_of_the_first_releases_runs_agrees_with_compares_rows(lab):
    lab.home.mkdir(exist_ok=True)
    shutil.copyfile(SOURCE / "tests/fixtures/v1/results.db", lab.db)
    for metric in ("bytes_per_s", "iops", "lat_p99_ns", "duration_ns", "cpu_ns_per_op",
                   "phase.run", "stall_ns"):
        pairs, rows = (lab.json(f"{command} 1 --metric {metric}")
                       for command in ("compare", "effects"))
        assert {row["factor"] for row in rows} == {row["factor"] for row in pairs} != set()
        ratios = [pair["ratio"] for pair in pairs if pair["ratio"]]
        assert all(min(ratios) * 0.8 < row["ratio"] < max(ratios) * 1.25
                   for row in rows if row["ratio"])


def test_a_job_that_syncs_leads_with_that_and_the_obvious_comes_last(lab):
    lab.iolab("run --name=w --rw=write --size=64k --fsync=1 --repeat=2 --vary direct=0,1")
    assert [(row["direction"], row["metric"]) for row in lab.json("effects")] == \
        [("sync", "lat_p50_ns"), ("write", "bytes_per_s")]
    for big, first in ((8, "flag"), (1 / 8, "bs")):
        forge_csv(lab, {"bs": ["4k", "1m"], "flag": "01"},
                  lambda row: 1e6 * (big if row["bs"] == "1m" else 1) / (1 + int(row["flag"])))
        assert lab.json("effects")[0]["factor"] == first


def test_an_effect_is_named_for_the_job_and_the_operation_that_it_is_of(lab):
    said = lab.iolab("run --name=a --size=64k --vary rw=read,write --repeat=3").stdout
    assert "Throughput, against rw=read:" in said
    said = lab.iolab("run noisy-neighbour --size=2m --runtime=5ms --ramp_time=0 --repeat=3").stdout
    assert "noisy.numjobs=1" in said and " numjobs=1" not in said
    assert {row["factor"] for row in lab.json("effects")} == {"numjobs"}


def test_a_flag_may_undo_the_sweep_of_a_built_in_plan(lab):
    lab.iolab("run queue-depth --iodepth=4 --size=1m --runtime=5ms --ramp_time=0 --repeat=1")
    lab.check_whole(1)


def test_versions_follow_one_another_as_versions_and_not_as_decimals(lab):
    lab.write("a.csv", "kernel,iops\n" + "".join(
        f"{kernel},{iops}\n" for iops in (100, 101) for kernel in ("6.10", "6.9", "6.9.2", "5.15")))
    lab.iolab("import a.csv")
    assert [(row["baseline"], row["level"]) for row in lab.json("compare --baseline previous")] == [
        ("5.15", "6.9"), ("6.9", "6.9.2"), ("6.9.2", "6.10")]
