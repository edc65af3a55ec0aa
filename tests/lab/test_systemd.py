"""The packaged service, and the units that `agents deploy` writes, under systemd in a guest."""
import json
import re
import time

import pytest

from clean_debian import APT, FORWARDED, PACKAGES, RELEASED_PACKAGES, SLOWLY, Booted, Chroot
from rig import BUILD, TINY, needs_root, scratch_lab, shell, wait_for

pytestmark = [needs_root, pytest.mark.patience(1200)]

KEPT = ("sha256sum /etc/iolab/agent.conf /var/lib/iolab-agent/secret.key "
        "/var/lib/iolab-agent/spool/* $(find /home/cy/.local/share/iolab -type f | sort)")
# The controller is killed once its trial is writing, so that the agent keeps that result.
ABANDON_A_RUN = """
iolab run --on box --name=slow --rw=write --size=1m --time_based --runtime=8 --rate_iops=50 \
    --repeat=1 >log 2>&1 &
echo $! >pid"""
KILL_ONCE_IT_WRITES = """
until worker=$(pgrep -x iolab-worker) && grep -qs '^syscw: \\([3-9].\\|...\\)$' /proc/$worker/io; do
    kill -0 $(cat /home/cy/pid)
    sleep 0.3
done
kill -KILL $(cat /home/cy/pid)
until ls /var/lib/iolab-agent/spool/*.result; do sleep 1; done"""


@pytest.fixture(scope="module")
def guest():
    with scratch_lab() as lab:
        chroot = Chroot(lab)
        chroot.carry(PACKAGES, "new")
        chroot.carry(RELEASED_PACKAGES, "old")
        # Libraries are unpacked here, since that is slow under emulation.
        needed = {need.split()[0] for package in PACKAGES.glob("*.deb")
                  for need in shell("dpkg-deb", "--field", package, "Depends").split(",")}
        chroot.run(f"""{APT} install polkitd {' '.join(needed - {'iolab-agent'})}
            for user in ann bob cy; do useradd -m $user; done""")
        yield Booted(lab, chroot)


def eventually(condition):
    return wait_for(lambda: condition() or time.sleep(0.5), SLOWLY)


@pytest.mark.skipif(
    not (RELEASED_PACKAGES / "iolab").exists(),
    reason="`make released` has not built the first release, which it needs git's history for")
def test_the_service_is_upgraded_with_its_data_and_comes_back_after_a_reboot(guest):
    def query(line):
        return json.loads(guest.run(f"iolab {line} --format=json 2>/dev/null", "cy", code=None))

    def await_agent():
        return eventually(lambda: [row for row in query("agents") if row["state"] == "up"])[0]

    guest.run("dpkg -i /srv/old/*.deb")
    assert guest.run("systemctl is-active iolab-agent", code=3) == "inactive"
    guest.run(f"""sed -i 's/#allow = KEY/allow = {guest.run("iolab key", "cy")}/' \
        /etc/iolab/agent.conf; systemctl enable --now iolab-agent""")
    line = eventually(lambda: re.search("iolab agents add guest (.*)",
                                        guest.run("journalctl -u iolab-agent")))
    guest.run(f"iolab agents add box {line[1]} --tag kept", "cy")
    assert await_agent()["version"] == "0.1.0"
    guest.run("iolab run --on box --name=r --size=64k --vary bs=4k,16k --repeat=1", "cy")
    results = [(row["variant"], row["ops"]) for row in query("show 1")]
    guest.run(ABANDON_A_RUN, "cy")
    guest.run(KILL_ONCE_IT_WRITES)
    kept = guest.run(KEPT)

    guest.run("dpkg -i /srv/new/*.deb")
    assert guest.run(KEPT) == kept
    assert await_agent()["version"] == shell(BUILD / "iolab", "--version").split()[1]
    assert [(row["variant"], row["ops"]) for row in query("show 1")] == results
    guest.run("iolab resume 2", "cy")
    assert query("sql 'SELECT status, attempt FROM trials'") == [{"status": "ok", "attempt": 1}] * 3
    assert not guest.run("ls /var/lib/iolab-agent/spool")

    # At Debian's default of 3, these capabilities are not enough for stacks.
    guest.run("""echo kernel.perf_event_paranoid=2 >/etc/sysctl.d/perf.conf
        mkdir /etc/systemd/system/iolab-agent.service.d
        printf '[Service]\\nAmbientCapabilities=CAP_PERFMON CAP_SYSLOG\\n' \
            >/etc/systemd/system/iolab-agent.service.d/override.conf""")
    guest.reboot()
    await_agent()
    # An ordinary process may lock 8 MiB.
    guest.run("iolab run --on kept --name=big --size=16m --bs=16m --buffer_lock=mlock --stacks=1 "
              "--repeat=1", "cy")
    assert [row["ops"] for row in query("show 3")] == [1]
    assert guest.run("ps -o user:20= -C iolab-agent").split().count("iolab-agent") == 1

    guest.run("dpkg --remove iolab iolab-agent")
    assert not guest.run("pgrep -u iolab-agent", code=1)
    guest.run("""test -e /etc/iolab/agent.conf; dpkg --purge iolab-agent
        test ! -e /etc/iolab; test -e /var/lib/iolab-agent/secret.key""")


