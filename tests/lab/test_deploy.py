"""Deploying through a real sshd on loopback, as a user whom only this test's programs know."""
import json
import os
import shutil
import signal
import socket

import pytest

import manual
from rig import (BUILD, NOBODY, TINY, closed_port, descendants, is_alive, read_proc, read_until,
                 shell, wait_for)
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


def test_the_manuals_commands_that_deploy_run(lab):
    [block] = [block for block in manual.blocks("docs/guides/lab.md") if "deploy" in block]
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


def sshs_of(process):
    return [pid for pid in descendants(process.pid) if read_proc(pid, "comm") == "ssh\n"]


def test_tunnels_go_through_a_jump_host_with_the_users_options(lab):
    """Nothing knows where `inner` is but the options, which are kept for every later use."""
    options = ["--ssh-option", "-J one", "--ssh-option", "HostName=127.0.0.2"]
    lab.iolab(f"agents deploy inner --dir {lab.dir} --tunnel", *options)
    lab.iolab(f"agents deploy six --dir {lab.dir} --tunnel")
    assert {(row["via"], row["address"].split(":")[0], row["state"])
            for row in lab.json("agents")} == {("ssh", "127.0.0.1", "up")}
    lab.iolab("run --name=r --size=64k --repeat=2 --on all")
    lab.check_whole(4)
    assert "Upgraded" in lab.iolab(f"agents deploy inner --dir {lab.dir}").stderr
    lab.iolab("agents remove inner --stop")
    assert [state.name for state in lab.states.iterdir()] == ["iolab-agent-six"]


@pytest.mark.parametrize("end", [signal.SIGINT, signal.SIGKILL])
def test_a_tunnel_that_breaks_is_made_again_and_none_outlives_its_run(lab, end):
    lab.iolab(f"agents deploy one --dir {lab.dir} --tunnel")
    lab.agent("near")
    run = lab.start(f"run {TINY} --time_based --runtime=200ms --rate_iops=100 --repeat=1000 "
                    "--on all", start_new_session=True)
    wait_for(lambda: lab.count(machine="one"))
    os.kill(*sshs_of(run), signal.SIGKILL)
    read_until(run, "one: .*lost")
    before = lab.count(machine="one")
    wait_for(lambda: lab.count(machine="one") > before)
    [ssh] = sshs_of(run)
    os.killpg(run.pid, end)
    said = lab.finish(run, code=None).stderr
    wait_for(lambda: not is_alive(ssh))
    assert "was lost" not in said


def test_a_tunnel_says_whether_ssh_or_the_agent_is_at_fault(lab):
    lab.iolab(f"agents deploy one --dir {lab.dir} --tunnel")
    stop_agents(lab)
    assert "nothing answers" in lab.one("agents")["error"]
    (lab.root / "tester/.ssh/id_ed25519").unlink()
    assert "Permission denied" in lab.one("agents")["error"]


def test_more_tunnels_than_sshd_lets_log_in_at_once_all_come_up(lab):
    lab.iolab(f"agents deploy one --dir {lab.dir} --tunnel")
    listed = json.loads(inventory(lab))
    listed["agents"] = [{**listed["agents"][0], "name": f"m{i}"} for i in range(24)]
    (lab.home / "agents.json").write_text(json.dumps(listed))
    assert [row["state"] for row in lab.json("agents")] == ["up"] * 24


@pytest.mark.parametrize("option", ["bastion", "=x", "Port=", "a\nb=c"])
def test_what_is_no_option_of_sshs_is_refused(lab, option):
    assert "ProxyJump=" in lab.refusal(f"agents deploy one --dir {lab.dir} --ssh-option", option)
