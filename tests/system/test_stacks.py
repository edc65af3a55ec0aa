"""Kernel stacks, and what a thread was doing in a stall."""
import os
import re
import shutil
import signal
import time
from pathlib import Path

import pytest

from disks import Disk
from preload import THINKING, Hold
from rig import BUILD, MS, SECOND, TINY, needs_root, pause_worker, read_proc, wait_for
from said import lines_with

SYNCING = "--name=w --rw=write --size=1m --fsync=1 --time_based --runtime=300ms"
SHOWN = Path("/proc/sys/kernel/perf_event_paranoid")
PARANOID = int(SHOWN.read_text()) if SHOWN.exists() else None

needs_stacks = pytest.mark.skipif(os.geteuid() != 0 or PARANOID is None,
                                  reason="it needs root, and a kernel with perf events")
needs_refusal = pytest.mark.skipif(PARANOID is None or PARANOID < 2,
                                   reason="it needs a kernel that keeps its stacks from users")


def time_in(lab, pattern, state="%", column="duration_ns"):
    return lab.value(f"SELECT total({column}) FROM stacks WHERE stack GLOB ? AND state LIKE ?",
                     pattern, state)


def longest_stall(lab):
    return max(lab.json("stalls"), key=lambda stall: stall["duration_ns"])


def of_threads(worker, file):
    return "\n".join(read_proc(worker, f"task/{thread}/{file}")
                     for thread in os.listdir(f"/proc/{worker}/task"))


@needs_stacks
def test_stacks_add_up_to_the_budget_and_show_a_sync_on_and_off_the_cpu(lab):
    lab.iolab(f"run {SYNCING} --numjobs=2 --ramp_time=50ms --stacks=1 --dir={Disk(lab).mount()}")
    budget = lab.one("sql", "SELECT * FROM budgets")
    for state, part in (("running", "cpu_ns"), ("runnable", "runnable_ns"),
                        ("blocked", "blocked_ns")):
        assert time_in(lab, "*", state) == pytest.approx(budget[part], abs=MS)
    assert budget["stack_samples"] > 0
    assert time_in(lab, "*;ext4_sync_file;*") > 10 * time_in(lab, "*;vfs_write;*", "blocked")
    assert time_in(lab, "*;ext4_sync_file;*", "blocked") > 0
    assert all(re.fullmatch(r"\[[a-z]+\]|[A-Za-z_]\w*", frame) and "ffff" not in frame
               for stack in lab.column("SELECT frames FROM stack") for frame in stack.split(";"))


@needs_stacks
def test_user_code_and_pauses_are_not_put_down_to_the_kernel(lab):
    lab.iolab("run --name=n --ioengine=null --size=20g --thinktime=20ms --thinktime_blocks=500000 "
              "--stacks=1")
    assert time_in(lab, "[[]user]", "running") > 0.5 * time_in(lab, "*", "running")
    assert time_in(lab, "*nanosleep*", "blocked") == 0


@needs_stacks
def test_verifying_is_left_out(lab):
    lab.iolab("run --name=w --rw=write --size=8m --bs=64k --loops=4 --direct=1 --verify=xxhash "
              "--stacks=1")
    assert time_in(lab, "*;vfs_write;*") > 0 == time_in(lab, "*;vfs_read;*")


@needs_stacks
@pytest.mark.parametrize("engine, root", [
    ("io_uring", "io_wq_worker"), ("io_uring --sqthread_poll", "io_sq_thread"),
    ("posixaio", "vfs_write")])
def test_an_engines_helpers_are_followed(lab, engine, root):
    lab.iolab(f"run --name=w --rw=write --size=4m --sync=1 --iodepth=4 --stacks=1 "
              f"--ioengine={engine} --dir={Disk(lab).mount()}")
    assert time_in(lab, f"[[]helper];*{root}*") > 0
    assert time_in(lab, "[[]helper];*;ext4_sync_file*") > 0


@needs_stacks
def test_stacks_are_small_stored_once_outside_the_case_key_and_go_with_their_run(lab):
    def size():
        lab.sql("VACUUM")
        return lab.db.stat().st_size

    job = "run --name=w --rw=write --size=1m --fsync=1 --time_based --runtime=100ms --repeat=6"
    lab.iolab(job)
    lab.iolab(job, "--stacks=1")
    assert lab.value("SELECT count(DISTINCT case_key) FROM trials") == 1
    query = ("SELECT run_id = 1, round, state, stack, duration_ns, stalled_ns "
             "FROM stacks JOIN trials USING (trial_id) ORDER BY 2, 3, 4")
    before, whole = lab.sql(query), size()
    assert {row[:2] for row in before} == {(0, round) for round in lab.column(
        "SELECT round FROM trials")}
    assert lab.value("SELECT count(*) FROM stack") < len(before)
    lab.iolab("export 2 -o two.iolab")
    lab.script(["DELETE FROM stack_time", "DELETE FROM stall_state", "DELETE FROM stack"])
    assert whole - size() < 6 * 10_000
    lab.iolab("delete 2")
    lab.iolab("import two.iolab")
    assert lab.sql(query) == before


