"""Each promise of docs/promises.md about a fault, with that fault made for real."""
import os
import signal
import sqlite3
import time
from contextlib import closing

import pytest

from disks import Disk, SlowDisk
from preload import THINKING, Hold
from rig import (MIB, SECOND, TINY, descendants, is_alive, needs_root, read_until, shell,
                 trial_worker, wait_for, within)
from said import NO_SPACE, lines_with

PACED = "--name=w --rw=write --size=256k --rate_iops=200 --time_based"
BRIEF = f"--name=w --rw=write --size=64k {THINKING}"


def working(agent):
    return wait_for(lambda: trial_worker(agent.process.pid))


def held_agent(lab, name, *flags, trials=(1,)):
    """An agent whose trials of those numbers wait, once under way, for its `hold`."""
    hold = Hold(lab, *trials)
    agent = lab.agent(name, *flags, prefix=hold.prefix)
    agent.hold = hold
    return agent


def kill(process):
    process.kill()
    process.wait()


def test_a_killed_controllers_agents_finish_their_trials_and_resume_does_the_rest(lab):
    agents = [held_agent(lab, "a"), held_agent(lab, "b")]
    run = lab.start(f"run {BRIEF} --repeat=3 --on all")
    for agent in agents:
        agent.hold.reached()
    kill(run)
    for agent in agents:
        agent.hold.release()
        wait_for(lambda: agent.spooled() and not trial_worker(agent.process.pid))
    assert lab.one("runs")["status"] == "interrupted"
    lab.iolab("resume 1")
    lab.check_whole(6)
    assert lab.column("SELECT attempt FROM trials WHERE machine = 'a' ORDER BY round") == [1, 2, 2]
    assert all(agent.is_clean() for agent in agents)


def test_however_often_and_whenever_it_is_killed_each_trial_is_stored_once(lab):
    agents = [lab.agent("a"), lab.agent("b")]
    run = lab.start("run --name=w --rw=write --size=64k --repeat=80 --on all")
    wait_for(lab.count)
    for moment in range(15):
        time.sleep(0.004 * moment)
        run.kill()
        run.wait()
        run = lab.start("resume 1")
    lab.finish(run)
    lab.check_whole(160)
    assert all(agent.is_clean() for agent in agents)


def test_local_agents_end_with_their_controller_and_the_run_can_be_resumed(lab):
    hold = Hold(lab, 3)
    run = lab.start(f"run {BRIEF} --repeat=3 --local 2", prefix=hold.prefix)
    hold.reached()
    family = descendants(run.pid)
    run.kill()
    wait_for(lambda: not any(map(is_alive, family)))
    assert not list(lab.dir.iterdir())
    lab.iolab("resume", cwd=lab.root)
    lab.check_whole(6)


def test_resume_restarts_an_unfinished_chain_and_keeps_the_first_result(lab):
    hold = Hold(lab, 2)
    run = lab.start("run --filename=f --size=256k --verify=md5 --name=w --rw=write --do_verify=0 "
                    "--name=r --stonewall", prefix=hold.prefix)
    hold.reached()
    first = lab.sql("SELECT * FROM results")
    run.send_signal(signal.SIGINT)
    lab.finish(run, code=130)
    lab.iolab("resume")
    lab.check_whole(2)
    assert lab.sql("SELECT * FROM results WHERE job = 'w'") == first


def test_resume_needs_destroy_data_again(lab):
    lab.write("data", bytes(MIB))
    lab.iolab("run --name=w --rw=write --filename=data --destroy-data")
    assert "--destroy-data" in lab.refusal("resume")
    lab.iolab("resume --destroy-data")
    lab.check_whole(1)


