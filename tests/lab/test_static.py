"""The static agents, without a guest's kernel."""
import re
import shutil
import subprocess

import pytest

from rig import BUILD, KIB, PATIENCE, SOURCE, TINY, read_proc, shell

NATIVE = BUILD / "amd64/iolab-agent"
ARMV5 = ["qemu-arm", "-cpu", "arm926"]


@pytest.mark.parametrize("arch", ["amd64", "arm64", "armel", "armhf", "s390x"])
def test_it_is_small_needs_no_library_and_has_its_notices(arch):
    program = BUILD / arch / "iolab-agent"
    assert program.stat().st_size <= 4_000_000
    assert not re.search("INTERP|DYNAMIC", shell("readelf", "--program-headers", program))
    notices = (BUILD / arch / "NOTICES").read_text()
    assert re.search(r"^=+ libzmq5\S*\s4\.", notices, re.M) and "LESSER GENERAL" in notices


def test_it_idles_in_4_mb_and_resolves_names(lab):
    agent = lab.agent("a", program=NATIVE, host="localhost")
    for _ in range(2):
        lab.iolab(f"run --on a {TINY} --stacks=auto")
    resident = re.search(r"VmRSS:\s*(\d+)", read_proc(agent.process.pid, "status"))
    assert int(resident[1]) * KIB <= 4_000_000


def test_it_serves_a_kernel_that_lacks_newer_calls(lab):
    lacking = "memfd_create,statx,getrandom,clone3,io_uring_setup,rseq,close_range,openat2"
    lab.agent("old", program=NATIVE, prefix=[
        "strace", "-f", "-o", "/dev/null", f"--trace={lacking}",
        f"--inject={lacking}:error=ENOSYS"])
    lab.iolab("run --on old --name=a --size=1m --direct=1 --vary ioengine=libaio,io_uring "
              "--repeat=1")
    assert lab.sql("SELECT variant, status FROM trials ORDER BY 1") == \
        [("ioengine=io_uring", "unsupported"), ("ioengine=libaio", "ok")]


def test_the_armel_agent_serves_a_trial_on_an_armv5(lab):
    program = lab.root / "agent"
    shutil.copy(BUILD / "armel/iolab-agent", program)
    lab.agent("orion", program=program, prefix=ARMV5)
    # qemu runs this path for /proc/self/exe, so this puts the workers under it too.
    program.unlink()
    program.write_text(f'#!/bin/sh\nexec {" ".join(ARMV5)} "{BUILD}/armel/iolab-agent" "$@"\n')
    program.chmod(0o755)
    lab.iolab("run --on orion --name=a --size=1m --rw=randwrite --verify=xxhash --numjobs=2 "
              "--vary ioengine=mmap,psync --repeat=1")
    assert lab.sql("SELECT arch, bytes FROM results WHERE direction = 'write'") == \
        [("armv5tel", 2048 * KIB)] * 2
    assert lab.value("SELECT sum(ops) FROM samples WHERE direction = 'write'") == 1024


@pytest.mark.parametrize("name", sorted(path.stem for path in SOURCE.glob("tests/unit/*.c")))
@pytest.mark.parametrize("arch, emulator", [("armhf", "qemu-arm"), ("s390x", "qemu-s390x")])
def test_unit_on_32_bits_and_big_endian(arch, emulator, name):
    root = BUILD / arch / "sysroot"
    libraries = ":".join(str(path.parent) for path in root.glob("**/libc.so*"))
    done = subprocess.run([emulator, "-E", "EMULATED=1", "-E", f"LD_LIBRARY_PATH={libraries}",
                           "-L", root, BUILD / arch / "unit" / name],
                          capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode == 0 and "PASSED" in done.stderr, done.stdout + done.stderr


def test_an_agent_under_plain_qemu_names_the_cause(lab):
    program = lab.root / "iolab-agent"
    shutil.copy(NATIVE, program)
    lab.agent("a", prefix=["qemu-x86_64"], program=program)
    program.chmod(0o644)  # so the kernel refuses it, as it would another architecture's
    assert "binfmt_misc" in lab.iolab(f"run {TINY} --on a", code=None).stderr
