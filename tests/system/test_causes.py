"""Where the time went: made-up budgets and stacks, whose cause is known, and some real ones."""
import pytest

from planted import BLOCKED, PLAIN, RUNNABLE, RUNNING, SYNCING, WRITE, plant, sweep
from rig import TINY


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