@pytest.mark.parametrize("own, asked", [(["--lease=2s"], ""), ([], "--lease=2")])
def test_after_the_lease_an_agent_cleans_up_serves_others_and_keeps_the_result(lab, own, asked):
    agent, began = held_agent(lab, "a", *own), time.monotonic()
    run = lab.start(f"run {BRIEF} --on a {asked}")
    agent.hold.reached()
    kill(run)
    assert lab.one("agents")["state"] == "busy" and list(agent.dir.iterdir())
    agent.hold.release()
    wait_for(lambda: lab.one("agents")["state"] == "up")
    assert time.monotonic() - began >= 2 and lines_with(agent.log.read_text(), "silent", "2.00")
    assert not list(agent.dir.iterdir())
    lab.iolab(f"run {TINY} --on a")
    assert len(agent.spooled()) == 1
    lab.iolab("resume 1")
    lab.check_whole(2)
    assert lab.column("SELECT attempt FROM trials") == [1, 1]


def test_a_full_spool_refuses_new_trials_and_evicts_nothing(lab):
    agent = lab.agent("a")
    old = agent.state / "spool" / "old.result"
    with old.open("wb") as file:
        file.truncate(256 * MIB)
    assert lines_with(lab.iolab(f"run {TINY} --on a", code=3).stderr, old.parent, "full")
    assert old.exists()


def test_a_killed_agent_takes_its_worker_and_on_restarting_cleans_up_and_rejoins(lab):
    good, bad = held_agent(lab, "good", trials=[2]), held_agent(lab, "bad")
    run = lab.start(f"run {BRIEF} --repeat=3 --on all")
    worker = bad.hold.reached()
    with within(2):
        bad.kill()
        wait_for(lambda: not is_alive(worker))
    good.hold.reached()
    assert list(bad.dir.iterdir())
    bad.start()
    assert lines_with(read_until(run, "^bad: .*rejoined"), "bad", "connection")
    good.hold.release()
    assert "resume 1" in lab.finish(run, code=3).stdout
    assert lab.count(machine="good") == 3
    assert lab.column("SELECT status FROM trials WHERE machine = 'bad' ORDER BY round") == \
        ["lost", "lost", "ok"]
    lab.iolab("resume")
    lab.check_whole(6)
    assert bad.is_clean()


def test_a_restarted_agent_clears_its_leftovers_unasked(lab):
    agent = lab.agent("a")
    run = lab.start(f"run {PACED} --runtime=60 --on a")
    working(agent)
    agent.kill()
    lab.finish(run, code=3)
    agent.start()
    wait_for(agent.is_clean)


def test_a_frozen_agent_is_named_in_time_and_delivers_what_it_holds_when_it_thaws(lab):
    good, bad = held_agent(lab, "good", trials=[2]), held_agent(lab, "bad")
    run = lab.start(f"run {BRIEF} --repeat=3 --on all")
    bad.hold.reached()
    bad.process.send_signal(signal.SIGSTOP)
    with within(10):
        read_until(run, "^bad: .*answered.* 7 s")
    bad.hold.release()
    good.hold.reached()
    bad.process.send_signal(signal.SIGCONT)
    read_until(run, "^bad: .*rejoined")
    good.hold.release()
    lab.finish(run, code=3)
    assert lab.column("SELECT status FROM trials WHERE machine = 'bad' ORDER BY round") == \
        ["ok", "lost", "ok"]
    assert lab.count(machine="good") == 3


@needs_root
@pytest.mark.parametrize("new_boot", [True, False])
def test_trials_keep_the_kernel_that_they_ran_under(lab, new_boot):
    agent = held_agent(lab, "a")
    run = lab.start(f"run {BRIEF} --repeat=2 --on a")
    agent.hold.reached()
    kill(run)
    agent.hold.release()
    wait_for(agent.spooled)
    agent.kill()
    agent.command[:0] = ["setarch", "--uname-2.6"]
    if new_boot:
        agent.command[:0] = ["unshare", "--mount", "sh", "-c",
                             'mount --bind "$0" /proc/sys/kernel/random/boot_id && exec "$@"',
                             lab.write("boot_id", "another\n")]
    agent.start()
    lab.iolab("resume")
    assert lab.column("SELECT kernel FROM results ORDER BY round") == \
        [os.uname().release, shell("setarch", "--uname-2.6", "uname", "-r").strip()]
    assert lab.value("SELECT count(DISTINCT boot_id) FROM trials") == 1 + new_boot


def kill_worker(agent, worker):
    os.kill(worker, signal.SIGKILL)


def cut_file_short(agent, worker):
    os.truncate(next(agent.dir.glob("*/w.0.0")), 0)


