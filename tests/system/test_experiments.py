"""The two founding experiments: across a lab, and faithful to their originals."""
import re
from collections import Counter

import pytest

from rig import KIB, MIB, shell
from said import lines_with
from traces import operations, trace_iolab

SHORT = "--runtime=150ms --filesize=16m"


def test_both_run_on_hand_started_agents_and_plain_sqlite_reads_them(lab):
    agents = [lab.agent("a"), lab.agent("b")]
    lab.iolab(f"run locked-buffers --on all {SHORT} --repeat=1")
    lab.iolab("run mmap-stall --on all --runtime=300ms --repeat=1")
    for view in ("results", "phases", "samples"):
        rows = shell("sqlite3", lab.db,
                     "SELECT t.run_id, t.machine, count(DISTINCT trial_id) FROM trials t "
                     f"JOIN {view} USING (trial_id) GROUP BY 1, 2")
        assert rows.split() == ["1|a|8", "1|b|8", "2|a|1", "2|b|1"]
    assert lab.column("SELECT status FROM runs") == ["complete"] * 2
    assert not [path for agent in agents for path in agent.dir.iterdir()]
    assert not [path for agent in agents for path in (agent.state / "spool").iterdir()]


def test_nosync_is_unsupported_on_linux_with_the_reason(lab):
    said = lab.iolab("run mmap-stall --runtime=100ms --repeat=1").stderr
    [(status, error)] = lab.sql("SELECT status, error FROM trials WHERE variant LIKE '%nosync%'")
    assert status == "unsupported" and "MAP_NOSYNC" in error and "FreeBSD" in error
    assert error in said and error in lab.iolab("show").stdout
    assert set(lab.column("SELECT phase FROM phases")) == {"create", "open", "map", "run", "unmap"}


def test_an_ordinary_user_can_lock_the_default_but_not_the_original_depth(lab):
    lab.become_ordinary_user()
    line = f"run locked-buffers {SHORT} --repeat=1 --nrfiles=2 --buffer_data=random"
    assert len(lab.json(line)) == 2
    assert lab.one(line, "--iodepth=16")["variant"] == "buffer_lock=none"
    status, error = lab.sql("SELECT status, error FROM trials WHERE status <> 'ok'")[0]
    assert status == "unsupported"
    assert lines_with(error, 16, 8, "MiB", "ulimit -l")


def test_a_machine_that_can_run_nothing_makes_the_run_incomplete(lab):
    assert "unsupported" in lab.iolab("run mmap-stall --map_flags=nosync", code=3).stderr


@pytest.mark.parametrize("lock", ["none", "map_locked"])
def test_locked_buffers_makes_the_original_calls(lab, lock):
    threads = trace_iolab(
        lab, f"locked-buffers --filesize=32m --time_based=0 --runtime=0 --repeat=1 --nrfiles=2 "
        f"--iodepth={6 if lock == 'map_locked' else 16} --buffer_lock={lock} "
        "--buffer_data=untouched", "openat,mmap,io_setup,io_submit,io_getevents")
    [calls] = [thread for thread in threads if any(name == "io_submit" for name, _, _ in thread)]
    each = 3 if lock == "map_locked" else 8
    opens = [a for name, a, _ in calls if name == "openat" and "locked-" in a]
    assert len(opens) == 2 and all("O_DIRECT" in arguments for arguments in opens)
    flags = "MAP_PRIVATE|MAP_ANONYMOUS" + ("|MAP_LOCKED" if lock == "map_locked" else "")
    assert [a for name, a, _ in calls if name == "mmap" and f" {MIB}," in a] == \
        [f"NULL, {MIB}, PROT_READ|PROT_WRITE, {flags}, -1, 0"] * 2 * each
    assert [a.split(",")[0] for name, a, _ in calls if name == "io_setup"] == [str(each)] * 2

    steps = [(name, *a.split(", ")[:3]) for name, a, _ in calls
             if name in ("io_submit", "io_getevents")]
    first, second = steps[0][1], steps[1][1]
    expected = [("io_submit", first), ("io_submit", second)] * each + [
        ("io_getevents", first), ("io_submit", first),
        ("io_getevents", second), ("io_submit", second)] * (32 - each)
    assert first != second and [step[:2] for step in steps[:len(expected)]] == expected
    assert all(step[2] == "1" for step in steps)
    assert all(step[3] == "1" for step in steps[:len(expected)] if step[0] == "io_getevents")
    assert [(op.kind, op.offset, op.length) for op in operations(calls)] == \
        [("write", i // 2 * MIB, MIB) for i in range(64)]


def test_mmap_stall_makes_the_original_calls(lab):
    threads = trace_iolab(
        lab, "mmap-stall --runtime=200ms --map_flags=none --repeat=1",
        "write,mmap,munmap,close,fsync,msync,madvise,fadvise64,fallocate,ftruncate")
    on_file = [[call for call in thread if re.search(f"mmap-stall.0.0>|{200 * MIB}", call[1])]
               for thread in threads]
    (*maker, unmap, sync, close), mapper = [calls for calls in on_file if calls]
    assert Counter((name, result) for name, _, result in maker) == \
        {("write", str(128 * KIB)): 1600, ("close", "0"): 1}
    assert [name for name, _, _ in (*mapper, unmap)] == ["mmap", "close", "munmap"]
    assert (sync[0], close[0]) == ("fsync", "close")  # afterwards, to learn if writeback failed
    assert mapper[0][1].startswith(f"NULL, {200 * MIB}, PROT_READ|PROT_WRITE, MAP_SHARED, ")
    ops, moved = lab.sql("SELECT ops, bytes FROM results")[0]
    assert moved == ops * 200 * MIB


@pytest.mark.parametrize("plan, flags, rows", [
    ("disk-survey", "--size=8m --runtime=50ms --ramp_time=10ms --repeat=1", 8),
    ("queue-depth", "--size=8m --runtime=50ms --ramp_time=10ms --repeat=1", 8),
    ("mmap-vs-direct", "--size=2m --repeat=1", 8),
    ("page-faults", "--size=16m --repeat=1", 2),
])
def test_the_other_built_in_plans_run(lab, plan, flags, rows):
    assert plan in [row["plan"] for row in lab.json("plan")]
    results = lab.json(f"run {plan} {flags}")
    unsupported = lab.value("SELECT count(*) FROM trials WHERE error LIKE '%huge pages%'")
    assert len(results) + unsupported == rows and all(row["ops"] for row in results)
