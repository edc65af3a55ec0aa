"""Why: the kernel's counters, the causes of stalls, and results that cannot be what they seem."""
import os
import tempfile

import pytest

from disks import Disk
from preload import THINKING, Hold
from rig import HOST, MIB, MS, SECOND, TINY, needs_root
from said import SIGNS, lines_with, warned

ZERO_PAGE = "zero page"


def counters(lab):
    return dict(lab.sql("SELECT name, value FROM counters "
                        "WHERE trial_id = (SELECT max(trial_id) FROM trials)"))


@pytest.mark.parametrize("ordinary", [False, True])
def test_untouched_unlocked_buffers_are_one_physical_page(lab, ordinary):
    if ordinary:
        lab.become_ordinary_user()
    lab.iolab("run locked-buffers --runtime=30ms --filesize=8m --nrfiles=1 --repeat=3")
    pages = 6 * MIB / os.sysconf("SC_PAGESIZE")
    rows = [row for row in lab.json("explain") if row["name"] == "buffer_distinct_pages"]
    assert sorted((row["factor"], row["variant"], row["baseline_value"], round(row["value"]))
                  for row in rows) == \
        [("buffer_data", "buffer_lock=none", 1, pages),
         ("buffer_lock", "buffer_data=untouched", 1, pages)]
    assert all(ZERO_PAGE in row["finding"] for row in rows)
    assert ("buffer_segments" in counters(lab)) == (os.geteuid() == 0 and not ordinary)


def test_a_buffer_of_one_page_is_not_called_the_zero_page(lab):
    lab.iolab("run --name=w --rw=write --direct=1 --size=256k --vary bs=4k,64k --repeat=3")
    [row] = [row for row in lab.json("explain") if row["name"] == "buffer_distinct_pages"]
    assert row["baseline_value"] == 1 and ZERO_PAGE not in row["finding"]


def test_fios_results_get_no_all_clear_for_what_it_did_not_record(lab, forge):
    forge.sweep({"a": (forge.around(1), forge.around(1))})
    for line in ("stalls", "explain --by bs"):
        assert lab.json(line) == [] and lines_with(lab.iolab(line).stdout, "imported")
    assert lab.sql("SELECT DISTINCT stall_count FROM results") == [(None,)]
    assert not lab.sql("SELECT * FROM phases")


@needs_root
def test_reads_that_began_cold_and_were_then_cached_are_warned_of(lab):
    line = f"run --name=r --size=4m --bs=64k --dir={Disk(lab).mount()}"
    assert "page_cache" in warned(lab.iolab(f"{line} --loops=5"))
    for flags in ("", "--loops=5 --invalidate=0", "--loops=5 --direct=1"):
        assert "page_cache" not in warned(lab.iolab(f"{line} {flags}"))


def test_jobs_of_one_trial_count_once_in_a_warning_and_in_the_time_stalled(lab):
    lab.iolab("run --ioengine=null --size=1m --time_based --runtime=200ms --name=a --name=b "
              "--repeat=2")
    lab.sql("UPDATE counter SET value = (SELECT max(duration_ns) / 5 FROM result) "
            "WHERE name = (SELECT id FROM counter_name WHERE name = 'steal_ns')")
    [warning] = lines_with(lab.iolab("show").stderr, SIGNS["steal"])
    counts = warning.replace(HOST, "")
    assert lines_with(counts, 2) and not lines_with(counts, 4)
    lab.sql("DELETE FROM stall")
    for trial, job, start, length in ((1, 0, 0, 100), (1, 1, 50, 100), (1, 0, 110, 10),
                                      (2, 0, 0, 30)):
        lab.sql("INSERT INTO stall VALUES (?, ?, ?, ?, 'unknown')",
                trial, job, start * MS, length * MS)
    assert len(lab.json("stalls")) == 4 and lines_with(lab.iolab("stalls").stdout, 180, "ms")


