"""Settings as factors, as far as that changes nothing of this machine's: knobs, and the queue and
filesystem of a test's own loop device. tests/lab has the rest, in a guest."""
import os
import signal
from pathlib import Path

import pytest

from disks import Disk
from knobs import Knob
from rig import MIB, TINY, descendants, needs_root, read_proc, shell, trial_worker, wait_for

LONG = "--name=long --ioengine=null --size=1m --time_based --runtime=600"
OTHER_BOOT = b"00000000-0000-4000-8000-000000000000"


def test_a_knob_is_swept_in_blocks_and_put_back(lab):
    knob = Knob(lab)
    lab.iolab(f"run --vary {knob.option}=a,b --repeat=8 {knob.grant} "
              f"'--capture.n=(\\d+)' -- sh -c 'tr ab 13 <{knob.file}'")
    assert knob.value() == "old" and len(knob.changes()) <= 8 + 1
    assert lab.sql("SELECT DISTINCT variant, value FROM trials JOIN captures USING (trial_id) "
                   "ORDER BY 1") == [(f"{knob.option}=a", 1), (f"{knob.option}=b", 3)]
    order = lab.column("SELECT variant FROM trials ORDER BY trial_id")
    assert order[0::2] == order[1::2]
    row = lab.one("compare --metric capture.n")
    assert (row["factor"], row["ratio"], row["n"]) == (knob.option, pytest.approx(3), 4)
    assert lab.one("effects --metric capture.n")["verdict"] == "worse"
    assert lab.value("SELECT count(DISTINCT case_key) FROM results") == 2


def test_a_dry_run_lists_what_would_change_and_changes_nothing(lab):
    knob = Knob(lab)
    said = lab.iolab(f"run {TINY} --vary {knob.option}=a,b {knob.grant} --dry-run").stderr
    assert f"would set {knob.option} to a and b, and then back to old" in said
    assert not knob.changes()


def test_a_value_that_does_not_take_is_never_measured(lab):
    knob = Knob(lab, 'echo "$1" | sed s/7/8/')
    lab.iolab(f"run {TINY} --vary {knob.option}=4,7 --repeat=1 {knob.grant}", code=3)
    assert lab.column("SELECT variant FROM results") == [f"{knob.option}=4"]
    assert "it reads 8" in lab.value("SELECT error FROM trials WHERE status = 'refused'")
    assert knob.value() == "old"


def test_a_value_that_changes_under_a_trial_is_not_kept(lab):
    knob = Knob(lab)
    lab.iolab(f"run --{knob.option}=a {knob.grant} -- sh -c 'echo b >{knob.file}'", code=3)
    assert "was changed from a" in lab.value("SELECT error FROM trials")
    assert knob.value() == "old" and not lab.sql("SELECT * FROM results")


@pytest.mark.parametrize("option, advice", [
    ("sysctl.vm.swappiness=1", "--allow-setting sysctl.vm.swappiness"),
    ("mm.transparent_hugepage.enabled=never", "--allow-setting"),
    ("cgroup.memory.max=1g", "--allow-setting"),
    ("knob.mine=1", "--knob mine=PROGRAM")])
def test_nothing_is_settable_by_default(lab, option, advice):
    said = lab.iolab(f"run {TINY} --{option} --allow-setting 'queue.*' --dry-run", code=3).stderr
    assert "refused" in said and advice in said


@pytest.mark.parametrize("name", ["sysctl.vm/../../../etc/x", "sysctl.vm..x", "mm./etc/passwd",
                                  "queue.../dev", "sysctl.", "sysctl.vm.//.//.x"])
def test_a_name_cannot_climb_out_of_its_tree(lab, name):
    assert "single dots or slashes" in lab.refusal(f"plan {TINY} --{name}=1")


def test_a_size_is_spelt_one_way_but_only_where_the_kernel_counts_bytes(lab):
    [row] = lab.json(f"plan {TINY} --cgroup.memory.max=65536k --sysctl.vm.dirty_bytes=1048576 "
                     "'--cgroup.io.max=wbps=10M riops=5' --mkfs=XFS --mount=noatime,discard")
    assert {"cgroup.memory.max": "64m", "sysctl.vm.dirty_bytes": "1m", "mkfs": "xfs",
            "cgroup.io.max": "wbps=10m+riops=5", "mount": "noatime+discard"}.items() <= \
        row["params"].items()


def test_a_lab_agent_grants_for_itself(lab):
    knob = Knob(lab)
    lab.agent("one", knob.grant, "--allow-setting=queue.*")
    assert lab.one("agents")["settings"] == ["queue.*", knob.option]
    assert "owner" in lab.refusal(f"run {TINY} --on one --allow-setting '*'")


def running_with(lab, knob, flags):
    run = lab.start(f"run {LONG} --{knob.option}=new {flags}")
    wait_for(lambda: knob.value() == "new")
    return run


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_local_agent_puts_it_back_whatever_becomes_of_its_controller(lab, number):
    knob = Knob(lab)
    running_with(lab, knob, knob.grant).send_signal(number)
    wait_for(lambda: knob.value() == "old")


def test_a_controller_puts_it_back_for_a_local_agent_that_was_killed(lab):
    knob = Knob(lab)
    run = running_with(lab, knob, knob.grant)
    wait_for(lambda: trial_worker(run.pid))
    os.kill(next(pid for pid in descendants(run.pid) if read_proc(pid, "comm") == "iolab-agent\n"),
            signal.SIGKILL)
    lab.finish(run, code=3)
    assert knob.value() == "old"


