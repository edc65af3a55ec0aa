"""One controller drives real kernels of four architectures. Their timings mean nothing."""
import os

import pytest

from guests import UNAMES, Guest
from rig import BUILD, GIB, MIB, scratch_lab

ARCHES = set(UNAMES.values())
FOREIGN = ["arm64", "armhf", "s390x"]
BARE = 6 * GIB
FAR = 4 * GIB + 512 * MIB


@pytest.fixture(scope="module")
def lab():
    with scratch_lab() as lab:
        lab.guests = [Guest(lab, arch, "--memory=512m", f"--disk=bare={BARE}", arch=arch)
                      for arch in FOREIGN]
        lab.agent("native", program=BUILD / "amd64/iolab-agent")
        for guest in lab.guests:
            guest.wait()
        yield lab


def latest(lab, columns, view="results"):
    return lab.sql(f"SELECT DISTINCT {columns} FROM {view} "
                   "WHERE run_id = (SELECT max(run_id) FROM runs)")


def test_each_machine_says_what_it_is(lab):
    machines = lab.json("agents")
    assert {(row["arch"], row["state"]) for row in machines} == {(arch, "up") for arch in ARCHES}


def test_locked_buffers_runs_everywhere_and_compares_by_arch(lab):
    lab.iolab("run locked-buffers --on all --runtime=200ms --filesize=8m --repeat=2 --nrfiles=2")
    assert latest(lab, "status", "trials") == [("ok",)]
    assert set(latest(lab, f"arch, ops > 0, bytes = ops * {MIB}")) == {(a, 1, 1) for a in ARCHES}
    rows = lab.json("compare --by arch")
    assert {row[side] for row in rows for side in ("baseline", "level")} == ARCHES
    assert len(rows) == 4 * 3 and all(row["ratio"] > 0 for row in rows)
    table = lab.iolab("compare --by arch").stdout
    assert all(arch in table for arch in ARCHES)
    # The zero page is found whatever the size of a word and the order of its bytes.
    pages = lab.sql("SELECT DISTINCT value FROM counters JOIN trials USING (trial_id) WHERE "
                    "name = 'buffer_distinct_pages' AND machine IN ('arm64', 'armhf') AND "
                    "variant = 'buffer_data=untouched buffer_lock=none'")
    assert pages == [(1,)]


def test_mmap_stall_runs_everywhere(lab):
    lab.iolab("run mmap-stall --on all --size=16m --bs=16m --runtime=2s --repeat=1")
    assert set(latest(lab, "arch, ops > 0")) == {(arch, 1) for arch in ARCHES}
    assert set(latest(lab, "variant, status", "trials")) == \
        {("map_flags=none", "ok"), ("map_flags=nosync+aligned_super", "unsupported")}


def test_every_kernel_gives_stacks_with_the_names_in_its_modules(lab):
    """Debian's ext4 is a module."""
    lab.iolab("run --on guest --name=w --rw=write --size=1m --fsync=1 --stacks=1")
    stacks = "(SELECT * FROM stacks JOIN trials USING (trial_id) WHERE stack LIKE '%;ext4_sync%')"
    assert set(latest(lab, "machine", stacks)) == {(arch,) for arch in FOREIGN}


@pytest.mark.parametrize("engine", ["libaio --direct=1 --iodepth=8", "mmap",
                                    "io_uring --direct=1 --iodepth=8"])
def test_a_verified_write_past_4_gib_lands_there(lab, engine):
    job = (f"run --name=far --ioengine={engine} --rw=randwrite --bs=64k --offset={FAR} --size=2m "
           "--verify=xxhash --end_fsync=1")
    lab.iolab(job, "--on=all", "--filesize=5g", "--prefill=0", "--fallocate=none")
    assert set(latest(lab, "arch, bytes", "(SELECT * FROM results WHERE direction = 'write')")) == \
        {(arch, 2 * MIB) for arch in ARCHES}
    assert len(latest(lab, "machine", "(SELECT * FROM phases JOIN trials USING (trial_id) "
                                      "WHERE phase = 'verify')")) == len(ARCHES)
    images = [guest.image(BARE) for guest in lab.guests]
    before = [os.pread(image, 2 * MIB, FAR) for image in images]
    lab.iolab(job, "--on=guest", "--target=bare", "--destroy-data", "--randrepeat=0")
    for image, old in zip(images, before):
        assert os.lseek(image, 0, os.SEEK_DATA) == FAR
        assert os.lseek(image, FAR, os.SEEK_HOLE) == FAR + 2 * MIB
        assert os.pread(image, 2 * MIB, FAR) != old
        os.close(image)


def test_a_mapping_too_large_for_32_bits_is_unsupported(lab):
    lab.iolab("run --on guest --name=all --ioengine=mmap --target=bare --rw=randread "
              "--number_ios=4", code=3)
    outcomes = {name: rest for name, *rest in latest(lab, "machine, status, error", "trials")}
    assert outcomes["arm64"] == outcomes["s390x"] == ["ok", None]
    assert outcomes["armhf"][0] == "unsupported" and "address space" in outcomes["armhf"][1]


def test_the_devices_own_counters_agree_in_every_byte_order(lab):
    lab.iolab("run --on guest --name=r --ioengine=libaio --direct=1 --target=bare --bs=64k "
              "--size=3m")
    assert latest(lab, "machine, bytes, value", "(SELECT * FROM results JOIN counters "
                  "USING (trial_id) WHERE name = 'device_read_bytes' ORDER BY machine)") == \
        [(name, 3 * MIB, 3 * MIB) for name in FOREIGN]
