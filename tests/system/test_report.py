"""The report, in a real browser, against the database."""
import math
import re

import pytest

from page import figure
from planted import FAULTING, PLAIN, SYNCING, resample, stall, stall_between, sweep
from preload import THINKING, Hold
from reports import entry, typical
from rig import MIB, MS, SECOND, TINY
from said import lines_with

HOSTILE = "</script><img src=x onerror=alert(1)>"
SWEEP = "--name=r --rw=randread --size=4m --vary bs=4k,16k,64k --repeat=4"


def near(value):
    """The page keeps seven figures."""
    return pytest.approx(value, rel=1e-6)


def shown(value):
    """A table has three."""
    return pytest.approx(value, rel=0.0051)


def check_ratios(table, rows):
    """Against those of compare. A widened interval holds 1."""
    assert len(table) == len(rows) > 0
    for cells, row in zip(table, rows):
        ends = [float(end) for end in cells["95% interval"].rstrip("*").split("–")]
        before, after, ratio = (figure(cells[title]) for title in ("4k", "value", "ratio"))
        assert [before, after] == shown([row["baseline_value"], row["value"]])
        assert ratio == pytest.approx(row["ratio"], rel=0.0051, abs=0.0051)
        assert cells["verdict"] == row["verdict"]
        if cells["95% interval"].endswith("*"):
            assert ends[0] <= 1 <= ends[1] and row["verdict"] == "inconclusive"
        else:
            assert ends == pytest.approx([row["ci_low"], row["ci_high"]], rel=0.0051, abs=0.0051)


def percentile(buckets, percent):
    """The bucket that holds it, by nearest rank."""
    rank = math.ceil(sum(count for _, _, count in buckets) * percent / 100)
    for low, high, count in buckets:
        if (rank := rank - count) <= 0:
            return low, high


def test_its_charts_and_tables_hold_the_databases_numbers(lab, browser, report):
    lab.iolab(f"run {SWEEP} --local 2")
    report()
    for metric, words in (("lat_p99_ns", "p99 latency"), ("bytes_per_s", "Throughput")):
        browser.choose("Metric", words)
        assert {tuple(point["trial"]): point["x"] for point in browser.points("trials", "trials")
                } == near({row[:3]: row[3] for row in lab.sql(
                    f"SELECT machine, variant, round, {metric} FROM results")})
        check_ratios(browser.rows("#ratios"), lab.json(f"compare --metric {metric}"))

    machine = lab.value("SELECT min(machine) FROM results")
    assert [figure(row[machine]) for row in browser.rows("#side-by-side")[1:]] == \
        shown([row["value"] for row in lab.json("compare") if row["machine"] == machine])
    bars = browser.each("#side-by-side .figure", "[one.innerText, one.lastChild.offsetWidth]")
    scale = max(width for _, width in bars) / max(figure(words) for words, _ in bars)
    assert [width for _, width in bars] == \
        pytest.approx([figure(words) * scale for words, _ in bars], abs=3)
    of_size = "FROM results WHERE machine = ? AND variant = ?"
    assert [(point["x"], point["y"]) for point in browser.points("curves", f"r on {machine}")] == [
        (size << 10,
         near(typical(lab.column(f"SELECT bytes_per_s {of_size}", machine, f"bs={size}k"))))
        for size in (4, 16, 64)]

    assert {chart["yScale"] for chart in browser.charts("latency")} == {"logarithmic"}
    buckets = lab.sql("SELECT low_ns, high_ns, count FROM histograms WHERE trial_id IN "
                      f"(SELECT trial_id {of_size}) ORDER BY low_ns", machine, "bs=4k")
    *drawn, longest = [point["y"] for point in browser.points("latency", f"bs=4k on {machine}")]
    for value, percent in zip(drawn, (50, 75, 90, 99, 99.9, 99.99), strict=True):
        low, high = percentile(buckets, percent)
        assert low <= value <= high * 1.008
    assert longest == lab.value(f"SELECT max(lat_max_ns) {of_size}", machine, "bs=4k")
    browser.click("#latency summary")
    assert figure(browser.rows("#latency")[0]["max"]) == shown(longest)
    assert f"iolab run {SWEEP}" in browser.text("#runs") and "bs=16k" in browser.text("#phases")


