"""Starting an agent: its configuration file, its addresses, and the background."""
import pytest

from rig import BUILD, TINY, closed_port, shell
from said import lines_with


def agent(lab, *flags):
    return lab.spawn([BUILD / "iolab-agent", "--state", lab.root / "state", *flags])


def register(lab, announcement):
    lab.iolab(announcement.removeprefix("iolab "))
    return lab.one("agents")


@pytest.mark.parametrize("form", [
    "allow = {key}\ndir = ssd={dir}\nlisten = 127.0.0.1:0\n",
    "\ufeff# mine\r\n\r\n  ALLOW={key} \r\n\tDir\t= ssd={dir}  # fast\r\n--listen 127.0.0.1:0",
])
def test_a_configuration_file_reads_as_people_save_it(lab, form):
    config = lab.write("conf", form.format(key=lab.iolab("key").stdout.strip(), dir=lab.dir))
    machine = register(lab, agent(lab, "--config", config).stdout.readline())
    assert (machine["state"], machine["targets"]) == ("up", ["ssd"])


def test_flags_add_to_the_file_and_outrank_it(lab):
    port = closed_port()
    config = lab.write("conf", f"allow = {lab.iolab('key').stdout}dir = a=.\nlisten = 127.0.0.1:1")
    started = agent(lab, f"--listen=127.0.0.1:{port}", "--config", config, "--dir=b=..")
    machine = register(lab, started.stdout.readline())
    assert (machine["address"], machine["targets"]) == (f"127.0.0.1:{port}", ["a", "b"])


@pytest.mark.parametrize("text, words", [
    ("\nalow = 1", ["conf:2", "alow", "allow"]), ("dir =", ["conf:1", "dir", "value"]),
    ("dir = /nowhere", ["conf:1", "/nowhere"]), ("dir = .".encode("utf-16"), ["conf", "UTF-8"])])
def test_a_bad_configuration_is_refused_with_its_line(lab, text, words):
    said = lab.finish(agent(lab, "--config", lab.write("conf", text)), code=2).stderr
    assert lines_with(said, *words)


@pytest.mark.parametrize("host", ["[::1]", "localhost"])
def test_ipv6_and_host_names_work(lab, host):
    assert lab.agent("a", host=host).address.startswith(f"{host}:")
    assert lab.one(f"run --on a {TINY}")["machine"] == "a"


def test_a_daemon_serves_until_it_is_stopped(lab):
    lab.cleanup.callback(shell, BUILD / "iolab-agent", "--state", lab.root / "state", "--stop")
    flags = \
        ["--daemon", "--allow", lab.iolab("key").stdout.strip(), "--dir=.", "--listen=127.0.0.1:0"]
    assert register(lab, lab.finish(agent(lab, *flags)).stdout)["state"] == "up"
    assert lines_with(lab.finish(agent(lab, *flags), code=2).stderr, lab.root / "state", "--state")
    lab.iolab(f"run --on all {TINY}")
    lab.finish(agent(lab, "--stop"))
    assert lab.one("agents")["state"] == "down"


def test_paths_in_a_file_are_from_its_directory_and_need_not_exist_for_stopping(lab):
    (lab.root / "files").mkdir()
    (lab.root / "conf").write_text(f"allow {lab.iolab('key').stdout}dir files\nlisten 127.0.0.1:0")
    started = agent(lab, "--config=../conf")
    assert register(lab, started.stdout.readline())["state"] == "up"
    (lab.root / "files").rmdir()
    lab.finish(agent(lab, "--config=../conf", "--stop"))
    lab.finish(started)


@pytest.mark.parametrize("flag", ["--print", "--daemon=no", "--dir", "stray"])
def test_a_flag_must_be_whole(lab, flag):
    assert flag in lab.finish(agent(lab, flag), code=2).stderr
