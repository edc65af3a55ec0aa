"""Made-up time budgets and stacks, put into a real run, so that the cause is known."""
import random

from rig import SECOND, TINY

RUNNING, RUNNABLE, BLOCKED = range(3)
STATES = ("running", "runnable", "blocked")
OPS = 1000
WRITE = "entry_SYSCALL_64;do_syscall_64;ksys_pwrite64;vfs_write"
SYNC = "entry_SYSCALL_64;do_syscall_64;__x64_sys_fsync;ext4_sync_file"
PLAIN = {("[user]", RUNNING): 1000, (f"{WRITE};copy_in", RUNNING): 6000,
         (f"{WRITE};find_page", RUNNING): 3000}
SYNCING = {**PLAIN, (f"{SYNC};jbd2_log_wait_commit;schedule;__schedule", BLOCKED): 150000,
           (f"{SYNC};file_write_and_wait_range;io_schedule;schedule;__schedule", BLOCKED): 145000,
           (f"{SYNC};file_write_and_wait_range;submit_bio", RUNNING): 15000}
FAULT = "asm_exc_page_fault;exc_page_fault;handle_mm_fault;do_wp_page"
FAULTING = {("[user]", RUNNING): 2000, (f"{FAULT};ext4_page_mkwrite", RUNNING): 7000,
            (FAULT, RUNNING): 1000}
THROTTLED = {(f"{WRITE};balance_dirty_pages;io_schedule_timeout", BLOCKED): 1}


def plant(lab, sides, noise=0.01, seed=1, with_stacks=True):
    """Gives each trial the nanoseconds that an operation spends under each stack at its level."""
    chance = random.Random(seed)
    script = ["DELETE FROM stack_time", "DELETE FROM budget", "DELETE FROM counter"]
    for trial, level in lab.sql("SELECT trial_id, dense_rank() OVER (ORDER BY run_id, variant) - 1 "
                                "FROM trials"):
        times = {key: round(OPS * ns * chance.lognormvariate(0, noise))
                 for key, ns in sides[level].items()}
        own = {key: ns for key, ns in times.items() if not key[0].startswith("[helper]")}
        user = own.get(("[user]", RUNNING), 0)
        parts = [sum(ns for (_, its), ns in own.items() if its == state) for state in range(3)]
        script += [f"UPDATE result SET ops = {OPS}, bytes = {4096 * OPS}, "
                   f"duration_ns = {sum(parts)} WHERE trial_id = {trial}",
                   f"INSERT INTO budget VALUES ({trial}, 0, {user}, {parts[0] - user}, {parts[1]}, "
                   f"{parts[2]}, 0, 1000, 0, 1000)"]
        for (stack, state), ns in times.items() if with_stacks else ():
            script += [f"INSERT OR IGNORE INTO stack (frames) VALUES ('{stack}')",
                       f"INSERT INTO stack_time SELECT {trial}, 0, {state}, id, {ns}, 0 FROM stack "
                       f"WHERE frames = '{stack}'"]
    lab.script(script)


def sweep(lab, before, after, **options):
    lab.iolab(f"run {TINY} --rw=write --vary randseed=1,2 --repeat=8")
    lab.sql("DELETE FROM stall")
    plant(lab, (before, after), **options)


def stall(lab, within, without=()):
    """Gives one trial a stall of 1 s, and these nanoseconds by stack in it and outside it."""
    within, without = dict(within), dict(without)
    trial = lab.value("SELECT trial_id FROM trials ORDER BY variant, round LIMIT 1")
    script = ["DELETE FROM stall", "DELETE FROM stall_state",
              f"DELETE FROM stack_time WHERE trial_id = {trial}",
              f"INSERT INTO stall VALUES ({trial}, 0, 0, {SECOND}, 'unknown')"]
    for stack, state in {**within, **without}:
        stalled, rest = within.get((stack, state), 0), without.get((stack, state), 0)
        script.append(f"INSERT OR IGNORE INTO stack (frames) VALUES ('{stack}')")
        if without:
            script.append(f"INSERT INTO stack_time SELECT {trial}, 0, {state}, id, "
                          f"{stalled + rest}, {stalled} FROM stack WHERE frames = '{stack}'")
    stack, state = max(within, key=within.get)
    lab.script([*script, f"INSERT INTO stall_state SELECT {trial}, 0, 0, '{STATES[state]}', id "
                         f"FROM stack WHERE frames = '{stack}'"])


def stall_between(lab, start_ns, end_ns, machine="%"):
    """Leaves one stall in all, in the first trial on that machine."""
    trial = lab.value("SELECT min(trial_id) FROM results WHERE machine LIKE ?", machine)
    length = end_ns - start_ns
    lab.script(["DELETE FROM stall", "DELETE FROM stall_state",
                "UPDATE result SET stall_count = 0, stall_ns = 0",
                f"INSERT INTO stall VALUES ({trial}, 0, {start_ns}, {length}, 'unknown')",
                f"UPDATE result SET stall_count = 1, stall_ns = {length} "
                f"WHERE trial_id = {trial}"])


def resample(lab, interval_ns, amounts):
    """Gives every trial's reads these bytes, interval by interval."""
    rows = ",".join(f"({place * interval_ns}, {amount})" for place, amount in enumerate(amounts))
    lab.script(["DELETE FROM sample",
                f"INSERT INTO sample SELECT trial_id, 0, 'read', column1, {interval_ns}, "
                f"column2 / 4096, column2 FROM result, (VALUES {rows})"])
