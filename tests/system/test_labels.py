"""What is said of a result is true of it: its levels, its boot, and its warnings."""
import os
import signal

import pytest

from preload import THINKING, Hold
from rig import TINY, trial_worker, wait_for
from said import lines_with, tables
from terminal import Terminal

PRECONDITION = """
[global]
filename=f
size=256k
[fill]
rw=write
bs=64k
[measure]
stonewall
rw=randread
bs={4k,16k}
"""


def labels(lab):
    return set(lab.sql("SELECT job, variant FROM results"))


def test_a_job_before_the_swept_one_is_not_labelled_or_compared_by_it(lab):
    plan = lab.write("p.fio", PRECONDITION)
    expected = {("fill", ""), ("measure", "bs=4k"), ("measure", "bs=16k")}
    assert {(row["job"], row["variant"]) for row in lab.json("plan", plan)} == expected
    lab.iolab("run --repeat=2", plan)
    assert labels(lab) == expected
    assert lab.column("SELECT count(*) FROM trials WHERE variant = ''") == [4]
    for line in ("compare", "compare --by bs", "compare --where bs=4k --where bs=16k"):
        assert lab.one(line)["job"] == "measure"
    assert lab.iolab("compare --gate", code=None).returncode != 3
    assert "".join(tables(lab.iolab("show --format md").stdout)[0]).count("fill") == 1
    lab.iolab("rerun")
    assert labels(lab) == expected


@pytest.mark.parametrize("between", ["", "stonewall"])
def test_a_job_beside_or_after_the_swept_one_is_labelled_with_whose_level_it_is(lab, between):
    lab.iolab("run --repeat=2", lab.write("p.fio", "[global]\nfilename=f\nsize=256k\n"
              f"[noisy]\nrw=write\nbs={{8k,16k}}\n[victim]\n{between}\nrw=read\n"))
    assert labels(lab) == {("noisy", "bs=8k"), ("noisy", "bs=16k"),
                           ("victim", "noisy.bs=8k"), ("victim", "noisy.bs=16k")}
    assert [(row["job"], row["factor"], row["level"], row["variant"])
            for row in lab.json("compare")] == [("noisy", "bs", "16k", ""),
                                                ("victim", "bs", "16k", "")]


def test_a_global_sweep_does_not_label_a_job_that_overrides_it(lab):
    rows = lab.json("plan", lab.write("p.fio", "[global]\nioengine=null\nsize=1m\nbs={4k,8k}\n"
                                               "[a]\n[b]\nstonewall\nbs=64k\n"))
    assert [(row["job"], row["variant"]) for row in rows] == \
        [("a", "bs=4k"), ("b", ""), ("a", "bs=8k"), ("b", "")]


def reboot_after(lab, round_, **facts):
    """Makes the later rounds of run 1 those of another boot, 20% slower and with no noise."""
    lab.sql("INSERT INTO boot (run_id, machine, boot_id, kernel, facts_digest) "
            "SELECT run_id, machine, 'second', coalesce(?, kernel), 'other' FROM boot",
            facts.get("kernel"))
    lab.sql("INSERT INTO fact SELECT 2, target, name, value FROM fact")
    lab.sql("INSERT INTO fact VALUES (1, '', 'only_at_first', 'yes')")
    for name, value in facts.items():
        lab.sql("UPDATE fact SET value = ? WHERE boot = 2 AND name = ?", value, name)
    lab.sql("UPDATE trial SET boot = 2 WHERE round > ?", round_)
    lab.sql("UPDATE result SET duration_ns = (1000000 + trial_id) * "
            "(SELECT iif(boot = 2, 1.25, 1) FROM trial WHERE id = trial_id)")


def test_boots_of_one_run_are_shown_apart_and_each_is_one_sample(lab):
    lab.iolab(f"run {TINY} --repeat=8")
    reboot_after(lab, 4, kernel="9.9")
    shown = lab.iolab("show")
    assert "kernel=9.9" in shown.stdout and f"kernel={os.uname().release}" in shown.stdout
    assert lines_with(shown.stderr, "warning", "kernel", os.uname().release, "9.9")

    row = lab.one("compare --by kernel")
    assert (row["ratio"], row["ci_low"], row["verdict"]) == \
        (pytest.approx(0.8, rel=1e-3), None, "inconclusive")
    row = lab.one("compare --by kernel --drift 3%")  # exp(1.96 * sqrt(2) * 0.03) is 1.087
    assert row["ci_high"] / row["ratio"] == pytest.approx(1.087, rel=1e-3)
    assert lab.json("compare --by kernel --where only_at_first=yes") == []


