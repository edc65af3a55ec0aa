"""That the numbers are right, by the kernel's counters, the clock and each other."""
import os
import time

import pytest

from disks import Disk
from rig import KIB, MIB, MS, SANITIZED, SECOND, needs_root, pause_worker, trial_worker, wait_for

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


@pytest.mark.quiet
def test_the_latencies_of_one_request_at_a_time_add_up_to_the_duration(lab):
    row = lab.one("run --name=r --direct=1 --size=4m --time_based --runtime=300ms")
    assert row["lat_mean_ns"] * row["ops"] == pytest.approx(row["duration_ns"], rel=0.03)


@pytest.mark.quiet
def test_a_worker_paused_during_mmap_stall_has_a_stall_of_that_length(lab):
    run = lab.start("run mmap-stall --runtime=2500ms")
    paused = pause_worker(run, 0.6, after=1.2)
    lab.finish(run)
    stall = max(lab.json("stalls"), key=lambda row: row["duration_ns"])
    assert stall["duration_ns"] == pytest.approx(paused, abs=150 * MS), \
        lab.column("SELECT ops FROM samples")
    assert lab.value("SELECT count(*) FROM samples WHERE ops = 0") >= 4
    assert lab.value("SELECT stall_ns FROM results") >= stall["duration_ns"]


@needs_root
@pytest.mark.quiet
def test_a_frozen_filesystem_under_libaio_is_a_stall_of_that_length(lab):
    disk = Disk(lab)
    run = lab.start(f"run --name=w --ioengine=libaio --direct=1 --rw=write --iodepth=4 --size=8m "
                    f"--time_based --runtime=2s --dir={disk.mount()}")
    wait_for(lambda: trial_worker(run.pid))
    time.sleep(0.5)
    with disk.frozen():
        began = time.monotonic_ns()
        time.sleep(0.6)
        frozen = time.monotonic_ns() - began
    lab.finish(run)
    assert lab.value("SELECT max(duration_ns) FROM stalls") == pytest.approx(frozen, abs=150 * MS)


@pytest.mark.quiet
def test_a_stall_that_lasts_to_the_end_counts(lab):
    run = lab.start("run --name=n --ioengine=null --size=1m --time_based --runtime=800ms")
    paused = pause_worker(run, 0.7)
    lab.finish(run)
    assert lab.value("SELECT max(duration_ns) FROM stalls") == pytest.approx(paused, abs=150 * MS)


@pytest.mark.parametrize("pace", ["--rate_iops=4", "--thinktime=300ms",
                                  "--rate_iops=8 --rate_process=poisson"])
@pytest.mark.quiet
def test_a_slow_pace_is_no_stall(lab, pace):
    row = lab.one(f"run --name=n --ioengine=null --size=1m --time_based --runtime=1s {pace}")
    assert row["stall_count"] == 0 and 0 < row["ops"] < 25


@pytest.mark.parametrize("engine", ["psync", "libaio --iodepth=4"])
@pytest.mark.quiet
def test_under_a_rate_limit_a_pause_delays_all_that_it_held_back(lab, engine):
    run = lab.start(f"run --name=r --size=1m --rate_iops=1000 --time_based --runtime=1500ms "
                    f"--ioengine={engine}")
    paused = pause_worker(run, 0.4)
    lab.finish(run)
    row = lab.one("show")
    assert row["ops"] == pytest.approx(1500, rel=0.05)
    assert row["lat_p99_ns"] > 0.9 * paused > 10 * row["service_p99_ns"]
    assert lab.column("SELECT DISTINCT kind FROM histograms") == ["latency", "service"]


@pytest.mark.quiet
def test_rates_hold_for_each_direction(lab):
    reads, writes = lab.json("run --name=n --ioengine=null --size=1m --rw=randrw --rate=4m,1m "
                             "--time_based --runtime=1s")
    assert reads["bytes_per_s"] == pytest.approx(4 * MIB, rel=0.05)
    assert writes["bytes_per_s"] == pytest.approx(MIB, rel=0.05)


@pytest.mark.quiet
def test_a_ramp_and_a_start_delay_are_not_measured(lab):
    row = lab.one("run --name=n --ioengine=null --size=1m --rate_iops=1000 --time_based "
                  "--runtime=400ms --ramp_time=300ms --startdelay=200ms")
    assert row["ops"] == pytest.approx(400, rel=0.1)
    assert lab.value("SELECT duration_ns FROM phases WHERE phase = 'ramp'") >= 299 * MS
    assert lab.value("SELECT min(start_ns) FROM samples") >= 499 * MS


@pytest.mark.quiet
def test_a_ramp_counts_against_size_unless_it_uses_it_all(lab):
    line = "run --name=w --rw=write --size=1m --rate=2m"
    assert lab.one(f"{line} --ramp_time=300ms")["ops"] == pytest.approx(102, abs=20)
    assert lab.one(f"{line} --ramp_time=300ms --loops=2 --rate=2m")["ops"] == \
        pytest.approx(358, abs=20)
    assert lab.one("run --name=w --rw=write --size=1m --ramp_time=10s")["ops"] == 256


@pytest.mark.quiet
def test_thinking_is_not_latency_under_a_rate_limit(lab):
    row = lab.one("run --name=n --ioengine=null --size=1m --thinktime=10ms --rate_iops=1000 "
                  "--runtime=500ms")
    assert row["lat_p50_ns"] < 5 * MS


def test_exitall_ends_the_other_jobs(lab):
    short, long = lab.json("run --ioengine=null --size=1m --time_based --name=a --runtime=100ms "
                           "--name=b --runtime=60s --exitall")
    assert short["duration_ns"] >= 100 * MS and long["duration_ns"] < 10 * SECOND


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
