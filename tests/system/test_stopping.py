"""Runs that go on until they know, on a disk whose speed is made up."""
import signal

import pytest

from preload import Hold, MadeUpDisk, THINKING
from rig import SECOND
from terminal import Terminal

# Each request takes a made-up minute, so twice as many of them take twice as long, exactly.
JOB = f"--name=j --direct=1 --size=16k {MadeUpDisk.ENGINE}"
CLEAR = f"{JOB} --vary bs=4k,8k"
ENDLESS = f"--name=j --ioengine=null --size=8k {THINKING} --vary randseed=1,2 --margin=0"


@pytest.fixture
def exact(lab):
    return {"prefix": MadeUpDisk(lab, 60 * SECOND).prefix}


def rounds(lab):
    [(planned, run)] = lab.sql("SELECT rounds, (SELECT max(round) FROM trials) FROM runs")
    assert planned == run
    return run


@pytest.mark.parametrize("where", ["", "--local 3", "--local 2 --schedule=independent",
                                   "--local 2 --schedule=serial"])
def test_it_stops_at_the_first_look_if_that_answers_everything(lab, exact, where):
    lab.iolab(f"run {CLEAR} --repeat=auto {where}", **exact)
    assert rounds(lab) == 5
    lab.check_whole(10 * int(where.split()[1] if where else 1))
    row = lab.one("effects")
    assert (row["verdict"], round(row["ratio"], 2)) == ("better", 2)


def test_with_nothing_to_compare_it_stops_once_the_figure_is_known(lab, exact):
    lab.iolab(f"run {JOB} --budget=10m", **exact)
    assert rounds(lab) == 5


def test_a_question_that_cannot_be_answered_takes_the_budget_and_stays_open(lab):
    lab.iolab(f"run {ENDLESS} --repeat=auto --budget=1s")
    lab.check_whole(2 * rounds(lab))
    assert lab.one("effects")["verdict"] != "same"


def test_a_number_of_rounds_overrules_a_built_in_plans_budget(lab):
    lab.iolab("run page-faults --size=2m --repeat=3")
    assert rounds(lab) == 3
    assert {row["metric"] for row in lab.json("effects")} == {"bytes_per_s", "phase.unmap"}
    assert {row["metric"] for row in lab.json("compare")} == {"bytes_per_s"}


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_it_survives_its_controller_and_goes_on_when_it_is_resumed(lab, number):
    hold = Hold(lab, 6)
    lab.agent("a", prefix=hold.prefix)
    run = lab.start(f"run --name=j --ioengine=null --size=8k {THINKING} --vary randseed=1,2 "
                    "--repeat=auto --margin=99% --on a")
    hold.reached()
    run.send_signal(number)
    run.wait()
    if number == signal.SIGKILL:
        hold.release()
    assert lab.one("runs")["status"] == "interrupted" and rounds(lab) == 3
    lab.iolab("resume --wait")
    assert rounds(lab) >= 5
    lab.check_whole(2 * rounds(lab))
    assert lab.one("effects")["verdict"] != "inconclusive"


def test_more_extends_a_run_and_widens_its_intervals_for_having_looked(lab, exact):
    lab.iolab(f"run {CLEAR} --repeat=2", **exact)
    lab.iolab("resume --more 1", **exact)
    lab.check_whole(6)
    lab.iolab("resume --more auto", **exact)
    assert rounds(lab) == 5
    lab.iolab("resume --more 2", **exact)
    lab.iolab("resume", **exact)
    lab.check_whole(14)
    lab.sql("UPDATE result SET bytes = bytes + 100 * (trial_id * trial_id % 7)")
    wide = lab.one("effects")
    lab.sql("UPDATE run SET inquiry = NULL")
    plain = lab.one("effects")
    assert wide["ci_low"] < plain["ci_low"] < plain["ci_high"] < wide["ci_high"]


