"""A reader's ways through a report, which every browser is taken along."""
import pytest

from page import figure
from planted import resample, stall_between
from rig import MIB, MS, SECOND

SWEEP = "--name=r --rw=randread --size=256k --vary bs=4k,16k --repeat=2"


def plant_stall(lab, machine):
    """Its one stall lies within a sample of 100 MiB/s, so the samples alone would hide it."""
    resample(lab, SECOND, [MIB * rate for rate in (200, 200, 100, 200)])
    stall_between(lab, 2200 * MS, 2700 * MS, machine)


def sort_copy_and_download(lab, page):
    def ratios():
        return [figure(row["ratio"]) for row in page.rows("#ratios")]

    page.click("#ratios th button", "ratio")
    assert ratios() == sorted(ratios())
    page.click("#ratios th button", "ratio")
    assert ratios() == sorted(ratios(), reverse=True)
    titles, *lines = [line.split("\t") for line in page.copy("#ratios").splitlines()]
    assert lines == [[row[title] for title in titles] for row in page.rows("#ratios")]
    assert page.copy("#repeat") == page.text("#repeat pre") + "\n"

    rows, text = page.download_trials()
    assert {(row["machine"], f"bs={row['bs']}", int(row["round"])): float(row["iops"])
            for row in rows} == pytest.approx(
        {row[:3]: row[3] for row in lab.sql("SELECT machine, variant, round, iops FROM results")},
        rel=1e-6)
    other = f"--db={lab.root}/other.db"
    lab.iolab("import", other, lab.write("trials.csv", text))
    assert sorted(row["ratio"] for row in lab.json("compare", other)) == \
        pytest.approx(sorted(row["ratio"] for row in lab.json("compare")), rel=1e-5)


def choose_and_keep_the_place(page, machine):
    def top():
        return page.each("#latency", "one.getBoundingClientRect().top")[0]

    def colours():
        return {one["points"][0]["trial"][0]: one["colour"]
                for one in page.charts("trials")[0]["sets"] if one["label"] == "trials"}

    before = colours()
    assert len(set(before.values())) == len(before) > 1
    assert sorted(page.each("#trials .legend span")) == sorted(before)
    page.click("#facts summary")
    page.click("#latency summary")
    page.script("document.getElementById('latency').scrollIntoView()")
    place = top()
    for label, choice in (("Machine", machine), ("Metric", "p99 latency")):
        page.choose(label, choice)
        assert top() == pytest.approx(place, abs=2)
    assert colours() == {machine: before[machine]}
    assert {row["on"] for row in page.rows("#latency")} == {machine}
    assert page.rows("#facts details") and "p99 latency" in page.text("#ratios h3")


def check_choices_agree(page, machine):
    """After choose_and_keep_the_place, and a visit elsewhere."""
    assert page.each("main > .controls select", "one.value") == ["p99 latency", machine]
    assert page.charts("trials")[0]["title"].startswith("p99 latency")
    assert page.each("#trials .legend span") == [machine]


def read_and_zoom_the_timeline(page):
    def spans():
        return [end for chart in page.charts("time") for end in chart["span"]]

    healthy = page.read_timeline(1.5)
    assert "200 MiB/s" in healthy and "stall" not in healthy
    for chart in (0, 1):
        stalled = page.read_timeline(2.4, chart)
        assert "stall of 500 ms" in stalled and "reads: stalled" in stalled
        assert "100 MiB/s" not in stalled
    page.drag_timeline(1, 3)
    assert spans() == pytest.approx([1, 3, 1, 3], abs=0.02)
    rates, counters = page.charts("time")
    assert rates["edges"] == counters["edges"]
    page.choose("Metric", "IOPS")
    assert spans() == pytest.approx([1, 3, 1, 3], abs=0.02)
    page.click("#time button", "Whole")
    assert spans() == [0, 4, 0, 4]
    page.click("#stall-list td button", "Show")
    assert spans() == pytest.approx([1.2, 3.7] * 2) and "stall of" in page.text(".reading")


def use_the_keyboard(page):
    page.script("document.querySelector('#trials button').focus()")
    page.keys("Tab")
    first = page.text("#trials .spoken")
    page.keys("Right")
    least, next_least = page.points("trials", "trials")[:2]
    assert f"round {least['trial'][2]}," in first
    assert f"round {next_least['trial'][2]}," in page.text("#trials .spoken")
    assert set(page.each("section:not(#time) .plot canvas, .timeline", "one.tabIndex")) == {0}

    page.script("document.querySelector('.timeline').focus()")
    page.keys("0", *["Left"] * 5, "Right", "Right")
    assert "stall of" in page.text(".reading")
    page.keys("+")
    assert page.charts("time")[0]["span"] == pytest.approx([1.45, 3.45])


def find_the_stall_on_a_phone(page, machine):
    assert page.value("innerWidth") == 390 and not page.overflows()
    assert page.rows("#stall-list")[0]["on"] == machine
    assert all(0 <= left and right <= 390 for left, right in page.each(
        "#stall-list tbody tr > *",
        "[one.getBoundingClientRect().left, one.getBoundingClientRect().right]"))
