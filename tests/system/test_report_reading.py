"""A report of a dozen machines, as someone reads it with a mouse, a keyboard and a phone."""
import pytest

import reading
from rig import scratch_lab


@pytest.fixture(scope="module")
def fleet():
    with scratch_lab() as lab:
        lab.iolab(f"run {reading.SWEEP} --local 12")
        lab.stalled = lab.value("SELECT max(machine) FROM results")
        reading.plant_stall(lab, lab.stalled)
        lab.sql("INSERT INTO fact SELECT id, '', 'rack', machine = ? FROM boot", lab.stalled)
        lab.sql("UPDATE boot SET facts_digest = machine")
        lab.iolab("report -o fleet.html")
        yield lab


@pytest.fixture
def page(fleet, browser):
    browser.open(fleet.dir / "fleet.html")
    yield browser
    browser.check()


def test_tables_sort_and_copy_and_every_trial_downloads(fleet, page):
    reading.sort_copy_and_download(fleet, page)
    page.click("#facts button", "and 6 more")
    assert [row["on"].count(",") for row in page.rows("#facts") if row["fact"] == "rack"] == [10, 0]


def test_a_choice_keeps_the_place_and_the_colours_and_outlasts_going_back(fleet, page):
    reading.choose_and_keep_the_place(page, fleet.stalled)
    page.click("nav a", "Ratios")
    page.driver.get("about:blank")
    page.driver.back()
    reading.check_choices_agree(page, fleet.stalled)
    page.driver.back()
    page.driver.refresh()
    reading.check_choices_agree(page, fleet.stalled)


def test_the_timeline_tells_of_a_stall_and_zooms_and_charts_take_keys(page):
    reading.read_and_zoom_the_timeline(page)
    reading.use_the_keyboard(page)


def test_the_machine_that_stalled_is_in_sight_on_a_phone(fleet, browser):
    browser.open(fleet.dir / "fleet.html", width=390)
    reading.find_the_stall_on_a_phone(browser, fleet.stalled)
