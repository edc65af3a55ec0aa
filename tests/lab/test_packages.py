"""What is installed or packaged works for an ordinary user, far from the source."""
import os
import re
import shutil
import subprocess

import pytest

from rig import BUILD, SOURCE, scratch_lab, shell

# Unoptimised and barely compressed, since only the packaging is under test.
MAKE = ["env", "-u", "MAKEFLAGS", "-u", "MAKELEVEL", "DEB_BUILD_OPTIONS=noopt parallel=2",
        "DEB_CFLAGS_APPEND=-g0", "DPKG_DEB_COMPRESSOR_TYPE=gzip", "DPKG_DEB_COMPRESSOR_LEVEL=1",
        "make"]
pytestmark = pytest.mark.patience(400)


def make(*words):
    done = subprocess.run([*MAKE, *map(str, words)], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]


def run_main_job(lab, programs):
    lab.programs = programs
    lab.agent("a")
    lab.agent("b")
    lab.iolab("run locked-buffers --on all --runtime=50ms --filesize=8m --repeat=2 --nrfiles=2")
    assert len(lab.json("compare --by machine")) == 4
    for program in ("iolab", "iolab-agent"):
        assert re.fullmatch(rf"{program} \d+\.\d+\.\d+\n", shell(programs / program, "--version"))


@pytest.fixture(scope="module")
def packages():
    make("-C", SOURCE, "deb", f"BUILD={BUILD}")
    debs = sorted(BUILD.glob("iolab*.deb"))
    with scratch_lab() as lab:
        lab.root.chmod(0o755)
        for deb in debs:
            shell("dpkg-deb", "--extract", deb, lab.root / "root")
        yield debs, lab.root / "root"


def test_the_packages_are_clean_and_the_agents_needs_no_database(packages):
    agent, controller = packages[0]
    shell("lintian", "--fail-on=error", agent, controller)
    assert "libzmq5" in shell("dpkg-deb", "--field", agent, "Depends")
    assert not re.search("sqlite|jansson", shell("dpkg-deb", "--field", agent, "Depends"))
    assert os.access(packages[1] / "usr/lib/iolab/armel/iolab-agent", os.X_OK)


def test_the_main_job_runs_from_the_packages(packages, lab):
    lab.become_ordinary_user()
    run_main_job(lab, packages[1] / "usr/bin")


def test_the_service_starts_once_its_configuration_allows_a_controller(packages, lab):
    root = packages[1]
    unit = (root / "lib/systemd/system/iolab-agent.service").read_text()
    assert "User=iolab-agent" in unit and "LimitMEMLOCK=infinity" in unit
    assert "u iolab-agent" in (root / "usr/lib/sysusers.d/iolab-agent.conf").read_text()
    moved = unit.replace("/usr/bin", f"{root}/usr/bin").replace("/etc/iolab", str(lab.dir)) \
        .replace("/var/lib/iolab-agent", str(lab.dir))
    verified = subprocess.run(["systemd-analyze", "verify", "--man=no",
                               lab.write("iolab-agent.service", moved)], capture_output=True)
    assert (verified.returncode, verified.stderr) == (0, b"")
    command = re.search("ExecStart=(.*)", moved)[1].split()
    config = (root / "etc/iolab/agent.conf").read_text().replace("/var/lib/iolab-agent/files", ".")
    lab.write("agent.conf", config)
    assert "--allow" in lab.finish(lab.spawn(command), code=2).stderr
    lab.write("agent.conf", config.replace("#allow = KEY", "allow = " + lab.iolab("key").stdout)
              .replace("#listen = 0.0.0.0:7465", "listen = 127.0.0.1:0"))
    lab.iolab(lab.spawn(command).stdout.readline().removeprefix("iolab "))
    assert lab.one("agents")["state"] == "up"


@pytest.mark.parametrize("page, words", [("iolab", "--destroy-data"), ("iolab-agent", "--allow")])
def test_the_man_pages_are_whole(packages, page, words):
    path = packages[1] / f"usr/share/man/man1/{page}.1.gz"
    done = subprocess.run(["man", "--warnings", "-l", path], capture_output=True, text=True)
    assert words in done.stdout and not done.stderr


@pytest.mark.parametrize("line, offered", [
    ("iolab co", "compare"), ("iolab run lo", "locked-buffers"),
    ("iolab run --buffer_l", "--buffer_lock"),
    ("iolab compare --ga", "--gate"), ("iolab show --format m", "markdown"),
    ("iolab compare --metric lat_m", "lat_mean_ns lat_max_ns"),
    ("iolab-agent --allow-s", "--allow-setting")])
def test_bash_completes(packages, lab, line, offered):
    script = ('. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); '
              '_iolab "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[*]}"')
    assert lab.finish(lab.spawn(
        ["bash", "-c", script, packages[1] / "usr/share/bash-completion/completions/iolab",
         *line.split()],
        env={"PATH": f"{packages[1]}/usr/bin:/usr/bin:/bin"})).stdout.split() == offered.split()


def test_a_clone_installs_and_its_agent_builds_without_the_controllers_libraries(lab):
    lab.become_ordinary_user()
    origin, clone, hidden = lab.root / "origin", lab.root / "clone", lab.root / "hidden"
    # The tree as it is now, which may have changes that are not committed.
    shutil.copytree(SOURCE, origin, ignore=shutil.ignore_patterns(".git", "build"))
    shell("sh", "-c",
          "git init -q && git add . && git -c user.name=test -c user.email=test@localhost "
          "commit -qm all", cwd=origin)
    shell("git", "clone", f"file://{origin}", clone)
    hidden.mkdir()
    for header in ("sqlite3.h", "jansson.h"):
        (hidden / header).write_text("#error the agent must not need this\n")
    make("-C", clone, "-j2", "agent", "CFLAGS=-O0", f"CPPFLAGS=-I{hidden}")
    make("-C", clone, "-j2", "install", "CFLAGS=-O0", f"DESTDIR={lab.root}/staged here",
         "PREFIX=/opt/lab")
    shutil.rmtree(clone)
    assert os.listdir(lab.root / "staged here") == ["opt"]
    run_main_job(lab, lab.root / "staged here/opt/lab/bin")
