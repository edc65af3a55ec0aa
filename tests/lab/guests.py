"""Machines of other architectures, under qemu. Their only way out is one port on loopback."""
import shlex
import shutil
import subprocess

from rig import BUILD, GIB, closed_port, shell, wait_for

# Debian's name: what uname says, the machine, the suffix of its devices, and its console.
MACHINES = {
    "arm64": ("aarch64", "qemu-system-aarch64 -M virt -cpu cortex-a53", "device", "ttyAMA0"),
    "armhf": ("armv7l", "qemu-system-arm -M virt -cpu cortex-a15", "device", "ttyAMA0"),
    "s390x": ("s390x", "qemu-system-s390x -M s390-ccw-virtio", "ccw", "ttysclp0"),
}
DISK_BYTES = 6 * GIB


class Guest:
    def __init__(self, lab, arch):
        self.lab, self.name, self.port = lab, arch, closed_port()
        self.folder = lab.root / arch
        self.folder.mkdir()
        self.bare, self.console = self.folder / "bare", self.folder / "console"
        self.uname, machine, bus, console = MACHINES[arch]
        drives = []
        for name in ("files", "bare"):
            with open(self.folder / name, "wb") as image:
                image.truncate(DISK_BYTES)
            drives += ["-drive", f"if=none,id={name},format=raw,cache=unsafe,file={image.name}",
                       "-device", f"virtio-blk-{bus},drive={name},serial={name}"]
        shell("mkfs.ext4", "-q", "-O", "^has_journal", "-T", "largefile4", self.folder / "files")
        self.console.touch()
        self.process = lab.spawn([
            *machine.split(), "-m", "512", "-nodefaults", "-display", "none", "-no-reboot",
            "-serial", f"file:{self.console}", "-kernel", BUILD / arch / "guest/kernel",
            "-initrd", self.make_initrd(), "-append", f"console={console} quiet panic=-1", *drives,
            "-netdev", f"user,id=net,restrict=on,hostfwd=tcp:127.0.0.1:{self.port}-:7465",
            "-device", f"virtio-net-{bus},netdev=net", "-device", f"virtio-rng-{bus}"])

    def make_initrd(self):
        shutil.copy(BUILD / self.name / "iolab-agent", self.folder / "agent")
        (self.folder / "agent.conf").write_text("allow = " + self.lab.iolab("key").stdout)
        more = subprocess.run(["cpio", "-o", "-H", "newc"], input=b"agent\nagent.conf\n",
                              cwd=self.folder, capture_output=True, check=True).stdout
        initrd = self.folder / "initrd"
        initrd.write_bytes((BUILD / self.name / "guest/initrd").read_bytes() + more)
        return initrd

    def announcement(self):
        said = self.console.read_text(errors="replace")
        assert self.process.poll() is None, said + self.process.stderr.read()
        line = said.partition("iolab agents add ")[2]
        return "\n" in line and shlex.split(line.partition("\n")[0])

    def register(self):
        key = wait_for(self.announcement, 120)[-1]
        self.lab.iolab("agents add", self.name, f"127.0.0.1:{self.port}", key, "--tag=guest")