def test_a_sweep_of_load_has_latency_against_iops_and_its_knee(lab, browser, report):
    lab.iolab(f"run {TINY} --vary numjobs=4,1,2 --repeat=1")
    report()
    assert [(point["x"], point["y"]) for point in browser.charts("curves")[-1]["sets"][0]["points"]
            ] == [(near(iops), near(p99)) for iops, p99 in lab.sql(
                "SELECT iops, lat_p99_ns FROM results ORDER BY variant")]
    assert "at numjobs=" in browser.text("#findings")


def test_a_stall_is_shaded_over_the_samples_and_the_writeback_counters(lab, browser, report):
    lab.iolab("run mmap-stall --size=8m --bs=8m --runtime=800ms --repeat=1")
    stall_between(lab, 200 * MS, 600 * MS)
    report()
    rates, counters = browser.charts("time")
    assert [(point["x"], point["y"]) for point in rates["sets"][0]["points"][1:]] == [
        (pytest.approx(end, abs=1e-4), near(rate)) for end, rate in lab.sql(
            "SELECT (start_ns + duration_ns) / 1e9, bytes * 1e9 / duration_ns FROM samples "
            "ORDER BY 1")]
    stalls = lab.sql("SELECT start_ns, start_ns + duration_ns FROM stalls ORDER BY 1")
    assert stalls and rates["shaded"] == counters["shaded"] == \
        [near([start / SECOND, end / SECOND]) for start, end in stalls]
    assert [point["y"] for point in browser.points("time", "dirty")[1:]] == \
        lab.column("SELECT value FROM counter_samples WHERE name = 'dirty_bytes' ORDER BY start_ns")
    both = browser.read_timeline(0.4, chart=1)
    assert "mmap-stall writes: " in both and "dirty: " in both
    assert browser.each("section:not([hidden])", "one.id")[:2] == ["findings", "time"]
    assert "map_op=fill" in browser.text("#options")
    assert "1 unsupported" in browser.text("#side-by-side")
    assert "MAP_NOSYNC" in browser.text("#troubles")


def test_a_long_trial_is_thinned_and_keeps_its_bytes_and_its_stall(lab, browser, report):
    lab.iolab(f"run {TINY} --sample_interval=1ms")
    amounts = [0 if 1001 <= place < 1003 else (1 + place % 97) * 4096 for place in range(6000)]
    resample(lab, MS, amounts)
    stall_between(lab, 1001 * MS, 1003 * MS)
    report()
    points = browser.points("time", "tiny reads")
    assert len(points) <= 1203 and (1.003, 0) in [(point["x"], point["y"]) for point in points]
    assert sum((b["x"] - a["x"]) * b["y"] for a, b in zip(points, points[1:])) == \
        pytest.approx(sum(amounts), rel=0.001)
    assert "stall of 2.00 ms" in browser.read_timeline(1.002)


def test_a_run_in_which_every_trial_failed_shows_why_and_its_samples(lab, browser, report):
    lab.iolab(f"run {TINY} {THINKING} --trial_timeout=1s", prefix=Hold(lab).prefix, code=3)
    report()
    assert "failed" in browser.text("#findings") and "trial_timeout" in browser.text("#troubles")
    assert "failed" in browser.text("#time figcaption") and browser.points("time", "tiny reads")


def test_a_trend_is_a_band_with_a_sloping_level(forge, browser, report):
    for run in range(12):
        forge.run(a=forge.around(0.97**run, 1, 0.002))
    report("last")
    levels = [point["y"] for point in browser.points("history", "levels")]
    assert browser.charts("history")[0]["shaded"] == [[0, 11]]
    assert [level / levels[0] for level in levels] == \
        pytest.approx([0.97**run for run in range(12)], rel=0.01)


