"""The machine's own settings, which tests change only in a guest."""
import pytest

from guests import Guest
from rig import MIB, TINY, scratch_lab, wait_for

STATE = """cd /proc/sys/vm; grep . dirty_*ratio dirty_*bytes swappiness min_free_kbytes \\
    /sys/kernel/mm/transparent_hugepage/enabled /sys/block/vda/queue/scheduler \\
    /sys/block/vda/queue/nr_requests /sys/block/vda/queue/read_ahead_kb \\
    /sys/fs/cgroup/cgroup.subtree_control /proc/mounts
    ls -d /sys/fs/cgroup/*/ /run/lock/* 2>&1; true"""


@pytest.fixture(scope="module")
def lab():
    with scratch_lab() as lab:
        lab.guest = Guest(lab, "dut", "--disk=1g", "--dir=.").wait()
        lab.guest.shell("echo 50000000 >/proc/sys/vm/dirty_bytes")
        yield lab


@pytest.fixture(autouse=True)
def is_left_as_it_was_found(lab):
    before = lab.guest.shell(STATE)
    yield
    wait_for(lambda: lab.guest.shell(STATE) == before)


def facts(lab, name):
    return lab.sql("SELECT DISTINCT variant, value FROM trials JOIN facts USING (facts_id) "
                   "WHERE name "
                   "LIKE ? AND trials.run_id = (SELECT max(run_id) FROM runs) ORDER BY 1", name)


def test_a_ratio_is_in_force_although_its_twin_in_bytes_was_set(lab):
    lab.iolab(f"run {TINY} --on dut --vary sysctl.vm.dirty_ratio=5,40 --repeat=2")
    assert [value for _, value in facts(lab, "%dirty_ratio")] == ["40", "5"]
    assert {value for _, value in facts(lab, "%dirty_bytes")} == {"0"}


def test_huge_pages_are_given_or_withheld(lab):
    lab.iolab("run --on dut --name=m --ioengine=mmap --map_backing=anonymous --map_op=touch "
              "--rw=write --bs=2m --size=16m --repeat=3 "
              "--vary mm.transparent_hugepage.enabled=never,always")
    assert lab.one("effects")["verdict"] == "better"


def test_a_scheduler_is_swept_with_a_setting_that_only_it_has(lab):
    lab.iolab("run --on dut --name=r --size=1m --queue.scheduler=bfq --repeat=2 "
              "--vary queue.iosched.slice_idle=0,4")
    assert {value for _, value in facts(lab, "%scheduler")} == {"bfq"}


def test_a_cgroup_holds_the_worker_to_its_limits(lab):
    lab.iolab("run --on dut --name=w --rw=write --direct=1 --bs=256k --size=4m "
              "--cgroup.io.max=wbps=2m --cgroup.memory.max=256m")
    assert lab.one("show")["bytes_per_s"] < 2.5 * MIB


@pytest.mark.parametrize("option, status, said", [
    ("sysctl.vm.no_such=1", "unsupported", "has no /proc/sys/vm/no_such"),
    ("cpufreq.governor=performance", "unsupported", "speed of its CPUs"),
    ("mm.transparent_hugepage.enabled=often", "unsupported", "always madvise never"),
    ("sysctl.vm.dirty_ratio=500", "refused", "does not take 500"),
    ("cgroup.memory.max=100000001", "refused", "it reads"),
    ("cgroup.cgroup.procs=1", "refused", "a file of a controller"),
    ("sysctl.vm.drop_caches=3", "refused", "could not be undone")])
def test_what_cannot_be_had_is_not_measured(lab, option, status, said):
    lab.iolab(f"run {TINY} --on dut --{option}", code=3)
    [(stored, error)] = lab.sql("SELECT status, error FROM trials ORDER BY trial_id DESC LIMIT 1")
    assert stored == status and said in error


def test_a_killed_agent_puts_its_sysctl_back_when_it_starts_again(lab):
    run = lab.start(f"run {TINY} --on dut --sysctl.vm.swappiness=7 --time_based --runtime=600 "
                    "--thinktime=100ms")
    wait_for(lambda: lab.guest.shell("cat /proc/sys/vm/swappiness") == "7", 100)
    lab.guest.kill_agent()
    lab.finish(run, code=3)
    lab.guest.start_agent()
