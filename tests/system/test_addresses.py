"""A host with several addresses, in a network of the test's own."""
import shlex

from rig import TINY, needs_root, read_proc, shell, wait_for

# Packets for 192.0.2.2 go to a neighbour that does not exist, and nothing comes back.
NETWORK = """ip link set lo up
ip link add near type veth peer name far
ip link set near up && ip link set far up
ip address add 192.0.2.1/24 dev near
ip neighbour add 192.0.2.2 lladdr 02:00:00:00:00:02 dev near
mount --bind "$0" /etc/hosts
exec sleep infinity"""


@needs_root
def test_the_second_address_is_tried_when_the_first_drops_packets(lab):
    hosts = lab.write("hosts", "192.0.2.2 twofold\n::1 twofold\n")  # IPv4 is tried first
    holder = lab.spawn(["unshare", "--net", "--mount", "sh", "-ec", NETWORK, hosts])
    wait_for(lambda: read_proc(holder.pid, "comm") == "sleep\n")
    inside = ["nsenter", f"--target={holder.pid}", "--net", "--mount"]
    assert "near" in shell(*inside, *shlex.split("ip route get 192.0.2.2"))
    agent = lab.agent("a", prefix=inside, host="[::1]")
    inventory = lab.home / "agents.json"
    inventory.write_text(inventory.read_text().replace("[::1]", "twofold"))
    assert agent.address not in inventory.read_text()
    assert lab.one(f"run {TINY} --on a", prefix=inside)["machine"] == "a"
