"""Measures a fleet on loopback: its latency, its timing, and an agent's footprint.

docs/speed.md gives the method.
"""
import json
import os
import random
import statistics
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import targets
from targets import verdict

sys.path.append(str(Path(__file__).resolve().parents[1] / "system"))
import rig  # noqa: E402

TINY = "--name=tiny --ioengine=null --size=4k"


@contextmanager
def fleet(count, prefix_of=lambda index: ()):
    """A lab of agents that are already listening. Their state is in memory; its database is not."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as root, \
            tempfile.TemporaryDirectory(dir=rig.BUILD) as home:
        lab = rig.Lab(Path(root))
        lab.env["IOLAB_HOME"], lab.db = home, Path(home, "results.db")
        try:
            flags = ["--allow", lab.iolab("key").stdout.strip()]
            lab.agents = [rig.Agent(lab, f"m{i}", flags,
                                    [*prefix_of(i), rig.BUILD / "iolab-agent"], "127.0.0.1:0")
                          for i in range(count)]
            for agent in lab.agents:
                agent.start()
            Path(home, "agents.json").write_text(json.dumps({"version": 1, "agents": [
                {"name": a.name, "address": a.address, "key": a.key} for a in lab.agents]}))
            yield lab
        finally:
            lab.close()


def timed(action):
    began = time.monotonic()
    action()
    return time.monotonic() - began


def one_trial_through_fifty(rounds):
    with fleet(50) as lab:
        lab.write("tiny.fio", "[tiny]\nioengine=null\nsize=4k\n")
        clients = []
        for _ in lab.agents:
            port = rig.closed_port()
            lab.spawn(["stdbuf", "-oL", "fio", f"--server=127.0.0.1,{port}"]).stdout.readline()
            clients += [f"--client=127.0.0.1,{port}", "tiny.fio"]
        tools = {"iolab": lambda: lab.iolab("run tiny.fio --on all"),
                 "fio": lambda: lab.finish(lab.spawn(["fio", *clients]))}
        turns = [{name: timed(tools[name]) for name in random.sample(list(tools), 2)}
                 for _ in range(rounds)]
        lab.check_whole(50 * rounds)
    own, theirs = (statistics.median(turn[name] for turn in turns) for name in tools)
    ratio = statistics.median(turn["fio"] / turn["iolab"] for turn in turns)
    print(f"one trial, 50 agents: {own:.2f} s; fio {theirs:.2f} s, {ratio:.1f} times as long  "
          f"{verdict(own < 1 and ratio >= 5)}", flush=True)


def starting_together(count, target_ms):
    def far_apart(index):
        return ["unshare", "--time", f"--monotonic={7200 * index}", "--fork", "--kill-child",
                "env", f"LD_PRELOAD={rig.BUILD}/first-read.so", f"FIRST_READS={log.name}",
                "DONT_FAKE_MONOTONIC=1", "faketime", "-f", f"+{3 * index}h"]
    with tempfile.NamedTemporaryFile("r", dir="/dev/shm") as log, fleet(count, far_apart) as lab:
        lab.iolab("run --name=r --size=64k --rate_iops=100 --time_based --runtime=100ms "
                  "--repeat=21 "
                  "--on all")
        starts = [int(line) for line in log]
    assert len(starts) == 21 * count
    spreads = [(max(starts[i:i + count]) - min(starts[i:i + count])) / 1e6
               for i in range(0, len(starts), count)]
    print(f"together, {count} agents: within {statistics.median(spreads):.2f} ms in the median "
          f"round, {max(spreads):.2f} in the worst  "
          f"{verdict(statistics.median(spreads) <= target_ms)}", flush=True)


def kilobytes(pid, field):
    return int(rig.read_proc(pid, "status").split(f"{field}:")[1].split()[0])


def cpu_ns(pid):
    return sum(int(rig.read_proc(pid, f"task/{thread}/schedstat").split()[0])
               for thread in os.listdir(f"/proc/{pid}/task"))


def footprint():
    with fleet(1) as lab:
        pid, states = lab.agents[0].process.pid, []
        for trials in (1000, 5000):  # the first lets its heap settle
            lab.iolab(f"run {TINY} --repeat={trials} --on all --schedule=independent")
            time.sleep(0.5)
            states.append((kilobytes(pid, "RssAnon"), len(os.listdir(f"/proc/{pid}/fd"))))
        before = cpu_ns(pid)
        time.sleep(5)
        idle = cpu_ns(pid) - before
    (memory, descriptors), last = states[0], states[-1]
    print(f"an agent over 5,000 trials: {memory} to {last[0]} kB of its own, {descriptors} to "
          f"{last[1]} descriptors; then {idle} ns of CPU in 5 s  "
          f"{verdict(last[0] <= 1.1 * memory and last[1] == descriptors and not idle)}", flush=True)


def peak_of_trial(seconds):
    with fleet(1) as lab:
        pid = lab.agents[0].process.pid
        run = lab.start(f"run {TINY} --time_based --runtime={seconds} --on all")
        worker = rig.wait_for(lambda: rig.trial_worker(pid))
        time.sleep(0.9 * seconds)
        peak = kilobytes(worker, "VmHWM")
        lab.finish(run)
        return peak + kilobytes(pid, "VmHWM")


def main():
    options = targets.parser(__doc__, rounds=5).parse_args()
    rig.BUILD = options.build
    one_trial_through_fifty(options.rounds)
    if os.geteuid() == 0:
        starting_together(2, 2)
        starting_together(10, 10)
    else:
        print("together: not measured, since moving an agent's clock needs root")
    footprint()
    short, long = peak_of_trial(2), peak_of_trial(20)
    print(f"an agent and its worker peak at {short} kB in a 2 s trial, and {long} kB in 20 s  "
          f"{verdict(long <= 1.05 * short)}")
    targets.finish()


if __name__ == "__main__":
    main()
