"""What a report says with no scripts, and so with no browser: its opening, and its command."""
import html
import re

from planted import PLAIN, SYNCING, stall_between, sweep
from rig import HOST, MS, TINY
from said import NO_SPACE, lines_with

PLAN = """[global]
description=Does it matter?
ioengine=null
size=${AMOUNT}
runtime=2s
[first]
bs={4k,8k}
"""


def parts(lab, line=""):
    """The text under each id, in the page's order, with a line for each paragraph or row."""
    lab.iolab(f"report {line} -o page.html")
    body = re.search("<header>(.*)</main>", (lab.dir / "page.html").read_text(), re.S)[1]
    pieces = ["header", *re.split(r'<\w+ [^>]*id="(\w+)">', body)]
    return {name: html.unescape(re.sub("<h2>.*?</h2>|<[^>]*>", "", markup)).strip()
            for name, markup in zip(pieces[::2], pieces[1::2])}


def test_it_opens_with_the_question_the_workload_and_what_the_question_names(lab):
    lab.iolab("run locked-buffers --runtime=10ms --filesize=8m --repeat=5")
    lab.sql("UPDATE result SET ops = 100, bytes = 100 << 20, duration_ns = (1000 + trial_id % 3) * "
            "(SELECT iif(variant LIKE '%random%', 3e5, 1e5) * "
            "iif(variant LIKE '%locked%', 1.25, 1) FROM trials WHERE trial_id = result.trial_id)")
    page = parts(lab)
    assert list(page)[:5] == ["header", "findings", "workload", "varied", "answer"]
    assert page["header"].count("Are direct writes slower from MAP_LOCKED buffers?") == 1
    assert "writes of 1 MiB" in page["workload"] and "10ms" in page["workload"]
    assert "buffer_lock (none, map_locked): Lock the buffers." in page["varied"]
    assert re.match(r"buffer_lock=map_locked +(19\.\d|20\S*)% slower \([\d.]+-[\d.]+%\)",
                    page["answer"].splitlines()[1])


def test_the_cause_follows_the_answer(lab):
    sweep(lab, PLAIN, SYNCING)
    page = parts(lab)
    assert list(page).index("why") == list(page).index("answer") + 1
    assert "ext4_sync_file" in page["why"]


def test_a_question_about_stalls_is_answered_first_with_their_start(lab):
    lab.iolab("run mmap-stall --size=1m --bs=1m --runtime=10ms --vary map_op=fill,touch --repeat=2")
    stall_between(lab, 250 * MS, 650 * MS)
    answer = parts(lab)["answer"]
    assert lines_with(answer.splitlines()[0], "stall", "400 ms", "250 ms")
    assert "unsupported" in answer
    assert "unsupported" not in parts(lab, "--where map_flags=none")["answer"]
    assert "MAP_NOSYNC" in parts(lab, "--where map_flags=nosync+aligned_super")["answer"]
    lab.sql("DELETE FROM stall")
    assert parts(lab)["answer"].startswith("Nothing stalled")


def test_a_plans_baseline_is_obeyed_and_effects_past_the_first_are_folded(lab):
    lab.iolab("run queue-depth --size=1m --runtime=5ms --ramp_time=0 --repeat=2")
    answer = parts(lab)["answer"]
    rows = lab.json("effects")
    assert len(rows) > 8 and ("64", "128") in [(row["baseline"], row["level"]) for row in rows]
    assert sorted(re.findall(r"iodepth=(\d+), against (\d+)", answer)) == \
        sorted((row["level"], row["baseline"]) for row in rows)
    assert "against iodepth=4" in parts(lab, "--baseline 4")["answer"].lower()
    assert "IOPS" in parts(lab, "--where iodepth=1")["answer"]


def test_a_part_of_a_run_says_that_it_is_one_and_has_an_answer(lab):
    lab.iolab(f"run {TINY} --vary bs=4k,8k --repeat=3 --baseline=4k --local 2")
    assert "scope" not in parts(lab) and "totals" in parts(lab, "--totals")["scope"]
    page = parts(lab, f"--where bs=8k --where machine={HOST}")
    assert lines_with(page["scope"], "--where bs=8k", 3, 12) and "whole run" in page["repeat"]
    assert lines_with(page["answer"], "bs=8k", "IOPS") and "bs=4k" not in page["answer"]
    lab.iolab("report --where bs=8k -o mail.txt")
    assert "--where bs=8k" in (lab.dir / "mail.txt").read_text()
    lab.iolab("import", lab.write("one.csv", "lat_p99_ns\n100\n110\n"))
    assert "nothing to compare" in parts(lab)["answer"]


def test_a_warning_that_is_cut_short_is_there_in_full_too(lab, forge):
    for side in "ab":
        forge.run(f"--label build={side}", job=forge.around(1))
        forge.facts(**{f"fact{number}": side for number in range(9)})
    page = parts(lab, "all --by build")
    brief, full = page["warnings"].split("in full")
    assert "workload" not in page  # since these imports have no options
    assert "4 more" in brief and all(f"fact{number} a → b" in full for number in range(9))


def test_one_block_repeats_a_rerun_with_its_overrides_in_another_home(lab):
    def cases(*flags):
        return sorted((row["variant"], row["case_key"], row["round"])
                      for row in lab.json("show", *flags))

    lab.write("plan.fio", PLAN)
    lab.iolab("run plan.fio --runtime=400ms --repeat=2", env={"AMOUNT": "64k"})
    lab.iolab("rerun 1")
    (lab.dir / "plan.fio").unlink()
    assert "rerun" not in parts(lab, "all")["repeat"]
    [block] = re.findall("<pre>(.*?)</pre>", (lab.dir / "page.html").read_text(), re.S)
    assert html.unescape(block) in parts(lab, "2")["repeat"]
    lab.finish(lab.spawn(["sh", "-c", html.unescape(block)], env={
        "PATH": f"{lab.programs}:{lab.env['PATH']}", "IOLAB_HOME": str(lab.root / "reader")}))
    assert cases(f"--db={lab.root}/reader/results.db") == cases()


def test_it_writes_over_nothing_but_an_earlier_report(lab):
    lab.iolab(f"run {TINY}")
    for path in (lab.db, lab.write("notes.html", "<!doctype html>\n<p>mine")):
        before = path.read_bytes()
        assert lines_with(lab.refusal("report -o", path), path, "exists")
        assert path.read_bytes() == before
    assert "-o report.html" in lab.refusal("report")
    assert "no/such.html" in lab.refusal("report -o no/such.html")
    assert NO_SPACE in lab.refusal("report -o /dev/full")
    for _ in range(2):
        lab.iolab("report -o page")
