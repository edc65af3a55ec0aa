"""Plants causes and placebos in real runs, and counts what iolab then says. It needs root.

docs/statistics.md gives the method.
"""
import argparse
import os
import re
import sys
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--build", type=Path, default=Path("build"))
parser.add_argument("--placebos", type=int, default=60)
parser.add_argument("--plants", default="", help="a pattern that chooses among them")
arguments = parser.parse_known_args()[0]
os.environ["IOLAB_BUILD"] = str(arguments.build.resolve())
sys.path += [str(TESTS / "system"), str(TESTS / "lab")]

from disks import Disk, SlowDisk  # noqa: E402
from guests import Guest  # noqa: E402
from rig import MIB, scratch_lab  # noqa: E402

RUN = "run --name=a --stacks=1 --repeat=8 --metric=bytes_per_s"
TIMED = "--size=16m --time_based --runtime=150ms"


def with_hog(lab):
    first, last = min(os.sched_getaffinity(0)), max(os.sched_getaffinity(0))
    lab.spawn(["taskset", "-c", last, "sh", "-c", "while :; do :; done"])
    return f"{TIMED} --rw=read --vary cpus_allowed={first},{last}"


def on_slow_disk(lab):
    return (f"{TIMED} --rw=write --bs=64k --direct=1 --prefill=0 --vary target=quick,slow "
            f"--dir quick={Disk(lab).mount()} --dir slow={SlowDisk(lab, 32 * MIB).mount()}")


def in_guest(flags, *guest_flags, script=":"):
    def prepare(lab):
        Guest(lab, "guest", *guest_flags).shell(script)
        return f"--on guest --repeat=4 {flags}"
    return prepare


# For each, its flags or what prepares them, and what the first sentence must have.
PLANTS = {
    "an fsync for each write": (f"{TIMED} --rw=write --vary fsync=0,1", "syncing"),
    "direct against buffered": (f"{TIMED} --rw=write --vary direct=0,1", "direct I/O"),
    "no readahead": ("--size=32m --rw=read --vary fadvise_hint=sequential,random", "readahead"),
    "page faults": ("--ioengine=mmap --map_backing=anonymous --map_op=touch --rw=write --bs=1m "
                    "--size=128m --vary map_flags=populate,none", "page faults"),
    "a smaller block": (f"{TIMED} --rw=read --vary bs=64k,512", "moves 512 B in each read"),
    "work in user code": (f"{TIMED} --rw=write --bs=1m --ioengine=null --vary refill_buffers=0,1",
                          "in user code"),
    "thinking": (f"{TIMED} --rw=read --vary thinktime=0,100us", "pauses"),
    "a CPU hog": (with_hog, "waiting for a CPU"),
    "a throttled disk": (on_slow_disk, "blocked.* device"),
    "two writers of one file": (f"{TIMED} --rw=write --bs=64k --filename=one --vary numjobs=1,2 "
                                "--metric=lat_mean_ns", "lock"),
    "reclaim in a small guest": (
        in_guest("--rw=read --bs=1m --invalidate=0 --io_size=160m --vary size=16m,160m",
                 "--memory=192m"), "reclaim"),
    "a limit on dirty memory": (
        in_guest("--rw=write --bs=256k --vary size=4m,48m", "--disk=1g,rate=30m",
                 script="sysctl vm.dirty_bytes=16777216"), "dirty memory"),
}
PLACEBOS = ("--rw=write --fsync=1", "--rw=randread", "--rw=write --ioengine=mmap --bs=64k",
            "--rw=randread --direct=1 --ioengine=libaio --iodepth=8")
LENGTHS = ("--repeat=8", "--repeat=auto --budget=4s")


def run(lab, flags):
    """A flag of the plant's replaces the usual one."""
    usual = [word for word in RUN.split() if word.partition("=")[0] + "=" not in flags]
    return lab.iolab(f"{' '.join(usual)} {flags}").stdout


def plant_causes():
    chosen = [name for name in PLANTS if re.search(arguments.plants, name)]
    named = 0
    for name in chosen:
        flags, wanted = PLANTS[name]
        with scratch_lab() as lab:
            said = run(lab, flags(lab) if callable(flags) else flags)
        why = " ".join(said.partition("Why: ")[2].partition("\n\n")[0].split())
        named += bool(re.search(wanted, why))
        print(f"{'named ' if re.search(wanted, why) else 'MISSED'} {name}: {why or said}",
              flush=True)
    print(f"{named} of {len(chosen)} causes were named.")


def run_placebos():
    """The two seeds of a sweep make the same work."""
    functions = verdicts = 0
    for i in range(arguments.placebos):
        with scratch_lab() as lab:
            run(lab, "--size=16m --time_based --runtime=50ms --vary randseed=1,2 "
                     f"{PLACEBOS[i // 2 % len(PLACEBOS)]} {LENGTHS[i % 2]}")
            verdicts += any(row["verdict"] in ("better", "worse") for row in lab.json("effects"))
            functions += any(row["kind"] == "function" for row in lab.json("explain"))
    print(f"Of {arguments.placebos} placebos, {verdicts} got a verdict of a difference, and "
          f"{functions} named a function.")


plant_causes()
run_placebos()
