"""A controller and its agents, each in a network namespace, and the faults that befall them."""
import random
import signal
import time

from knobs import Knob
from rig import read_proc, shell, wait_for


class Network:
    """A namespace that lasts as long as the lab."""

    def __init__(self, lab):
        # Agents take turns at a setting by locks in /run/lock, so each machine has its own.
        holder = lab.spawn(["unshare", "--net", "--mount", "sh", "-c",
                            "mount -t tmpfs locks /run/lock && exec sleep infinity"])
        wait_for(lambda: read_proc(holder.pid, "comm") == "sleep\n")
        self.pid = holder.pid
        self.prefix = ["nsenter", f"--target={self.pid}", "--net", "--mount", "--wd"]

    def do(self, line):
        shell(*self.prefix, *line.split())

    def join(self, other, number):
        """Wires another namespace to this one, and returns this one's address and the other's."""
        self.do(f"ip link add name to{number} type veth peer name uplink netns {other.pid}")
        for network, device, host in ((self, f"to{number}", 1), (other, "uplink", 2)):
            network.do(f"ip address add 10.77.{number}.{host}/24 dev {device}")
            network.do(f"ip link set {device} up")
        return f"10.77.{number}.1", f"10.77.{number}.2"

    def cut_off(self, hook):
        shell(*self.prefix, "nft", "-f", "-", input=(
            f"table inet cut "
            f"{{ chain {hook} {{ type filter hook {hook} priority 0; policy drop; }}; }}"))

    def heal(self):
        self.do("nft flush ruleset")


class Chaos:
    def __init__(self, lab, seed, agents=6):
        self.lab, self.random, self.hub = lab, random.Random(seed), Network(lab)
        self.networks = [Network(lab) for _ in range(agents)]
        self.knobs = [Knob(lab, name="chaos") for _ in range(agents)]
        self.agents = [self.add_agent(number) for number in range(agents)]
        self.repairs, self.troubled, self.faults = [], set(), 0
        self.controller = None

    def add_agent(self, number):
        """Every other one dials in."""
        network, flags = self.networks[number], ["--lease=3s", self.knobs[number].grant]
        hub, own = self.hub.join(network, number)
        if number % 2:
            return self.lab.dialling_agent(f"m{number}", f"{hub}:7466", *flags,
                                           prefix=network.prefix)
        return self.lab.agent(f"m{number}", *flags, prefix=network.prefix, host=own)

    def command(self, line):
        self.controller = self.lab.start(line, prefix=self.hub.prefix)

    def for_a_while(self, victim, repair):
        """Most faults are brief. Some outlast the lease, and some the controller's patience."""
        seconds = self.random.choices([0.2, 1, 4, 9], [10, 5, 2, 1])[0]
        self.troubled.add(victim)
        self.repairs.append((time.monotonic() + seconds, victim, repair))

    def repair(self, everything=False):
        due = [entry for entry in self.repairs if everything or entry[0] <= time.monotonic()]
        for entry in due:
            self.repairs.remove(entry)
            self.troubled.remove(entry[1])
            entry[2]()

    def strike(self):
        index = self.random.randrange(-2, len(self.agents))
        kind = self.random.choice(["kill", "pause", "input", "output"])
        agent = self.agents[index] if index >= 0 else None
        network = self.networks[index] if agent else self.hub
        process = agent.process if agent else self.controller
        if network in self.troubled or process.poll() is not None:
            return
        self.faults += 1
        if kind == "kill":
            process.kill()
            process.wait()
            if agent:
                self.for_a_while(network, agent.start)
        elif kind == "pause":
            process.send_signal(signal.SIGSTOP)
            self.for_a_while(network, lambda: process.send_signal(signal.SIGCONT))
        else:
            network.cut_off(kind)
            self.for_a_while(network, network.heal)

    def has_finished(self):
        """Starts another controller if the last one ended with the run incomplete."""
        if self.controller.poll() is None:
            return False
        code = self.lab.finish(self.controller, code=None).returncode
        assert code in (0, 3, -signal.SIGKILL)
        if code:
            self.command("resume last")
        return code == 0

    def endure(self, plan, faults):
        """Sees one run through, striking until there have been so many faults in all."""
        planned = self.lab.count()
        self.command(f"run {plan} --on all --wait")
        wait_for(lambda: self.lab.count() > planned)
        deadline = time.monotonic() + 600
        while not self.has_finished():
            assert time.monotonic() < deadline
            time.sleep(self.random.uniform(0, 0.4))
            if self.faults < faults:
                self.strike()
            self.repair(everything=self.faults >= faults)
        self.repair(everything=True)
