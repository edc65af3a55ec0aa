"""A guest's throttled disk, whose true limit is known."""
import re

import pytest

from guests import Guest
from rig import scratch_lab

JOB = "run --on dut --name=r --target=slow --rw=randread --direct=1 --ioengine=libaio --time_based"


@pytest.fixture(scope="module")
def lab():
    with scratch_lab() as lab:
        Guest(lab, "dut", "--disk=1g", "--disk=slow=64m,iops=100", "--dir=.").wait()
        yield lab


def test_the_knee_of_a_sweep_of_rates_is_at_the_disks_limit(lab):
    said = lab.iolab(f"{JOB} --iodepth=4 --runtime=1s --ramp_time=300ms --repeat=1 "
                     "--vary rate_iops=25,50,200,400").stdout
    reached, level = re.search(r"reach ([\d.]+) IOPS .* at rate_iops=(\d+)",
                               " ".join(said.split())).groups()
    assert level in ("200", "400") and float(reached) > 60


def test_it_is_steady_at_that_limit(lab):
    lab.iolab(f"{JOB} --iodepth=8 --runtime=60 --ss=iops:30% --ss_dur=2 --ss_ramp=500ms")
    found = lab.one("show")["captures"]
    assert found["steady"] and found["steady_iops"] > 60
