"""A trial measures the target that it names, under the facts that are stored with it."""
import fcntl
import os
import shutil
import signal
from pathlib import Path

import pytest

from disks import Disk, mount
from preload import THINKING, Hold
from rig import MIB, Agent, needs_root, read_until, shell, trial_worker, wait_for
from said import NO_SPACE, lines_with, warned

pytestmark = needs_root
LOOP_CHANGE_FD = 0x4c06
READER = "--name=r --size=1m"


def devices_measured(lab):
    return lab.column("SELECT DISTINCT value FROM trials JOIN facts USING (facts_id) "
                      "WHERE status = 'ok' AND name = 'device' AND target = 'd'")


def test_trials_do_not_run_on_the_disk_under_a_target_that_was_unmounted(lab):
    disk = Disk(lab)
    point = disk.mount()
    hold = Hold(lab, 2)
    run = lab.start(f"run {READER} --repeat=5 --dir d={point}", prefix=hold.prefix)
    hold.reached()
    shell("umount", "--lazy", point)
    hold.release()
    assert lines_with(lab.finish(run, 3).stderr, point, "filesystem", "mount")
    assert not list(point.iterdir())
    assert lab.count("lost") == 5 - lab.count() > 0

    assert lines_with(lab.iolab("resume", code=3).stderr, point, "began")
    assert not list(point.iterdir())
    disk.attach()
    lab.iolab("resume")
    lab.check_whole(5)
    assert devices_measured(lab) == [disk.name]
    assert [path.name for path in point.iterdir()] == ["lost+found"]


def test_a_standing_agent_refuses_an_unmounted_target_and_takes_one_mounted_anew(lab):
    first, second = Disk(lab), Disk(lab)
    point = first.mount()
    lab.agent("a", "--dir", f"d={point}")
    line = "run --name=w --rw=write --size=64k --target=d --on a"
    lab.iolab(line)
    shell("umount", point)
    assert lines_with(lab.iolab(line, code=3).stderr, point, "mounted")
    assert not list(point.iterdir()) and lab.count() == 1
    second.format()
    second.attach(point=point)
    lab.iolab(line)
    assert devices_measured(lab) == [first.name, second.name]


def test_a_new_agent_on_a_target_that_was_mounted_last_time_gets_a_warning(lab):
    point = Disk(lab).mount()
    line = f"run --name=w --rw=write --size=64k --dir {point}"
    lab.iolab(line)
    shell("umount", point)
    said = lab.iolab(line).stderr
    stored = "\n".join(lab.column("SELECT warning FROM warnings WHERE run_id = 2"))
    [warning] = lines_with(stored, point, "mounted")
    assert warning in said and warning in lab.iolab("show").stderr


def test_a_device_that_is_given_another_disk_during_a_run_is_not_measured(lab):
    other = lab.cleanup.enter_context(open(lab.write("other.image", bytes(4 * MIB))))
    path = shell("losetup", "--find", "--show", "--read-only",
                 lab.write("first.image", bytes(4 * MIB))).strip()
    lab.cleanup.callback(shell, "losetup", "--detach", path)
    hold = Hold(lab, 2)
    run = lab.start(f"run {READER} --repeat=5 --target=d --device d={path}", prefix=hold.prefix)
    hold.reached()
    with open(path) as device:
        fcntl.ioctl(device, LOOP_CHANGE_FD, other.fileno())
    hold.release()
    assert lines_with(lab.finish(run, 3).stderr, path, "disk", "began")
    assert lab.count("lost") == 5 - lab.count() > 0


def test_facts_are_those_of_each_trial_and_a_change_is_named(lab):
    disk = Disk(lab)
    point = disk.mount()
    disk.set("read_ahead_kb", 512)
    hold = Hold(lab, 4)
    run = lab.start(f"run {READER} --repeat=8 --dir d={point}", prefix=hold.prefix)
    hold.reached()
    disk.set("read_ahead_kb", 4)
    hold.release()
    assert lines_with(lab.finish(run).stderr, "warning", "read_ahead_kb", "d", 512, 4)
    lab.check_whole(8)
    seen = lab.column("SELECT value FROM trials JOIN facts USING (facts_id) "
                      "WHERE name = 'read_ahead_kb' ORDER BY round")
    assert seen == ["512"] * 3 + ["4"] * 5
    assert lab.column("SELECT DISTINCT kernel FROM results") == [os.uname().release]

    shown = lab.iolab("show")
    assert "read_ahead_kb=512" in shown.stdout and "read_ahead_kb=4" in shown.stdout
    assert lines_with(shown.stderr, "warning", "read_ahead_kb", "d", 512, 4)
    row = lab.one("compare --by read_ahead_kb")
    assert (row["n_baseline"], row["n"], row["basis"]) == (3, 5, "one_run")