def test_a_rerun_asks_the_same_and_an_export_remembers_it(lab, exact):
    lab.iolab(f"run {CLEAR} --repeat=auto --metric iops --description", "Is {4k} less?", **exact)
    lab.iolab("rerun", **exact)
    lab.iolab("export -o out.iolab")
    lab.iolab("delete all")
    lab.iolab("import out.iolab")
    assert lab.sql("SELECT question, rounds FROM runs") == [("Is {4k} less?", 5)]
    assert (lab.one("effects")["metric"], lab.one("compare")["verdict"]) == ("iops", "same")


@pytest.mark.parametrize("levels, code", [("4k,8k", 0), ("8k,4k", 1)])
@pytest.mark.parametrize("length, count", [("", 5), ("--repeat=3", 3)])
def test_a_gate_passes_or_fails(lab, exact, levels, code, length, count):
    lab.iolab(f"run {JOB} --vary bs={levels} --gate {length}", code=code, **exact)
    assert rounds(lab) == count


def test_a_gate_that_cannot_decide_or_lacks_data_says_so(lab):
    lab.iolab(f"run {ENDLESS} --gate --repeat=1", code=4)
    lab.iolab("run --name=j --size=8k --direct=1 --vary bs=4k,1000 --gate", code=3)


def test_a_gate_runs_only_its_open_rows_with_their_sides_back_to_back(lab, exact):
    hold = Hold(lab, 20, 23)
    lab.agent("a", prefix=[*exact["prefix"], *hold.prefix])
    run = lab.start(f"run --size=16k --direct=1 {MadeUpDisk.ENGINE} --stonewall --name=cleared "
                    "--name=open --vary randseed=1,2 --gate --on a")
    hold.reached()
    lab.sql("UPDATE result SET bytes = bytes * (1 + (SELECT (round + (variant LIKE '%1')) % 2 "
            "FROM trials WHERE trials.trial_id = result.trial_id)) "
            "WHERE trial_id IN (SELECT trial_id FROM results WHERE job = 'open')")
    hold.release()
    hold.reached()
    run.send_signal(signal.SIGINT)
    lab.finish(run, 130)
    jobs = lab.sql("SELECT round, job FROM results ORDER BY trial_id")
    assert max(number for number, job in jobs if job == "cleared") == 5 < jobs[-1][0]
    assert jobs[:20:2] == jobs[1:20:2]
    planned = lab.value("SELECT count(*) FROM trials")
    lab.iolab("resume --more 1 --wait", code=None)
    assert lab.sql("SELECT status, count(*) FROM trials GROUP BY 1") == [("ok", planned + 4)]


def test_the_live_view_shows_the_intervals(lab):
    hold = Hold(lab, 7)
    terminal = Terminal(lab, f"run {ENDLESS} --repeat=auto", prefix=hold.prefix)
    hold.reached()
    terminal.shows(r"randseed=2 .*\(\d.*x\)")


@pytest.mark.parametrize("flags, words", [
    ("--repeat=often", ["--repeat", "auto"]),
    ("--repeat=3 --budget=1m", ["--budget", "--repeat=auto"]),
    ("--budget=0", ["--budget"]),
    ("--gate", ["--gate", "--vary"]),
    ("--vary bs=4k,8k --metric=iosp", ["--metric", "iops"]),
    ("--vary bs=4k,8k --margin=wide", ["--margin"]),
    ("--vary bs=4k,8k --by=iodepht", ["by", "iodepth"]),
    ("--vary bs=4k,8k --baseline=16k", ["baseline", "4k, 8k"]),
])
def test_a_bad_question_is_refused_before_anything_runs(lab, flags, words):
    said = lab.refusal(f"run --name=j --size=8k {flags}")
    assert all(word in said for word in words), said
    assert not lab.count()


@pytest.mark.parametrize("flags, word", [("--more 0", "auto"), ("--more lots", "auto"),
                                         ("--more 2 --budget 1m", "--more auto"),
                                         ("--more auto --budget soon", "--budget")])
def test_a_bad_extension_changes_nothing(lab, flags, word):
    lab.iolab("run --name=j --size=8k")
    assert word in lab.refusal(f"resume {flags}")
    lab.check_whole(1)
