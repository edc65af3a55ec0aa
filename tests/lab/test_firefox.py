"""A report of a mixed fleet, in Debian's Firefox ESR."""
import base64

import reading
from firefox import Firefox


def test_a_mixed_fleets_report_can_be_read_in_firefox(lab):
    for name in ("a", "b"):
        lab.agent(name)
    lab.agent("old", prefix=["setarch", "linux32", "--uname-2.6"])
    lab.iolab(f"run {reading.SWEEP} --on all")
    reading.plant_stall(lab, "old")
    lab.iolab("report -o fleet.html")
    page = Firefox(lab)

    page.open(lab.dir / "fleet.html")
    assert page.text("h1") == "Does bs matter to r?" and page.each("#answer .interval")
    assert all(arch in page.text("#side-by-side thead")
               for arch in lab.column("SELECT DISTINCT arch FROM results"))
    reading.sort_copy_and_download(lab, page)
    reading.read_and_zoom_the_timeline(page)
    reading.use_the_keyboard(page)
    reading.choose_and_keep_the_place(page, "old")
    assert base64.b64decode(page.call("Print")["value"]).startswith(b"%PDF")
    page.check()

    page.call("Navigate", url="about:blank")
    page.call("Back")
    reading.check_choices_agree(page, "old")
    page.call("Refresh")
    reading.check_choices_agree(page, "old")

    page.open_narrow(lab.dir / "fleet.html", 390)
    reading.find_the_stall_on_a_phone(page, "old")
