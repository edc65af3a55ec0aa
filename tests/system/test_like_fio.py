"""The same job under fio and under iolab: the same calls, and the same figures."""
import json
import os
import re
import shlex
from collections import Counter
from pathlib import Path

import pytest
from scipy.stats import chi2_contingency

from disks import Disk
from preload import MadeUpDisk
from rig import KIB, MIB, SECOND, needs_root
from traces import IO_CALLS, operations, trace, trace_iolab

EXAMPLES = Path("/usr/share/doc/fio/examples")
SIZE = 4 * MIB


def trace_both(lab, flags, calls):
    for name in ("a.data", "b.data"):
        lab.write(name, os.urandom(SIZE))
    flags = f"--name=j {flags}" + ("" if "filename" in flags else " --filename=a.data")
    return (trace(lab, ["fio", *shlex.split(flags)], calls),
            trace_iolab(lab, f"{flags} --destroy-data", calls))


def both(lab, flags):
    """fio's operations on the files, thread by thread; then iolab's."""
    lists = [[[op for op in operations(thread) if op.file.endswith(".data")] for thread in threads]
             for threads in trace_both(lab, flags, IO_CALLS)]
    # A thread that only syncs is iolab's, leaving the files quiet after the trial.
    return [sorted(ops for ops in threads if any(op.length for op in ops)) for threads in lists]


@pytest.mark.parametrize("flags", [
    "--rw=read --bs=64k",
    "--rw=write --bs=64k --ioengine=sync --size=1m --offset=128k",
    "--rw=read:64k --bs=64k --ioengine=pvsync",
    "--rw=read:-128k --bs=64k",
    "--rw=write --bs=16k,128k --ioengine=libaio --iodepth=4 --direct=1",
    "--rw=read --bs=64k --size=25% --offset=50%",
    "--rw=read --bs=64k --size=512k --loops=3",
    "--rw=read --bs=64k --size=512k --io_size=2m",
    "--rw=read --bs=64k --number_ios=7",
    "--rw=read --bs=64k --size=1m --numjobs=3 --offset_increment=1m",
    "--rw=write --bs=64k --size=1m --fsync=3",
    "--rw=write --bs=64k --size=1m --fdatasync=5 --end_fsync=1",
    "--rw=read --bs=256k --filename=a.data:b.data",
    "--rw=read --bs=256k --filename=a.data:b.data --file_service_type=sequential",
    "--rw=read --bs=256k --filename=a.data:b.data --file_service_type=roundrobin:4",
])
def test_a_sequential_job_makes_the_very_same_operations(lab, flags):
    theirs, ours = both(lab, flags)
    assert ours == theirs and ours


def assert_alike(theirs, ours, feature):
    """Both draw from fixed seeds, so this passes or fails the same way each time."""
    counts = [Counter(map(feature, ops)) for ops in (theirs, ours)]
    assert counts[0].keys() == counts[1].keys()
    assert chi2_contingency([[count[key] for key in counts[0]] for count in counts])[1] > 1e-3


@pytest.mark.parametrize("flags", ["--rw=randread", "--rw=randwrite --ioengine=libaio --iodepth=8",
                                   "--rw=randrw --rwmixread=70"])
def test_random_order_visits_each_block_once(lab, flags):
    [theirs], [ours] = both(lab, flags)
    offsets = [op.offset for op in ours]
    assert sorted(offsets) == sorted(op.offset for op in theirs) == list(range(0, SIZE, 4096))
    assert sum(b - a == 4096 for a, b in zip(offsets, offsets[1:])) < 10
    assert_alike(theirs, ours, lambda op: op.kind)


