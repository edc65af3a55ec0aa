"""Files, data, offsets and submission, beyond what the generated jobs compare with fio."""
import os
import re
import zlib
from collections import Counter

import pytest

from disks import Disk
from rig import KIB, MIB, MS, needs_root, shell
from traces import IO_CALLS, operations, trace, trace_iolab

KEPT = "--name=w --rw=write --filename=f --keep_files=1"


def kept(lab, name="f"):
    [path] = lab.dir.glob(f"iolab-*/{name}")
    return path


def blocks(data, size=4 * KIB):
    return [data[at:at + size] for at in range(0, len(data), size)]


def calls(lab, line, names):
    return [call for thread in trace_iolab(lab, line, names) for call in thread]


def job_thread(lab, line, names):
    """The calls of the thread that does the job's I/O."""
    [thread] = [thread for thread in trace_iolab(lab, line, names + ",pwrite64,io_submit")
                if any(name in ("pwrite64", "io_submit") and "results.db" not in arguments
                       for name, arguments, _ in thread)]
    return thread


def counts(lab):
    return {row["direction"]: row["ops"] for row in lab.json("show")}


def written_by_both(lab, flags):
    lab.iolab(f"run {KEPT} --size=8m {flags}")
    lab.finish(lab.spawn(f"fio --name=w --rw=write --filename=theirs --size=8m {flags}".split()))
    return kept(lab).read_bytes(), (lab.dir / "theirs").read_bytes()


@pytest.mark.parametrize("pattern", ["0xdeadbeef", "-12", "0xabc"])
def test_a_pattern_is_the_bytes_that_fio_writes(lab, pattern):
    ours, theirs = written_by_both(lab, f"--buffer_pattern={pattern}")
    assert ours == theirs or (pattern == "0xabc" and ours[:4] == b"\x0a\xbc" * 2)


@pytest.mark.parametrize("flags", ["--buffer_compress_percentage=30",
                                   "--buffer_compress_percentage=66 --buffer_compress_chunk=4k"])
def test_data_compresses_as_much_as_fios(lab, flags):
    ours, theirs = (len(zlib.compress(data)) for data in written_by_both(lab, flags))
    assert ours == pytest.approx(theirs, rel=0.04)


@pytest.mark.parametrize("mode", ["repeat", "working_set"])
def test_so_many_blocks_repeat_another(lab, mode):
    lab.iolab(f"run {KEPT} --size=16m --dedupe_percentage=40 --dedupe_mode={mode}")
    all = blocks(kept(lab).read_bytes())
    assert len(set(all)) / len(all) == pytest.approx(0.6, abs=0.04)
    in_a_row = sum(a == b for a, b in zip(all, all[1:])) / len(all)
    assert in_a_row == pytest.approx(0.4 if mode == "repeat" else 0, abs=0.04)


@pytest.mark.parametrize("is_global", [0, 1])
def test_jobs_share_blocks_only_with_dedupe_global(lab, is_global):
    lab.iolab("run --rw=write --size=2m --keep_files=1 --dedupe_percentage=50 "
              f"--dedupe_mode=working_set --dedupe_global={is_global} --name=a --name=b")
    a, b = (set(blocks(kept(lab, f"{name}.0.0").read_bytes())) for name in "ab")
    assert bool(a & b) == is_global


def test_a_file_that_is_only_read_has_the_jobs_kind_of_data(lab):
    for percent in (75, 25):
        lab.iolab(f"run {KEPT} --rw=read --size=1m --buffer_compress_percentage={percent}"
                  .replace("--rw=write ", ""))
        assert len(zlib.compress(kept(lab).read_bytes())) / MIB == \
            pytest.approx(1 - percent / 100, abs=0.04)


@pytest.mark.parametrize("flags", ["--verify=pattern --verify_pattern=0xaa55%o",
                                   "--verify=crc32c --verify_pattern=0x11 --verify_interval=512"])
def test_verify_only_finds_one_changed_byte_and_writes_nothing(lab, flags):
    lab.iolab(f"run {KEPT} --size=64k {flags}")
    good = kept(lab).read_bytes()
    assert good[4096:4106] == b"\xaa\x55\0\x10" + bytes(6) or good[64:512] == b"\x11" * 448
    lab.iolab(f"run {KEPT} --size=64k {flags} --verify_only")
    kept(lab).write_bytes(bad := good[:9000] + b"!" + good[9001:])
    assert re.search("offset (9000|8704)",
                     lab.iolab(f"run {KEPT} --size=64k {flags} --verify_only", code=3).stderr)
    said = lab.iolab(f"run {KEPT} --size=64k {flags} --verify_only "
                     "--continue_on_error=verify").stderr
    assert "did not verify" in said and lab.one("show")["captures"] == {"errors": 1}
    assert kept(lab).read_bytes() == bad