@pytest.mark.parametrize("harm, flags, cause", [
    (kill_worker, "", "out-of-memory"), (cut_file_short, "--ioengine=mmap", "SIGBUS")])
def test_a_worker_that_dies_fails_its_trial_alone_and_keeps_its_samples(lab, harm, flags, cause):
    agent = held_agent(lab, "a")
    run = lab.start(f"run {BRIEF} --repeat=2 --on a {flags}")
    harm(agent, agent.hold.reached())
    agent.hold.release()
    assert cause in lab.finish(run, code=3).stderr
    assert lab.column("SELECT status FROM trials ORDER BY round") == ["failed", "ok"]
    assert lab.value("SELECT sum(ops) FROM samples WHERE trial_id = 1") > 0
    assert agent.is_clean()


@needs_root
def test_an_io_error_fails_the_trial_with_its_place(lab):
    disk, hold = Disk(lab, 16 * MIB), Hold(lab, after=40)
    run = lab.start(f"run --name=r --direct=1 {THINKING} --offset=8m --filename={disk.path} "
                    f"--device={disk.path} --rw=write --destroy-data", prefix=hold.prefix)
    hold.reached()
    disk.image.truncate(MIB)
    shell("losetup", "--set-capacity", disk.path)
    hold.release()
    said = lab.finish(run, code=3).stderr
    assert lines_with(said, "write", 4096, "offset", disk.path)
    assert lab.value("SELECT sum(ops) FROM samples") == 40


@needs_root
def test_a_disk_that_fills_during_a_trial_fails_it(lab):
    point, hold = Disk(lab, 16 * MIB).mount(), Hold(lab)
    run = lab.start(f"run --name=w --rw=write --size=8m --direct=1 {THINKING} --prefill=0 "
                    f"--fallocate=none --dir={point}", prefix=hold.prefix)
    hold.reached()
    with pytest.raises(OSError), open(point / "hog", "wb", buffering=0) as hog:
        while True:
            hog.write(bytes(MIB))
    hold.release()
    assert NO_SPACE in lab.finish(run, code=3).stderr
    assert lab.value("SELECT status FROM trials") == "failed"


@needs_root
def test_a_worker_stuck_in_the_kernel_times_out_and_only_its_target_is_refused(lab):
    disk = Disk(lab)
    agent = held_agent(lab, "a", f"--dir=ice={disk.mount()}")
    run = lab.start(f"run {BRIEF} --time_based --runtime=1h --on a --target=ice --trial_timeout=1s")
    worker = agent.hold.release()
    with disk.frozen():
        said = lab.finish(run, code=3).stderr
        assert lines_with(said, "trial_timeout", "1.00", worker, "killed")
        assert lab.value("SELECT sum(duration_ns) FROM samples") >= SECOND
        assert lab.value("SELECT ops FROM samples ORDER BY start_ns DESC LIMIT 1") == 0
        said = lab.iolab("run --name=r --size=1m --on a --target=ice", code=3).stderr
        assert lines_with(said, worker, "stuck")
        lab.iolab("run --name=r --size=1m --on a")
        assert agent.is_clean()
    wait_for(lambda: not list(disk.point.glob("iolab-*")))
    lab.iolab("run --name=r --size=1m --on a --target=ice")


def interrupt(lab, run):
    run.send_signal(signal.SIGINT)


def stop(lab, run):
    lab.iolab("stop")


@needs_root
@pytest.mark.parametrize("how", [interrupt, stop])
@pytest.mark.parametrize("phase", ["--size=200m", "--size=1m --ramp_time=1h", "--size=1m",
                                   "--size=1m --startdelay=1h"])