def test_a_trial_during_which_a_fact_changed_is_run_again(lab):
    disk = Disk(lab)
    point = disk.mount()
    disk.set("read_ahead_kb", 512)
    hold = Hold(lab)
    run = lab.start(f"run {READER} --direct=1 --dir d={point}", prefix=hold.prefix)
    hold.reached()
    disk.set("read_ahead_kb", 4)
    hold.release()
    assert lines_with(lab.finish(run).stderr, "read_ahead_kb", 512, 4)
    assert lab.column("SELECT value FROM trials JOIN facts USING (facts_id) "
                      "WHERE name = 'read_ahead_kb' AND status = 'ok'") == ["4"]


def test_how_the_kernel_was_booted_is_a_fact(lab):
    lab.iolab("run --name=n --ioengine=null --size=4k")
    facts = dict(lab.sql("SELECT name, value FROM facts"))
    assert facts["kernel_cmdline"] == Path("/proc/cmdline").read_text().strip()
    for flaw in Path("/sys/devices/system/cpu/vulnerabilities").glob("*"):
        state = flaw.read_text().strip()
        assert (f"{flaw.name}: {state}" in facts["mitigations"]) == (state != "Not affected")
    assert ("kernel_config" in facts) == any(
        os.path.exists(path) for path in ("/proc/config.gz", f"/boot/config-{os.uname().release}"))


def test_a_copied_agent_is_refused_the_directory_that_its_twin_is_using(lab):
    first = lab.agent("a", "--dir", f"shared={lab.dir}")
    twin = Agent(lab, "b", first.flags, first.command, "127.0.0.1:0")
    run = lab.start("run --name=w --rw=write --size=1m --rate_iops=1 --target=shared --on a")
    wait_for(lambda: trial_worker(first.process.pid))
    shutil.copytree(first.state, twin.state)  # even in the middle of a run, with its ledger
    twin.start()
    lab.iolab("agents add b", twin.address, twin.key)
    said = lab.iolab("run --name=w --rw=write --size=64k --target=shared --on b", code=3).stderr
    assert lines_with(said, lab.dir, "secret.key", "--state")
    assert list(lab.dir.glob("iolab-*/w.0.0"))
    run.send_signal(signal.SIGINT)
    lab.finish(run, 130)
    lab.iolab("run --name=w --rw=write --size=64k --target=shared --on b")
    assert not list(lab.dir.iterdir())


def test_of_twins_in_one_run_only_one_is_ok(lab):
    first = lab.agent("a", "--dir", f"shared={lab.dir}")
    twin = Agent(lab, "b", first.flags, first.command, "127.0.0.1:0")
    shutil.copytree(first.state, twin.state)
    twin.start()
    lab.iolab("agents add b", twin.address, twin.key)
    lab.iolab("run --name=w --rw=write --size=1m --verify=xxhash --target=shared --on all", code=3)
    assert sorted(lab.column("SELECT status FROM trials")) == ["ok", "refused"]
    assert not list(lab.dir.iterdir())


def btrfs(lab, count=1, *flags):
    disks = [Disk(lab, size=256 * MIB) for _ in range(count)]
    shell("mkfs.btrfs", "-q", *(["-d", "raid0"] * (count > 1)), *(disk.path for disk in disks))
    return disks[0].attach(*flags, *(f"-odevice={disk.path}" for disk in disks))


def counters(lab):
    return dict(lab.sql("SELECT name, value FROM counters "
                        "WHERE trial_id = (SELECT max(trial_id) FROM trials)"))


def test_btrfs_refuses_direct_io_below_its_sector(lab):
    line = f"run --name=r --size=1m --direct=1 --dir {btrfs(lab)}"
    assert lines_with(lab.iolab(line, "--bs=512", code=3).stderr, "bs=512", 4096)
    lab.iolab(line, "--bs=4k")


def test_every_device_of_a_btrfs_is_counted(lab):
    done = lab.iolab(f"run --name=r --size=16m --bs=64k --direct=1 --dir {btrfs(lab, 3)}")
    assert counters(lab)["device_read_bytes"] >= 16 * MIB and "no_device" not in warned(done)


def test_a_filesystem_that_compresses_gets_a_warning_unless_the_data_cannot_be(lab):
    line = f"run --name=w --rw=write --size=1m --dir {btrfs(lab, 1, '-ocompress=zlib')}"
    assert "refill_buffers" in lab.iolab(line).stderr
    assert "compress" not in lab.iolab(line, "--refill_buffers").stderr


