"""verify passes sound data, and finds each kind of damage."""
import os

import pytest

from disks import Disk
from preload import THINKING, Hold
from rig import MIB, needs_root
from said import lines_with

BLOCK = 4096
WRITE = "run --name=w --rw=randwrite --filename=data --destroy-data --verify=crc32c"
READ = "run --name=r --rw=read --filename=data --verify=crc32c"


@pytest.mark.parametrize("flags", [
    "--rw=write", "--rw=randwrite --loops=2", "--rw=randrw", "--rw=write:8k",
    "--rw=randwrite --bsrange=4k-32k --ioengine=libaio --iodepth=8 --direct=1",
    "--rw=randwrite --norandommap --ioengine=io_uring --iodepth=8",
    "--rw=randwrite --ioengine=mmap --nrfiles=3 --numjobs=2",
    "--rw=randwrite --time_based --runtime=100ms --random_distribution=zipf:1.2",
])
def test_sound_data_passes(lab, flags):
    done = lab.iolab(f"run --name=v --size=768k --verify=md5 {flags}")
    assert "xxHash" in done.stderr and "verify" in lab.column("SELECT phase FROM phases")


def flip(data, earlier):
    data[5 * BLOCK + 1000] ^= 0x10


def misplace(data, earlier):
    data[5 * BLOCK:6 * BLOCK] = data[9 * BLOCK:10 * BLOCK]


def revert(data, earlier):
    data[5 * BLOCK:6 * BLOCK] = earlier[5 * BLOCK:6 * BLOCK]


@pytest.mark.parametrize("damage, finding", [(flip, "corrupt"), (misplace, "misplaced"),
                                             (revert, "stale")])
def test_a_reader_names_the_file_and_offset_of_damage(lab, damage, finding):
    file = lab.write("data", bytes(MIB))
    lab.iolab(WRITE)
    earlier = file.read_bytes()
    lab.iolab(WRITE)
    lab.iolab(READ)
    data = bytearray(file.read_bytes())
    damage(data, earlier)
    file.write_bytes(data)
    said = lab.iolab(READ, code=3).stderr
    assert lines_with(said, "verify", file, 5 * BLOCK, finding)
    assert lab.column("SELECT status FROM trials") == ["ok", "ok", "ok", "failed"]


@needs_root
def test_a_disk_that_loses_a_write_of_the_second_pass_is_caught(lab):
    disk, hold = Disk(lab, 64 * BLOCK), Hold(lab)
    run = lab.start(f"run --name=w --rw=write --direct=1 --loops=2 {THINKING} --verify=xxhash "
                    f"--filename={disk.path} --device={disk.path} --destroy-data",
                    prefix=hold.prefix)
    hold.reached()
    first_pass = disk.contents()[:BLOCK]
    hold.advance(64 + 1)
    os.pwrite(disk.image.fileno(), first_pass, 0)
    hold.release()
    assert lines_with(lab.finish(run, code=3).stderr, disk.path, 0, "stale", "pass", 1, 2)


def test_a_later_group_checks_what_an_earlier_one_wrote(lab):
    rows = lab.json("run --filename=f --size=1m --verify=md5 --repeat=2 --name=w --rw=write "
                    "--do_verify=0 --name=r --stonewall --rw=randread")
    assert [row["bytes"] for row in rows] == [MIB] * 4


def test_two_writers_in_one_place_are_refused(lab):
    assert "offset_increment" in lab.iolab(
        "run --name=w --rw=write --filename=f --size=1m --numjobs=2 --verify=md5", code=3).stderr


def test_a_later_run_checks_a_kept_file_as_it_is_and_never_one_just_made(lab):
    line = "run --filename=f --verify=md5 --keep_files=1 --prefill=0"
    assert "keep_files=1" in lab.iolab(f"{line} --name=r --size=1m", code=3).stderr
    lab.iolab(f"{line} --name=w --size=1m --rw=write --do_verify=0")
    assert [lab.one(f"{line} --name=r {size}")["bytes"] for size in ("--size=512k", "")] == \
        [MIB // 2, MIB]
    assert "keep_files=1" in lab.iolab(f"{line} --name=r --size=2m", code=3).stderr


def test_reading_back_takes_nothing_from_the_runtime(lab):
    row = lab.one("run --name=w --rw=write --size=1m --verify=md5 --time_based --runtime=200ms")
    assert row["duration_ns"] >= 199 * 10**6


@needs_root
@pytest.mark.parametrize("engine", ["psync", "mmap"])
def test_it_reads_back_from_the_disk_and_not_the_cache(lab, engine):
    disk = Disk(lab)
    lab.iolab(f"run --name=w --rw=write --bs=64k --size=8m --ioengine={engine} --verify=md5 "
              f"--invalidate=0 --dir {disk.mount()}")
    assert disk.counters()["read_bytes"] >= 8 * MIB


def test_a_kept_file_that_is_verified_stays_and_is_not_said_to_go(lab):
    line = "run --name=k --size=64k --verify=md5"
    lab.iolab(f"{line} --rw=write --keep_files=1")
    for _ in range(2):
        assert "keep_files" not in lab.iolab(line).stderr
