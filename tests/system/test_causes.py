"""Where the time went: made-up budgets and stacks, whose cause is known, and some real ones."""
import pytest

from disks import SlowDisk
from planted import BLOCKED, FAULTING, PLAIN, RUNNABLE, RUNNING, SYNCING, THROTTLED, WRITE
from planted import plant, stall, sweep
from rig import KIB, TINY, needs_root


def rows(lab, kind, line="explain"):
    return {row["name"]: row for row in lab.json(line) if row["kind"] == kind}


def gain(row):
    return row["value"] - row["baseline_value"]


def test_the_deepest_function_with_most_of_the_difference_is_named_with_its_share(lab):
    sweep(lab, PLAIN, SYNCING)
    times, [function] = rows(lab, "time"), rows(lab, "function").values()
    assert {name: gain(row) for name, row in times.items()} == pytest.approx(
        {"total": 310000, "blocked": 295000, "kernel": 15000, "user": 0}, rel=0.02, abs=20)
    assert sum(row["value"] for row in times.values()) == pytest.approx(2 * times["total"]["value"])
    assert function["name"] == "ext4_sync_file" and function["per"] == "operation"
    assert function["change_low"] < 310000 < function["change_high"] < 320000
    assert lab.iolab("explain").stdout.startswith(times["total"]["finding"])


def test_a_gain_is_explained_as_a_loss_is(lab):
    sweep(lab, SYNCING, PLAIN)
    assert gain(rows(lab, "function")["ext4_sync_file"]) == pytest.approx(-310000, rel=0.02)


@pytest.mark.parametrize("after, part", [
    ({**PLAIN, (f"{WRITE};copy_in", RUNNABLE): 10000}, "runnable"),
    ({**PLAIN, ("[user]", RUNNING): 9000}, "user"),
    ({key: 1.5 * ns for key, ns in PLAIN.items()}, "kernel")], ids=["hog", "user", "slower CPU"])
def test_no_function_is_blamed_for_what_is_not_its_doing(lab, after, part):
    sweep(lab, PLAIN, after)
    assert list(rows(lab, "time"))[:2] == ["total", part] and not rows(lab, "function")


def test_a_helper_is_named_when_the_job_only_waits_for_it(lab):
    wait = ("do_syscall_64;__do_sys_io_uring_enter;io_cqring_wait;schedule", BLOCKED)
    work = ("[helper];io_wq_worker;io_write;balance_dirty_pages;io_schedule_timeout", BLOCKED)
    sweep(lab, {**PLAIN, wait: 1000}, {**PLAIN, wait: 50000, work: 48000})
    assert list(rows(lab, "function")) == ["balance_dirty_pages"]


def test_placebos_seldom_name_a_function(lab):
    lab.iolab(f"run {TINY} --rw=write --vary randseed=1,2 --repeat=8")
    named = 0
    for seed in range(60):
        plant(lab, (SYNCING, SYNCING), noise=0.3, seed=seed)
        named += bool(rows(lab, "function"))
    assert named <= 3


@pytest.mark.parametrize("old, new", [
    ({"copy_in": 6000, "find_page": 3000}, {"copy_in_2": 6000, "find_page": 9000}),
    ({"copy_in": 100, "": 29900, "find_page": 3000}, {"copy_in": 30000, "find_page": 9000}),
], ids=["renamed", "inlined"])
def test_a_function_that_one_kernel_renamed_or_inlined_is_no_cause(lab, old, new):
    for _ in range(2):
        lab.iolab(f"run {TINY} --rw=write --repeat=8")
    lab.sql("UPDATE fact SET value = boot WHERE name = 'kernel'")
    lab.sql("UPDATE boot SET facts_digest = id")
    plant(lab, [{(f"{WRITE};{leaf}".rstrip(";"), RUNNING): ns for leaf, ns in side.items()}
                for side in (old, new)])
    assert list(rows(lab, "function", "explain 1 2 --drift 1%")) == ["find_page"]


def test_without_stacks_the_budget_still_divides_it(lab):
    sweep(lab, PLAIN, SYNCING, with_stacks=False)
    assert list(rows(lab, "time"))[:2] == ["total", "blocked"] and not rows(lab, "function")


def test_others_writes_stay_out_of_a_readers_explanation(lab):
    lab.iolab(f"run {TINY} --rw=read --vary randseed=1,2 --repeat=5")
    lab.sql("UPDATE counter SET value = (SELECT iif(variant = 'randseed=1', 1e6, 1e10) FROM trials "
            "WHERE trial_id = counter.trial_id) "
            "WHERE name = (SELECT id FROM counter_name WHERE name = 'dirtied_bytes')")
    assert "dirtied_bytes_per_op" not in rows(lab, "counter")
    assert "dirtied_bytes_per_op" in rows(lab, "counter", "explain --all")


