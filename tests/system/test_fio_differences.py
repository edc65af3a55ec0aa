"""like_fio, the warning that names it, and jobs that must measure what they do under fio."""
import errno
import os
import re
from collections import Counter

import pytest

from disks import Disk, succeeds
from rig import KIB, MIB, needs_root, shell, wait_for
from said import BUSY_HOST, lines_with, warned
from traces import IO_CALLS, operations, trace_iolab

ETCD = "--name=etcd --rw=write --ioengine=sync --fdatasync=1 --bs=2300 --size=1m"
AIO = "--name=j --ioengine=libaio --iodepth=32 --direct=1 --size=1m"


def traced(lab, line, calls=IO_CALLS):
    """The operations of the one thread that reads or writes single blocks of the job's file."""
    threads = [[op for op in operations(thread) if op.file.endswith("j.0.0")]
               for thread in trace_iolab(lab, line, calls)]
    [ops] = [ops for ops in threads if any(0 < op.length < 128 * KIB for op in ops)]
    return ops


def warnings(lab, line):
    return [text for text in lab.iolab(f"plan {line}").stderr.splitlines() if "like_fio" in text]


@pytest.mark.parametrize("lead", ["fio", "sudo fio", "/usr/bin/fio"])
def test_a_pasted_command_line_has_like_fio(lab, lead):
    assert lab.one(f"plan {lead} {ETCD}")["params"]["like_fio"] == 1
    assert lab.one(f"plan {lead} {ETCD} --like_fio=0")["params"]["like_fio"] == 0
    lab.write("job.fio", "[j]\nsize=1m\n")
    assert lab.one(f"plan {lead} job.fio")["params"]["like_fio"] == 1


def test_like_fio_is_part_of_the_key_and_changes_no_other(lab):
    def key(line):
        return lab.one(f"plan {line}")["case_key"]
    assert key(ETCD) == key(f"{ETCD} --like_fio=0") == key(f"sudo {ETCD}") == "8d6e3d680f314f0f"
    assert key(f"fio {ETCD}") == key(f"{ETCD} --like_fio") != key(ETCD)
    assert key(f"fio {ETCD} --prefill=1") not in (key(f"fio {ETCD}"), key(ETCD))


@pytest.mark.parametrize("line, option, value", [
    (ETCD, "prefill", 0), (f"{ETCD} --prefill=1", "prefill", 1), (AIO, "prefill", 1),
    (AIO, "iodepth_batch", 1), (f"{AIO} --iodepth_batch=0", "iodepth_batch", 0),
    ("--name=j --size=1m --bs=4KiB", "bs", 4000), ("--name=j --size=1MiB", "size", 10**6),
    ("--name=j --size=1m --bs=4Ki", "bs", 4096),
])
def test_like_fio_brings_fios_defaults_and_explicit_options_win(lab, line, option, value):
    assert lab.one(f"plan fio {line}")["params"][option] == value


def test_all_that_like_fio_cannot_obey_is_named_at_once(lab):
    said = lab.refusal("plan --like_fio --name=j --rw=randwrite --size=1.5m --bsrange=4k-10k "
                       "--verify=md5 --time_based --runtime=1 --random_distribution=zipf:1")
    assert {line.split(": ")[1] for line in lines_with(said, "like_fio")} == \
        {"--size", "--bsrange", "--verify", "--random_distribution"}


@pytest.mark.parametrize("line, words", [
    (ETCD, "prefills"),
    ("--name=j --rw=write --bs=128k --size=64m --time_based --runtime=1s --end_fsync=1",
     "invalidates"),
    (f"{AIO} --rw=randread", "batches"),
    (f"{AIO} --rw=randwrite --fsync=1", "fsync"),
    ("--name=j --size=1m --rate_iops=100", "latency"),
    ("--name=j --size=1MiB", "1024"),
])
def test_a_difference_that_matters_is_named_once(lab, line, words):
    [warning] = warnings(lab, f"{line} --vary numjobs=1,2")
    assert words in warning
    assert not warnings(lab, f"{line} --like_fio=1") and not warnings(lab, f"{line} --like_fio=0")


