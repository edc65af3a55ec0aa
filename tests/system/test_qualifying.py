"""Setting a disk up once, turning a job off, and finding a knee, a steady state or a depth."""
import re
import signal

import pytest

from preload import Hold, MadeUpDisk
from rig import MS, SECOND, TINY, wait_for

PLAN = """[global]
filename=f
size=64k
[precondition]
role=setup
rw=write
bs=16k
verify_pattern=0x5a
do_verify=0
[count]
role=setup
ioengine=exec
program=./count
[measure]
verify_pattern=0x5a
"""


def with_counter(lab, body="true"):
    """The measured job fails unless it finds what the setup wrote."""
    lab.write("plan.fio", PLAN)
    lab.write("count", f"#!/bin/sh\necho >>{lab.dir}/times; {body}\n").chmod(0o755)
    return "--allow-program=./count"


def times(lab):
    return len((lab.dir / "times").read_text())


@pytest.mark.parametrize("schedule", ["together", "independent", "serial"])
def test_a_setup_runs_once_on_each_machine_and_is_no_result(lab, schedule):
    run = f"run plan.fio {with_counter(lab)} --local=2 --vary bs=4k,8k --repeat=3"
    assert lab.json(f"{run} --dry-run")[0]["trials"] == 6
    lab.iolab(f"{run} --schedule={schedule}")
    assert times(lab) == 2 and lab.column("SELECT DISTINCT job FROM results") == ["measure"]
    lab.check_whole(12)
    assert lab.iolab("compare --gate", code=None).returncode != 3


@pytest.mark.parametrize("schedule", ["together", "independent"])
@pytest.mark.parametrize("flags, setups", [("--measure.unlink=1", {3}),
                                           ("--vary measure.rw=read,trim", {3, 4})])
def test_it_runs_again_after_a_trial_that_undoes_it(lab, flags, setups, schedule):
    grant = with_counter(lab)
    if "trim" in flags:
        lab.write("plan.fio", PLAN.rpartition("verify_pattern")[0])
    lab.iolab(f"run plan.fio {grant} {flags} --repeat=3 --schedule={schedule}")
    assert times(lab) in setups


def test_a_setup_whose_files_nobody_uses_is_noted_and_does_not_name_the_run(lab):
    said = lab.iolab("run --size=64k --name=pre --role=setup --rw=write --name=m").stderr
    assert "no measured job uses" in said and lab.one("runs")["plan"] == "m"


def test_a_resume_sets_up_again_since_the_files_have_gone(lab):
    hold = Hold(lab, 3)
    run = lab.start(f"run plan.fio {with_counter(lab)} --repeat=4 --measure.thinktime=1ms",
                    prefix=hold.prefix)
    hold.reached()
    run.send_signal(signal.SIGINT)
    lab.finish(run, code=130)
    lab.iolab("resume")
    assert times(lab) == 2
    lab.check_whole(4)


def test_nothing_is_measured_after_a_setup_that_failed(lab):
    agent = lab.agent("dut", with_counter(lab, "exit 7").replace("./", f"{lab.dir}/"))
    assert "its setup did not finish" in \
        lab.iolab("run plan.fio --on dut --repeat=3", code=3).stderr
    assert times(lab) == 1 and lab.count("failed") == 3
    wait_for(agent.is_clean)


def test_a_neighbour_is_switched_off_and_only_it_is_swept(lab):
    lab.iolab("run --ioengine=null --size=64k --name=noisy --rw=write --name=reader "
              "--vary noisy.numjobs=0,2 --noisy.bs=8k --repeat=2")
    assert lab.sql("SELECT DISTINCT variant, job, ops FROM results ORDER BY 1, 2") == [
        ("noisy.numjobs=0", "reader", 16), ("noisy.numjobs=2", "noisy", 16),
        ("noisy.numjobs=2", "reader", 16)]
    assert (lab.one("effects")["job"], lab.one("effects")["factor"]) == ("reader", "noisy.numjobs")
    assert lab.iolab("compare --gate", code=None).returncode != 3
    assert lab.one("plan --ioengine=null --size=64k --name=reader")["case_key"] == \
        lab.value("SELECT DISTINCT case_key FROM results WHERE variant LIKE '%=0'")
    lab.iolab("rerun")


def test_a_group_that_is_off_has_no_trials(lab):
    lab.iolab("run --filename=f --size=64k --stonewall --name=a --name=b --numjobs=0 --name=c")
    assert lab.column("SELECT job FROM results") == ["a", "c"]
    lab.check_whole(2)


@pytest.mark.parametrize("rates, said", [
    ([1, 2, 4, 7.9, 8, 8], "79.0 k IOPS .* at depth 8, p99 8.00 ms; deeper only adds latency"),
    ([1, 2, 3, 4, 5, 6], "at depth 32, p99 32.0 ms; that is still rising")])
def test_the_knee_is_the_least_depth_that_is_as_good_as_the_best(lab, rates, said):
    lab.iolab(f"run {TINY} --vary iodepth=32,1,2,4,8,16 --repeat=2")
    for power, rate in enumerate(rates):
        lab.sql("UPDATE result SET ops = ?, duration_ns = ?, lat_p99_ns = ? "
                "WHERE trial_id IN (SELECT "
                "trial_id FROM trials WHERE variant = ?)", int(rate * 10000), SECOND, 2**power * MS,
                f"iodepth={2**power}")
    assert re.search(said, " ".join(lab.iolab("show").stdout.split()))


@pytest.mark.parametrize("target, depth", [(110, 5), (10, 0), (1000, 12)])
def test_the_depth_that_meets_a_latency_target_is_found(lab, target, depth):
    disk = MadeUpDisk(lab, 20 * SECOND)
    lab.iolab(f"run --name=r --size=64k {disk.ENGINE} --iodepth=12 --latency_target={target}s "
              "--latency_window=1000s --latency_percentile=99", prefix=disk.prefix)
    row = lab.one("show")
    assert row["captures"] == {"depth": depth}
    assert row["lat_p50_ns"] == pytest.approx(max(depth, 1) * 20 * SECOND, rel=0.02)


def test_a_job_ends_once_it_is_steady_or_says_that_it_never_was(lab):
    run = f"run {TINY} --time_based --rate_iops=1000 --ss_dur=300ms --ss_interval=100ms"
    assert "was steady after" in lab.iolab(f"{run} --runtime=100 --ss=iops:90%").stdout
    found = lab.one("show")["captures"]
    assert found["steady"] == 1 and 300 * MS <= found["steady_after_ns"] < 100 * SECOND
    assert "never reached" in lab.iolab(f"{run} --runtime=400ms --ss=bw:0 --ss_ramp=1h").stdout
    assert lab.one("show")["captures"] == {"steady": 0}


def test_a_job_below_its_least_rate_fails(lab):
    said = lab.iolab(f"run {TINY} --time_based --runtime=100 --thinktime=10ms --rate_iops_min=5000 "
                     "--rate_cycle=100", code=3).stderr
    assert "below rate_iops_min" in said
