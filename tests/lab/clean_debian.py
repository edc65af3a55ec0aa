"""A copy of the minimal Debian that `make lab-packages` installs: as a chroot, or booted."""
import shlex
import shutil
import subprocess

from guests import kernel
from rig import BUILD, end, own_address, shell, wait_for

PACKAGES, RELEASED_PACKAGES = BUILD / "packages", BUILD / "released/build"
APT = "DEBIAN_FRONTEND=noninteractive apt-get -qq -y --no-install-recommends"
SLOWLY = 400  # seconds, for an installation or a boot on a busy host
SSH_PORT, FORWARDED = 7022, (7467, 7468)

# The mounts exist only in the command's own namespace, so the copy can be deleted at any time.
ENTER = """set -e
mount --bind "$0" "$0"
mount --bind -o ro "$1" "$0/srv/mirror"
mount -t proc proc "$0/proc"
mount -t sysfs -o ro sysfs "$0/sys"
ip link set lo up
exec chroot "$0" env -i HOME=/root PATH=/usr/local/bin:/usr/sbin:/usr/bin sh -ec "$2"
"""

# There is no udev, which would slow each boot, so nothing finds the card or its driver.
NETWORK = """[Unit]
Before=ssh.service
[Service]
Type=oneshot
ExecStart=modprobe -a virtio_pci virtio_net
ExecStart=ip address add 10.0.2.15/24 dev eth0
ExecStart=ip link set eth0 up
[Install]
WantedBy=multi-user.target
"""


class Machine:
    def run(self, script, user=None, code=0):
        """Runs it with `sh -e`, as root or a user. Returns its output and errors, stripped."""
        if user:
            script = (f"cd /home/{user}; exec setpriv --reuid={user} --regid={user} --clear-groups "
                      f"--reset-env sh -ec {shlex.quote(script)}")
        done = subprocess.run(self.command(script), stdin=subprocess.DEVNULL, text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=SLOWLY)
        assert code is None or done.returncode == code, f"{script}\n{done.stdout[-4000:]}"
        return done.stdout.strip()


class Chroot(Machine):
    """It has no network, starts no service, and installs from a mirror of a few packages."""

    def __init__(self, lab):
        assert (BUILD / "debian/.done").exists(), "run `make lab-packages`"
        self.path = lab.root / "debian"
        shell("cp", "-a", BUILD / "debian/root", self.path)
        self.run(f"{APT} update")

    def command(self, script):
        return ["unshare", "--mount", "--net", "--uts", "--pid", "--fork", "--kill-child",
                "sh", "-c", ENTER, self.path, BUILD / "debian/mirror", script]

    def carry(self, directory, name):
        """Copies a directory's packages to /srv/NAME."""
        (self.path / "srv" / name).mkdir()
        for package in directory.glob("*.deb"):
            shutil.copy(package, self.path / "srv" / name)


class Booted(Machine):
    """That chroot under systemd and Debian 12's kernel, emulated. Every user has the one ssh key.

    It can reach nothing. At `host`, a loopback address of its own, SSH_PORT leads to its sshd,
    and each of FORWARDED to the same port.
    """

    def __init__(self, lab, chroot):
        self.lab, self.host = lab, own_address().split(":")[0]
        self.console, self.key = lab.root / "console", lab.root / "key"
        self.options = ["-F /dev/null", f"Port={SSH_PORT}", f"IdentityFile={self.key}",
                        "IdentityAgent=none", "BatchMode=yes", "StrictHostKeyChecking=accept-new",
                        f"UserKnownHostsFile={lab.root}/known", "LogLevel=ERROR",
                        "KexAlgorithms=curve25519-sha256"]
        self.make_bootable(chroot)
        shell("mkfs.ext4", "-q", "-d", chroot.path, lab.root / "disk", "2g")
        self.boot()

    def make_bootable(self, chroot):
        release = kernel(series="6.1").name.removeprefix("vmlinuz-")
        for part in ("drivers/virtio", "drivers/net", "net/core"):
            part = f"lib/modules/{release}/kernel/{part}"
            shutil.copytree(BUILD / "amd64/guest/unpacked" / part, chroot.path / part)
        shell("ssh-keygen", "-qN", "", "-t", "ed25519", "-f", self.key)
        shutil.copyfile(f"{self.key}.pub", chroot.path / "etc/ssh/keys")
        (chroot.path / "etc/systemd/system/network.service").write_text(NETWORK)
        chroot.run(f"""depmod {release}
            chmod 644 /etc/ssh/keys
            echo AuthorizedKeysFile /etc/ssh/keys >/etc/ssh/sshd_config.d/keys.conf
            echo guest >/etc/hostname
            systemctl enable network.service
            systemctl mask getty.target timers.target e2scrub_reap.service
            sed -i /pam_motd/d /etc/pam.d/sshd
            rm /usr/sbin/policy-rc.d""")

    def boot(self):
        forwards = "".join(f",hostfwd=tcp:{self.host}:{outer}-:{inner}" for outer, inner in
                           [(SSH_PORT, 22), *zip(FORWARDED, FORWARDED)])
        # With norandmaps, qemu can use its translation of a program again for the next process.
        self.qemu = self.lab.spawn([
            "setpriv", "--pdeathsig=KILL", "qemu-system-x86_64", "-accel", "tcg", "-m", "1g",
            "-nodefaults", "-display", "none", "-no-reboot", "-serial", f"file:{self.console}",
            "-kernel", kernel(series="6.1"), "-append",
            "root=/dev/nvme0n1 rootwait rw console=ttyS0 quiet panic=-1 mitigations=off "
            "norandmaps no_timer_check cryptomgr.notests systemd.show_status=1 "
            f"systemd.default_timeout_start_sec={SLOWLY}",
            "-drive", f"file={self.lab.root}/disk,format=raw,if=none,id=disk,cache=unsafe",
            "-device", "nvme,drive=disk,serial=root", "-device", "virtio-rng-pci",
            "-netdev", f"user,id=net,restrict=on{forwards}",
            "-device", "virtio-net-pci,netdev=net,romfile="])
        wait_for(self.has_booted, SLOWLY)
        # One login for all the test's own commands, since each costs a second.
        self.login = self.lab.spawn(self.ssh("-M", "-N"))
        wait_for((self.lab.root / "login").exists, SLOWLY)

    def has_booted(self):
        said = self.console.read_text(errors="replace") if self.console.exists() else ""
        assert self.qemu.poll() is None, self.qemu.stderr.read() + said[-4000:]
        return "multi-user.target" in said

    def reboot(self):
        self.run("systemctl reboot", code=None)
        self.qemu.wait(SLOWLY)
        end(self.login)
        self.console.unlink()
        self.boot()

    def ssh(self, *flags):
        options = [word for option in self.options
                   for word in (option.split() if option[0] == "-" else ["-o", option])]
        return ["ssh", *options, "-S", self.lab.root / "login", *flags, f"root@{self.host}"]

    def command(self, script):
        return [*self.ssh(), f"sh -ec {shlex.quote(script)}"]