@pytest.mark.parametrize("line", [
    f"{ETCD} --prefill=1", f"{ETCD} --overwrite=1", "--name=/dev/sdzz --rw=write --size=1m",
    f"{ETCD} --filename=there", f"{AIO} --iodepth_batch=8", "--name=j --rw=randread --size=1m",
    "--name=j --size=1m --direct=1 --time_based --runtime=1 --ramp_time=1",
    "--name=j --size=1m --loops=2 --invalidate=0", "--name=j --size=1m --rw=read:4k",
    "disk-survey", "mmap-stall", "queue-depth",
])
def test_a_job_that_no_difference_changes_or_that_chose_it_gets_no_warning(lab, line):
    lab.write("there", bytes(MIB))
    assert not warnings(lab, line)


def test_etcds_check_appends_to_a_file_that_was_only_reserved(lab):
    threads = trace_iolab(lab, f"fio {ETCD}", "write,fallocate,fdatasync")
    calls = [(name, result) for thread in threads
             for name, arguments, result in thread if "etcd.0.0>" in arguments]
    assert Counter(calls) == {("fallocate", "0"): 1, ("write", "2300"): MIB // 2300,
                              ("fdatasync", "0"): MIB // 2300}


@pytest.mark.parametrize("lead", ["", "fio"])
def test_only_with_like_fio_does_each_pass_of_a_buffered_writer_start_writeback(lab, lead):
    line = f"{lead} --name=j --rw=write --bs=128k --size=1m --time_based --runtime=200ms"
    calls = [(name, arguments) for thread in trace_iolab(lab, line, "pwrite64,fadvise64")
             for name, arguments, _ in thread if "j.0.0" in arguments]
    passes = sum(name == "pwrite64" and arguments.endswith(", 0") for name, arguments in calls)
    drops = sum(arguments.endswith(f"{MIB}, POSIX_FADV_DONTNEED") for _, arguments in calls)
    assert drops == (max(passes, 1) if lead else 1)


def test_with_like_fio_libaio_waits_for_each_sync(lab):
    def syncs(line):
        return Counter(name for thread in trace_iolab(lab, line, "io_submit,fdatasync")
                       for name, arguments, _ in thread if "j.0.0" in arguments
                       for _ in range(max(name == "fdatasync", arguments.count("FDSYNC"))))
    job = f"{AIO} --rw=randwrite --fdatasync=1"
    assert syncs(job) == {"io_submit": 255}
    assert syncs(f"fio {job}").keys() == {"fdatasync"}


def test_with_like_fio_a_job_that_ends_within_its_ramp_is_measured(lab):
    done = lab.iolab("run fio --name=j --size=1m --direct=1 --ramp_time=100")
    assert lab.sql("SELECT ops, (SELECT sum(ops) FROM samples) FROM results") == [(256, 256)]
    assert warned(done) <= BUSY_HOST


def test_with_like_fio_verify_reads_back_each_block(lab):
    ops = traced(lab, "fio --name=j --rw=randwrite --size=256k --verify=crc32c")
    assert [op._replace(kind="write") for op in ops[64:]] == ops[:64]


def test_with_like_fio_a_users_file_is_still_safe(lab):
    path = lab.write("data", b"x" * MIB)
    line = "run fio --name=j --filename=data --rw=write"
    assert "--destroy-data" in lab.iolab(line, code=None).stderr
    assert "extends" in lab.iolab(f"{line} --size=2m --destroy-data", code=None).stderr
    assert path.read_bytes() == b"x" * MIB


@needs_root
def test_a_job_named_for_a_device_uses_it(lab):
    disk = Disk(lab)
    (lab.dir / "link").symlink_to(disk.path)
    for name in (disk.path, "link"):
        line = f"--name={name} --rw=randread --direct=1 --size=4m"
        assert f"--device {disk.path}" in lab.iolab(f"run {line}", code=None).stderr
        reads = [op for thread in trace_iolab(lab, f"{line} --device={disk.path}", "pread64")
                 for op in operations(thread) if op.file == disk.path]
        assert len(reads) == 1024
    said = lab.refusal(f"plan --name={disk.path} --size=4m --nrfiles=2")
    assert lines_with(said, "nrfiles", f"filename={disk.path}")


def test_a_job_named_for_a_path_has_its_files_there(lab):
    (lab.root / "other").mkdir()
    [op] = traced(lab, f"--name={lab.root}/other/j --size=4k --prefill=0")
    assert op.file.startswith(f"{lab.root}/other/")
    assert lab.one("run --name=seq/read --size=4k")["ops"] == 1


@pytest.mark.parametrize("flags", ["--seed=2", "--seed=3", "--like_fio --repeat=4"])
def test_one_round_and_like_fio_keep_the_plans_order(lab, flags):
    names = ["fill", "measure", "again", "last"]
    lab.write("p.fio", "[global]\nsize=4k\nstonewall\n" + "".join(f"[{n}]\n" for n in names))
    lab.iolab(f"run p.fio {flags}")
    order = lab.column("SELECT job FROM results ORDER BY round, trial_id")
    assert order == names * (len(order) // 4) and order


@pytest.mark.parametrize("flags", ["--norandommap", "--norandommap --ioengine=libaio",
                                   "--random_distribution=zoned:50/50:50/50"])
def test_each_loop_draws_new_offsets(lab, flags):
    ops = traced(lab, f"--name=j --rw=randread --size=1m --loops=4 {flags}")
    # 1,024 draws from 256 blocks miss 256 / e^4 of them, which is 4.7 give or take 2.
    assert len(ops) == 1024 and len({op.offset for op in ops}) >= 244


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="it needs two CPUs")
def test_split_cpus_are_dealt_across_jobs(lab):
    cpus = sorted(os.sched_getaffinity(0))[:2]
    threads = trace_iolab(lab, f"--size=4k --cpus_allowed={cpus[0]},{cpus[1]} "
                          "--cpus_allowed_policy=split --name=a --name=b", "sched_setaffinity")
    assert sorted(int(re.search(r"\[(\d+)\]", calls[0][1])[1])
                  for calls in threads if len(calls) == 1) == cpus


@needs_root
@pytest.mark.parametrize("unlink", [0, 1])
def test_writeback_that_fails_fails_the_trial(lab, unlink):
    small, point = lab.root / "small", lab.root / "thin"
    for directory in (small, point):
        directory.mkdir()
    shell("mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", small)
    lab.cleanup.callback(wait_for, lambda: succeeds("umount", small))
    shell("truncate", "-s", "128m", small / "image")
    shell("mkfs.ext4", "-q", "-O", "^has_journal", small / "image")
    shell("mount", "-o", "loop,errors=continue", small / "image", point)
    lab.cleanup.callback(wait_for, lambda: succeeds("umount", point))
    lab.iolab(f"run --name=j --dir={point} --rw=write --bs=1m --size=32m --prefill=0 "
              f"--unlink={unlink}", code=None)
    [(status, error)] = lab.sql("SELECT status, error FROM trials")
    assert status == "failed"
    assert any(os.strerror(code) in error for code in (errno.EIO, errno.ENOSPC))


@pytest.mark.parametrize("flags", ["", "--like_fio", "--size=1m --allow_file_create=0",
                                   "--size=1m --readonly", "--size=1m --verify=md5"])
def test_a_file_that_went_with_its_run_is_missed_with_the_remedy(lab, flags):
    write = "run --name=w --filename=data --rw=write --size=1m --verify=md5"
    read = f"run --name=r --filename=data {flags}"
    lab.iolab(write)
    assert "keep_files=1" in lab.iolab(read, code=None).stderr
    lab.iolab(f"{write} --keep_files=1")
    assert lab.one(read)["bytes"] == MIB


def test_a_pasted_line_that_like_fio_refuses_runs_without_it_and_says_so(lab):
    job = "--name=j --rw=write --size=1.5m"
    assert "size" in lab.iolab(f"run {job} --like_fio", code=2).stderr
    assert lab.one(f"run fio {job}")["bytes"] == 1536 * 1024
    assert lab.value("SELECT count(*) FROM warnings WHERE warning LIKE '%without like_fio%'") == 1
