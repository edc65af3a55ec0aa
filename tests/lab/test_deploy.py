"""Deploying through a real sshd on loopback, as a user whom only this test's programs know."""
import os
import shutil
import socket

import pytest

import manual
from rig import BUILD, NOBODY, TINY, closed_port, shell, wait_for
from said import lines_with


def give(lab, path, text=None, mode=0o700):
    if text is None:
        path.mkdir()
    else:
        path.write_text(text)
    path.chmod(mode)
    shutil.chown(path, lab.root.owner())
    return path


def answers(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def stop_agents(lab):
    for state in lab.states.glob("*"):
        shell(BUILD / "iolab-agent", "--state", state, "--stop")


@pytest.fixture(autouse=True)
def sshd(lab):
    """The hosts `one`, `two` and `six` answer; `vax` is of another kind; `gone` does not."""
    lab.become_ordinary_user()
    shutil.copytree(BUILD / "amd64", lab.root / "amd64",
                    ignore=lambda _, names: set(names) - {"iolab-agent"})
    home, port, user = give(lab, lab.root / "tester"), closed_port(), os.geteuid() or NOBODY
    keys = give(lab, home / ".ssh")
    lab.states = home / ".local/state"
    lab.cleanup.callback(stop_agents, lab)
    lab.env.update(
        LD_PRELOAD="libnss_wrapper.so", NSS_WRAPPER_GROUP="/etc/group", SSH_AUTH_SOCK="",
        NSS_WRAPPER_PASSWD=str(give(lab, keys / "passwd",
                                    f"tester:x:{user}:{user}::{home}:/bin/sh\n")))
    for name in ("host", "id_ed25519"):
        lab.finish(lab.spawn(["ssh-keygen", "-qN", "", "-t", "ed25519", "-f", keys / name]))
    give(lab, give(lab, home / "vax") / "uname", '#!/bin/sh\n[ $1 = -s ] && echo Linux || echo vax')
    give(lab, keys / "config", "".join(f"Host {name}\nHostName {address}\n" for name, address in [
        ("one", "127.0.0.1"), ("two", "127.0.0.2"), ("vax", "127.0.0.3"), ("six", "::1"),
        ("gone", f"127.0.0.1\nPort {closed_port()}")]) +
        f"Host *\nPort {port}\nStrictHostKeyChecking accept-new\nBatchMode yes\n")
    lab.spawn([shutil.which("sshd"), "-D", "-E", keys / "log", "-f", give(lab, keys / "server", f"""
        Port {port}
        ListenAddress 127.0.0.2
        ListenAddress 127.0.0.3
        ListenAddress ::1
        ListenAddress 127.0.0.1
        HostKey {keys}/host
        AuthorizedKeysFile {keys}/id_ed25519.pub
        StrictModes no
        PidFile none
        Match LocalAddress 127.0.0.3
        SetEnv PATH={home}/vax:/usr/bin:/bin
        """)])
    wait_for(lambda: answers(port))


def inventory(lab):
    return (lab.home / "agents.json").read_text()


def test_several_hosts_are_deployed_and_serve_after_logout(lab):
    said = lab.iolab(f"agents deploy one tester@two six --dir {lab.dir} --tag near").stderr
    addresses = {row["name"]: row["address"] for row in lab.json("agents")}
    assert addresses["two"].startswith("127.0.0.2:") and addresses["six"].startswith("[::1]:")
    assert all(lines_with(said, name, "amd64", address) for name, address in addresses.items())
    lab.iolab(f"run --on near {TINY}")
    assert sorted(lab.column("SELECT machine FROM results")) == ["one", "six", "two"]


def test_a_second_deploy_upgrades_it_and_keeps_its_identity(lab):
    lab.iolab(f"agents deploy one --dir {lab.dir} --tag near")
    before, program = inventory(lab), lab.states / "iolab-agent-one/iolab-agent"
    with open(lab.root / "amd64/iolab-agent", "ab") as newer:
        newer.write(b"newer")
    assert lines_with(lab.iolab(f"agents deploy one --dir ssd={lab.dir}").stderr, "Upgraded", "one")
    assert inventory(lab) == before and "near" in before
    assert program.read_bytes().endswith(b"newer")
    assert lab.one("agents")["targets"] == ["ssd"]


def test_an_upgrade_that_cannot_start_leaves_the_old_agent_serving(lab):
    lab.iolab(f"agents deploy one --dir old={lab.dir}")
    before = inventory(lab)
    said = lab.iolab(f"agents deploy one --device {lab.dir}", code=3).stderr
    assert lines_with(said, lab.dir, "block") and inventory(lab) == before
    assert lab.one("agents")["targets"] == ["old"]


def test_a_busy_agent_is_neither_upgraded_nor_removed(lab):
    lab.iolab(f"agents deploy one --dir {lab.dir}")
    lab.start(f"run --on one {TINY} --time_based --runtime=60 --rate_iops=10")
    wait_for(lambda: lab.one("agents")["state"] == "busy")
    assert "serving" in lab.iolab(f"agents deploy one --dir {lab.dir}", code=3).stderr
    assert "serving" in lab.iolab("agents remove one --stop", code=3).stderr


def test_its_script_starts_it_again_after_a_reboot(lab):
    with socket.socket() as squatter:
        try:
            squatter.bind(("127.0.0.1", 7465))
            squatter.listen()
        except OSError:
            pass  # it is taken anyway
        lab.iolab(f"agents deploy one --dir {lab.dir}")
    stop_agents(lab)
    lab.finish(lab.spawn(["ssh", "one", "sh .local/state/iolab-agent-one/start"]))
    machine = lab.one("agents")
    assert machine["state"] == "up" and not machine["address"].endswith(":7465")


def test_remove_with_stop_undoes_it(lab):
    port = closed_port()
    lab.iolab(f"agents deploy one --dir {lab.dir} --name box --port {port}")
    assert answers(port)
    lab.iolab(f"run --on box {TINY}")
    lab.iolab("agents remove box --stop")
    assert not answers(port) and not lab.json("agents")
    assert not list(lab.states.iterdir()) and not list(lab.root.glob("tester/.iolab*"))


@pytest.mark.parametrize("host, mode, reason", [
    ("gone", 0o700, "Connection refused"),
    ("vax", 0o700, "Linux vax"),
    ("two", 0o500, "read-only"),
])
def test_a_failure_is_named_and_leaves_the_inventory_as_it_was(lab, host, mode, reason):
    lab.iolab(f"agents deploy one --dir {lab.dir}")
    before = inventory(lab)
    said = lab.iolab(f"agents deploy {host} --dir", give(lab, lab.root / "d", mode=mode), code=3)
    assert said.stderr.startswith(f"{host}: ") and reason in said.stderr
    assert inventory(lab) == before and "one" in before
    assert [state.name for state in lab.states.iterdir()] == ["iolab-agent-one"]


def test_one_bad_host_does_not_hold_back_the_rest(lab):
    lab.iolab(f"agents deploy gone one --dir {lab.dir}", code=3)
    assert lab.one("agents")["name"] == "one"


def test_a_path_is_only_text(lab):
    odd = give(lab, lab.root / "it's $(touch made) `touch made`; \"*\" \\ -x 0:0")
    lab.iolab("agents deploy one --dir", odd)
    stop_agents(lab)
    lab.finish(lab.spawn(["ssh", "one", "sh .local/state/iolab-agent-one/start"]))
    lab.iolab("run --on one --name=a --size=4k --keep_files=1")
    assert list(odd.iterdir()) and not list(lab.root.rglob("made"))


@pytest.mark.parametrize("host", ["-oProxyCommand=touch made", "a;touch made", "$(touch made)@one",
                                  "me@-oFoo", "one:22"])
def test_a_host_is_never_an_option_or_a_command(lab, host):
    assert host in lab.refusal(f"agents deploy --dir {lab.dir} --", host)
    assert not list(lab.root.rglob("made"))


@pytest.mark.parametrize("page", ["README.md", "docs/lab.md"])
def test_the_commands_of_a_page_that_deploy_run(lab, page):
    [block] = [block for block in manual.blocks(page) if "deploy" in block]
    block = block.replace("pi@arm1", "tester@one").replace("root@big",
                                                           "tester@two").replace("big", "two")
    manual.run(lab, block.replace("make agents", "true"))
    assert set(lab.column("SELECT machine FROM results")) == {"one", "two"}


def test_another_agent_of_that_name_is_not_replaced(lab):
    lab.agent("one")
    before = inventory(lab)
    assert "--name" in lab.iolab(f"agents deploy one --dir {lab.dir}", code=3).stderr
    assert inventory(lab) == before and not list(lab.states.iterdir())


def test_a_program_is_carried_over_and_granted(lab):
    give(lab, lab.root / "repro", "#!/bin/sh\necho cost $1\n")
    lab.iolab(f"agents deploy one --dir {lab.dir} --program {lab.root}/repro")
    (lab.root / "repro").unlink()
    lab.iolab("run --on one '--capture.cost=cost (\\d+)' -- repro 7")
    assert lab.column("SELECT value FROM captures") == [7]
    lab.iolab("run --on one -- /bin/true", code=3)
