"""Each way of installing, followed as a stranger would, on a Debian that has nothing else."""
import json
import os
import re
import shutil

import pytest

from clean_debian import APT, PACKAGES, Chroot
from rig import SOURCE, needs_root, shell

pytestmark = [needs_root, pytest.mark.patience(900)]


@pytest.fixture
def debian(lab):
    chroot = Chroot(lab)
    chroot.run("useradd -m ann")
    return chroot


def run_main_job(debian):
    """A disk is far slower than no I/O at all, on any host."""
    said = debian.run("iolab run --name=log --rw=write --size=1m --fsync=1 --repeat=6 "
                      "--vary ioengine=null,psync --metric bytes_per_s", "ann")
    assert re.search(r"ioengine=psync .* slower", said), said
    assert [run["status"] for run in json.loads(debian.run("iolab runs --format=json", "ann"))] == \
        ["complete"]
    page = debian.run("iolab report -o report.html; cat report.html", "ann")
    assert "ioengine=psync" in page and "Chart.js" in page


def test_the_packages_bring_what_they_need_run_the_main_job_and_purge(debian):
    debian.carry(PACKAGES, "new")
    assert "libzmq5" in debian.run("dpkg -i /srv/new/*.deb", code=1)
    debian.run(f"{APT} install --fix-broken")
    run_main_job(debian)
    assert debian.run("systemctl is-enabled iolab-agent", code=1) == "disabled"
    assert "#allow = KEY" in debian.run("id iolab-agent; cat /etc/iolab/agent.conf")
    debian.run("dpkg --purge iolab iolab-agent")
    assert not debian.run("find /etc /usr /var -name '*iolab*'")


def test_a_clone_names_what_it_lacks_and_then_installs_and_runs_the_main_job(debian):
    origin = debian.path / "srv/iolab"
    # The tree as it is now, which may have changes that are not committed.
    shutil.copytree(SOURCE, origin, ignore=shutil.ignore_patterns(".git", "build"))
    shell("sh", "-c",
          "git init -q && git add . && git -c user.name=test -c user.email=test@localhost "
          "commit -qm all", cwd=origin)
    debian.run(f"{APT} install git make; chown -R ann /srv/iolab")
    debian.run("git clone file:///srv/iolab", "ann")

    def follow_advice(goal):
        said = debian.run(f"make -C iolab {goal}", "ann", code=2)
        assert (advice := re.search("sudo apt-get( install .*)", said)), said
        debian.run(APT + advice[1])

    follow_advice("agent")
    debian.run("make -C iolab -j2 agent CFLAGS=-O0", "ann")
    assert not (debian.path / "usr/include/sqlite3.h").exists()
    follow_advice("install")
    debian.run("make -C iolab -j2 install CFLAGS=-O0 DESTDIR=\"$HOME/staged here\" PREFIX=/opt/lab",
               "ann")
    assert os.listdir(debian.path / "home/ann/staged here") == ["opt"]
    debian.run("make -C /home/ann/iolab install; rm -r /home/ann/* /srv/iolab")
    run_main_job(debian)
    debian.run("""systemd-sysusers
        install -D -m 644 /usr/local/share/doc/iolab-agent/agent.conf /etc/iolab/agent.conf
        id iolab-agent
        systemctl enable iolab-agent""")
    assert not debian.run("systemd-analyze verify --man=no iolab-agent.service")
