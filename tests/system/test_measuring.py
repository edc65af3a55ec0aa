"""That the numbers are right, by the kernel's counters, the clock and each other.

These hold however busy the machine is. tests/unit/timeline.c has the exact times and rates.
"""
import os
import re
import time

import pytest

from disks import Disk, SlowDisk
from preload import THINKING, Hold
from rig import KIB, MIB, MS, SANITIZED, SECOND, needs_root, within
from terminal import Terminal

ENGINES = ["sync", "psync", "pvsync", "libaio", "io_uring", "posixaio", "mmap"]


@needs_root
@pytest.mark.parametrize("engine", [
    "psync", "libaio --iodepth=8", "posixaio --iodepth=4", "io_uring --iodepth=8",
    "io_uring --iodepth=8 --fixedbufs --registerfiles", "io_uring --iodepth=8 --sqthread_poll"])
def test_bytes_written_are_what_the_device_counted(lab, engine):
    disk = Disk(lab)
    row = lab.one(f"run --name=w --rw=randwrite --bs=64k --io_size=24m --direct=1 "
                  f"--ioengine={engine} --filename={disk.path} --device={disk.path} --destroy-data")
    assert row["bytes"] == disk.counters()["write_bytes"] == 24 * MIB
    assert row["ops"] == 384 and row["target"] == disk.path
    assert lab.value("SELECT value FROM counters WHERE name = 'device_write_bytes'") == 24 * MIB


@needs_root
def test_a_timed_job_counts_every_request_that_the_device_saw(lab):
    disk = Disk(lab)
    row = lab.one(f"run --name=w --rw=write --direct=1 --ioengine=libaio --iodepth=32 --numjobs=2 "
                  f"--runtime=300ms --time_based --target=d --device=d={disk.path} --destroy-data")
    assert row["bytes"] == disk.counters()["write_bytes"]


@pytest.mark.parametrize("engine", ENGINES + ["null"])
def test_results_samples_and_histograms_agree(lab, engine):
    rows = lab.json(f"run --name=m --ioengine={engine} --rw=randrw --size=4m --numjobs=2 "
                    "--time_based --runtime=250ms --sample_interval=50ms")
    assert [row["direction"] for row in rows] == ["read", "write"]
    for row in rows:
        assert lab.sql("SELECT sum(ops), sum(bytes), sum(duration_ns) FROM samples "
                       "WHERE direction = ?", row["direction"]) == \
            [(row["ops"], row["bytes"], row["duration_ns"])]
        assert lab.sql("SELECT sum(count), max(high_ns) FROM histograms WHERE direction = ?",
                       row["direction"]) == [(row["ops"], row["lat_max_ns"])]
        assert row["bytes"] == row["ops"] * 4096 > 0 and row["duration_ns"] >= 250 * MS
        assert row["iops"] == pytest.approx(row["ops"] * 1e9 / row["duration_ns"])
        assert row["lat_p50_ns"] <= row["lat_p99_ns"] <= row["lat_p999_ns"] <= row["lat_max_ns"]


def test_the_latencies_of_one_request_at_a_time_fit_in_the_duration(lab):
    began = time.monotonic_ns()
    row = lab.one("run --name=r --direct=1 --size=4m --time_based --runtime=300ms")
    # The cycle counter times the one, and the monotonic clock the other.
    assert 0 < row["lat_mean_ns"] * row["ops"] * 0.999 < row["duration_ns"]
    assert row["duration_ns"] < time.monotonic_ns() - began


@needs_root
def test_a_throttled_disk_is_never_found_faster_than_it_is(lab):
    rate = 10 * MIB
    disk = SlowDisk(lab, rate)
    row = lab.one(f"run --name=r --filename={disk.path} --device={disk.path} --bs=1m --direct=1 "
                  "--ioengine=libaio --iodepth=4 --size=12m")
    assert row["bytes"] == 12 * MIB <= disk.counters()["read_bytes"]
    assert row["duration_ns"] >= 10 * SECOND * MIB / rate  # the throttle lets two by at the start


def shown_stall(terminal):
    """Waits until a stall has lasted a second, and returns the least that the figure can mean."""
    pattern = r"STALLED +for (\d+\.\d+) s"
    return (float(re.search(pattern, terminal.shows(pattern))[1]) - 0.05) * SECOND


