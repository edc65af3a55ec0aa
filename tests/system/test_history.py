"""Steps, trends and the gate that remembers them. tests/unit/drift.c has their rates."""
import pytest

from rig import TINY
from said import lines_with


def nights(forge, *means, job="a", noise=0.01):
    for mean in means:
        forge.run(**{job: forge.around(mean, 1, noise)})


def test_history_finds_a_step_and_what_changed_across_it(lab, forge):
    for run in range(1, 21):
        mean = 0.4 if run == 5 else 1 if run < 13 else 0.85
        forge.run(f"--label suite=nightly --label config={'a' if run < 13 else 'b'}",
                  stepped=forge.around(mean, 3), flat=forge.around(1, 3))
        forge.facts(kernel="6.1.0" if run < 13 else "6.6.2", cpus="2")
    row = lab.one("history")
    assert (row["job"], row["run_id"], row["ratio"]) == \
        ("stepped", 13, pytest.approx(0.85, abs=0.01))
    assert row["differences"] == [{"name": "kernel", "before": "6.1.0", "after": "6.6.2"},
                                  {"name": "config", "before": "a", "after": "b"}]
    assert lines_with(row["changed"], "kernel", "6.1.0", "6.6.2", "config", "a", "b")
    assert lab.json("history --where job=flat") == lab.json("history --margin 20%") == []


def test_history_never_mixes_an_edited_plan_with_its_past(lab):
    for size in ("64k", "64k", "64k", "1m", "1m", "1m"):
        lab.iolab(f"run --name=a --ioengine=null --size={size}")
    assert lab.json("history --metric ops") == []
    assert lines_with(lab.iolab("compare 3 4").stderr, "warning", "size", "64k", "1m")


@pytest.mark.parametrize("noise", [0, 0.01])
def test_a_slope_is_one_trend_and_a_step_in_it_is_a_step(lab, forge, noise):
    nights(forge, *((1 - run / 100) * (0.8 if run >= 20 else 1) for run in range(36)), noise=noise)
    trend, step = lab.json("history")
    assert (trend["kind"], trend["run_id"], trend["until_run_id"], trend["ratio"]) == \
        ("trend", 1, 36, pytest.approx(0.65, abs=0.02))
    assert (step["kind"], step["run_id"], step["until_run_id"], step["ratio"]) == \
        ("step", 21, 21, pytest.approx(0.8, abs=0.02))
    lab.iolab("history 1..20 --gate", code=1)
    lab.iolab("history 1..20 --gate --margin 25%")


def test_a_staircase_is_not_a_trend(lab, forge):
    nights(forge, *(0.9**(run // 5) for run in range(20)))
    assert [(row["kind"], row["run_id"]) for row in lab.json("history")] == \
        [("step", 6), ("step", 11), ("step", 16)]


def test_the_gate_remembers_a_regression_until_it_is_wholly_mended(lab, forge):
    nights(forge, *[1] * 8, *[0.6] * 5, *[0.8] * 5, *[1] * 5)
    for last, code in ((3, 4), (8, 0), (9, 4), (10, 1), (13, 1), (18, 1), (23, 0)):
        lab.iolab(f"history 1..{last} --gate", code=code)
    lab.iolab("history 1..18 --gate --metric lat_mean_ns --format json", code=1)
    lab.iolab("history 1..18")


def test_the_gate_holds_a_case_to_a_gain_and_says_how_to_accept_a_loss(lab, forge):
    nights(forge, *[1] * 5, *[1.5] * 5, *[1] * 5)
    lab.iolab("history 1..10 --gate")
    assert lines_with(lab.iolab("history --gate", code=1).stderr, "11..last")
    lab.iolab("history 11..last --gate")


def test_a_case_that_is_no_longer_run_is_not_forgotten(lab, forge):
    nights(forge, *[1] * 4, *[0.5] * 4)
    nights(forge, *[1] * 4, job="b")
    lab.iolab("history --gate", code=1)
    lab.iolab("history 9..last --gate")
    lab.iolab("history --where job=b --gate")


def test_the_gate_passes_nothing_that_it_has_not_judged(lab):
    for _ in range(4):
        lab.iolab(f"run {TINY} --repeat=2")
    line = "history --gate --metric ops"
    lab.iolab(line)
    lab.iolab("history --gate --metric phase.unmap", code=3)
    lab.iolab(f"run {TINY} --bs=8k --repeat=2")
    lab.iolab(line, code=4)
    lab.sql("DELETE FROM result WHERE trial_id = (SELECT max(id) FROM trial)")
    lab.sql("UPDATE trial SET status = 'lost' WHERE id = (SELECT max(id) FROM trial)")
    lab.iolab(line, code=3)
    lab.iolab(f"run {TINY} --repeat=2")
    lab.iolab(line)
