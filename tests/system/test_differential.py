"""Generated jobs under fio and under iolab. With like_fio they make the same calls in the same
order, or are refused by name. Without it they agree, or iolab warns that they will not.

DIFFERENTIAL_JOBS and DIFFERENTIAL_SEED choose how many, and the first. `-s` shows the totals.
"""
import os
import re
from collections import Counter
from itertools import zip_longest

import pytest

import generated
from generated import depth, engine, is_direct, is_mixed, is_random
from observed import iolab_flags, run_iolab, start_fio

JOBS = int(os.environ.get("DIFFERENTIAL_JOBS", 40))
SEED = int(os.environ.get("DIFFERENTIAL_SEED", 0))
SYNCS = ("fsync", "fdatasync", "msync")
# What iolab says when it will not do as fio does. Each names the option, or the file.
REFUSALS = re.compile(r"like_fio cannot|iolab extends only its own files|less than a block|"
                      r"a block is larger than|verify cannot check|verify needs|readonly is set|"
                      r"allow_file_create=0|it verifies|does not exist|open every file beforehand|"
                      r"is not a multiple of|must divide")


@pytest.fixture
def choices(lab):
    return generated.shared_options(lab.json("options"))


def test_the_generator_knows_every_option_that_fio_has_too(choices):
    assert set(generated.OPTIONS) == set(choices)
    drawn = {option for seed in range(2000) for job in generated.generate(seed, choices).jobs
             for option in job}
    assert drawn == set(choices)


def threads_of(plan):
    return sum(job.get("numjobs", 1) for job in plan.jobs)


def syncs_on_the_way(job):
    return "fsync" in job or "fdatasync" in job


def is_cut_short(plan):
    """Then each program does as much of the same sequence as it has time for."""
    return any("time_based" in job or "exitall" in job and threads_of(plan) > 1
               for job in plan.jobs)


def completes_at_will(job):
    """Whether it is up to the kernel how many requests a reap finds, and which."""
    return depth(job) > 1 and (engine(job) in ("io_uring", "posixaio") or (
        engine(job) == "libaio" and is_direct(job)))


def draws_at_random(job):
    return (is_random(job) or is_mixed(job) or "bsrange" in job or "bssplit" in job
            or "-" in str(job.get("filesize")) or "random" in job.get("file_service_type", ""))


def has_one_size(job):
    return "bsrange" not in job and "bssplit" not in job and not {*",-"} & {*job.get("bs", "")}


def is_unrepeatable(job):
    """Whether two runs of fio itself would differ in their reads and writes."""
    paced = "rate" in job or "rate_iops" in job
    ramps = "ramp_time" in job and "time_based" in job  # its end resets what these count from
    several_files = "nrfiles" in job or ":" in job.get("filename", "")
    return (job.get("random_generator") == "lfsr"  # its order is not copied
            or draws_at_random(job) and job.get("randrepeat") == 0 and "randseed" not in job
            or is_mixed(job) and (paced or ramps)
            or syncs_on_the_way(job) and (completes_at_will(job) or ramps)
            and (several_files or "number_ios" in job or "loops" in job or "io_size" in job))


def has_racing_syncs(job):
    return syncs_on_the_way(job) and (completes_at_will(job) or "ramp_time" in job
                                      and "time_based" in job)


def without(kinds, threads):
    return [kept for ops in threads if (kept := [op for op in ops if op.kind not in kinds])]


def settled(plan, seen):
    """Its threads' events, less those that are up to the kernel or the clock."""
    threads = seen.threads
    if any(completes_at_will(job) or has_racing_syncs(job) or "rate" in job or "rate_iops" in job
           or "ramp_time" in job and "thinktime" in job for job in plan.jobs):
        threads = without(["reap"] + ["submit"] * any("iodepth_batch" in job for job in plan.jobs),
                          threads)
    if any(has_racing_syncs(job) for job in plan.jobs):
        threads = without(SYNCS, threads)
    if any(engine(job) == "posixaio" for job in plan.jobs):  # any of glibc's threads may serve it
        return [sorted(op for ops in without(["invalidate"], threads) for op in ops)]
    return sorted(threads)