@pytest.mark.parametrize("flags, order", [("", "wwwrrrwwwrrrwwrr"),
                                          ("--verify_backlog_batch=1", "wwwrwwwrwwrrrrrr")])
def test_a_backlog_is_checked_as_it_goes(lab, flags, order):
    thread = job_thread(lab, f"--name=w --rw=write --size=32k --verify=md5 "
                        f"--verify_backlog=3 {flags}",
                        "pread64")
    ops = [op for op in operations(thread) if op.length == 4096]
    assert "".join(op.kind[0] for op in ops) == order and counts(lab) == {"write": 8}
    assert [op.offset for op in ops if op.kind == "read"] == list(range(0, 32 * KIB, 4 * KIB))


@pytest.mark.parametrize("engine", ["psync", "libaio --iodepth=8"])
def test_files_are_created_synced_and_closed_as_it_goes_within_openfiles(lab, engine):
    thread = job_thread(lab, "--name=w --rw=write --nrfiles=12 --filesize=8k --openfiles=3 "
                        f"--create_on_open=1 --fsync_on_close=1 --ioengine={engine}",
                        "openat,close,fsync")
    now, most, story = 0, 0, {}
    for name, arguments, result in thread:
        if name != "io_submit" and (file := re.search(r"w\.0\.\d+", arguments)):
            now += (name == "openat") - (name == "close")
            most = max(most, now)
            story.setdefault(file[0], []).append("create" if "O_CREAT" in arguments else name)
    assert most == 3 and counts(lab) == {"write": 24, "sync": 12}
    assert len(story) == 12 and all([step for step in steps if step != "pwrite64"] ==
                                    ["create", "fsync", "close"] for steps in story.values())


@pytest.mark.parametrize("flags", ["--rw=write --create_on_open=1", "--rw=randread",
                                   "--rw=rw --ioengine=libaio --iodepth=4 --verify=md5"])
def test_a_job_can_have_more_files_than_descriptors(lab, flags):
    lab.iolab(f"run --name=many --nrfiles=17000 --filesize=4k --openfiles=2 {flags}",
              prefix=["prlimit", "--nofile=200"])
    assert sum(counts(lab).values()) == 17000 and not list(lab.dir.iterdir())


def test_no_thread_of_another_job_keeps_the_directory_of_a_set_locked(lab):
    lab.iolab("run --name=c --ioengine=filecreate --nrfiles=10 --name=r --size=64k")
    assert counts(lab) == {"create": 10, "read": 16} and not list(lab.dir.iterdir())


@pytest.mark.parametrize("engine, call, direction", [
    ("filecreate", "openat", "create"), ("filestat", "newfstatat", "stat"),
    ("filedelete", "unlinkat", "delete")])
def test_each_file_is_created_statted_or_deleted_once(lab, engine, call, direction):
    threads = trace_iolab(lab, f"--name=m --ioengine={engine} --nrfiles=50 --filesize=4k "
                          "--numjobs=2 "
                          "'--filename_format=f$jobnum-$filenum'", call)
    named = [[re.search(r'"(f\d-\d+)"', arguments) for _, arguments, _ in thread]
             for thread in threads]
    assert all([f"f{thread}-{number}" for number in range(50)] in
               [[name[1] for name in names if name] for names in named] for thread in (0, 1))
    row = lab.one("show")
    assert (row["direction"], row["ops"], row["bytes"]) == (direction, 100, 0)
    assert row["lat_p99_ns"] > 0 and not list(lab.dir.iterdir())


def test_operations_on_files_are_judged_by_their_rate(lab):
    lab.iolab("run --name=m --ioengine=filestat --nrfiles=20 --vary thinktime=1ms,20ms --repeat=3")
    for command in ("effects", "compare"):
        assert (lab.one(command)["metric"], lab.one(command)["direction"]) == ("iops", "stat")


