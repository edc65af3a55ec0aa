"""`iolab guest` keeps a real kernel as a machine of the lab, and leaves nothing behind."""
import shutil

import pytest

from guests import Guest, qemu_under
from rig import GIB, MIB, SECOND, is_alive, scratch_lab, wait_for


@pytest.fixture(scope="module")
def lab():
    with scratch_lab() as lab:
        lab.guest = Guest(lab, "dut", "--disk=1g", f"--disk=slow=2g,rate={4 * MIB}", "--dir=.",
                          "--mount=noatime,commit=7", "--boot_args=swapaccount=1",
                          f"--carry={shutil.which('sqlite3')}").wait()
        yield lab


def test_it_has_the_disks_and_arguments_that_it_was_given(lab):
    lab.iolab("run --on dut --name=r --size=1m")
    facts = dict(lab.sql("SELECT name, value FROM facts WHERE run_id = 1"))
    assert facts["accel"] == "tcg" and "swapaccount=1" in facts["kernel_cmdline"].split()
    assert {"noatime", "commit=7"} <= set(facts["mount_options"].split(","))
    assert lab.guest.shell("blockdev --getsize64 /dev/disk/slow") == str(2 * GIB)
    lab.iolab("run --on dut --name=w --target=slow --rw=write --direct=1 --bs=256k --size=4m "
              "--destroy-data")
    assert lab.value("SELECT duration_ns FROM results WHERE run_id = 2") > SECOND / 2


@pytest.mark.parametrize("command", ["show", "show --format=json", "history", "effects",
                                     "compare --by=run all", "explain"])
def test_whatever_is_made_of_its_results_says_that_it_was_emulated(lab, command):
    assert "a direction and not a size" in lab.iolab(command, code=None).stderr


def test_a_carried_program_brings_its_libraries(lab):
    assert lab.guest.shell("sqlite3 :memory: 'select 6 * 7'") == "42"


def test_its_agent_can_be_killed_and_started_again(lab):
    lab.guest.write("/tmp/note", "it's\n")
    lab.guest.kill_agent()
    assert lab.one("agents")["state"] == "down"
    lab.guest.start_agent()
    wait_for(lambda: lab.one("agents")["state"] == "up")
    assert lab.guest.shell("cat /tmp/note; exit 3", code=3) == "it's"


def test_nothing_is_left_when_it_is_killed(lab):
    qemu = qemu_under(lab.guest.process)
    lab.guest.process.kill()
    lab.guest.process.wait()
    wait_for(lambda: not is_alive(qemu))
    assert not list(lab.dir.iterdir()) and lab.json("agents") == []
