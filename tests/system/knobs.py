"""A setting that is only a file of the test's own."""
import uuid
from pathlib import Path


class Knob:
    """Its name is its own, since the agents of a host take turns at knobs of one name."""

    def __init__(self, lab, takes='echo "$1"', name=None):
        own = "k" + uuid.uuid4().hex[:12]
        self.name = name or own
        self.file = lab.write(own + ".value", "old\n")
        self.log = lab.write(own + ".log", "")
        self.program = lab.write(own, "")
        self.behave(takes)
        self.grant, self.option = f"--knob={self.name}={self.program}", f"knob.{self.name}"
        lab.cleanup.callback(Path(f"/run/lock/iolab.{self.option}").unlink, missing_ok=True)

    def behave(self, takes):
        self.program.write_text(f'#!/bin/sh -e\n[ $# = 1 ] || exec cat {self.file}\n'
                                f'{takes} >{self.file}.new\nmv {self.file}.new {self.file}\n'
                                f'echo "$1" >>{self.log}\n')
        self.program.chmod(0o755)

    def value(self):
        return self.file.read_text().strip()

    def changes(self):
        return self.log.read_text().splitlines()
