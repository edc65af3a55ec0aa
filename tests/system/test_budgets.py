"""Where a job's time went: its budget, with no privileges."""
import os

import pytest

from preload import Hold
from rig import MS, TINY, pause_worker

SPINNING = "--name=n --ioengine=null --size=1m --time_based"
PARTS = "cpu_ns + runnable_ns + blocked_ns + paused_ns"


def budget(lab):
    return lab.one("sql", "SELECT * FROM budgets ORDER BY trial_id DESC LIMIT 1")


def test_the_parts_add_up_to_the_measured_time_of_an_ordinary_users_job(lab):
    lab.become_ordinary_user()
    lab.iolab("run --name=w --rw=write --size=1m --bs=64k --fsync=1 --verify=xxhash "
              "--ramp_time=50ms --startdelay=50ms --time_based --runtime=200ms")
    whole, cpu, duration, cpu_of_ops = lab.sql(
        f"SELECT {PARTS}, cpu_ns, duration_ns, cpu_ns_per_op * ops "
        "FROM budgets JOIN results USING (trial_id, job) WHERE direction = 'write'")[0]
    assert whole == pytest.approx(duration, rel=0.1)
    assert cpu == pytest.approx(cpu_of_ops, rel=0.1)
    assert budget(lab)["paused_ns"] < 10 * MS and budget(lab)["stack_samples"] is None


def test_threads_that_share_a_cpu_wait_for_it(lab):
    lab.iolab(f"run {SPINNING} --runtime=200ms --numjobs=4 "
              f"--cpus_allowed={min(os.sched_getaffinity(0))}")
    found = budget(lab)
    assert found["cpu_ns"] <= lab.value("SELECT duration_ns FROM results") + MS
    assert found["runnable_ns"] > 2 * found["cpu_ns"]


def test_cpu_time_is_divided_by_the_measured_ticks_alone(lab):
    """The thread spends far longer in the kernel beforehand, in populating its mapping."""
    lab.iolab("run --name=m --ioengine=mmap --map_backing=anonymous --map_flags=populate "
              "--rw=write --map_advice=nohugepage --map_op=touch --size=128m --loops=100")
    user, kernel, samples = lab.sql("SELECT user_ns, kernel_ns, cpu_samples FROM budget")[0]
    assert user >= kernel or samples < 4
    lab.iolab(f"run {TINY}")
    found = budget(lab)
    assert found["cpu_ns"] > 0 and found["user_ns"] is found["kernel_ns"] is None


def test_a_worker_that_is_stopped_is_blocked(lab):
    hold = Hold(lab)
    run = lab.start(f"run {TINY} --thinktime=1ms", prefix=hold.prefix)
    hold.reached()
    stopped = pause_worker(run, 0.2, after=0)
    hold.release()
    lab.finish(run)
    assert budget(lab)["blocked_ns"] > 0.8 * stopped


def test_budgets_go_with_their_run(lab):
    for _ in range(2):
        lab.iolab(f"run {TINY} --numjobs=2")
    query = "SELECT * FROM budget ORDER BY trial_id"
    before = [row[1:] for row in lab.sql(query)]
    lab.iolab("export 2 -o two.iolab")
    lab.iolab("delete 2")
    assert len(lab.sql(query)) == 1
    lab.iolab("import two.iolab")
    assert [row[1:] for row in lab.sql(query)] == before
