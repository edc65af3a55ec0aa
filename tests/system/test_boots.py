"""A real machine that its owner's program reboots. Here that restarts an agent under another boot
id and command line, in a mount namespace. tests/lab boots real kernels."""
import os
import threading
import uuid

import pytest

from rig import TINY, needs_root

pytestmark = needs_root
RELEASE = os.uname().release


class Machine:
    def __init__(self, lab):
        self.lab, self.boots = lab, []
        self.id, self.line = lab.write("boot_id", "first\n"), lab.write("cmdline", "ro\n")
        self.agent = lab.agent("box", prefix=[
            "unshare", "--mount", "sh", "-c",
            f"mount --bind {self.id} /proc/sys/kernel/random/boot_id && "
            f'mount --bind {self.line} /proc/cmdline && exec "$@"', "sh"])
        button = lab.root / "button"
        os.mkfifo(button)
        program = lab.write("reboot", f"""#!/bin/sh
            [ "$1" != absent ] || {{ echo no such entry; exit 1; }}
            [ "$1" = unnamed ] || echo kernel={RELEASE}
            echo "$1 $2" >{button}; echo Booting $1; [ "$1" != dead ] || echo Kernel panic - no init
            """)
        program.chmod(0o755)
        lab.iolab("agents add box", self.agent.address, self.agent.key, "--boot", program)
        self.button = os.fdopen(os.open(button, os.O_RDWR))
        self.thread = threading.Thread(target=self.serve)
        self.thread.start()
        lab.cleanup.callback(self.stop)

    def serve(self):
        while (level := self.button.readline().split()):
            self.boots.append(" ".join(level))
            if self.agent.process.poll() is None:
                self.agent.kill()
            self.id.write_text(f"{uuid.uuid4()}\n")
            words = [word for word in level[1:] if word != "lost"]
            self.line.write_text(" ".join(["ro", *words]) + "\n")
            if level[0] != "dead":
                self.agent.start()

    def stop(self):
        os.write(self.button.fileno(), b"\n")
        self.thread.join()
        self.button.close()


def test_kernels_take_turns_and_the_boot_is_the_sample(lab):
    machine = Machine(lab)
    lab.iolab(f"run {TINY} --on box --vary boot=a,b --boot_args=x=1 --repeat=4 --block_rounds=2")
    assert sorted(machine.boots[:2]) == sorted(machine.boots[2:]) == ["a x=1", "b x=1"]
    assert lab.column("SELECT count(*) FROM trials WHERE status = 'ok' "
                      "GROUP BY boot_id, variant") == [2] * 4
    row = lab.one("compare")
    assert (row["n"], row["sample"]) == (2, "block") and row["ci_low"] is not None
    lab.iolab("resume 1 --more 2")
    assert len(machine.boots) == 6 and lab.one("compare")["n"] == 3


def test_a_kernel_that_never_comes_up_is_a_result_with_its_last_words(lab):
    Machine(lab)
    said = lab.iolab(f"run {TINY} --on box --vary boot=dead,a --repeat=1 --boot-timeout=8s",
                     code=3).stderr
    assert "Kernel panic - no init" in said
    [(variant, text)] = lab.sql("SELECT variant, text FROM trials "
                                "JOIN kernel_logs USING (trial_id) "
                                "WHERE status = 'failed'")
    assert variant == "boot=dead" and "Booting dead" in text


@pytest.mark.parametrize("flags, said", [
    ("--boot=unnamed", f"it came up with the kernel {RELEASE}"),
    ("--boot=a --boot_args=lost", "it came up without lost"),
    ("--boot=absent", "exited with 1")])
def test_nothing_is_measured_unless_the_machine_has_what_was_asked(lab, flags, said):
    Machine(lab)
    assert said in lab.iolab(f"run {TINY} --on box {flags}", code=3).stderr
    assert not lab.sql("SELECT * FROM results")


def test_a_machine_that_nothing_can_boot_is_refused(lab):
    assert "--guest" in lab.refusal(f"run {TINY} --vary boot=a,b")
    assert "--guest" in lab.refusal(f"run {TINY} --memory=1g")
