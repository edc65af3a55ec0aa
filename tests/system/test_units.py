"""Runs the programs of tests/unit, so that one command runs every test."""
import subprocess

import pytest

from rig import BUILD, PATIENCE, SOURCE


@pytest.mark.parametrize("name", sorted(path.stem for path in SOURCE.glob("tests/unit/*.c")))
def test_unit(name):
    done = subprocess.run([BUILD / "unit" / name], capture_output=True, text=True,
                          timeout=5 * PATIENCE)  # simulations take up to a minute of CPU
    assert done.returncode == 0 and "PASSED" in done.stderr, done.stdout + done.stderr