def test_stopping_in_any_phase_ends_all_io_and_keeps_finished_trials(lab, how, phase):
    """Each phase would outlast the test: at this rate, even writing the file."""
    disk = SlowDisk(lab, 4 * MIB, 256 * MIB)
    agent = lab.agent("a", f"--dir=d={disk.mount('-o', 'sync')}")
    run = lab.start(f"run --on a --target=d --filename=f --name=first --size=64k --name=w "
                    f"--stonewall --rw=write --direct=1 --time_based --runtime=1h {phase}")
    wait_for(lab.count)
    written = disk.counters()["write_bytes"]
    if "startdelay" in phase:
        working(agent)
    else:
        wait_for(lambda: disk.counters()["write_bytes"] > written + 2 * MIB)
    family = descendants(agent.process.pid)
    with within(2):
        how(lab, run)
        wait_for(lambda: not any(map(is_alive, family)))
    lab.finish(run, code=130)
    wait_for(lambda: not any(map(is_alive, descendants(agent.process.pid))))
    assert lab.column("SELECT status FROM trials") == ["ok", "cancelled"]
    assert lab.value("SELECT status FROM runs") == "interrupted"
    assert not list(disk.point.glob("iolab-*"))


def test_stop_ends_the_trials_of_a_controller_that_has_died(lab):
    agent = held_agent(lab, "a")
    run = lab.start(f"run {BRIEF} --on a")
    worker = agent.hold.reached()
    kill(run)
    lab.iolab("stop 1")
    assert not is_alive(worker) and agent.is_clean() and lab.one("agents")["state"] == "up"
    assert lab.value("SELECT status FROM trials") == "cancelled"


def test_a_run_that_is_going_cannot_be_resumed(lab):
    run = lab.start(f"run {PACED} --runtime=60")
    wait_for(lambda: trial_worker(run.pid))
    assert lines_with(lab.refusal("resume"), "stop", 1)
    assert lab.one("runs")["status"] == "running"


def test_controllers_that_wait_for_the_same_agents_all_get_their_turn(lab):
    _, wanted, _ = lab.agent("a"), held_agent(lab, "b"), lab.agent("c")
    first, said = lab.start(f"run {BRIEF} --on b"), lab.root / "said"
    wanted.hold.reached()
    with said.open("a") as log:
        others = [lab.start(f"run {TINY} --wait --on {order}", stderr=log)
                  for order in ("a,b,c", "c,b,a", "b,c,a")]
    wait_for(lambda: lines_with(said.read_text(), first.pid))
    wanted.hold.release()
    for run in (*others, first):
        lab.finish(run)
    lab.check_whole(10)


def test_runs_share_a_new_database(lab):
    lab.iolab("key")
    for run in [lab.start(f"run {TINY} --repeat=15") for _ in range(4)]:
        lab.finish(run)
    lab.check_whole(60)


def test_a_reader_slower_than_the_lease_costs_nothing_but_time(lab):
    agent = held_agent(lab, "a", "--lease=2s", trials=[2])
    run = lab.start(f"run {BRIEF} --repeat=4 --on a")
    agent.hold.reached()
    with closing(sqlite3.connect(lab.db, timeout=60)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM trials").fetchall()
        agent.hold.release()
        read_until(run, "^waiting")  # which it says after 2 s
        time.sleep(1.5)
        assert run.poll() is None
    lab.finish(run)
    lab.check_whole(4)


@needs_root
def test_when_the_databases_disk_fills_nothing_is_lost(lab):
    point = Disk(lab, 8 * MIB).mount()
    agent = held_agent(lab, "a", trials=[2])
    lab.db = point / "results.db"
    run = lab.start(f"run {BRIEF} --repeat=5 --on a --db {lab.db}")
    agent.hold.reached()
    shell("sync", "--file-system", point)  # or an old journal's blocks could come free later
    with pytest.raises(OSError), open(point / "hog", "wb", buffering=0) as hog:
        while True:
            hog.write(bytes(1024))
    agent.hold.release()
    assert "space" in lab.finish(run, code=3).stderr and agent.spooled()
    (point / "hog").unlink()
    lab.iolab(f"resume --db {lab.db}")
    lab.check_whole(5)
    assert agent.is_clean()


def test_trials_that_a_resume_ran_later_are_in_no_fleet_total(lab):
    agents = [lab.agent(name) for name in "abc"]
    agents[2].kill()
    lab.iolab(f"run {TINY} --on all", code=3)
    agents[2].start()
    lab.iolab("resume")
    assert lab.count() == 3 and lab.column("SELECT machines FROM totals") == [2]
