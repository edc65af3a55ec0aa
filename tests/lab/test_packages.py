"""What the Debian packages hold. test_installing.py and test_systemd.py install them."""
import os
import re
import subprocess

import pytest

from clean_debian import PACKAGES
from rig import scratch_lab, shell

pytestmark = pytest.mark.patience(400)


@pytest.fixture(scope="module")
def packages():
    debs = sorted(PACKAGES.glob("*.deb"))
    assert debs, "run `make lab-packages`"
    with scratch_lab() as lab:
        for deb in debs:
            shell("dpkg-deb", "--extract", deb, lab.root / "root")
        yield debs, lab.root / "root"


def test_the_packages_are_clean_and_the_agents_needs_no_database(packages):
    agent, controller = packages[0]
    shell("lintian", "--fail-on=error", agent, controller)
    assert "libzmq5" in shell("dpkg-deb", "--field", agent, "Depends")
    assert not re.search("sqlite|jansson", shell("dpkg-deb", "--field", agent, "Depends"))
    assert os.access(packages[1] / "usr/lib/iolab/armel/iolab-agent", os.X_OK)


def test_the_example_configuration_asks_for_a_controller_to_allow(packages, lab):
    example = (packages[1] / "usr/share/iolab-agent/agent.conf").read_text()
    config = lab.write("agent.conf", example.replace("/var/lib/iolab-agent/files", "."))
    agent = lab.spawn([packages[1] / "usr/bin/iolab-agent", "--config", config])
    assert "--allow" in lab.finish(agent, code=2).stderr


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