def check_stall(lab, terminal, least):
    screen = terminal.shows("^exit 0")
    assert lab.json("stalls"), screen
    stall = max(lab.json("stalls"), key=lambda row: row["duration_ns"])
    [(duration, stalled)] = lab.sql("SELECT duration_ns, stall_ns FROM results")
    assert least <= stall["duration_ns"] <= stalled < duration
    assert lab.value("SELECT count(*) FROM samples WHERE ops = 0 AND start_ns BETWEEN ? AND ?",
                     stall["start_ns"], stall["start_ns"] + stall["duration_ns"])


@pytest.mark.parametrize("ops", [600, 500], ids=["on the way", "at the end"])
def test_a_worker_held_during_mmap_stall_has_a_stall_for_as_long(lab, ops):
    hold = Hold(lab, after=500)
    terminal = Terminal(lab, f"run mmap-stall --size=64k --bs=64k --time_based=0 --runtime=0 "
                        f"--loops={ops} --map_flags=none --repeat=1 {THINKING}",
                        prefix=hold.prefix)
    hold.reached()
    least = shown_stall(terminal)
    hold.release()
    check_stall(lab, terminal, least)


@needs_root
def test_a_frozen_filesystem_under_libaio_is_a_stall_for_as_long(lab):
    disk, hold = Disk(lab), Hold(lab, after=400)
    terminal = Terminal(lab, f"run --name=w --ioengine=libaio --direct=1 --rw=write --iodepth=4 "
                        f"--size=2m {THINKING} --dir={disk.mount()}", prefix=hold.prefix)
    hold.reached()
    with disk.frozen():
        hold.release()
        least = shown_stall(terminal)
    check_stall(lab, terminal, least)


@pytest.mark.parametrize("pace, most", [("--rate_iops=4", 4), ("--thinktime=300ms", 4),
                                        ("--rate_iops=8 --rate_process=poisson", 24)])
def test_a_slow_pace_is_never_exceeded(lab, pace, most):
    row = lab.one(f"run --name=n --ioengine=null --size=1m --time_based --runtime=1s {pace}")
    assert 0 < row["ops"] <= most


@pytest.mark.parametrize("engine", ["psync", "libaio --iodepth=4", "io_uring --iodepth=4"])
def test_under_a_rate_limit_a_pause_delays_all_that_it_held_back(lab, engine):
    hold = Hold(lab)
    run = lab.start(f"run --name=r --size=4m --rate_iops=1000 --ioengine={engine}",
                    prefix=hold.prefix)
    hold.reached()
    time.sleep(0.4)
    hold.release()
    lab.finish(run)
    row = lab.one("show")
    assert row["ops"] == 1024 and row["duration_ns"] > 1020 * MS
    # Some 400 fell due meanwhile, and only those in flight were being served.
    assert row["lat_p99_ns"] > 0.9 * 400 * MS and row["service_p99_ns"] < row["lat_p99_ns"]
    assert lab.column("SELECT DISTINCT kind FROM histograms") == ["latency", "service"]


def test_each_direction_keeps_within_its_own_rate(lab):
    reads, writes = lab.json("run --name=n --ioengine=null --size=1m --rw=randrw --rate=4m,1m "
                             "--time_based --runtime=1s")
    assert 0 < writes["bytes"] <= MIB and writes["bytes"] < reads["bytes"] <= 4 * MIB


def test_a_ramp_and_a_start_delay_are_not_measured(lab):
    row = lab.one("run --name=n --ioengine=null --size=1m --rate_iops=1000 --time_based "
                  "--runtime=400ms --ramp_time=300ms --startdelay=200ms")
    assert 0 < row["ops"] <= 400
    assert lab.value("SELECT duration_ns FROM phases WHERE phase = 'ramp'") >= 299 * MS
    assert lab.value("SELECT min(start_ns) FROM samples") >= 499 * MS


