"""The report, in a real browser, against the database."""
import math
import re
from contextlib import closing

import pytest

from browser import Browser
from planted import FAULTING, PLAIN, SYNCING, stall, sweep
from preload import THINKING, Hold
from reports import entry
from reports import typical
from rig import MIB, MS, SECOND, TINY
from said import NO_SPACE, lines_with

HOSTILE = "</script><img src=x onerror=alert(1)>"
SWEEP = "--name=r --rw=randread --size=4m --vary bs=4k,16k,64k --repeat=4"


@pytest.fixture(scope="module")
def browser():
    with closing(Browser()) as made:
        yield made


@pytest.fixture
def report(lab, browser):
    def write_and_open(line="", *more, **view):
        path = lab.root / "report.html"
        assert str(path) in lab.iolab(f"report {line}", *more, "-o", path).stderr
        browser.open(path, **view)
        return path
    return write_and_open


def near(value):
    """The page keeps seven figures."""
    return pytest.approx(value, rel=1e-6)


def percentile(buckets, percent):
    """The bucket that holds it, by nearest rank."""
    rank = math.ceil(sum(count for _, _, count in buckets) * percent / 100)
    for low, high, count in buckets:
        if (rank := rank - count) <= 0:
            return low, high


def test_its_charts_hold_the_databases_numbers(lab, browser, report):
    lab.iolab(f"run {SWEEP} --local 2")
    report()
    assert browser.value("document.querySelector('main').firstElementChild.id") == "findings"
    for metric, words in (("lat_p99_ns", "p99 latency"), ("bytes_per_s", "Throughput")):
        browser.choose("Metric", words)
        assert {point["trial"]: point["x"] for point in browser.points("trials", "trials")} == \
            near(dict(lab.sql(f"SELECT trial_id, {metric} FROM results")))

    rows = lab.json("compare")
    assert [point["x"] for point in browser.points("ratios", "ratio")] == \
        near([row["ratio"] for row in rows])
    edge = max(point["x"] for point in browser.points("ratios", "interval"))
    ends = [point["x"] for point in browser.points("ratios", "interval")]
    assert len(ends) == 2 * len(rows)
    for row, low, high in zip(rows, ends[::2], ends[1::2]):
        if row["verdict"] == "inconclusive" and row["p_value"] >= 0.05 and \
                not row["ci_low"] <= 1 <= row["ci_high"]:
            assert low <= 1 <= high
        else:
            assert [low, high] == pytest.approx(
                [min(max(row[end], 1 / edge if edge > 3 else 0), edge)
                 for end in ("ci_low", "ci_high")], rel=1e-5)

    machine = rows[0]["machine"]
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
    assert f"iolab run {SWEEP}" in browser.text("#repeat") and "bs=16k" in browser.text("#phases")


def test_a_sweep_of_load_has_latency_against_iops_and_its_knee(lab, browser, report):
    lab.iolab(f"run {TINY} --vary numjobs=4,1,2 --repeat=1")
    report()
    assert [(point["x"], point["y"]) for point in browser.charts("curves")[-1]["sets"][0]["points"]
            ] == [(near(iops), near(p99)) for iops, p99 in lab.sql(
                "SELECT iops, lat_p99_ns FROM results ORDER BY variant")]
    assert "at numjobs=" in browser.text("#findings")


def test_a_stall_is_shaded_over_the_samples_and_the_writeback_counters(lab, browser, report):
    lab.iolab("run mmap-stall --size=8m --bs=8m --runtime=800ms --repeat=1")
    lab.sql("DELETE FROM stall")
    lab.sql("INSERT INTO stall SELECT trial_id, 0, ?, ?, 'unknown' FROM result", 200 * MS, 400 * MS)
    lab.sql("UPDATE result SET stall_count = 1, stall_ns = ?", 400 * MS)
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
    assert "stall" in browser.text("#findings") and "map_op=fill" in browser.text("#repeat")
    assert "1 unsupported" in browser.text("#side-by-side")
    assert "MAP_NOSYNC" in browser.text("#troubles")


def test_a_long_trial_is_thinned_and_keeps_its_bytes(lab, browser, report):
    lab.iolab(f"run {TINY} --sample_interval=1ms")
    lab.sql("DELETE FROM sample")
    lab.sql("WITH RECURSIVE n (i) AS (VALUES (0) UNION ALL SELECT i + 1 FROM n WHERE i < 2999) "
            "INSERT INTO sample SELECT 1, 0, 'read', i * ?1, ?1, i % 97, i % 97 * 4096 FROM n", MS)
    lab.sql("UPDATE result SET (ops, bytes, duration_ns) = "
            "(SELECT sum(ops), sum(bytes), sum(duration_ns) FROM sample)")
    report()
    points = browser.points("time", "tiny reads")
    assert len(points) <= 1201 < lab.value("SELECT count(*) FROM samples")
    assert sum((b["x"] - a["x"]) * b["y"] for a, b in zip(points, points[1:])) == \
        pytest.approx(lab.value("SELECT bytes FROM results"), rel=0.01)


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
    assert [point["x"] for point in browser.points("ratios", "ratio")] == \
        pytest.approx([0.7], abs=0.02)