def test_filename_format_names_files_that_threads_and_later_groups_share(lab):
    lab.iolab("run --size=64k --keep_files=1 --verify=md5 '--filename_format=d.$filenum' "
              "--nrfiles=2 "
              "--name=w --rw=write --do_verify=0 --name=r --stonewall --numjobs=3")
    assert sorted(path.name for path in lab.dir.glob("iolab-*/d.?")) == ["d.0", "d.1"]
    lab.write("mine.0", bytes(8192))
    assert "--destroy-data" in lab.iolab("run --name=mine --rw=write "
                                         "'--filename_format=$jobname.$jobnum'", code=3).stderr


def test_a_repeated_filename_adds_a_file(lab):
    [row] = lab.json("plan -", stdin="[global]\nfilename=a\n[j]\nfilename=b\nfilename=c\nsize=1m")
    assert row["params"]["filename"] == "a:b:c"


def test_create_only_leaves_its_files_and_measures_nothing(lab):
    lab.iolab("run --name=c --size=1m --nrfiles=2 --create_only=1")
    assert kept(lab, "c.0.1").stat().st_size == MIB // 2 and not lab.json("show")


@pytest.mark.parametrize("text, size, bs", [
    ("size=1m\nbs=4ki\nkb_base=1000", 10**6, 4096), ("kb_base=1000\nsize=1MiB\nbs=4kb", MIB, 4000)])
def test_kb_base_holds_wherever_it_stands(lab, text, size, bs):
    params = lab.one("plan -", stdin=f"[j]\n{text}")["params"]
    assert (params["size"], params["bs"]) == (size, bs)


def test_a_pattern_may_have_zero_bytes(lab):
    lab.iolab(f"run {KEPT} --size=8k --buffer_pattern=0xff00ee01")
    assert kept(lab).read_bytes() == b"\xff\0\xee\1" * 2048


def test_a_pattern_does_not_turn_verify_on_against_verify_0(lab):
    rows = lab.json("plan --name=w --rw=write --size=1m --verify_pattern=0x5a --vary verify=0,md5")
    assert ["verify_pattern" in row["params"] for row in rows] == [False, True]


def test_unaligned_sizes_stay_within_their_range_and_the_file(lab):
    ops = list(operations(job_thread(
        lab, "--name=w --rw=randwrite --size=1m --bsrange=1000-3000 --bs_unaligned", "fsync")))
    assert len({op.length for op in ops}) > 100
    assert all(1000 <= op.length <= 3000 and op.offset + op.length <= MIB for op in ops)