def test_what_a_mapping_really_got_is_recorded(lab):
    lab.iolab("run --name=m --ioengine=mmap --size=4m --map_flags=locked --map_op=touch")
    assert [counters(lab)[f"map_{what}"] for what in ("bytes", "locked_bytes")] == [4 * MIB] * 2
    lab.iolab("run page-faults --size=8m --io_size=2m --map_advice=nohugepage --repeat=1")
    assert [counters(lab)[f"map_{what}_bytes"] for what in ("resident", "locked", "huge")] == \
        [2 * MIB, 0, 0]


def test_a_counter_that_a_machine_lacks_is_absent(lab):
    lab.iolab("run --name=n --ioengine=null --size=1m --time_based --runtime=250ms")
    found = counters(lab)
    assert not [name for name in found if name.startswith(("device_", "map_"))]
    assert lab.value("SELECT sum(value) FROM counter_samples WHERE name = 'system_switches'") == \
        found["system_switches"] > 0


@needs_root
def test_explain_finds_that_a_device_got_larger_requests(lab):
    disk = Disk(lab)
    lab.iolab(f"run --name=r --filename={disk.path} --device={disk.path} --direct=1 --size=4m "
              "--vary bs=4k,32k --repeat=3")
    rows = {row["name"]: row for row in lab.json("explain")}
    assert (rows["device_read_size"]["baseline_value"], rows["device_read_size"]["value"]) == \
        pytest.approx((4096, 32768))
    assert "device_reads_per_op" not in rows


@needs_root
def test_an_fsync_from_outside_shows_in_the_counters_that_tell_writeback(lab):
    disk, hold = Disk(lab), Hold(lab)
    run = lab.start(f"run mmap-stall --size=16m --bs=16m --time_based=0 --runtime=0 --loops=2 "
                    f"{THINKING} --repeat=1 --dir={disk.mount()}", prefix=hold.prefix)
    hold.reached()
    [path] = disk.point.glob("iolab-*/mmap-stall.0.0")
    with open(path, "rb") as file:
        os.fsync(file.fileno())
    hold.release()
    lab.finish(run)
    found = dict(lab.sql("SELECT name, value FROM counters"))
    assert found["device_write_bytes"] >= 16 * MIB and "device_busy_ns" in found
    assert found["written_back_bytes"] >= 15 * MIB  # each CPU holds back a little of its count


@pytest.mark.parametrize("starts_ms, period", [
    ((700, 2700, 4700, 6700), 2 * SECOND), ((700, 2650, 4750, 6700), 2 * SECOND),
    ((700, 2700, 3300, 4700, 6700, 8700), 2 * SECOND), ((700, 1000, 3000, 9000), None)])
def test_stalls_that_recur_are_given_their_period(lab, starts_ms, period):
    lab.iolab(f"run {TINY}")
    lab.sql("DELETE FROM stall")
    for start in starts_ms:
        lab.sql("INSERT INTO stall VALUES (1, 0, ?, ?, 'writeback')", start * MS, 150 * MS)
    assert [(row["cause"], row["period_ns"]) for row in lab.json("stalls")] == \
        [("writeback", period)] * len(starts_ms)


def test_direct_io_that_no_device_saw_is_warned_of(lab):
    line = "run --name=r --rw=randread --size=8m --direct=1"
    with tempfile.TemporaryDirectory(dir="/dev/shm") as memory:
        assert "no_device" in warned(lab.iolab(f"{line} --dir={memory}"))
    assert "no_device" in warned(lab.iolab("show"))
    assert "no_device" not in warned(lab.iolab(line))


@needs_root
def test_reading_unwritten_space_is_warned_of(lab):
    assert "no_device" in warned(lab.iolab("run --name=r --size=8m --direct=1 --prefill=0",
                                           f"--dir={Disk(lab).mount()}"))


def test_saturated_cpus_and_steal_are_warned_of(lab):
    done = lab.iolab(f"run --name=n --ioengine=null --size=1m --time_based --runtime=300ms "
                     f"--numjobs={4 * os.cpu_count()}")
    assert "cpu" in warned(done)
    lab.sql("UPDATE counter SET value = (SELECT max(duration_ns) / 5 FROM result) "
            "WHERE name = (SELECT id FROM counter_name WHERE name = 'steal_ns')")
    assert "steal" in warned(lab.iolab("show"))
