"""Agents that a launcher starts for one run. tests/lab has Slurm, Open MPI and Kubernetes."""
import re
import shlex
import signal

import pytest

from rig import (HOST, TINY, descendants, is_alive, needs_root, own_address, read_proc, read_until,
                 wait_for)
from said import lines_with

SHORT = HOST.split(".")[0]
HERE = "--listen 127.0.0.1:0"


def launcher(lab, each='"$@"', count=2, then="wait"):
    """A script that starts some copies of its arguments. `each` may use $i."""
    script = lab.root / "launcher"
    script.write_text(f"#!/bin/sh\nfor i in $(seq {count}); do {each} & done\n{then}\n")
    script.chmod(0o755)
    return f"--launch {script}"


def agents_of(run):
    return [pid for pid in descendants(run.pid) if read_proc(pid, "comm") == "iolab-agent\n"]


def machines(lab):
    return sorted(lab.column("SELECT DISTINCT machine FROM trials"))


@needs_root
def test_machines_are_named_after_their_hosts(lab):
    rename = """unshare --uts sh -c 'hostname node$(($0 / 2)).example.org; exec "$@"' $i "$@" """
    lab.iolab(f"run --name=r --size=64k {launcher(lab, rename, 3)} --count 3 {HERE} --dir .")
    lab.check_whole(3)
    assert machines(lab) == ["node0", "node1", "node1-2"] and not list(lab.dir.iterdir())


def test_launched_agents_join_the_labs_of_both_kinds(lab):
    address = own_address()
    lab.agent(SHORT)
    lab.dialling_agent("board", address)
    lab.iolab(f"run {TINY} --on all {launcher(lab)} --count 2 --listen {address}")
    lab.check_whole(4)
    assert machines(lab) == sorted(["board", SHORT, f"{SHORT}-2", f"{SHORT}-3"])


@pytest.mark.parametrize("each", ['env -u IOLAB_TOKEN sh -c "$*"', '"$@"'], ids=["ssh", "srun"])
def test_a_path_is_only_text_whether_or_not_a_shell_reads_it(lab, each):
    odd = lab.dir / "it's $(touch made) %h *"
    odd.mkdir()
    lab.iolab(f"run --name=a --size=4k --keep_files=1 {launcher(lab, each, 1)} --count 1 {HERE}",
              "--dir", odd)
    assert list(odd.iterdir()) and not list(lab.root.rglob("made"))


def test_the_token_is_in_no_command_line_output_database_or_program(lab):
    each = f'printenv IOLAB_TOKEN >{lab.root}/token; echo "$@" >{lab.root}/line; "$@"'
    flags = f"{launcher(lab, each, 1)} --count 1 {HERE}"
    done = lab.iolab(f"run {flags} -- sh -c 'env >{lab.root}/environment'")
    token = (lab.root / "token").read_text().strip()
    assert len(token) == 64 and "--connect" in (lab.root / "line").read_text()
    assert token not in done.stdout + done.stderr
    assert [path.name for path in lab.root.rglob("*")
            if path.is_file() and token.encode() in path.read_bytes()] == ["token"]


def test_a_token_admits_to_one_run_only(lab):
    address = own_address()
    each = f'printenv IOLAB_TOKEN >{lab.root}/token; "$@"'
    lab.iolab(f"run {TINY} {launcher(lab, each, 1)} --count 1 --listen {address}")
    stale = launcher(lab, f'IOLAB_TOKEN=$(cat {lab.root}/token) exec "$@"', 1, "wait $!")
    said = lab.iolab(f"run {TINY} {stale} --count 1 --listen {address}", code=3).stderr
    assert "token is of another run" in said and lab.column("SELECT run_id FROM runs") == [1]


def test_a_launcher_that_fails_is_reported_in_its_own_words(lab):
    command = "echo no such partition >&2; printenv IOLAB_TOKEN; exit 7; :"
    said = lab.iolab(f"run {TINY} --count 2 {HERE} --launch", command, code=3).stderr
    assert lines_with(said, "failed with 7", "0 of 2") and "no such partition" in said
    assert not re.search("[0-9a-f]{64}", said) and not list(lab.home.glob("token*"))


