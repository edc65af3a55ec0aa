"""Targets that may only be read, races, secrets, and input past the limits."""
import os
import threading
import time

import pytest

from disks import Disk
from preload import Hold
from rig import MIB, SANITIZED, TINY, descendants, needs_root, read_proc
from said import lines_with
from test_files import PRECIOUS


def test_a_read_only_directory_is_only_read_even_from_a_target_around_it(lab):
    outer = lab.root / "outer"
    (outer / "keep").mkdir(parents=True)
    (outer / "keep/data").write_bytes(PRECIOUS)
    lab.agent("a", f"--read-only-dir=ro={outer}/keep", f"--dir=outer={outer}")
    assert lab.one("run --on a --name=r --target=ro --filename=data")["bytes"] == MIB
    for flags in ("--target=ro --filename=data --rw=write", "--target=ro --size=1m",
                  "--target=outer --filename=keep/data --rw=write"):
        assert "read-only" in lab.iolab(f"run --on a --name=j --destroy-data {flags}",
                                        code=3).stderr
    assert lab.one("run --on a --name=r --size=1m --nrfiles=4")["target"].count(":") == 1
    assert [path.read_bytes() for path in (outer / "keep").iterdir()] == [PRECIOUS]


@needs_root
def test_a_read_only_device_is_only_read(lab):
    disk = Disk(lab, MIB)
    lab.agent("a", f"--read-only-device=d={disk.path}")
    assert lab.one("run --on a --name=r --target=d")["bytes"] == MIB
    assert "read-only" in lab.iolab("run --on a --name=w --target=d --rw=write --destroy-data",
                                    code=3).stderr
    assert not any(disk.contents())


def test_swapping_links_in_while_trials_start_never_leads_outside(lab):
    agent, outside = lab.agent("a"), lab.root / "secret"
    inner, aside = agent.dir / "inner", agent.dir / "aside"
    for directory in (outside, inner):
        directory.mkdir()
        (directory / "data").write_bytes(PRECIOUS)
    (agent.dir / "door").symlink_to(outside)
    done = threading.Event()

    def swap():
        while not done.is_set():
            for old, new in ((inner, aside), (agent.dir / "door", inner),
                             (inner, agent.dir / "door"),
                             (aside, inner)):
                old.rename(new)
            time.sleep(0.0002)
    swapper = threading.Thread(target=swap)
    swapper.start()
    try:
        runs = 0
        while (runs := runs + 1) <= 8 or not lab.count():
            lab.iolab("run --on a --name=w --rw=write --filename=inner/data --size=4k --repeat=10 "
                      "--destroy-data", code=None)
    finally:
        done.set()
        swapper.join()
    assert [path.read_bytes() for path in outside.iterdir()] == [PRECIOUS]


def test_a_file_put_in_iolabs_own_directory_is_left_alone(lab):
    lab.iolab("run --name=r --size=64k --keep_files")
    [scratch] = lab.dir.iterdir()
    (scratch / "w.0.0").write_bytes(PRECIOUS)
    said = lab.iolab("run --name=w --size=64k --rw=write", code=3).stderr
    assert lines_with(said, scratch / "w.0.0", "move")
    lab.iolab("run --name=r --size=64k")
    assert [path.read_bytes() for path in scratch.iterdir()] == [PRECIOUS]


def test_secret_keys_are_in_no_command_line_log_or_database(lab):
    agent = lab.agent("a")
    hold = Hold(lab)
    run = lab.start(f"run {TINY}", prefix=hold.prefix)
    hold.reached()
    seen = "".join(read_proc(pid, name) for pid in descendants(os.getpid())
                   for name in ("cmdline", "environ"))
    hold.release()
    done = lab.finish(run)
    seen += done.stdout + done.stderr
    seen += lab.iolab(f"run {TINY} --on a").stderr + agent.log.read_text()
    stored = lab.db.read_bytes() + (lab.home / "agents.json").read_bytes()
    secrets = [path.read_text().split()[-1] for path in lab.root.glob("**/secret.key")]
    assert len(secrets) == 3 and all(len(secret) == 64 for secret in secrets)
    for secret in secrets:
        assert secret not in seen and secret.encode() not in stored
        assert bytes.fromhex(secret) not in stored


THOUSAND = "{" + ",".join(map(str, range(1, 1001))) + "}"
PAST_THE_LIMITS = {
    "plan size": ("[a]\n" + "; padding\n" * 200000, "1 MiB"),
    "jobs": ("[global]\nsize=1m\nstonewall\n" + "[a]\n" * 2000, "1024"),
    "jobs at once": ("[global]\nsize=1m\n" + "[a]\n" * 300, "256"),
    "cases": ("[a]\nsize=1m\n" + "".join(f"{name}={THOUSAND}\n" for name in
                                         ("loops", "numjobs", "randseed", "offset")), "4096"),
    "depth": ("[a]\nsize=1m\nioengine=libaio\niodepth=1000000\n", "16384"),
    "trials": (f"[a]\nsize=1m\nloops={THOUSAND}\nrepeat=100000\n", "1000000"),
    "buffers": ("[a]\nsize=1g\nbs=1g\nioengine=null\nnumjobs=4096\n", "memory"),
    "nesting": ("[a]\nsize=" + "(" * 30000 + "1\n", "size"),
}


@pytest.mark.parametrize("what", PAST_THE_LIMITS)
def test_a_plan_past_a_limit_is_refused_in_little_memory(lab, what):
    text, words = PAST_THE_LIMITS[what]
    # A sanitizer reserves terabytes of addresses.
    limit = [] if SANITIZED else ["prlimit", f"--as={1024 * MIB}"]
    done = lab.iolab("run", lab.write("plan.fio", text), code=None, prefix=limit)
    assert done.returncode in (2, 3) and words in done.stderr and not lab.count()


def test_an_endless_file_is_refused(lab):
    for command in ("plan", "import"):
        assert "MiB" in lab.refusal(command, "/dev/zero")


@needs_root
def test_a_disk_that_took_anothers_place_is_not_written(lab):
    first, second, by_id = Disk(lab), Disk(lab), lab.root / "by-id"
    by_id.symlink_to(first.path)
    lab.agent("a", f"--device={by_id}")
    assert str(by_id) in lab.one("agents")["targets"]
    by_id.unlink()
    by_id.symlink_to(second.path)
    said = \
        lab.iolab(f"run --on a --name=w --rw=write --target={by_id} --destroy-data", code=3).stderr
    assert lines_with(said, by_id, first.path, "restart")
    assert not first.counters()["writes"] and not second.counters()["writes"]
