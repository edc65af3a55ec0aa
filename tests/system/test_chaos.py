"""Random kills, pauses and partitions. CHAOS_FAULTS and CHAOS_SEED say how many, and which."""
import os

import pytest

from chaos import Chaos
from rig import descendants, is_alive, needs_root, wait_for

FAULTS = int(os.environ.get("CHAOS_FAULTS", 12))
SEED = int(os.environ.get("CHAOS_SEED", 1))
ROUNDS = 3
# A chain, whose second group fails if it is run on files that the first did not leave.
PLAN = (f"--repeat={ROUNDS} --vary bs=4k,8k --filename=f --size=128k --rate=2m --verify=xxhash "
        "--name=w --rw=write --do_verify=0 --name=r --stonewall")


@needs_root
@pytest.mark.patience(150 + 10 * FAULTS)
def test_chaos_always_ends_with_every_trial_stored_once_and_nothing_left_over(lab):
    chaos, runs = Chaos(lab, SEED), 0
    while chaos.faults < FAULTS:
        schedule = ("together", "independent", "serial")[runs % 3]
        chaos.endure(f"{PLAN} --schedule={schedule} --knob.chaos=run{runs}",
                     chaos.faults + min(FAULTS // 3 + 1, 35))
        runs += 1
        chaos.command("resume last --wait")  # an acknowledgement may have been lost at the very end
        lab.finish(chaos.controller)
        lab.check_whole(runs * ROUNDS * 4 * len(chaos.agents))
    for agent in chaos.agents:
        wait_for(lambda: agent.is_clean()
                 and not any(map(is_alive, descendants(agent.process.pid))))
    for knob in chaos.knobs:
        assert "run0" in knob.changes()
        wait_for(lambda: knob.value() == "old")
    print(f"\n{chaos.faults} faults in {runs} runs; {lab.value('SELECT sum(attempts) FROM run')} "
          f"attempts; {lab.count()} trials")
