"""An import keeps every run in a file, and stores nothing that fio's figures contradict."""
import json
import shutil

import pytest

from reports import entry
from rig import KIB, MIB, SOURCE, TINY

NULL = "[global]\nioengine=null\nsize=64m\nlat_percentiles=1\n"


def document(entries, at=0, version="3.33", **more):
    return json.dumps({"fio version": f"fio-{version}", "timestamp_ms": 1700000000000 + at,
                       "jobs": entries, **more}, indent=1) + "\n"


def fio(lab, plan, *flags):
    lab.write("j.fio", plan)
    return lab.finish(lab.spawn(["fio", "--output-format=json", *flags, "j.fio"])).stdout


def take(lab, *texts):
    """Imports them as one run, and returns its warnings."""
    said = lab.iolab("import", *(lab.write(f"{i}.json", text) for i, text in enumerate(texts)))
    stored = lab.column("SELECT warning FROM warnings WHERE run_id = (SELECT max(id) FROM run)")
    assert said.stderr.splitlines() == [f"warning: {text}" for text in stored]
    return stored


def params(lab, *names):
    return {job: tuple(json.loads(text).get(name) for name in names)
            for job, text in lab.sql("SELECT job, params FROM results")}


@pytest.mark.parametrize("join", ["".join, "\ufeff".join, "note\n".join,
                                  lambda texts: f"[{','.join(texts)}]"], ids=range(4))
@pytest.mark.parametrize("name, gap", [("b", 86400000), ("a", 86400000), ("a", 1300), ("a", 20)])
def test_runs_in_one_file_are_rounds_even_back_to_back_or_side_by_side(lab, join, name, gap):
    take(lab, join([document([entry("a", 5000)]), document([entry(name, 2000)], gap)]))
    assert lab.sql("SELECT round, iops FROM results ORDER BY 1") == [(1, 5000), (2, 2000)]


def test_a_run_that_text_runs_into_is_not_passed_over(lab):
    text = document([entry("a", 1)]) + "note: " + document([entry("a", 2)], 5000)
    said = lab.refusal("import", lab.write("a.json", text))
    assert "a.json" in said and "other text" in said


def test_quick_runs_of_real_fio_are_all_kept(lab):
    take(lab, "".join(fio(lab, f"{NULL}[a]\n") for _ in range(3)))
    assert lab.column("SELECT bytes FROM results") == [64 * MIB] * 3


@pytest.mark.parametrize("more", ["", "ramp_time=1\n", "[b]\nstonewall\n"])
def test_snapshots_of_a_run_are_one_round(lab, more):
    plan = f"{NULL}rate_iops=100\nnumber_ios=220\n[a]\n{more}"
    text = fio(lab, plan, "--status-interval=1")
    last = json.loads(text[text.rindex("\n{"):])
    take(lab, text)
    assert lab.sql("SELECT round, ops FROM results ORDER BY job") == \
        [(1, job["read"]["total_ios"]) for job in last["jobs"]]


def test_a_snapshot_from_the_ramp_is_no_round(lab):
    ramping = {**entry("a", 5000), "job_start": 1, "job_runtime": 1000}
    ramping["read"]["lat_ns"] = {"max": 0, "mean": 0}
    take(lab, document([ramping]) + document([{**entry("a", 2000), "job_start": 2}], 1100))
    assert lab.column("SELECT iops FROM results") == [2000]


def test_what_the_first_release_imported_is_still_recognised(lab):
    text = '{"fio version": "fio-3.33", "timestamp": 1, "jobs": [{"jobname": "a", ' \
        '"read": {"total_ios": 1}}]}'
    take(lab, text)
    assert lab.value("SELECT digest FROM source") == "5b44370c25e5ca9ec5561c53b607cbf1"
    assert lab.sql("SELECT uuid, case_key FROM run, run_case") == \
        [("f0508dcb-5787-8907-8d8b-0a41dea3655b", "004b54fea650bbcf")]


def with_latencies(submission, whole_percentiles=False):
    job = entry("a", 3000)
    job["read"]["clat_ns"] = {"max": 10**6, "mean": 300000,
                              "percentile": {"50.000000": 280000, "99.000000": 900000}}
    job["read"]["lat_ns"] = {"max": 10**6 + submission, "mean": 300000 + submission}
    if whole_percentiles:
        job["read"]["lat_ns"]["percentile"] = {"99.000000": 900000 + submission}
    return document([job])


@pytest.mark.parametrize("submission, whole, added, warned", [
    (100, False, 0, False), (10**7, False, 0, True), (10**7, True, 10**7, False)])
def test_a_row_has_one_kind_of_latency(lab, submission, whole, added, warned):
    assert bool(take(lab, with_latencies(submission, whole))) == warned
    assert lab.sql("SELECT lat_mean_ns, lat_p99_ns, lat_max_ns FROM results") == \
        [(300000 + added, 900000 + added, 10**6 + added)]


def test_show_has_the_percentiles_of_plain_json(lab):
    take(lab, with_latencies(100))
    row = lab.one("show")
    assert (row["lat_p50_ns"], row["lat_p99_ns"]) == (280000, 900000)
    # The table for people pools trials, which no machine format does.
    assert {"280", "900"} <= set(lab.iolab("show").stdout.split())


TWO_GLOBALS = f"{NULL}bs=4k\ndirect=0\n[a]\n[global]\nbs=1m\ndirect=1\nrw=write\n[b]\nstonewall\n"