def test_it_is_put_back_when_the_lease_ends(lab):
    knob = Knob(lab)
    lab.agent("one", knob.grant, "--lease=2s")
    run = lab.start(f"run {TINY} --{knob.option}=new --on one --time_based --runtime=100ms "
                    "--repeat=1000")
    wait_for(lambda: knob.value() == "new")
    run.kill()
    wait_for(lambda: knob.value() == "old")


def test_a_killed_agent_puts_it_back_when_it_starts_again(lab):
    knob = Knob(lab)
    agent = lab.agent("one", knob.grant)
    run = running_with(lab, knob, "--on one")
    agent.kill()
    lab.finish(run, code=3)
    assert knob.value() == "new"
    agent.start()
    wait_for(lambda: knob.value() == "old")


def test_after_a_reboot_no_stale_value_is_forced(lab):
    knob = Knob(lab)
    agent = lab.agent("one", knob.grant)
    run = running_with(lab, knob, "--on one")
    agent.kill()
    lab.finish(run, code=3)
    journal, boot = agent.state / "settings-journal", read_proc("sys", "kernel/random/boot_id")
    journal.write_bytes(journal.read_bytes().replace(boot.strip().encode(), OTHER_BOOT))
    knob.file.write_text("mine\n")
    agent.start()
    assert "rebooted" in wait_for(lambda: lab.one("agents")["unrestored"])[0]
    assert knob.value() == "mine"


def test_what_cannot_be_put_back_is_said_until_it_has_been(lab):
    knob = Knob(lab, '[ "$1" != old ] || exit 9; echo "$1"')
    lab.agent("one", knob.grant)
    said = lab.iolab(f"run {TINY} --{knob.option}=new --on one", code=3).stderr
    assert f"one: NOT PUT BACK: {knob.option} was old, and is now new" in said
    assert "NOT PUT BACK" in lab.iolab("agents").stderr
    knob.behave('echo "$1"')
    lab.iolab(f"run {TINY} --on one")
    assert knob.value() == "old" and lab.one("agents")["unrestored"] == []


def test_agents_of_one_host_never_fight_and_can_take_turns(lab):
    knob = Knob(lab)
    lab.iolab(f"run --local 2 --schedule=serial --vary {knob.option}=a,b --repeat=2 {knob.grant} "
              f"'--capture.n=(\\d+)' -- sh -c 'tr ab 13 <{knob.file}'")
    assert lab.sql("SELECT variant, value, count(*) FROM trials JOIN captures USING (trial_id) "
                   "GROUP BY 1, 2") == [(f"{knob.option}=a", 1, 4), (f"{knob.option}=b", 3, 4)]
    first = running_with(lab, knob, knob.grant)
    said = lab.iolab(f"run {TINY} --{knob.option}=rival {knob.grant}", code=3).stderr
    assert "another agent of this host" in said and "rival" not in knob.changes()
    first.terminate()
    lab.finish(first, code=130)
    assert knob.value() == "old"


@needs_root
def test_the_queue_of_the_jobs_own_disk_is_swept_and_is_a_true_fact_of_each_trial(lab):
    disk = Disk(lab)
    file = Path(f"/sys/block/{disk.name}/queue/read_ahead_kb")
    before = file.read_text()
    run = f"run --device {disk.path} --target={disk.path} --size=1m --allow-setting 'queue.*'"
    done = lab.iolab(f"{run} --vary queue.read_ahead_kb=0,1024 --repeat=3")
    assert file.read_text() == before and "also differ" not in done.stderr
    assert lab.sql("SELECT DISTINCT variant, value FROM trials JOIN facts USING (facts_id) WHERE "
                   "name LIKE '%read_ahead%' AND value IS NOT NULL AND target = ? "
                   "ORDER BY 1", disk.path) == \
        [("queue.read_ahead_kb=0", "0"), ("queue.read_ahead_kb=1024", "1024")]
    assert lab.one("compare")["ci_low"] is not None
    lab.iolab(f"{run} --queue.read_ahead_kb=5", code=3)
    assert "it reads 4" in lab.value("SELECT error FROM trials WHERE run_id = 2")
    lab.iolab(f"{run} --queue.scheduler=none_such", code=3)
    assert lab.value("SELECT status FROM trials WHERE run_id = 3") == "unsupported"
    assert file.read_text() == before


@needs_root
def test_mkfs_needs_every_grant_and_leaves_nothing_mounted(lab):
    disk = Disk(lab, 64 * MIB)
    run = (f"run --target={disk.path} --rw=write --size=1m --mkfs=ext4 "
           "--vary mount=defaults,data=journal")
    grants = [f"--device={disk.path}", "--allow-setting=mkfs", "--destroy-data"]
    for lacking in grants:
        lab.iolab(run, *(grant for grant in grants if grant != lacking), code=3)
    assert disk.counters()["writes"] == 0
    lab.iolab(run, "--repeat=2", *grants)
    assert lab.column("SELECT DISTINCT filesystem FROM results") == ["ext4"]
    assert [("data=journal" in options) == variant.endswith("journal")
            for variant, options in lab.sql(
        "SELECT variant, value FROM trials JOIN facts USING (facts_id) WHERE trials.run_id = 4 AND "
        "name = 'mount_options' AND target = ?", disk.path)] == [True] * 4
    assert disk.path + " " not in shell("cat", "/proc/mounts")
    shell("mkdir", lab.root / "mine")
    shell("mount", disk.path, lab.root / "mine")
    lab.cleanup.callback(shell, "umount", lab.root / "mine")
    assert "is in use" in lab.iolab(run, *grants, code=3).stderr
