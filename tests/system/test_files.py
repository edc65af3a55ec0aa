"""Where iolab may write, what it writes there, and what it leaves."""
import os
import zlib

import pytest

from disks import Disk
from rig import KIB, MIB, needs_root
from said import lines_with

PRECIOUS = bytes(range(256)) * 4096
WRITE = "run --name=w --rw=write --size=1m"


def own_file(lab, name):
    [path] = lab.dir.glob(f"iolab-*/{name}")
    return path


def test_a_file_that_iolab_did_not_create_is_written_only_with_destroy_data(lab):
    file = lab.write("data", PRECIOUS)
    assert "--destroy-data" in lab.iolab(f"{WRITE} --filename=data", code=3).stderr
    assert lab.one("run --name=r --filename=data --unlink=1")["bytes"] == MIB
    said = lab.iolab("run --name=r --filename=data --size=2m", code=3).stderr
    assert lines_with(said, file, "extends", "size")
    assert file.read_bytes() == PRECIOUS
    lab.iolab(f"{WRITE} --filename=data --size=1m --io_size=4k --destroy-data --unlink=1")
    after = file.read_bytes()
    assert after[:4096] != PRECIOUS[:4096] and after[4096:] == PRECIOUS[4096:]


def test_no_plan_can_grant_destroy_data(lab):
    lab.write("plan.fio", "[w]\nrw=write\nsize=1m\ndestroy-data\n")
    assert "plan.fio:4" in lab.refusal("run plan.fio")


@pytest.mark.parametrize("way", ["--filename=../secret/data", "--filename={outside}/data",
                                 "--directory={outside}", "--directory=../secret",
                                 "--filename=link", "--directory=door", "--filename=door/data",
                                 "--filename=twin", "--target={outside}"])
def test_no_name_leads_outside_a_target(lab, way):
    agent, outside = lab.agent("a"), lab.root / "secret"
    outside.mkdir()
    (outside / "data").write_bytes(PRECIOUS)
    (agent.dir / "link").symlink_to(outside / "data")
    (agent.dir / "door").symlink_to(outside)
    os.link(outside / "data", agent.dir / "twin")
    lab.iolab(f"{WRITE} --on a --destroy-data {way.format(outside=outside)}", code=3)
    assert lab.value("SELECT status FROM trials") == "refused"
    assert [path.read_bytes() for path in outside.iterdir()] == [PRECIOUS]


@needs_root
def test_a_device_needs_granting_and_writing_it_needs_destroy_data(lab):
    disk = Disk(lab, 16 * MIB)
    disk.format("-L", "photos")
    before = disk.contents()
    line = f"{WRITE} --filename={disk.path}"
    assert f"--device {disk.path}" in lab.iolab(f"{line} --destroy-data", code=3).stderr
    said = lab.iolab(f"{line} --device={disk.path}", code=3).stderr
    assert lines_with(said, disk.path, "ext4", "photos", "--destroy-data")
    assert "photos" in lab.iolab(f"{line} --device={disk.path} --destroy-data --dry-run").stderr
    assert lab.one(f"run --name=r --filename={disk.path} --device={disk.path}")["bytes"] == 16 * MIB
    assert disk.contents() == before


@needs_root
def test_a_mounted_device_is_never_written(lab):
    disk = Disk(lab, 16 * MIB)
    disk.mount()
    done = lab.iolab(f"{WRITE} --filename={disk.path} --device={disk.path} --destroy-data", code=3)
    assert lines_with(done.stderr, disk.path, "mounted")


def test_readonly_refuses_a_plan_that_writes(lab):
    assert "readonly" in lab.refusal(f"{WRITE} --readonly")


def test_own_files_are_written_in_full_reused_and_removed(lab):
    lab.iolab("run --name=r --size=1m --repeat=3")
    assert lab.value("SELECT count(*) FROM phases WHERE phase = 'create'") == 1
    lab.iolab("run --name=r --size=1m --repeat=3 --unlink=1")
    assert lab.value("SELECT count(*) FROM phases WHERE phase = 'create'") == 1 + 3
    assert not list(lab.dir.iterdir())


def test_kept_files_serve_later_runs(lab):
    for _ in range(2):
        lab.iolab("run --name=r --size=1m --keep_files=1")
    assert lab.value("SELECT count(*) FROM phases WHERE phase = 'create'") == 1
    assert len(zlib.compress(own_file(lab, "r.0.0").read_bytes())) >= MIB


def test_files_are_dealt_over_the_targets_in_turn(lab):
    places = [lab.root / name for name in "ab"]
    for place in places:
        place.mkdir()
    row = lab.one(f"run --name=r --nrfiles=4 --filesize=64k --keep_files=1 --dir=a={places[0]} "
                  f"--dir=b={places[1]}")
    assert [sorted(path.name for path in place.glob("*/r.0.?")) for place in places] == \
        [["r.0.0", "r.0.2"], ["r.0.1", "r.0.3"]]
    assert (row["target"], row["bytes"]) == ("a:b", 256 * KIB)


@pytest.mark.parametrize("flags, distinct, compresses", [
    ("", 256, False), ("--scramble_buffers=0", 1, False), ("--refill_buffers", 256, False),
    ("--zero_buffers", 1, True), ("--buffer_data=untouched --iomem=mmap", 1, True),
    ("--ioengine=mmap --map_op=fill", 1, True), ("--ioengine=mmap", 256, False),
])
def test_what_is_written_is_the_data_asked_for(lab, flags, distinct, compresses):
    file = lab.write("data", PRECIOUS)
    lab.iolab(f"{WRITE} --filename=data --destroy-data {flags}")
    data = file.read_bytes()
    blocks = {data[at:at + 4096] for at in range(0, MIB, 4096)}
    assert len(blocks) == distinct and PRECIOUS[:4096] not in blocks
    assert (len(zlib.compress(data[:4096])) < 100) == compresses
    if "refill" in flags:
        assert len(zlib.compress(data)) >= MIB


def test_a_private_mapping_leaves_the_file_alone(lab):
    file = lab.write("data", PRECIOUS)
    lab.iolab(f"{WRITE} --filename=data --destroy-data --ioengine=mmap --map_flags=private")
    assert file.read_bytes() == PRECIOUS


def test_readonly_covers_every_job_wherever_it_stands(lab):
    file = lab.write("data", PRECIOUS)
    reader, writer = "--name=r --filename=data --readonly", "--name=w --filename=data --rw=write"
    for jobs in (f"{reader} {writer}", f"{writer} {reader}"):
        assert "readonly" in lab.refusal(f"run {jobs} --destroy-data")
    assert file.read_bytes() == PRECIOUS


def test_a_missing_file_with_no_size_is_named(lab):
    said = lab.iolab("run --name=r --filename=typo", code=3).stderr
    assert lines_with(said, lab.dir / "typo", "exist", "size")


def test_readonly_never_makes_up_a_file_that_was_mistyped(lab):
    lab.write("data.bin", bytes(MIB))
    lab.iolab("run --name=r --size=64k --readonly --filename=data.bin")
    said = lab.iolab("run --name=r --size=64k --readonly --filename=dtaa.bin", code=3).stderr
    assert lines_with(said, "dtaa.bin", "exist", "readonly")