@pytest.mark.parametrize("within, without, function, shares", [
    (FAULTING, {("[user]", RUNNING): 99000, **dict.fromkeys(list(FAULTING)[1:2], 1000)},
     "ext4_page_mkwrite", (0.01, 0.7)),
    (SYNCING, SYNCING, "ext4_sync_file", (0.969, 0.969)),
    (THROTTLED, {}, "balance_dirty_pages", (None, 1)),
    ({(f"{WRITE};copy_in", RUNNABLE): 9000, **PLAIN, ("[user]", RUNNABLE): 9000}, PLAIN,
     None, (None, None)),
], ids=["unlike the rest", "more of the same", "without stacks", "waiting for a CPU"])
def test_a_stall_is_set_against_the_rest_of_its_trial(lab, within, without, function, shares):
    lab.iolab(f"run {TINY} --rw=write --repeat=1")
    stall(lab, within, without)
    [row] = rows(lab, "stall").values()
    assert (row["job"], row["name"]) == ("tiny", function)
    assert (row["baseline_value"], row["value"]) == pytest.approx(shares, abs=0.001)
    done = lab.iolab("explain")
    assert done.stdout.startswith(row["finding"]) and "Nothing to compare" not in done.stderr


def test_a_profile_adds_up_what_is_stored_and_folds_it_for_flame_graphs(lab):
    sweep(lab, PLAIN, SYNCING)
    stored = dict(lab.sql("SELECT stack, sum(duration_ns) FROM stacks JOIN trials USING (trial_id) "
                          "WHERE variant = 'randseed=2' GROUP BY 1"))
    folded = lab.iolab("profile --where randseed=2 --format folded").stdout.splitlines()
    assert {stack: int(ns) for stack, ns in map(str.split, folded)} == stored
    functions = {row["function"]: row for row in lab.json("profile --where randseed=2")}
    assert sum(row["self_ns"] for row in functions.values()) == sum(stored.values())
    assert next(iter(functions)) == "jbd2_log_wait_commit" and "schedule" not in functions
    assert functions["ext4_sync_file"]["total_ns"] == \
        sum(ns for stack, ns in stored.items() if "ext4_sync_file" in stack)
    lab.sql("UPDATE budget SET lost_samples = 3")
    assert {row["lost_samples"] for row in lab.json("profile")} == {24}
    both = lab.iolab("profile --format folded").stdout.splitlines()
    assert {line.partition(";")[0] for line in both} == {"tiny randseed=1", "tiny randseed=2"}


@needs_root
def test_a_real_run_ends_with_why_its_syncs_are_slow(lab):
    point = SlowDisk(lab, 512 * KIB).mount()
    said = lab.iolab(f"run --name=log --rw=write --bs=64k --size=256k --prefill=0 --dir={point} "
                     "--vary fsync=0,1 --repeat=5 --stacks=1 --metric=bytes_per_s").stdout
    assert f"Why: {rows(lab, 'time')['total']['finding']}" in said
    assert "syncing" in said.partition("Why: ")[2] and rows(lab, "function")


@pytest.mark.parametrize("state, words", [(BLOCKED, "readahead"), (RUNNING, "from the page cache")])
def test_waiting_for_a_page_is_told_from_finding_it(lab, state, words):
    sweep(lab, PLAIN, {**PLAIN, ("vfs_read;filemap_read;filemap_get_pages", state): 50000})
    assert words in rows(lab, "time")["total"]["finding"]


def test_a_stall_that_the_kernel_did_not_see_is_not_called_blocked(lab):
    lab.iolab(f"run {TINY} --rw=write --repeat=1")
    stall(lab, {("[other]", BLOCKED): 10**6, **PLAIN}, PLAIN)
    assert "blocked" not in rows(lab, "stall")[None]["finding"]


def first_finding(lab, flags=""):
    return next(iter(rows(lab, "time", f"explain {flags}").values()))["finding"]


def set_by_level(lab, column, before, after):
    lab.sql(f"UPDATE result SET {column} = (1000 + trial_id % 3) / 1000.0 * (SELECT iif(variant = "
            "(SELECT min(variant) FROM trials), ?, ?) FROM trials "
            "WHERE trial_id = result.trial_id)", before, after)


def test_a_deeper_queue_is_the_cause_of_its_throughput_and_of_its_latency(lab):
    lab.iolab("run --name=q --rw=read --size=64k --ioengine=libaio --vary iodepth=1,4 --repeat=8")
    wait = ("do_io_getevents;read_events;schedule", BLOCKED)
    plant(lab, ({**PLAIN, wait: 90000}, {**PLAIN, wait: 20000}))
    set_by_level(lab, "lat_p50_ns", 100000, 120000)
    assert "waits overlap" in first_finding(lab)
    assert "behind others" in first_finding(lab, "--metric lat_p50_ns")


def test_more_work_is_the_cause_of_a_longer_job(lab):
    lab.iolab(f"run {TINY} --vary loops=1,4 --repeat=8")
    set_by_level(lab, "duration_ns", 10**6, 4 * 10**6)
    assert "does 64 reads, against 16" in first_finding(lab, "--metric duration_ns")


def test_a_sync_that_has_more_to_write_is_slower_for_that(lab):
    lab.iolab("run --name=s --rw=write --size=64k --vary fsync=1,4 --repeat=8")
    set_by_level(lab, "lat_p50_ns", 10**5, 3 * 10**5)
    assert [row for row in lab.json("explain") if "to write in each sync" in row["finding"]]


@pytest.mark.parametrize("metric, values", [("lat_p50_ns", (2000, 5000)),
                                            ("cpu_ns_per_op", (10000, 320000))])
def test_time_that_is_not_in_a_metric_is_not_its_cause(lab, metric, values):
    sweep(lab, PLAIN, SYNCING)
    set_by_level(lab, metric, *values)
    assert "does not account" in first_finding(lab, f"--metric {metric}")
    assert not rows(lab, "function", f"explain --metric {metric}")
