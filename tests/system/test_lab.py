"""Agents, the inventory and the schedules; and a machine that is missing or refuses."""
import re
import shlex
import signal
import stat
import time
from datetime import datetime

import pytest

from disks import Disk
from preload import Hold
from rig import (HOST, MIB, MS, SECOND, TINY, closed_port, needs_root, read_until, seconds_lost,
                 trial_worker, wait_for, within)
from said import lines_with

STRANGER = "5a" * 32


def run_with_one_bad_machine(lab, flags=TINY):
    """Returns what was said of the machine called bad. The one called good must have run."""
    with within(5):
        said = lab.iolab(f"run {flags} --on all", code=3).stderr
    assert lab.column("SELECT machine FROM results") == ["good"]
    assert lab.value("SELECT status FROM runs") == "incomplete"
    error = lab.value("SELECT error FROM trials WHERE machine = 'bad'")
    assert any(line.startswith("bad: ") and error in line for line in said.splitlines())
    return error


def test_an_unreachable_agent_is_named_and_the_others_run(lab):
    lab.agent("good")
    lab.iolab(f"agents add bad 127.0.0.1:{closed_port()} {STRANGER}")
    assert lines_with(run_with_one_bad_machine(lab), "iolab-agent", "--listen")


def test_a_frozen_agent_is_named_and_the_others_run(lab):
    lab.agent("good")
    lab.agent("bad").process.send_signal(signal.SIGSTOP)
    assert "frozen" in run_with_one_bad_machine(lab)


def test_a_wrong_agent_key_is_named(lab):
    good, bad = lab.agent("good"), lab.agent("bad")
    lab.iolab(f"agents add bad {bad.address} {good.key}")
    assert lines_with(run_with_one_bad_machine(lab), bad.address, "key", "registered")


def test_a_controller_whose_key_is_not_allowed_runs_nothing_and_is_told_why(lab):
    lab.agent("good")
    bad = lab.agent("bad", allow=STRANGER)
    key = lab.iolab("key").stdout.strip()
    assert f"--allow {key}" in run_with_one_bad_machine(lab, "--name=w --rw=write --size=1m")
    assert key in bad.log.read_text() and not list(bad.dir.iterdir())


@needs_root
@pytest.mark.parametrize("flags, cause", [
    ("--bs=512 --direct=1 --size=1m", ["bs=512", 4096]),
    ("--size=80m", ["space", "size"]),
])
def test_a_disk_that_cannot_take_the_job_is_named_before_anything_is_written(lab, flags, cause):
    roomy, awkward = Disk(lab, 128 * MIB), Disk(lab, 32 * MIB, sector=4096)
    lab.agent("good", f"--dir=disk={roomy.mount()}")
    lab.agent("bad", f"--dir=disk={awkward.mount()}")
    assert lines_with(run_with_one_bad_machine(lab, f"--name=r --target=disk {flags}"), *cause)
    assert [path.name for path in awkward.point.iterdir()] == ["lost+found"]


def test_the_line_that_an_agent_prints_registers_it(lab):
    agent = lab.agent("first")
    lab.iolab("agents remove first")
    assert lab.json("agents") == []
    lab.iolab(shlex.join(shlex.split(agent.announcement)[1:]))
    began = time.monotonic_ns()
    row = lab.one("agents")
    assert (row["state"], row["address"]) == ("up", agent.address)
    # The clocks are one, and the error is at most half of the quickest of four round trips.
    assert abs(row["clock_offset_ns"]) < (time.monotonic_ns() - began) / 8


def test_agents_are_up_busy_or_down_and_a_second_run_is_told_who_holds_one(lab):
    busy, _ = lab.agent("busy"), lab.agent("idle")
    lab.iolab(f"agents add off 127.0.0.1:{closed_port()} {STRANGER}")
    lab.start(f"run {TINY} --on busy --time_based --runtime=60 --rate_iops=10")
    wait_for(lambda: trial_worker(busy.process.pid))
    assert [row["state"] for row in lab.json("agents")] == ["busy", "up", "down"]
    assert f"@{HOST}" in lab.iolab(f"run {TINY} --on busy", code=3).stderr