def test_history_has_each_run_and_its_change_point(lab, forge, browser, report):
    for run in range(12):
        forge.run(f"--label build={'new' if run >= 7 else 'old'}",
                  a=forge.around(0.7 if run >= 7 else 1, 1))
    report("last")
    assert [point["y"] for point in browser.points("history", "runs")] == \
        near(lab.column("SELECT bytes_per_s FROM results ORDER BY run_id"))
    assert browser.charts("history")[0]["shaded"] == [[6.5, 6.5]]
    assert lab.one("history")["changed"] in browser.text("#history")
    report("all --by build")
    assert lines_with(browser.text("#findings"), "build", "new")
    [row] = browser.rows("#ratios")
    assert [figure(row["ratio"]), figure(row["new"]) / figure(row["old"])] == \
        pytest.approx([0.7, 0.7], abs=0.02)


def test_machines_architectures_and_their_facts_stand_side_by_side(lab, browser, report):
    for name in ("a", "b"):
        lab.agent(name)
    lab.agent("old", prefix=["setarch", "linux32", "--uname-2.6"])
    lab.iolab(f"run {TINY} --on all --repeat=1")
    report()
    arches = lab.column("SELECT DISTINCT arch FROM results")
    assert len(arches) == 2 and "2 machines" in browser.text("#side-by-side")
    assert all(arch in browser.text("#side-by-side thead") for arch in arches)
    assert {row["on"]: row["value"][:4] == "2.6." for row in browser.rows("#facts")
            if row["fact"] == "kernel"} == {"a, b": False, "old": True}
    assert [figure(browser.rows("#side-by-side")[0][arch]) for arch in arches] == shown([
        typical(lab.column("SELECT bytes_per_s FROM results WHERE arch = ?", arch))
        for arch in arches])
    assert "page_size" not in browser.text("#facts table")


def test_a_fact_of_one_target_is_not_shared(lab, browser, report):
    (lab.root / "a").mkdir(), (lab.root / "b").mkdir()
    lab.iolab(f"run --name=r --size=64k --dir a={lab.root}/a --dir b={lab.root}/b "
              "--vary target=a,b --repeat=1")
    lab.sql("INSERT INTO fact SELECT id, 'a', 'only_on_a', 'yes' FROM boot")
    report()
    [row] = [row for row in browser.rows("#facts") if row["fact"] == "only_on_a"]
    assert row["on"].endswith(":a")
    browser.click("#facts summary")
    shared = [row["fact"] for row in browser.rows("#facts details")]
    assert "page_size" in shared and "only_on_a" not in shared
    assert "--dir a=PATH --dir b=PATH" in browser.text("#repeat")


def test_peoples_text_shows_as_text(lab, browser, report):
    plan = lab.write("<b>&amp;{{data}}<!--.fio",
                     f"[j]\ndescription={HOSTILE} <!--<script>\nioengine=null\nsize=64k")
    lab.iolab("run", plan, "--label", f"note={HOSTILE}", "--label=__proto__=x")
    lab.iolab("run --ioengine=null --size=64k", f"--name={HOSTILE}", "--label", f"note={HOSTILE}",
              "--label", 'sum==1+1, "or" 2')
    for run, where, words in (("1", "header", plan.stem), ("2", "#findings", HOSTILE),
                              ("all", "#repeat", f"description={HOSTILE}")):
        report(run)
        assert f"note={HOSTILE}" in browser.text("header") and words in browser.text(where)
        assert browser.value("[document.images.length, document.scripts.length]") == [0, 3]
    assert [(row["job"], row["__proto__"], row["sum"]) for row in browser.download_trials()[0]] == \
        [("j", "x", ""), (HOSTILE, "", '\'=1+1, "or" 2')]


def test_it_follows_the_screen_the_theme_and_the_printer(lab, browser, report):
    lab.iolab("run locked-buffers --runtime=10ms --filesize=8m --repeat=1 --local 2")
    report(width=360)
    assert not browser.overflows()
    light = browser.charts("latency")[0]["sets"]
    report(scheme="dark")
    assert browser.value("getComputedStyle(document.body).backgroundColor") == "rgb(20, 23, 27)"
    assert browser.charts("latency")[0]["sets"][0]["colour"] != light[0]["colour"]
    browser.value("dispatchEvent(new Event('beforeprint'))")
    assert browser.charts("latency")[0]["sets"] == light


@pytest.mark.parametrize("ratio", [9, 900])
def test_the_ends_of_a_scale_fit_a_phone(lab, browser, report, ratio):
    lab.write("two.csv", f"build,iops\nold,10\nnew,{10 * ratio}\n")
    lab.iolab("import two.csv")
    report(width=360)
    assert not browser.overflows()


