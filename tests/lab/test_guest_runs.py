"""`iolab run --guest` and `iolab bisect --guest`, on Debian's kernels."""
import signal

import pytest

from guests import kernel, qemu_under
from rig import TINY, is_alive, wait_for

GUEST = "--guest --accel=tcg --dir=."


@pytest.fixture
def kernels(lab):
    for series in ("6.1", "6.12"):
        (lab.root / series).symlink_to(kernel(series=series))
    return f"--kernel-dir={lab.root}"


@pytest.mark.patience(400)
def test_buffered_writes_to_xfs_are_found_slower_on_6_1_and_the_function_is_named(lab, kernels):
    run = lab.start(f"run {GUEST} {kernels} --vary boot=6.12,6.1 --mkfs=xfs --name=w --rw=write "
                    "--bs=1m --size=32m --repeat=2")
    out, err = run.communicate()
    assert run.returncode == 0 and "a direction and not a size" in err, err
    row = lab.one("effects")
    assert (row["level"], row["verdict"]) == ("6.1", "worse") and row["ratio"] < 0.5
    assert "iomap" in out.partition("Why:")[2]
    assert lab.sql("SELECT substr(kernel, 1, 4), filesystem, count(DISTINCT boot_id) FROM results "
                   "JOIN trials USING (trial_id) GROUP BY 1") == \
        [("6.1.", "xfs", 2), ("6.12", "xfs", 2)]
    assert not list(lab.dir.iterdir())


@pytest.mark.patience(300)
def test_a_warning_is_kept_with_its_trial_and_a_panic_is_a_result(lab, kernels):
    lab.write("repro", """#!/bin/sh
        [ $1 = warn ] || echo c >/proc/sysrq-trigger
        echo '<4>WARNING: CPU: 0 at fs/planted.c:7' >/dev/kmsg""").chmod(0o755)
    said = lab.iolab(f"run {GUEST} {kernels} --boot=6.12 --vary param.do=warn,crash --repeat=1 "
                     f"--carry={kernel().parents[1]}/bin/busybox -- ./repro {{do}}", code=3).stderr
    (_, warned, warning), (_, crashed, panic) = lab.sql(
        "SELECT variant, status, text FROM trials JOIN kernel_logs USING (trial_id) "
        "ORDER BY 1 DESC")
    assert (warned, crashed) == ("ok", "failed") and "fs/planted.c" in warning
    assert "sysrq triggered crash" in panic and "sysrq triggered crash" in said
    assert "planted" in said


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_nothing_is_left_after_an_interrupt_or_a_crash(lab, number):
    run = lab.start(f"run {GUEST} --boot={kernel()} {TINY}")
    qemu = wait_for(lambda: qemu_under(run), 100)
    run.send_signal(number)
    wait_for(lambda: not is_alive(qemu) and run.poll() is not None)
    assert not list(lab.dir.iterdir())


def test_a_kernel_that_lacks_an_option_is_refused_by_its_name(lab):
    image = lab.dir / "arch/x86/boot/bzImage"
    image.parent.mkdir(parents=True)
    image.write_bytes(kernel().read_bytes())
    config = next(kernel().parent.glob("config-6.12*")).read_text()
    lab.write(".config", config.replace("CONFIG_VIRTIO_BLK=", "# "))
    assert "CONFIG_VIRTIO_BLK=y" in lab.refusal(f"run {GUEST} --boot=. {TINY}")


def test_a_guest_that_kvm_gives_up_on_is_not_waited_for(lab):
    qemu = lab.root / "qemu-system-x86_64"
    qemu.write_text("#!/bin/sh\necho 'KVM internal error. Suberror: 1' >&2\nexec sleep 600\n")
    qemu.chmod(0o755)
    lab.env["PATH"] = f"{lab.root}:{lab.env['PATH']}"
    said = lab.iolab(f"run {GUEST} --boot={kernel()} {TINY} --boot-timeout=1h", code=3).stderr
    assert "Suberror: 1; give --accel tcg" in said