def test_percentage_random_and_pareto_shape_the_offsets(lab):
    def offsets(flags):
        return [op.offset // 4096 for op in operations(job_thread(
            lab, f"--name=w --rw=randwrite --size=4m --io_size=16m {flags}", "fsync"))]
    mixed = offsets("--percentage_random=30")
    assert sum(b == a + 1 for a, b in zip(mixed, mixed[1:])) / 4096 == pytest.approx(0.7, abs=0.03)
    popular = Counter(offsets("--random_distribution=pareto:0.2")).most_common(1024 // 5)
    assert sum(count for _, count in popular) / 4096 == pytest.approx(0.8, abs=0.05)
    assert sorted(offsets("--norandommap --random_generator=lfsr")[:1024]) == list(range(1024))


def test_ranges_are_synced_as_fio_syncs_them(lab):
    flags = "--name=w --rw=write --size=64k --sync_file_range=wait_before,write:5"
    ours = calls(lab, flags, "sync_file_range")
    theirs = [call for thread in trace(lab, ["fio", *flags.split()], "sync_file_range")
              for call in thread]
    assert [call[1].partition(">")[2] for call in ours] == \
        [call[1].partition(">")[2] for call in theirs]
    assert counts(lab) == {"write": 16, "sync": 3}


def test_flags_and_priorities_reach_the_kernel(lab):
    said = str(calls(lab, "--name=r --ioengine=pvsync2 --hipri --size=8k --nice=7 --prioclass=2 "
                     "--prio=6", "preadv2,setpriority,ioprio_set"))
    assert said.count("RWF_HIPRI") == 2 and ", 7'" in said and "IOPRIO_CLASS_BE, 6" in said
    said = str(calls(lab, "--name=r --ioengine=libaio --size=4m --bssplit=4k/90:8k/10 "
                     "--cmdprio_bssplit=4k/25/2/1:4k/50/3/0", "io_submit"))
    small = said.count("aio_nbytes=4096")
    assert said.count("IOPRIO_CLASS_BE, 1") / small == pytest.approx(0.25, abs=0.08)
    assert said.count("IOPRIO_CLASS_IDLE") / small == pytest.approx(0.5, abs=0.08)


def test_a_thread_is_placed_on_its_numa_node_unless_there_is_none(lab):
    thread = job_thread(lab, "--name=w --rw=write --size=8k --numa_cpu_nodes=0 "
                        "--numa_mem_policy=bind:0", "sched_setaffinity,set_mempolicy")
    assert [name for name, _, _ in thread[:2]] == ["sched_setaffinity", "set_mempolicy"]
    assert thread[1][1].startswith("MPOL_BIND")
    for flag in ("--numa_cpu_nodes=0,999", "--numa_mem_policy=interleave:0,999"):
        lab.iolab(f"run --name=r --size=8k {flag}", code=3)
    assert lab.count("unsupported") == 2


@needs_root
@pytest.mark.parametrize("engine", ["pvsync2", "libaio", "io_uring"])
def test_nowait_fails_where_it_would_block_unless_that_is_ignored(lab, engine):
    run = (f"run --dir={Disk(lab).mount()} --name=w --rw=write --direct=1 --size=64k --prefill=0 "
           f"--fallocate=none --ioengine={engine} --nowait=1")
    assert "ignore_error=EAGAIN" in lab.iolab(run, code=3).stderr
    assert "every operation failed" in lab.iolab(f"{run} --ignore_error=,EAGAIN", code=3).stderr


@needs_root
@pytest.mark.parametrize("engine", ["psync", "libaio --iodepth=4"])
def test_a_job_goes_on_after_errors_and_says_so(lab, engine):
    disk = Disk(lab, MIB)
    run = (f"run --device={disk.path} --name=w --filename={disk.path} --rw=write --direct=1 "
           f"--destroy-data --ioengine={engine}")
    small = lab.root / "small"
    small.mkdir()
    Disk.attach(disk, "-t", "tmpfs", "-o", "size=256k", source="small", point=small)
    (small / "image").touch()
    os.truncate(small / "image", MIB)
    full = shell("losetup", "--find", "--show", small / "image").strip()
    lab.cleanup.callback(shell, "losetup", "--detach", full)
    run = run.replace(disk.path, full)
    lab.iolab(run, code=3)
    assert "went on after errors" in lab.iolab(f"{run} --ignore_error=,EIO:ENOSPC").stderr
    row = lab.one("show")
    assert (row["ops"], row["captures"]) == (64, {"errors": 192})


def test_the_sync_engine_keeps_its_place_after_an_error(lab):
    (path := lab.dir / "f").write_bytes(b"o" * 16 * KIB)
    lab.iolab("run --name=w --rw=write --filename=f --ioengine=sync --buffer_pattern=0x6e "
              "--continue_on_error=write --destroy-data",
              env={"ASAN_OPTIONS": lab.sanitizer + ":detect_leaks=0"},
              prefix=["strace", "-fo/dev/null", f"-P{path}", "-einject=write:error=EIO:when=2"])
    assert [block[:1] for block in blocks(path.read_bytes())] == [b"n", b"o", b"n", b"n"]


@needs_root
@pytest.mark.parametrize("rw, expected", [("randtrim", {"trim": 16}),
                                          ("trimwrite", {"trim": 16, "write": 16})])
def test_a_trim_discards_and_needs_the_grants_of_a_write(lab, rw, expected):
    disk = Disk(lab, 2 * MIB)
    disk.image.write(b"x" * 2 * MIB)
    disk.image.flush()
    run = (f"run --device={disk.path} --name=t --filename={disk.path} --rw={rw} --bs=64k --size=1m "
           "--direct=1 --ioengine=libaio --iodepth=4 --buffer_pattern=0x79")
    lab.iolab(run, code=3)
    assert disk.contents() == b"x" * 2 * MIB
    lab.iolab(f"{run} --destroy-data")
    assert disk.contents() == (b"y" if "write" in rw else b"\0") * MIB + b"x" * MIB
    assert counts(lab) == expected


def test_a_file_that_was_trimmed_is_never_read_as_a_full_one(lab):
    lab.iolab("run --name=t --filename=f --keep_files=1 --size=64k --rw=trim")
    assert kept(lab).read_bytes() == bytes(64 * KIB)
    lab.iolab("run --name=r --filename=f --keep_files=1 --size=64k")
    assert bytes(4096) not in kept(lab).read_bytes()


@pytest.mark.parametrize("backing", ["file", "anonymous"])
def test_each_block_is_mapped_and_unmapped_as_an_operation(lab, backing):
    made = calls(lab, "--name=m --ioengine=mmap --map_each=1 --rw=randwrite --bs=44k --size=440k "
                 f"--numjobs=2 --map_op=touch --map_backing={backing}", "mmap,munmap")
    assert Counter(name for name, arguments, _ in made if " 45056" in arguments) == \
        {"mmap": 20, "munmap": 20}
    assert counts(lab) == {"write": 20, "map": 20, "unmap": 20}
    assert lab.value("SELECT sum(bytes) FROM samples") == 880 * KIB


def test_a_log_that_fio_wrote_is_replayed_call_for_call(lab):
    flags = "--name=a --filename=a:b --size=256k --rw=randrw --bsrange=4k-16k --fdatasync=4"
    threads = trace(lab, ["fio", *flags.split(), "--write_iolog=log"], IO_CALLS)
    [theirs] = [list(operations(thread)) for thread in threads
                if any(name == "pread64" and "/a>" in arguments for name, arguments, _ in thread)]
    assert "--destroy-data" in lab.iolab("run --name=replay --read_iolog=log", code=3).stderr
    ours = operations(job_thread(lab, "--name=replay --read_iolog=log --destroy-data", IO_CALLS))
    assert [op for op in ours if op.file[-2:] in ("/a", "/b")] == \
        [op for op in theirs if op.file[-2:] in ("/a", "/b")]


def test_a_log_keeps_its_pace_can_be_redirected_and_must_not_change(lab):
    log = lab.write("log", "\ufefffio version 2 iolog\r\n/dev/none add\r\n"
                    "/dev/none write 0 4096\r\n"
                    "/dev/none wait 100000 0\r\n/dev/none read 8192 4096\r\n")
    assert "--device" in lab.iolab("run --name=r --read_iolog=log", code=3).stderr
    lab.iolab("run --name=r --read_iolog=log --replay_redirect=f --replay_time_scale=50 --loops=2")
    assert counts(lab) == {"read": 2, "write": 2} and lab.json("show")[0]["duration_ns"] >= 400 * MS
    lab.iolab("rerun")
    log.write_text("fio version 3 iolog\n0 f read 0 512\n9000000000 f read 0 512\n")
    assert "has changed" in lab.refusal("rerun")
    lab.iolab("run --name=r --read_iolog=log --replay_no_stall")
    log.write_text("fio version 2 iolog\nf read 0 512\nf scribble 0 512\n")
    assert "log:3" in lab.refusal("run --name=r --read_iolog=log")


@pytest.mark.parametrize("flags, said", [
    ("--ioengine=filecreate --loops=2", "only once"), ("--create_on_open=1", "rw=write"),
    ("--rw=trim --bs=4k,4k,64k", "third part"), ("--nowait=1", "pvsync2"),
    ("--nrfiles=1000001", "1000000"), ("--buffer_pattern=zz", "0xHEX"),
    ("--rw=write --sync_file_range=write", "write:8"), ("--verify=pattern", "verify_pattern"),
    ("--rw=randread --random_distribution=pareto:2", "between 0 and 1"),
    ("--ss=iops:1%", "steadystate_duration"), ("--latency_target=1ms", "latency_window"),
    ("'--filename_format=$jobnum/f'", "no directory"), ("--ignore_error=EWHAT", "ENOSPC"),
    ("--rate=1m --rate_min=2m", "above its limit"),
    ("--numjobs=0", "turn one on"), ("--role=setup", "nothing would be measured"),
    ("--vary k.bs=4k,8k", "no job k"), ("--nice=-21", "-20 to 19")])
def test_bad_input_is_refused_with_its_remedy(lab, flags, said):
    assert said in lab.refusal(f"run --name=j --size=1m {flags}")


def test_allrandrepeat_writes_the_same_data_again(lab):
    def twice(flags):
        return {(lab.iolab(f"run {KEPT} --size=64k {flags}"), kept(lab).read_bytes())[1]
                for _ in range(2)}
    assert (len(twice("--allrandrepeat=1")), len(twice(""))) == (1, 2)