def test_one_that_brings_too_few_is_reported_and_they_are_ended(lab):
    run = lab.start(f"run {TINY} {launcher(lab, then='echo only two nodes; wait')} --count 3 "
                    f"{HERE} --boot-timeout 4s")
    agents = wait_for(lambda: len(found := agents_of(run)) == 2 and found)
    said = lab.finish(run, code=3).stderr
    assert lines_with(said, "of 3 agents dialled in") and "  only two nodes" in said
    assert not any(map(is_alive, agents))


@pytest.mark.parametrize("end", [signal.SIGINT, signal.SIGKILL])
def test_no_agent_outlives_the_run_even_if_its_launcher_cannot_end_it(lab, end):
    detached = launcher(lab, 'setsid "$@"')
    run = lab.start("run --name=r --size=64k --time_based --runtime=60 --rate_iops=10 "
                    f"{detached} --count 2 {HERE}")
    wait_for(lambda: len(list(lab.dir.glob("iolab-*/r.0.0"))) == 2 or run.poll() is not None)
    assert run.poll() is None, run.stderr.read()
    agents = agents_of(run)
    run.send_signal(end)
    wait_for(lambda: not any(map(is_alive, agents)))
    assert len(agents) == 2 and not list(lab.dir.iterdir())


def test_resume_launches_again_and_takes_what_the_agents_had_kept(lab):
    run = lab.start(f"run {TINY} --repeat=150 {launcher(lab)} --count 2 {HERE}")
    wait_for(lambda: lab.count() and list(lab.root.glob("state/**/*.result")))
    agents = agents_of(run)
    run.kill()
    wait_for(lambda: not any(map(is_alive, agents)))
    lab.iolab("resume")
    lab.check_whole(300)
    assert not list(lab.root.glob("state/**/*.result"))


def test_stopping_a_crashed_run_launches_nothing(lab):
    lab.agent("box")
    launch = launcher(lab, then=f"echo >>{lab.root}/launches; wait")
    run = lab.start(f"run {TINY} --repeat=150 --on box {launch} --count 2 {HERE}")
    wait_for(lab.count)
    agents = agents_of(run)
    run.kill()
    wait_for(lambda: not any(map(is_alive, agents)))
    lab.iolab("stop")
    assert (lab.root / "launches").read_text() == "\n"
    lab.iolab("resume")
    lab.check_whole(450)


def test_a_run_that_launched_nothing_is_not_resumed_with_a_launcher(lab):
    lab.iolab(f"run {TINY}")
    assert "drop --launch" in lab.refusal("resume --more 1 --launch true")


def test_a_stored_command_is_run_only_if_this_lab_gave_it(lab):
    lab.iolab(f"run {TINY} {launcher(lab, count=1)} --count 1 {HERE}")
    lab.sql("UPDATE run SET setting = json_set(setting, '$.launcher', 'touch made;')")
    assert lines_with(lab.refusal("rerun"), "touch made", "--launch")
    assert not list(lab.root.rglob("made"))


def test_without_a_launcher_it_prints_the_command_and_waits(lab):
    run = lab.start(f"run {TINY} --count 1 {HERE}")
    words = shlex.split(read_until(run, "iolab-agent").splitlines()[-1])
    agent = lab.spawn([lab.programs / words[0], *words[1:]])
    lab.finish(run)
    lab.finish(agent)
    lab.check_whole(1)


def test_an_interrupt_while_it_waits_ends_the_launcher(lab):
    run = lab.start(f"run {TINY} --count 1 {HERE} --launch 'echo job 12 is queued; sleep 100; :'")
    read_until(run, "Waiting for 1 of 1 agent: job 12 is queued")
    waiting = descendants(run.pid)
    run.send_signal(signal.SIGINT)
    lab.finish(run, 130)
    wait_for(lambda: not any(map(is_alive, waiting)))
    assert waiting and not list(lab.home.glob("token*"))


@pytest.mark.parametrize("flags, words", [
    (f"--launch srun {HERE}", "needs --count"), ("--launch srun --count 2", "give --listen"),
    (f"--launch srun --count 2 --local 2 {HERE}", "drop one"), (HERE, "dial in"),
    (f"--launch srun --count 2 --guest {HERE}", "not for a guest"),
])
def test_flags_that_do_not_go_together_are_refused(lab, flags, words):
    assert words in lab.refusal(f"run {TINY} {flags}")