@needs_stacks
def test_samples_that_an_agent_was_kept_from_reading_are_counted_and_told(lab):
    hold = Hold(lab)
    agent = lab.agent("a", prefix=hold.prefix)
    run = lab.start("run --on a --name=n --ioengine=null --size=64m --thinktime=20us --stacks=1")
    worker = hold.reached()

    def switches():
        return sum(map(int, re.findall(r"\bvoluntary_ctxt_switches:\s*(\d+)",
                                       of_threads(worker, "status"))))

    # Held, it sleeps too seldom for its sampling to be thinned. That is then left on.
    time.sleep(0.3)
    agent.process.send_signal(signal.SIGSTOP)
    began = switches()
    hold.release()
    wait_for(lambda: switches() > began + 6000)
    agent.process.send_signal(signal.SIGCONT)
    done = lab.finish(run)
    lost = lab.value("SELECT lost_samples FROM budgets")
    assert lost > 0 and len(lines_with(done.stderr, "lost", lost)) == 1
    assert lines_with(lab.iolab("show").stderr, "lost", lost)


@needs_refusal
def test_without_permission_1_says_what_to_grant_and_auto_says_so_once(lab):
    lab.become_ordinary_user()
    assert "perf_event_paranoid" in lab.iolab(f"run {TINY} --stacks=1", code=None).stderr
    assert lab.count() == 0
    done = lab.iolab(f"run {TINY} --stacks=auto --vary bs=4k,8k --repeat=2")
    assert len(lines_with(done.stderr, "stacks=auto", "kernel.perf_event_paranoid")) == 1
    assert lab.column("SELECT stack_samples FROM budgets") == [None] * 4


@needs_stacks
def test_two_capabilities_are_enough(lab):
    lab.become_ordinary_user()
    lab.user += ["--inh-caps=+perfmon,+syslog", "--ambient-caps=+perfmon,+syslog"]
    lab.iolab(f"run {SYNCING} --stacks=1")
    assert time_in(lab, "*fsync*") > 0


def test_a_worker_that_is_stopped_is_said_to_be(lab):
    hold = Hold(lab, after=400)
    run = lab.start(f"run --name=n --ioengine=null --size=2m {THINKING}", prefix=hold.prefix)
    hold.reached()
    pause_worker(run, 1, after=0)
    hold.release()
    assert lines_with(lab.finish(run).stdout, "stopped")
    stall = longest_stall(lab)
    assert (stall["cause"], stall["state"]) == ("stopped", "stopped")


@needs_root
@pytest.mark.parametrize("flags, is_root", [
    ("--ioengine=psync", False), ("--ioengine=psync --stacks=auto", True),
    ("--ioengine=io_uring", True)])
def test_a_writer_on_a_frozen_filesystem_is_blocked_on_its_lock(lab, flags, is_root):
    disk, hold = Disk(lab), Hold(lab, after=400)
    for directory in (disk.mount(), hold.directory):
        directory.chmod(0o777)
    if not is_root:
        lab.become_ordinary_user()
        hold.prefix[1] = f"LD_PRELOAD={shutil.copy(BUILD / 'preload.so', lab.root)}"
    run = lab.start(f"run --name=w --rw=write --size=2m {THINKING} {flags} --dir={disk.point}",
                    prefix=hold.prefix)
    hold.reached()
    with disk.frozen():
        worker = hold.release()
        wait_for(lambda: "rwsem" in of_threads(worker, "wchan"))
        time.sleep(1)
    lab.finish(run)
    stall = longest_stall(lab)
    assert (stall["cause"], stall["state"]) == ("blocked", "blocked")
    assert "rwsem" in stall["stack"] and (";" in stall["stack"]) == is_root
    assert lines_with(lab.iolab("show").stdout, "percpu_rwsem_wait")
    if lab.value("SELECT stack_samples FROM budgets"):
        assert time_in(lab, "*rwsem*", "blocked", "stalled_ns") > 0.7 * SECOND
        assert time_in(lab, "*", column="stalled_ns") <= lab.value("SELECT stall_ns FROM results")


def test_the_first_pass_over_a_mapping_stalls_on_faults(lab):
    """The later passes take none. On a busy host, a pass may truly be starved of a CPU instead."""
    def first_stall_with_a_cpu():
        lab.iolab("run --name=m --ioengine=mmap --map_backing=anonymous --map_advice=nohugepage "
                  "--rw=write --map_op=touch --size=256m --bs=1m --loops=200 --stall_min=20ms "
                  "--stall_below=20g")
        return [stall for stall in lab.json("stalls")[:1] if stall["state"] == "running"]

    lab.become_ordinary_user()
    assert wait_for(first_stall_with_a_cpu, seconds=90)[0]["cause"] == "faults"


@needs_stacks
def test_a_programs_children_are_followed(lab):
    lab.iolab("run --stacks=1 -- sh -c", "sleep 0.2; dd if=/dev/zero of=f bs=1M count=9 conv=fsync")
    assert time_in(lab, "*sys_write*") > 0 and time_in(lab, "*nanosleep*", "blocked") >= 100 * MS