def test_a_job_has_only_the_global_sections_above_it(lab):
    [warning] = take(lab, fio(lab, TWO_GLOBALS))
    assert "job a " in warning and "[global]" in warning
    assert params(lab, "bs", "direct", "rw") == {"a": (4 * KIB, 0, None), "b": (MIB, 1, "write")}


def test_the_figures_decide_where_the_repeats_have_been_lost(lab):
    take(lab, json.dumps(json.loads(fio(lab, TWO_GLOBALS))))
    assert params(lab, "bs", "rw") == {"a": (4 * KIB, "unknown"), "b": (MIB, "write")}


@pytest.mark.parametrize("name, first, second, stored", [
    ("iodepth", 2, 8, 2), ("bs", 8192, 16384, 8192), ("rw", "read", "write", "read"),
    ("direct", 0, 1, "unknown"), ("rw", "read", "randread", "unknown")])
def test_an_option_set_twice_is_the_one_that_fits_or_is_unknown(lab, name, first, second, stored):
    assert take(lab, fio(lab, f"{NULL}{name}={first}\n[a]\n[global]\n{name}={second}\n[b]\n"))
    assert params(lab, name) == {"a": (stored,), "b": (second,)}


@pytest.mark.parametrize("line", ["bs=8k,64k\nrw=rw", "bsrange=4k-64k\nbs=1m", "numjobs=3",
                                  "numjobs=3\ngroup_reporting", "iodepth=24",
                                  "rate_iops=2000\nnumber_ios=200\nnumjobs=3\ngroup_reporting"])
def test_one_global_section_is_believed(lab, line):
    assert not take(lab, fio(lab, f"{NULL}{line}\n[a]\n[b]\nstonewall\n"))


def under(version, at, **bare):
    return document([entry("a", 1000 + at, {"rw": "randread", **bare})], at * 10**4, version)


OLD, NEW = under("3.33", 1), under("3.42", 2, time_based="", norandommap="")


@pytest.mark.parametrize("imports", [[[OLD, NEW]], [[OLD], [NEW]], [[NEW], [OLD]],
                                     [[OLD, under("3.33", 3), NEW]]], ids=range(4))
def test_one_job_under_an_old_fio_and_a_new_is_one_case(lab, imports):
    assert [take(lab, *texts) for texts in imports][-1]
    assert lab.sql("SELECT count(DISTINCT case_key), max(variant) FROM results") == [(1, "")]


def test_a_real_sweep_of_a_bare_option_stays_one(lab):
    take(lab, OLD, under("3.42", 2, time_based=""), under("3.42", 3, time_based="", norandommap=""))
    assert lab.value("SELECT count(DISTINCT case_key) FROM results") == 3


def test_a_job_is_labelled_only_with_what_is_true_of_it(lab):
    take(lab, *(document([entry("fill", 9, {"bs": "1m"}),
                          {**entry("noise", 9, {"bs": "64k"}), "groupid": 1},
                          {**entry("a", 9, {"bs": size}), "groupid": 1}], at)
                for at, size in ((0, "4k"), (5000, "8k"))))
    assert lab.sql("SELECT name, variant FROM job ORDER BY 1, 2") == [
        ("a", "bs=4k"), ("a", "bs=8k"), ("fill", ""), ("noise", "a.bs=4k"), ("noise", "a.bs=8k")]


def sweep_after_fill(forge, filled):
    """Files that sweep job a's iodepth. At the depths in `filled`, a group `fill` comes first."""
    return [forge.file([entry("fill", 1000)] * (depth in filled)
                       + [{**entry("a", iops, {"iodepth": depth}), "groupid": 1}])
            for depth, iops in zip("24" * 4, forge.around(1))]


@pytest.mark.parametrize("filled", ["2", "4", "24"])
def test_a_gate_does_not_miss_a_job_that_the_sweep_never_reached(lab, forge, filled):
    lab.iolab("import", *sweep_after_fill(forge, filled))
    assert [row["job"] for row in lab.json("compare --by iodepth --gate")] == ["a"]


def test_a_sweep_is_found_although_the_first_group_is_not_swept(lab, forge):
    lab.iolab("import", *sweep_after_fill(forge, "24"))
    assert [row["job"] for row in lab.json("compare --gate")] == ["a"]


def test_a_gate_misses_a_job_that_only_one_run_has(lab, forge):
    for filled in ("24", ""):
        lab.iolab("import", *sweep_after_fill(forge, filled))
    lab.iolab("compare 1 2 --by iodepth --gate")
    assert "fill" in lab.iolab("compare 1 2 --drift 0 --gate", code=3).stderr


def test_a_warnings_machine_is_renamed_with_its_trials(lab):
    lab.iolab(f"run {TINY}")
    lab.sql("DELETE FROM warning")
    lab.sql("INSERT INTO warning (run_id, machine, text) "
            "SELECT 1, machine, 'own' FROM trial UNION SELECT 1, '', 'general'")
    lab.iolab("export -o out.iolab")
    lab.iolab("delete 1")
    lab.iolab("import out.iolab --machine box")
    assert lab.sql("SELECT machine, warning FROM warnings ORDER BY 2") == \
        [(None, "general"), ("box", "own")]


def test_a_dozen_exports_go_in_at_once(lab):
    export = shutil.copy(SOURCE / "tests/fixtures/v1/runs.iolab", lab.dir)
    assert len(lab.json("import", *[export] * 12)) == 36