def test_a_hundred_machines_fit_and_each_can_be_reached(lab, forge, browser, report):
    for _ in range(3):
        lab.iolab("import", *(
            forge.file([entry(job, forge.around(size, 1)[0], {"bs": f"{size}k"}, f"m{machine}")
                        for machine in range(100) for job in "ab"])
            for size in (4, 8, 16, 32) for _ in range(8)))
    assert report().stat().st_size < 2 * MIB
    assert "100 machines" in browser.text("#trials .legend")
    findings = browser.text("#findings")  # which count the machines that agree, and name few
    assert re.search(r"\b(99|100)\b", findings) and len(re.findall(r"\bm\d+\b", findings)) < 10
    drawn = [point["x"] for point in browser.points("trials", "trials")]
    assert len(drawn) < 6400 and "one in 1.1 is drawn" in browser.text("#trials")
    assert (min(drawn), max(drawn)) == near(
        lab.sql("SELECT min(bytes_per_s), max(bytes_per_s) FROM results WHERE run_id = 3")[0])
    first = len(browser.rows("#ratios"))
    browser.click("#ratios button", "Show")
    assert first < len(browser.rows("#ratios")) < 100
    browser.choose("Machine", "m77")
    assert sorted(point["x"] for point in browser.points("trials", "trials")) == near(lab.column(
        "SELECT bytes_per_s FROM results WHERE machine = 'm77' AND run_id = 3 ORDER BY 1"))


@pytest.mark.parametrize("rounds", [1, 2])
def test_no_stalls_on_either_side_are_no_difference(lab, browser, report, rounds):
    lab.iolab("run mmap-stall --size=1m --bs=1m --runtime=10ms --vary map_op=fill,touch",
              f"--repeat={rounds}")
    lab.sql("UPDATE result SET stall_count = 0")
    report("--where map_flags=none --metric stall_count --by map_op")
    assert [row["ratio"] for row in browser.rows("#ratios")] == ["1.00×"]


def test_each_plan_has_a_table_whose_bars_have_one_scale(lab, forge, browser, report):
    forge.run(slow=forge.around(0.01), middling=forge.around(1), fast=forge.around(2))
    lab.iolab("import", forge.file([entry("other", 1e5, {"bs": "8k", "iodepth": "7"})]))
    report("all")
    rows = browser.rows("#side-by-side")
    assert len(rows) == 4 and all(row["throughput"] for row in rows)
    widths = browser.each("#side-by-side .bar", "one.getBoundingClientRect().width")
    assert [width / widths[2] for width in widths[:3]] == pytest.approx([0.005, 0.5, 1], abs=0.02)
    assert "iodepth=7" in browser.text("#options") and not browser.each("#repeat pre")


def test_an_edited_plan_is_not_pooled_with_its_past(lab, browser, report):
    for size in ("4k", "8k"):
        lab.iolab(f"run {TINY} --bs={size}")
    report("all")
    assert all(key[:8] in browser.text("#side-by-side")
               for key in lab.column("SELECT case_key FROM results"))


def test_a_flame_graph_gives_each_function_the_width_of_its_time(lab, browser, report):
    def widths(graph):
        return dict(browser.value(
            f"[...document.querySelectorAll('.flames')[{graph}].querySelectorAll('button')]"
            ".map(one => [one.textContent, one.getBoundingClientRect().width])"))

    sweep(lab, PLAIN, SYNCING)
    report()
    assert browser.text("#causes .culprit") == "ext4_sync_file"
    assert widths(0)["jbd2_log_wait_commit"] / widths(0)["all"] == \
        pytest.approx(150000 / sum(SYNCING.values()), rel=0.03)
    browser.click("#causes .culprit")
    browser.choose("Metric", "IOPS")
    assert next(iter(widths(0))) == "ext4_sync_file" and "vfs_write" not in widths(0)
    stall(lab, FAULTING, PLAIN)
    report()
    assert widths(1)["do_wp_page"] / widths(1)["all"] == pytest.approx(0.8, rel=0.01)
    assert "do_wp_page" in browser.text("#time .stalls")