@pytest.mark.parametrize("rounds_before", [4, 7])
def test_a_sweep_that_spans_a_reboot_is_compared_within_each_boot(lab, rounds_before):
    lab.iolab(f"run {TINY} --vary randseed=1,2 --repeat=8")
    reboot_after(lab, rounds_before, kernel="9.9")
    assert lab.one("compare")["verdict"] == "same"
    assert lines_with(lab.iolab("compare").stderr, "warning", "--where", "kernel", "9.9")


def test_boots_that_differ_in_one_kernel_parameter_are_told_apart_by_it(lab):
    lab.iolab(f"run {TINY} --repeat=4")
    line = lab.value("SELECT value FROM facts WHERE name = 'kernel_cmdline'")
    reboot_after(lab, 2, kernel_cmdline=f"init_on_alloc=7 {line}")
    [warning] = lines_with(lab.iolab("show").stderr, "kernel_cmdline", "init_on_alloc=7")
    assert not any(lines_with(warning, word) for word in line.split() if "=" in word)


def test_warnings_stay_with_a_run(lab):
    first, second = lab.root / "a", lab.root / "b"
    first.mkdir(), second.mkdir()
    line = f"run --name=r --size=64k --dir a={first} --dir b={second}"
    said = lab.iolab(line).stderr
    [sign] = lab.column("SELECT warning FROM warnings WHERE warning LIKE '%--vary target=a,b%'")
    assert said.count(sign) == 1
    assert sign in lab.iolab("show").stderr and sign in lab.iolab("show --format md").stdout \
        .replace("\n", " ")
    lab.iolab("report -o r.html")
    assert sign in (lab.dir / "r.html").read_text()
    lab.iolab("export -o e.iolab")
    lab.iolab("import e.iolab --db other.db")
    assert sign in lab.iolab("show --db other.db").stderr
    assert sign not in lab.iolab(line, "--vary", "target=a,b", "--repeat=1").stderr


def test_a_copy_of_a_run_that_is_going_cannot_take_its_agent(lab):
    agent = lab.agent("a")
    run = lab.start("run --name=n --ioengine=null --size=1m --rate_iops=1 --on a")
    wait_for(lambda: trial_worker(agent.process.pid))
    lab.iolab("export -o copy.iolab")
    second = lab.start("resume --db copy.iolab")
    # On a host so slow that the first seems to have gone, it is the first that is told.
    told, other = wait_for(lambda: (second, run) if second.poll() is not None else
                           (run, second) if run.poll() is not None else None, 100)
    assert lines_with(lab.finish(told, 3).stderr, other.pid)
    other.send_signal(signal.SIGINT)
    lab.finish(other, 130)


def test_a_paused_controller_is_told_who_has_taken_its_run(lab):
    agent = lab.agent("a")
    run = lab.start("run --name=n --ioengine=null --size=1m --rate_iops=1 --on a")
    wait_for(lambda: trial_worker(agent.process.pid))
    lab.iolab("export -o copy.iolab")
    run.send_signal(signal.SIGSTOP)
    wait_for(lambda: "--wait" not in lab.iolab("stop --db copy.iolab", code=None).stderr and
             not trial_worker(agent.process.pid))
    run.send_signal(signal.SIGCONT)
    assert lines_with(lab.finish(run, 3).stderr, "serving", "process")


def test_a_run_that_stands_still_says_so_in_place_of_the_time_left(lab):
    hold = Hold(lab)
    terminal = Terminal(lab, f"run {TINY} {THINKING} --time_based --runtime=1s", prefix=hold.prefix)
    assert "left" not in terminal.shows(r"^0 of 1 trials [^\n]*stalled for")
    hold.release()
    terminal.shows("^exit 0")