def test_a_ramp_counts_against_size_unless_it_uses_it_all(lab):
    line = "run --name=w --rw=write --size=1m"
    # At most 154 blocks are due during the ramp.
    assert 256 - 154 <= lab.one(f"{line} --rate=2m --ramp_time=300ms")["ops"] < 256
    assert lab.one(f"{line} --ramp_time=60s")["ops"] == 256


def test_exitall_ends_the_other_jobs(lab):
    with within(10):
        short, long = lab.json("run --ioengine=null --size=1m --time_based --name=a "
                               "--runtime=100ms --name=b --runtime=1h --exitall")
    assert short["duration_ns"] >= 100 * MS and long["job"] == "b"


@needs_root  # an ordinary user may not pin so much
@pytest.mark.parametrize("memory", ["malloc", "mmap"])
def test_more_fixed_buffers_than_the_kernel_can_register_apart_carry_the_right_data(lab, memory):
    reads, writes = lab.json("run --name=j --ioengine=io_uring --fixedbufs --rw=randrw --size=48m "
                             f"--iodepth=9000 --iomem={memory} --verify=xxhash")
    assert reads["bytes"] + writes["bytes"] == 48 * MIB
    assert "verify" in lab.column("SELECT phase FROM phases")


@needs_root
def test_fixed_buffers_that_cannot_be_joined_are_registered_or_the_remedy_is_named(lab):
    done = lab.iolab("run --name=j --ioengine=io_uring --fixedbufs --rw=randrw --size=1m "
                     "--iodepth=9000 --iomem=mmapshared", code=None)
    assert done.returncode == 0 or "iomem=malloc" in done.stderr  # as the kernel allows


@pytest.mark.parametrize("engine", ENGINES)
def test_syncs_have_a_row_and_latencies_of_their_own(lab, engine):
    writes, syncs = lab.json(f"run --name=w --ioengine={engine} --rw=write --size=128k --fsync=8 "
                             "--end_fsync")
    assert (writes["ops"], syncs["direction"], syncs["ops"], syncs["bytes"]) == (32, "sync", 4, 0)
    assert syncs["lat_p50_ns"] > 0 and "sync" in lab.column("SELECT phase FROM phases")


def test_a_long_trial_coarsens_its_samples_and_loses_no_count(lab):
    jobs = " ".join(f"--name=j{i}" for i in range(128))  # each then has room for 512 intervals
    lab.iolab(f"run --ioengine=null --size=1m --rate_iops=20 --time_based --runtime=1500ms "
              f"--sample_interval=1ms {jobs}")
    assert lab.value("SELECT max(n) FROM (SELECT count(*) AS n FROM samples GROUP BY job)") <= 512
    assert lab.value("SELECT sum(ops) FROM samples") == lab.value("SELECT sum(ops) FROM results")


def test_each_page_touched_is_a_fault(lab):
    lab.iolab("run page-faults --size=32m --map_advice=nohugepage --repeat=1")
    faults = lab.value("SELECT value FROM counters WHERE name = 'minor_faults'")
    pages = 32 * MIB / os.sysconf("SC_PAGESIZE")
    shadow = pages / 8 if SANITIZED else 0  # a sanitizer reads a byte of its own for every eight
    assert faults == pytest.approx(pages + shadow, rel=0.02)


@needs_root
def test_facts_describe_the_machine_and_its_disk(lab):
    disk = Disk(lab, sector=4096)
    row = lab.one(f"run --name=r --size=64k --dir=fast={disk.mount()}")
    system = os.uname()
    assert (row["arch"], row["os"], row["kernel"]) == (system.machine, "Linux", system.release)
    assert (row["target"], row["filesystem"]) == ("fast", "ext4")
    own = dict(lab.sql("SELECT name, value FROM facts WHERE target IS NULL"))
    assert own["kernel_build"] == system.version and own["cpus"] == str(os.cpu_count())
    assert own["page_size"] == str(os.sysconf("SC_PAGESIZE"))
    assert {"cpu", "memory", "dirty_ratio", "lock_limit"} <= own.keys()
    facts = dict(lab.sql("SELECT name, value FROM facts WHERE target = 'fast'"))
    assert (facts["device"], facts["logical_block_size"]) == (disk.name, str(4 * KIB))
    assert "rw" in facts["mount_options"].split(",") and "max_segments" in facts
