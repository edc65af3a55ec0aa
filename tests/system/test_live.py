"""The live view, in a real terminal; and what a run says when it has none."""
import re
import signal
import time

import pytest

from disks import SlowDisk
from preload import Hold
from rig import MIB, TINY, needs_root, pause_worker, read_until, wait_for
from terminal import Terminal

PACED = "--name=paced --ioengine=null --size=1g --rate=40m --time_based"
BARS = "[▁▂▃▄▅▆▇█]"


def test_it_shows_each_machines_rate_and_the_time_left(lab):
    lab.agent("alpha")
    lab.agent("beta")
    terminal = Terminal(lab, f"run {PACED} --runtime=60s --vary bs=4k,8k --repeat=2 --on all")
    screen = terminal.shows(rf"^alpha +running +(39|40)\.\d MiB/s +{BARS}{{3}}.*^beta +running")
    assert re.search(r"^0 of 8 trials +━*┄+ +about \d min \d+ s left\nround 1 of 2: bs=[48]k$",
                     screen, re.M)
    assert "\x1b[32m" in terminal.screen("-e")


def test_it_ends_with_the_answer_and_no_trace_of_itself(lab):
    hold = Hold(lab, 3)
    lab.agent("alpha", prefix=hold.prefix)
    lab.agent("beta")
    terminal = Terminal(lab, f"run {TINY} --rate=1m --vary bs=4k,8k --repeat=2 --on all")
    terminal.shows(rf"^[45] of 8 trials +━+┄*.*^alpha [^\n]*{BARS}")
    hold.release()
    terminal.shows("^exit 0")
    said = terminal.screen("-J", "-S", "-")
    assert not re.search(f"{BARS}|━|┄|s left", said)
    # The run is complete, so `resume` only says how it ended. The terminal wraps that.
    answer = lab.iolab("resume").stdout.strip().splitlines()[-1]
    assert " ".join(answer.split()) in " ".join(said.split())
    assert re.search(r"iolab \w+ 1\b", said)


def test_tables_fit_the_terminal(lab):
    lab.iolab(f"run {TINY} --vary bs=4k,8k --repeat=2 --local 2")
    lab.sql("DELETE FROM stall")
    lab.sql("UPDATE result SET duration_ns = 5000 + 30 * trial_id")  # for the widest figures
    terminal = Terminal(lab, "show")
    terminal.shows("^exit 0")
    rows = re.findall(r"^[48]k .*", terminal.screen("-J", "-S", "-"), re.M)
    assert rows and max(map(len, rows)) <= 80


def test_a_stall_shows_while_it_lasts_and_is_counted_afterwards(lab):
    terminal = Terminal(lab, f"run {TINY} --time_based --runtime=60s")
    terminal.shows(BARS)
    pause_worker(terminal, lambda: terminal.shows(rf"STALLED +for \d+\.\d+ s +{BARS}+▁▁ "), after=0)
    terminal.shows(r"running.* \d+ stalls?$")


def test_a_lost_machine_says_so(lab):
    agents = [lab.agent("alpha"), lab.agent("beta")]
    terminal = Terminal(lab, f"run {PACED} --runtime=60s --on all")
    terminal.shows("^beta +running")
    agents[1].kill()
    terminal.shows("^alpha +running.*^beta +lost.*^beta: ")


def test_machines_at_their_own_pace_each_show_their_case(lab):
    lab.agent("alpha")
    lab.agent("beta", prefix=["prlimit", "--nofile=64"])
    terminal = Terminal(lab, "run --name=a --size=400k --rate_iops=10 --time_based --runtime=60s "
                        "--vary nrfiles=100,1 --schedule=independent --repeat=1 --on all")
    terminal.shows("^alpha +running[^\n]*\n  nrfiles=100\nbeta +running[^\n]*\n  nrfiles=1$")


@needs_root
def test_writing_files_has_progress(lab):
    disk = SlowDisk(lab, 4 * MIB, 256 * MIB)
    # It holds back only what is written through, and not what waits in the page cache.
    terminal = Terminal(lab, f"run --name=r --size=200m --dir {disk.mount('-o', 'sync')}")
    terminal.shows(r"writing +[1-9]\d?% +━+┄+ +of 200 MiB of files")


def test_it_survives_resizing(lab):
    terminal = Terminal(lab, f"run {PACED} --runtime=60s --local 3", columns=120, rows=30)
    terminal.shows(BARS * 2)
    for columns, rows in ((40, 30), (100, 12), (24, 20), (80, 24)):
        terminal.do("resize-window", "-x", columns, "-y", rows)
        # Once it has drawn at this size, no line is wrapped and none is left from before.
        wait_for(lambda: [len(line.rstrip()) < columns for line in terminal.screen("-J").split("\n")
                          if re.search("running|of 3 trials", line)] == [True] * 4)
    terminal.do("resize-window", "-x", 2, "-y", 1)
    wait_for(lambda: terminal.screen() == "…")
    terminal.do("resize-window", "-x", 80, "-y", 24)
    terminal.shows(f"of 3 trials(.*running.*{BARS}){{3}}")


def test_it_gives_the_screen_back_when_suspended_and_keeps_off_it_in_the_background(lab):
    terminal = Terminal(lab, f"run {PACED} --runtime=60s", prefix=[
        "bash", "-mc", '"$@"; echo suspended; read; bg; read; fg; true', "-"])
    terminal.shows(BARS)
    terminal.do("send-keys", "C-z")
    assert re.search(r"\b1 trial\b", terminal.shows("suspended"))
    terminal.do("send-keys", "Enter")
    terminal.shows("suspended.*^0 of 1 trials done")
    terminal.do("send-keys", "Enter")
    terminal.shows(f"running.*{BARS}")


def test_a_fleet_too_big_for_the_screen_is_summed_up(lab):
    terminal = Terminal(lab, f"run {TINY} --rate=1m --time_based --runtime=60s --local 30", rows=14)
    screen = terminal.shows(r"^all 30 +running +(29|30)\.\d MiB/s.*^and 22 more: 22 running")
    assert "Run 1" in screen and len(re.findall("running  |STALLED  ", screen)) == 9


@pytest.mark.parametrize("setting, absent",
                         [("NO_COLOR=1", "\x1b"), ("LC_ALL=en_US.ISO-8859-1", "[^\0-\x7f]")])
def test_it_does_without_colour_or_unicode_when_told(lab, setting, absent):
    terminal = Terminal(lab, f"run {PACED} --runtime=60s", prefix=["env", setting])
    assert not re.search(absent, terminal.shows("MiB/s", "-e"))


def test_piped_it_prints_a_plain_line_every_ten_seconds(lab):
    began = time.monotonic()
    run = lab.start(f"run {PACED} --runtime=50s")
    said = read_until(run, r"^0 of 1 trials done, about \d+ s left, \S+ .iB/s")
    time.sleep(1)
    run.send_signal(signal.SIGINT)
    said += lab.finish(run, code=130).stderr
    assert not re.search("[\x1b\r]", said)
    assert said.count("trials done") <= 1 + (time.monotonic() - began) // 10


def test_piped_it_ends_with_a_plain_answer(lab):
    done = lab.iolab(f"run {PACED} --runtime=200ms")
    assert not re.search("[\x1b\r]", done.stderr + done.stdout)
    figure, unit = re.search(r"([\d.]+) (.)iB/s", done.stdout).groups()
    assert float(figure) * 1024 ** " KM".index(unit) == \
        pytest.approx(lab.value("SELECT bytes_per_s FROM results"), rel=0.006)
    assert re.search(r"iolab \w+ 1\b", done.stdout + done.stderr)