def assert_same_calls(plan, theirs, ours):
    """It names the first difference, which pytest would bury."""
    theirs, ours = settled(plan, theirs), settled(plan, ours)
    for a, b in zip_longest(theirs, ours, fillvalue=[]):
        at = next((at for at, (x, y) in enumerate(zip_longest(a, b)) if x != y), None)
        if at is not None:
            raise AssertionError("\n".join(
                f"at {at} of {len(ops)}, {who} has {[tuple(op) for op in ops[at:at + 3]]}"
                for who, ops in (("fio", a), ("iolab", b))))


def body(ops):
    """Without the draining and syncing that follow a cut."""
    last = max((at for at, op in enumerate(ops) if op.kind in ("read", "write")), default=-1)
    return ops[:last + 1]


def assert_same_start(plan, theirs, ours):
    def starts_alike(a, b):
        return all(x == y for x, y in zip(a, b))
    if any(engine(job) == "posixaio" or "verify" in job for job in plan.jobs):
        return
    sides = [list(filter(None, map(body, settled(plan, seen)))) for seen in (theirs, ours)]
    # A thread may have been cut before its first operation.
    fewer, more = sorted(sides, key=len)
    for ops in fewer:
        assert any(starts_alike(ops, other) for other in more) or threads_of(plan) > len(more)


def kinds(seen):
    return {op.kind for ops in seen.threads for op in ops} & {"read", "write", *SYNCS}


def total(seen, figure):
    return sum(count for key, count in seen.reported.items() if key[2] == figure)


def reported(plan, seen):
    """fio counts what verify reads back, and iolab does not."""
    checkers = [job["name"] for job in plan.jobs if job.get("verify", "0") != "0"]
    return {key: count for key, count in seen.reported.items()
            if key[0] not in checkers or key[1] == "write"}


def assert_same_setup(plan, theirs, ours):
    assert ours.cpus == theirs.cpus
    for file in ours.manners.keys() & theirs.manners.keys():
        assert ours.manners[file] == theirs.manners[file] or threads_of(plan) > 1, file
    if not any("-" in str(job.get("filesize")) and job.get("randrepeat") == 0 for job in plan.jobs):
        assert ours.layouts == theirs.layouts


def has_fixed_amount(job):
    """Whether chance has no say in how much it moves."""
    return (has_one_size(job) and ":" not in job.get("rw", "") and not is_mixed(job)
            and "-" not in str(job.get("filesize"))
            and not {"number_ios", "random_distribution", "percentage_random", "verify"}
            & job.keys())


def assert_as_much(plan, theirs, ours):
    assert ours.files.keys() == theirs.files.keys()
    assert {key[0] for key in ours.reported} == {key[0] for key in theirs.reported}
    fixed = [job["name"] for job in plan.jobs if has_fixed_amount(job) or not is_unrepeatable(job)]
    ours, theirs = ({key: count for key, count in reported(plan, seen).items() if key[0] in fixed}
                    for seen in (ours, theirs))
    assert ours == theirs


def assert_like_fio(plan, theirs, ours):
    """Returns how far the two could be compared."""
    assert_same_setup(plan, theirs, ours)
    if any(map(is_unrepeatable, plan.jobs)):
        if not is_cut_short(plan):
            assert_as_much(plan, theirs, ours)
        return "alike, where fio does not repeat itself"
    if is_cut_short(plan):
        assert_same_start(plan, theirs, ours)
        return "the same until cut short"
    assert_same_calls(plan, theirs, ours)
    assert kinds(ours) == kinds(theirs)
    assert reported(plan, ours) == reported(plan, theirs)
    assert {name: size for name, (size, _) in ours.files.items()} == \
        {name: size for name, (size, _) in theirs.files.items()}
    # A mixed job of fio's writes what it has read.
    if not any(is_mixed(job) or job.get("zero_buffers") for job in plan.jobs):
        assert ours.files == theirs.files
    return "the same"