def deploy(lab, guest, user, *flags, code=0):
    return lab.iolab(f"agents deploy {user}@{guest.host} --name {user} --dir /var/tmp", *flags,
                     *(f"--ssh-option={option}" for option in guest.options), code=code).stderr


def states(lab):
    return {row["name"]: row["state"] for row in lab.json("agents", code=None)}


def agent_of(guest, user):
    """Its process, or nothing."""
    return guest.run(f"pgrep -u {user} -f '^/[^ ]*/iolab-agent-{user}/iolab-agent --daemon'",
                     code=None)


def is_in_its_unit(guest, user):
    return guest.run(f"cat /proc/{agent_of(guest, user)}/cgroup") \
        .endswith(f"/iolab-agent-{user}.service")


def remove(lab, guest, user):
    lab.iolab(f"agents remove {user} --stop")
    assert not agent_of(guest, user)
    assert not guest.run(f"find /etc /root /home /run /var/tmp -name '*iolab-agent-{user}*'")


def test_deployed_agents_come_back_after_a_reboot_and_are_upgraded_and_removed(guest, lab):
    ways = {"root": ["--tunnel"], "ann": [f"--port={FORWARDED[0]}"]}
    for user, flags in ways.items():
        assert "systemd starts it after a reboot" in deploy(lab, guest, user, *flags)
    inventory = (lab.home / "agents.json").read_text()
    guest.reboot()
    # Ann has not logged in since.
    eventually(lambda: states(lab) == {"root": "up", "ann": "up"})
    lab.iolab("run --on all --name=r --size=64k --repeat=2")
    lab.check_whole(4)

    for user in ways:
        before = agent_of(guest, user)
        said = deploy(lab, guest, user)
        assert "Upgraded" in said and "systemd starts it" in said
        assert agent_of(guest, user) != before and is_in_its_unit(guest, user)
    assert (lab.home / "agents.json").read_text() == inventory
    assert "block" in deploy(lab, guest, "ann", "--device=/var/tmp", code=3)
    assert is_in_its_unit(guest, "ann")

    guest.run(f"kill -KILL {agent_of(guest, 'root')} {agent_of(guest, 'ann')}")
    eventually(lambda: states(lab) == {"root": "up", "ann": "up"})
    # Hosts that share a home directory share its units.
    assert "Conditions failed" in guest.run("""unshare --uts --mount sh -ec '
        hostname other; systemd-id128 new >/tmp/id; mount --bind /tmp/id /etc/machine-id
        systemd-analyze condition --unit=iolab-agent-root.service'""", code=1)
    for user in ways:
        remove(lab, guest, user)


def test_where_a_user_may_not_linger_both_pieces_of_advice_work(guest, lab):
    guest.run("systemctl mask --now polkit")
    lab.cleanup.callback(guest.run, "systemctl unmask polkit")
    said = deploy(lab, guest, "bob", f"--port={FORWARDED[1]}")
    by_hand, by_root = re.findall("`(.*?)`", said)
    assert not guest.run("find /home/bob -name '*.service'")
    guest.run(f"kill {agent_of(guest, 'bob')}")
    eventually(lambda: not agent_of(guest, "bob"))
    guest.run(by_hand, "bob")
    lab.iolab(f"run --on bob {TINY}")
    guest.run(by_root)
    assert "systemd starts it" in deploy(lab, guest, "bob")
    assert is_in_its_unit(guest, "bob")
    remove(lab, guest, "bob")