def test_machines_are_chosen_by_name_and_tag_and_never_unasked(lab):
    for name, tags in (("a", ["arm"]), ("b", ["arm", "slow"]), ("c", [])):
        lab.agent(name, tags=tags)
    for flags, machines in (("--on arm", "a b"), ("--on slow,c", "b c"), ("", HOST),
                            ("--local 2", f"{HOST} {HOST}-2")):
        assert [row["machine"] for row in lab.json(f"run {TINY} {flags}")] == machines.split()
    assert lines_with(lab.refusal(f"run {TINY} --on sloww"), "sloww", "slow")


def starts(lab, schedule):
    """Each machine's start times, in seconds."""
    lab.iolab(f"run {TINY} --local=2 --repeat=3 --time_based --runtime=200ms --rate_iops=50 "
              f"--schedule={schedule}")
    return [[datetime.fromisoformat(text.rstrip("Z")).timestamp() for text in
             lab.column("SELECT started_at FROM results WHERE machine = ? ORDER BY round", name)]
            for name in (HOST, HOST + "-2")]


def test_together_starts_a_trial_at_one_instant(lab):
    lost = seconds_lost()
    first, second = starts(lab, "together")
    lost = (seconds_lost() - lost) * SECOND
    assert first == pytest.approx(second, abs=0.002)
    assert lab.value("SELECT min(start_error_ns) FROM trials") - lost < 50 * MS


def test_serial_has_machines_take_turns(lab):
    turns = [start for pair in zip(*starts(lab, "serial")) for start in pair]
    assert all(later - earlier >= 0.199 for earlier, later in zip(turns, turns[1:]))


def test_independent_does_not_hold_one_machine_for_another(lab):
    hold = Hold(lab)
    lab.agent("quick")
    lab.agent("slow", prefix=hold.prefix)
    run = lab.start(f"run {TINY} --on all --repeat=4 --schedule=independent")
    wait_for(lambda: lab.count(machine="quick") == 4)
    assert not lab.count(machine="slow")
    hold.release()
    lab.finish(run)
    assert lab.value("SELECT count(*) FROM results") == 8


def test_each_round_has_every_case_once_in_an_order_that_the_seed_fixes(lab):
    def order(seed):
        lab.iolab(f"run {TINY} --vary bs=1k,2k,4k,8k,16k --repeat=3 --seed={seed}")
        return lab.column("SELECT variant FROM trials WHERE run_id = (SELECT max(run_id) FROM runs)"
                          " ORDER BY started_at")
    first = order(1)
    rounds = [tuple(first[i:i + 5]) for i in (0, 5, 10)]
    assert all(len(set(one)) == 5 for one in rounds) and len(set(rounds)) > 1
    assert order(1) == first != order(2)


def test_a_dry_run_gives_the_cost_and_writes_nothing(lab):
    row = lab.one("run --name=w --rw=write --size=8m --loops=2 --runtime=3 --repeat=5 --dry-run")
    assert (row["trials"], row["duration_ns"], row["create_bytes"], row["write_bytes"]) == \
        (5, 15 * SECOND, 8 * MIB, 80 * MIB)
    assert not list(lab.dir.iterdir()) and not lab.db.exists()


def test_progress_has_the_time_left(lab):
    run = lab.start(f"run {TINY} --time_based --runtime=10m --rate_iops=10")
    assert re.search(r"^0 of 1 trials done, about \d+ min \d+ s left",
                     read_until(run, "trials done"), re.M)


def test_an_agent_starts_only_with_a_key_to_allow_and_somewhere_to_work(lab):
    for flags, remedy in ((["--dir=."], "--allow"), ([f"--allow={STRANGER}"], "--dir"),
                          (["--dir=.", "--allow=xyz"], "iolab key")):
        agent = lab.spawn([lab.programs / "iolab-agent", "--state=state", *flags])
        assert remedy in lab.finish(agent, code=2).stderr


def test_secret_keys_are_private_and_public_ones_stay_the_same(lab):
    agent = lab.agent("a")
    for directory in (lab.home, agent.state):
        assert stat.S_IMODE((directory / "secret.key").stat().st_mode) == 0o600
    again = lab.spawn([lab.programs / "iolab-agent", "--state", agent.state, "--print-key"])
    assert lab.finish(again).stdout.strip() == agent.key