def blocks(seen):
    return {(op.file, at) for ops in seen.threads for op in ops if op.kind in ("read", "write")
            for at in range(op.offset // 4096, (op.offset + op.length + 4095) // 4096)}


def assert_agrees(plan, theirs, ours):
    """Without like_fio, iolab has random numbers of its own, and calls of its own to reap."""
    if is_cut_short(plan):
        return
    ignored = ["submit", "reap"] + ["invalidate"] * any(map(is_direct, plan.jobs))
    for seen in (theirs, ours):
        seen.threads = without(ignored, map(trim_invalidations, seen.threads))
    if not any(map(draws_at_random, plan.jobs)):
        assert_same_calls(plan, theirs, ours)
        assert reported(plan, ours) == reported(plan, theirs)
    elif not any("-" in str(job.get("filesize")) for job in plan.jobs):
        # The last block of each pass is of any size.
        slack = sum(16384 * job.get("numjobs", 1) * job.get("loops", 1) * job.get("nrfiles", 1)
                    for job in plan.jobs if not all(map(has_one_size, plan.jobs)))
        if not any("number_ios" in job for job in plan.jobs) or not slack:
            assert total(ours, "bytes") == pytest.approx(total(theirs, "bytes"), abs=slack)
        spread = 4 * max(len(blocks(theirs)), len(blocks(ours))) ** 0.5 + slack / 4096
        assert len(blocks(ours)) == pytest.approx(len(blocks(theirs)), abs=spread)
        assert ours.files.keys() == theirs.files.keys()


def trim_invalidations(ops):
    """fio opens a file once more to find that it has done enough."""
    while ops and ops[-1].kind == "invalidate":
        ops = ops[:-1]
    return ops


def lfsr_did_nothing(plan, theirs):
    """On some small files, fio's ends its job at once and in silence."""
    ran = {key[0] for key in theirs.reported}
    return any(job.get("random_generator") == "lfsr" and job["name"] not in ran
               for job in plan.jobs)


def try_plan(lab, plan):
    """Yields what became of it."""
    finish_fio = start_fio(lab, plan)
    # By name, since a line that only begins with `fio` runs without like_fio if that refuses it.
    ours = run_iolab(lab, plan, "--like_fio=1")
    theirs = finish_fio()
    if theirs.error or lfsr_did_nothing(plan, theirs):
        yield "fio itself fails"
        return
    if ours.error:
        assert REFUSALS.search(ours.error), ours.error
        yield "like_fio: refused by name"
    else:
        yield "like_fio: " + assert_like_fio(plan, theirs, ours)
    for name, size in plan.existing.items():
        lab.write(name, bytes(size))
    warned = "like_fio" in lab.iolab("plan", *iolab_flags(plan), code=None).stderr
    for name in plan.existing:
        (lab.dir / name).unlink()
    if warned:
        yield "plain: warned"
    elif (ours := run_iolab(lab, plan)).error:
        assert REFUSALS.search(ours.error), ours.error
        yield "plain: refused by name"
    else:
        assert_agrees(plan, theirs, ours)
        yield "plain: agrees"


@pytest.mark.patience(150 + 10 * JOBS)
def test_generated_jobs_agree_with_fio(lab, choices):
    outcomes, failures = Counter(), []
    for seed in range(SEED, SEED + JOBS):
        plan, reached = generated.generate(seed, choices), []
        try:
            reached.extend(try_plan(lab, plan))
        except Exception as difference:  # whatever it is, its seed is needed, and the rest go on
            failures.append(f"seed {seed}, after {reached}: {plan}\n{repr(difference)[:600]}")
            print(failures[-1], flush=True)
        outcomes.update(reached)
        if (done := seed + 1 - SEED) % 100 == 0 or done == JOBS:
            print(f"\n{done} plans from seed {SEED}: {dict(sorted(outcomes.items()))}", flush=True)
    assert not failures, "\n\n".join(failures)
    assert JOBS < 20 or outcomes["like_fio: the same"] > JOBS / 3