def test_machines_architectures_and_their_facts_stand_side_by_side(lab, browser, report):
    for name in ("a", "b"):
        lab.agent(name)
    lab.agent("old", prefix=["setarch", "linux32", "--uname-2.6"])
    lab.iolab(f"run {TINY} --on all")
    report()
    arches = lab.column("SELECT DISTINCT arch FROM results")
    assert len(arches) == 2 and "2 machines" in browser.text("#side-by-side")
    assert all(arch in browser.text("#side-by-side thead") for arch in arches)
    assert re.search(r"kernel.*on a, b\s+2\.6\.\S+ on old", browser.text("#facts table"), re.S)
    assert "page_size" not in browser.text("#facts table")


def test_peoples_text_shows_as_text(lab, browser, report):
    plan = lab.write("<b>&amp;{{data}}<!--.fio",
                     f"# {HOSTILE} <!--<script>\n[j]\nioengine=null\nsize=64k")
    lab.iolab("run", plan, "--label", f"note={HOSTILE}", "--label=__proto__=x")
    lab.iolab("run --ioengine=null --size=64k", f"--name={HOSTILE}", "--label", f"note={HOSTILE}")
    for run in ("1", "2", "all"):
        report(run)
        assert f"note={HOSTILE}" in browser.text("header")
        assert browser.value("[document.images.length, document.scripts.length]") == [0, 3]
    report("1")
    assert plan.stem in browser.text("h1") and plan.read_text() in browser.text("#repeat")
    report("2")
    assert HOSTILE in browser.text("#findings")


def test_it_follows_the_screen_the_theme_and_the_printer(lab, browser, report):
    lab.iolab("run locked-buffers --runtime=10ms --filesize=8m --repeat=1 --local 2")
    report(width=360)
    assert browser.value("document.documentElement.scrollWidth") == 360
    light = browser.charts("latency")
    report(scheme="dark")
    assert browser.value("getComputedStyle(document.body).backgroundColor") == "rgb(20, 23, 27)"
    assert browser.charts("latency")[0]["sets"][0]["colour"] != light[0]["sets"][0]["colour"]
    browser.value("dispatchEvent(new Event('beforeprint'))")
    assert browser.charts("latency") == light
    browser.check()


def test_a_hundred_machines_fit_and_each_can_be_reached(lab, forge, browser, report):
    for _ in range(3):
        lab.iolab("import", *(
            forge.file([entry(job, forge.around(size, 1)[0], {"bs": f"{size}k"}, f"m{machine}")
                        for machine in range(100) for job in "ab"])
            for size in (4, 8, 16, 32) for _ in range(8)))
    assert report().stat().st_size < 2 * MIB
    assert len(browser.points("trials", "trials")) == 6400
    findings = browser.text("#findings")  # which count the machines that agree, and name few
    assert re.search(r"\b(99|100)\b", findings) and len(re.findall(r"\bm\d+\b", findings)) < 10
    shown = len(browser.points("ratios", "ratio"))
    browser.press("#ratios button")
    assert shown < len(browser.points("ratios", "ratio")) < 100
    browser.choose("Machine", "m77")
    assert {point["trial"] for point in browser.points("trials", "trials")} == \
        set(lab.column("SELECT trial_id FROM results WHERE machine = 'm77' AND run_id = 3"))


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


def test_where_narrows_its_findings_too_and_no_stalls_are_no_difference(lab, browser, report):
    lab.iolab("run mmap-stall --size=1m --bs=1m --runtime=10ms --vary map_op=fill,touch --repeat=2")
    lab.sql("UPDATE result SET stall_count = 0")
    report("--metric stall_count --by map_op")
    assert "unsupported" in browser.text("#findings")
    report("--where map_flags=none --metric stall_count --by map_op")
    assert "unsupported" not in browser.text("#findings")
    assert [point["x"] for point in browser.points("ratios", "ratio")] == [1]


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
    browser.value("document.querySelector('#causes .culprit').click()")
    assert next(iter(widths(0))) == "ext4_sync_file" and "vfs_write" not in widths(0)
    stall(lab, FAULTING, PLAIN)
    report()
    assert widths(1)["do_wp_page"] / widths(1)["all"] == pytest.approx(0.8, rel=0.01)
    assert "do_wp_page" in browser.text("#time .stalls")