def test_a_device_that_keeps_no_statistics_has_no_counters_and_no_warning(lab):
    disk = Disk(lab)
    point = disk.mount()
    disk.set("iostats", 0)
    done = lab.iolab(f"run --name=r --size=4m --direct=1 --dir {point}")
    assert not [name for name in counters(lab) if name.startswith("device_")]
    assert "no_device" not in warned(done)


def test_an_overlay_is_counted_by_the_disk_under_it(lab):
    point, merged = Disk(lab).mount(), lab.root / "merged"
    for directory in (point / "lower", point / "upper", point / "work", merged):
        directory.mkdir()
    mount(lab, "-t", "overlay", "overlay", "-o",
          f"lowerdir={point}/lower,upperdir={point}/upper,workdir={point}/work", merged)
    done = lab.iolab(f"run --name=r --size=1m --io_size=8m --dir {merged}")
    assert counters(lab)["device_read_bytes"] >= MIB and "page_cache" in warned(done)


@pytest.mark.parametrize("flags, is_cached", [
    ("--rw=write --bs=128k --io_size=64m --end_fsync=1", True),
    ("--rw=write --bs=128k --io_size=64m --fdatasync=1", False),
    ("--rw=write --bs=128k", False),
    ("--rw=read --ioengine=mmap --io_size=64m", True),
    ("--rw=read --ioengine=mmap", False)])
def test_io_that_the_page_cache_took_instead_of_the_disk_gets_a_warning(lab, flags, is_cached):
    lab.iolab(f"run --name=j --size=4m {flags} --dir {Disk(lab).mount()}")
    assert ("page_cache" in warned(lab.iolab("show"))) == is_cached


@pytest.mark.parametrize("partitioned", [False, True])
def test_flushes_are_counted_and_are_not_taken_for_writes(lab, partitioned):
    disk = Disk(lab)
    device = disk.partition() if partitioned else disk.path
    shell("mkfs.ext4", "-q", "-E", "lazy_itable_init=0,lazy_journal_init=0", device)
    point = disk.attach("-olazytime", source=device)
    lab.iolab("run --name=w --rw=write --size=4m --fdatasync=1 --vary bs=8k,32k --repeat=4 "
              f"--dir {point}")
    assert counters(lab)["device_flushes"] >= 127
    [size] = [row for row in lab.json("explain") if row["name"] == "device_write_size"]
    assert (size["baseline_value"], size["value"]) == pytest.approx((8192, 32768), rel=0.05)


def test_a_mapping_that_several_threads_lock_is_all_locked(lab):
    lab.iolab("run --name=m --ioengine=mmap --map_flags=locked --numjobs=4 --filename=f --size=1m")
    assert counters(lab)["map_locked_bytes"] == counters(lab)["map_bytes"] == 4 * MIB


def test_targets_are_compared_by_their_filesystems(lab):
    ext4, xfs = Disk(lab), Disk(lab, size=320 * MIB)
    shell("mkfs.xfs", "-q", xfs.path)
    lab.iolab("run --name=r --size=1m --vary target=a,b --vary bs=4k,8k --repeat=3 "
              f"--dir a={ext4.mount()} --dir b={xfs.attach()}")
    by_target = lab.json("compare --by target")
    assert [(row["baseline"], row["level"], row["variant"], row["ratio"], row["n"])
            for row in lab.json("compare --by filesystem")] == \
        [("ext4", "xfs", row["variant"], row["ratio"], 3) for row in by_target]
    assert len(by_target) == 2


def test_a_frozen_target_is_waited_out(lab):
    disk = Disk(lab)
    point = disk.mount()
    hold = Hold(lab, 2)
    run = lab.start(f"run --name=w --rw=write --size=64k {THINKING} --repeat=6 "
                    f"--trial_timeout=1s --dir {point}", prefix=hold.prefix)
    hold.reached()
    with disk.frozen():
        hold.release()
        read_until(run, "waiting")
    lab.finish(run, 3)
    lab.iolab("resume", code=3)  # if the host was too slow to thaw it in time, this runs the rest
    for status, error in lab.sql("SELECT status, error FROM trials WHERE status <> 'ok'"):
        assert status == "failed" and "trial_timeout" in error
    assert lab.count() > lab.count("failed")


def test_a_full_state_disk_leaves_the_trials_for_resume(lab):
    state = lab.root / "a.state"
    state.mkdir()
    mount(lab, "-t", "tmpfs", "-osize=256k", "tmpfs", state)
    agent = lab.agent("a")
    with pytest.raises(OSError):
        (state / "filler").write_bytes(bytes(MIB))
    assert NO_SPACE in lab.iolab("run --name=r --size=64k --repeat=5 --on a", code=3).stderr
    assert lab.count("lost") == 5
    (state / "filler").unlink()
    lab.iolab("resume")
    lab.check_whole(5)
    assert agent.is_clean()