@pytest.mark.parametrize("flags", [
    "--rw=randrw --rwmixwrite=20 --bs=4k,8k",
    "--rw=readwrite --rwmixread=30 --bs=2k",
    "--rw=randread --bsrange=1k-4k",
    "--rw=randread --bssplit=1k/60:2k/30:4k/10",
    "--rw=randread --bs=2k --blockalign=512",
    "--rw=randread --bs=2k --random_distribution=zoned:70/25:20/25:10/50",
])
def test_a_random_job_has_the_same_mix_sizes_and_places(lab, flags):
    [theirs], [ours] = both(lab, flags + " --norandommap")
    assert_alike(theirs, ours, lambda op: (op.kind, op.length))
    if "rand" in flags:
        assert_alike(theirs, ours, lambda op: op.offset * 8 // SIZE)
        assert_alike(theirs, ours, lambda op: op.offset % (2 * KIB))
    assert len(ours) == pytest.approx(len(theirs), rel=0.06)


@pytest.mark.parametrize("skew", ["zipf:1.2", "zipf:0.8", "normal"])
def test_a_skewed_job_is_as_concentrated(lab, skew):
    def share_of_top(ops, blocks):
        return sum(n for _, n in Counter(op.offset for op in ops).most_common(blocks)) / len(ops)
    [theirs], [ours] = both(lab, f"--rw=randread --io_size=16m --random_distribution={skew}")
    for blocks in (1, 10, 100):
        assert share_of_top(ours, blocks) == pytest.approx(share_of_top(theirs, blocks), abs=0.06)


def test_a_random_job_with_a_count_reads_that_many_blocks_in_a_row(lab):
    for [ops] in both(lab, "--rw=randread:8 --norandommap"):
        follow = sum(b.offset - a.offset == 4096 for a, b in zip(ops, ops[1:]))
        assert follow / len(ops) == pytest.approx(7 / 8, abs=0.02)


@pytest.mark.parametrize("flags", [
    "--rw=read", "--rw=randread --direct=1", "--rw=write --sync=1", "--rw=write --sync=dsync",
    "--rw=randwrite --buffered=0 --invalidate=0", "--rw=read --fadvise_hint=0",
    "--rw=read --fadvise_hint=random",
])
def test_files_are_opened_and_advised_alike(lab, flags):
    def seen(threads):
        [calls] = [calls for calls in threads if any(
            name in ("pread64", "pwrite64") and ".data" in a for name, a, _ in calls)]
        text = " ".join(a for name, a, _ in calls if ".data" in a)
        return set(re.findall(r"O_(?:RDONLY|RDWR|DIRECT|D?SYNC)\b|POSIX_FADV_\w+", text))
    theirs, ours = trace_both(lab, f"{flags} --size=16k", "openat,fadvise64,pread64,pwrite64")
    assert seen(ours) == seen(theirs)


@pytest.mark.parametrize("flags, submits, reaps", [
    ("", {"8"}, set()),  # cached reads are done by the time that io_submit returns
    ("--iodepth_batch_complete_max=8", {"8"}, {("1", "8")}),
    ("--iodepth_batch=2 --iodepth_batch_complete=4", {"2"}, {("4", "4")}),
    ("--iodepth_batch=1 --iodepth_batch_complete_min=2 --iodepth_batch_complete_max=3", {"1"},
     {("2", "3")}),
])
def test_batches_are_as_asked(lab, flags, submits, reaps):
    threads = trace_iolab(lab, f"--name=j --ioengine=libaio --iodepth=8 --size=256k {flags}",
                          "io_submit,io_getevents")
    calls = [(name, a.split(", ")) for thread in threads for name, a, _ in thread][:12]
    assert {a[1] for name, a in calls if name == "io_submit"} == submits
    assert {(a[1], a[2]) for name, a in calls if name == "io_getevents"} == reaps


@pytest.mark.parametrize("flags, call, sign", [
    ("--cpus_allowed=0", "sched_setaffinity", ""),
    ("--fallocate=keep", "fallocate", "FALLOC_FL_KEEP_SIZE"),
    ("--iomem=mmapshared", "mmap", "4096, PROT_READ|PROT_WRITE, MAP_SHARED|MAP_ANONYMOUS"),
    ("--ioengine=io_uring --fixedbufs", "io_uring_register", "IORING_REGISTER_BUFFERS"),
    ("--ioengine=io_uring --registerfiles", "io_uring_register", "IORING_REGISTER_FILES"),
    ("--ioengine=io_uring --sqthread_poll", "io_uring_setup", "IORING_SETUP_SQPOLL"),
    ("--ioengine=mmap --map_flags=private+populate+noreserve+locked", "mmap",
     "MAP_PRIVATE|MAP_NORESERVE|MAP_POPULATE|MAP_LOCKED"),
    ("--ioengine=mmap --map_advice=willneed", "madvise", "MADV_WILLNEED"),
])
def test_an_option_reaches_the_kernel(lab, flags, call, sign):
    threads = trace_iolab(lab, f"--name=j --size=64k {flags}", call)
    assert any(sign in arguments for thread in threads for _, arguments, _ in thread)


def test_files_take_turns_to_be_synced(lab):
    theirs, ours = (Counter(op.file for op in ops if op.kind == "fsync") for [ops] in both(
        lab, "--rw=write --bs=64k --filename=a.data:b.data --fsync=8"))
    assert ours == theirs and len(ours) == 2


def test_randrepeat_and_randseed_decide_the_order(lab):
    def orders(flags):
        threads = trace_iolab(lab, f"--name=j --rw=randread --size=256k --repeat=2 {flags}",
                              "pread64")
        found = (tuple(op.offset for op in operations(t) if "j.0.0" in op.file) for t in threads)
        return set(found) - {()}
    default, seeded = orders(""), orders("--randseed=7")
    assert len(default) == len(seeded) == 1 and default != seeded
    assert len(orders("--randrepeat=0")) == 2


def test_on_a_disk_of_known_speed_throughput_and_latency_agree_with_fio(lab):
    disk = MadeUpDisk(lab, 2 * SECOND)  # fio's percentiles end at 17 s
    job = (f"--name=r --size=4m --rw=randread --bs=4k {disk.ENGINE} --iodepth=4 --time_based "
           "--runtime=2000s --ramp_time=20s")
    ours = lab.one(f"run {job}", prefix=disk.prefix)
    text = lab.finish(lab.spawn([*disk.prefix, "fio", "--output-format=json", "--lat_percentiles=1",
                                 "--clocksource=clock_gettime", *job.split()])).stdout
    theirs = json.loads(text)["jobs"][0]["read"]
    assert ours["bytes_per_s"] == pytest.approx(2 * KIB, rel=0.01)
    assert ours["bytes_per_s"] == pytest.approx(theirs["bw_bytes"], rel=0.01)
    assert ours["lat_p50_ns"] == pytest.approx(4 * 2 * SECOND, rel=0.01)
    assert ours["lat_p50_ns"] == \
        pytest.approx(theirs["lat_ns"]["percentile"]["50.000000"], rel=0.02)


def test_fios_examples_are_read_or_refused_by_line(lab):
    passed = 0
    for path in sorted(EXAMPLES.glob("*.fio")):
        done = lab.iolab("plan", path, code=None)
        passed += done.returncode == 0
        if done.returncode:
            number, reason = re.search(rf"{path}:(\d+): (.*)", done.stderr).groups()
            line = path.read_text().splitlines()[int(number) - 1]
            assert done.returncode == 2 and line.split("=")[0].strip() in reason
    assert passed >= 29


@pytest.mark.parametrize("example, expected", [
    ("aio-read", [{"ioengine": "libaio", "direct": 1, "rw": "randread", "bs": 128 * KIB,
                   "iodepth": depth} for depth in (4, 32, 8, 16)]),
    ("backwards-read", [{"rw": "read:-8k", "size": 128 * MIB}]),
    ("fio-rand-RW", [{"rwmixread": 60, "numjobs": 4, "runtime": 900 * 10**9, "time_based": 1}]),
    ("zipf", [{"ioengine": "null", "random_distribution": "zipf:0.5", "norandommap": 1}]),
])
def test_fios_examples_mean_what_they_say(lab, example, expected):
    rows = lab.json("plan", EXAMPLES / f"{example}.fio")
    assert [{key: row["params"][key] for key in wanted}
            for row, wanted in zip(rows, expected, strict=True)] == expected


# The flags that cloud vendors' guides use, with sizes and times cut down.
@needs_root
@pytest.mark.parametrize("line", [
    "sudo fio --directory={dir} --ioengine=psync --name fio_test_file --direct=1 --rw=randwrite "
    "--bs=16k --size=1M --numjobs=16 --time_based --runtime=100ms --group_reporting --norandommap",
    "--name=write_throughput --directory={dir} --numjobs=4 --size=4M --time_based --runtime=100ms "
    "--ramp_time=20ms --ioengine=libaio --direct=1 --verify=0 --bs=1M --iodepth=64 --rw=write "
    "--group_reporting=1 --iodepth_batch_submit=64 --iodepth_batch_complete_max=64",
    "--name=read_iops_test --filename={device} --filesize=16M --time_based --ramp_time=20ms "
    "--runtime=100ms --ioengine=libaio --direct=1 --verify=0 --randrepeat=0 --bs=4K --iodepth=256 "
    "--rw=randread --iodepth_batch_submit=256 --iodepth_batch_complete_max=256",
    "--filename={device} --direct=1 --rw=randrw --bs=4k --ioengine=libaio --iodepth=256 "
    "--runtime=100ms --numjobs=4 --time_based --group_reporting --name=iops-test-job "
    "--eta-newline=1",
    "--filename={device} --rw=read --bs=1M --iodepth=32 --ioengine=libaio --direct=1 "
    "--name=volume-initialize --readonly",
    "-direct=1 -iodepth=128 -rw=randwrite -ioengine=libaio -bs=4k -size=1M -numjobs=1 "
    "-runtime=1000 -group_reporting -filename=iotest -name=Rand_Write_Testing",
    "--randrepeat=1 --ioengine=libaio --direct=1 --gtod_reduce=1 --name=test --filename=test "
    "--bs=4k --iodepth=64 --size=4M --readwrite=randrw --rwmixread=75",
    "--rw=write --ioengine=sync --fdatasync=1 --directory={dir} --size=46000 --bs=2300 --name=etcd",
])
def test_a_pasted_command_line_runs(lab, line):
    device = Disk(lab, 16 * MIB).path if "{device}" in line else None
    grants = [f"--device={device}", "--destroy-data"] if device else []
    rows = lab.json("run " + line.format(dir=lab.dir, device=device), *grants)
    assert rows and all(row["ops"] for row in rows)
