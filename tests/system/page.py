"""What a reader can do with a report, in any browser."""
import csv
import io
import re

from rig import wait_for

KEYS = {"Tab": "\ue004", "Enter": "\ue007", "Left": "\ue012", "Right": "\ue014", "Down": "\ue015"}
UNITS = {"": 1, "k": 1e3, "M": 1e6, "ns": 1, "µs": 1e3, "ms": 1e6, "s": 1e9,
         "B/s": 1, "KiB/s": 2**10, "MiB/s": 2**20, "GiB/s": 2**30, "TiB/s": 2**40, "×": 1}
CHARTS = """
    return [...document.querySelectorAll(`#${arguments[0]} .plot canvas`)].map(canvas => {
        const {data, scales, config, chartArea} = Chart.getChart(canvas);

        return {title: canvas.ariaLabel, yScale: scales.y.type, span: [scales.x.min, scales.x.max],
                edges: [chartArea.left, chartArea.right],
                shaded: (config.plugins || []).flatMap(plugin => plugin.spans || []),
                sets: data.datasets.map(set => ({label: set.label, colour: set.borderColor,
                    points: set.data.map(({x, y, round, result}) =>
                        ({x, y, trial: result && [result.machine, result.variant, round]}))}))};
    })"""
ROWS = """
    return [...document.querySelectorAll(`${arguments[0]} tbody tr`)].map(row =>
        Object.fromEntries([...row.cells].map(cell => [cell.dataset.title, cell.textContent])))"""
FIND = """
    const found = [...document.querySelectorAll(arguments[0])]
        .find(one => one.textContent.startsWith(arguments[1]));

    found.scrollIntoView({block: 'center'});
    const {x, y, width, height} = found.getBoundingClientRect();

    return [x + Math.min(width / 2, 20), y + height / 2]"""
CHOOSE = """
    const select = [...document.querySelectorAll('label')]
        .find(label => label.firstChild.data === arguments[0]).lastChild;

    select.selectedIndex = [...select.options].findIndex(option => option.text === arguments[1]);
    select.dispatchEvent(new Event('change'));
    return select.selectedIndex"""
PLACE_OF_TIME = """
    const canvas = document.querySelectorAll('.timeline .plot canvas')[arguments[1]];

    document.querySelector('.timeline').scrollIntoView({block: 'center'});
    const {x, y, height} = canvas.getBoundingClientRect();

    return [x + Chart.getChart(canvas).scales.x.getPixelForValue(arguments[0]), y + height / 2]"""
WATCH_COPIES = """
    addEventListener('copy', event => {
        document.body.dataset.copied = event.clipboardData.getData('text/plain');
    }, {once: true})"""
PRESS, RELEASE = {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}


def figure(words):
    """The number that a cell begins with, in bytes, nanoseconds or ones."""
    number, unit = re.match(r"([\d.]+)\s?(\S*)", words).groups()
    return float(number) * UNITS[unit]


def move_to(place):
    return {"type": "pointerMove", "x": round(place[0]), "y": round(place[1]), "duration": 0}


class Page:
    """A browser gives it `script`, `act` (WebDriver's actions) and a `downloads` directory."""

    def value(self, expression):
        return self.script(f"return {expression}")

    def each(self, selector, expression="one.textContent"):
        return self.script("return [...document.querySelectorAll(arguments[0])]"
                           f".map(one => {expression})", selector)

    def text(self, selector):
        """What shows of the first such element."""
        return self.each(selector, "one.innerText")[0].replace("\xa0", " ")

    def rows(self, selector):
        return [{title: words.replace("\xa0", " ") for title, words in row.items()}
                for row in self.script(ROWS, selector)]

    def charts(self, section):
        return self.script(CHARTS, section)

    def points(self, section, label):
        return [point for chart in self.charts(section) for one in chart["sets"]
                if one["label"] == label for point in one["points"]]

    def choose(self, label, choice):
        assert self.script(CHOOSE, label, choice) >= 0

    def mouse(self, *actions):
        self.act({"type": "pointer", "id": "mouse", "actions": actions})

    def click(self, selector, words=""):
        """With the mouse, on the first such element that begins with these words."""
        self.mouse(move_to(self.script(FIND, selector, words)), PRESS, RELEASE)

    def keys(self, *names):
        self.act({"type": "key", "id": "keyboard", "actions": [
            {"type": kind, "value": KEYS.get(name, name)}
            for name in names for kind in ("keyDown", "keyUp")]})

    def read_timeline(self, seconds, chart=0):
        self.mouse(move_to(self.script(PLACE_OF_TIME, seconds, chart)))
        return self.text(".reading")

    def drag_timeline(self, start, end):
        self.mouse(move_to(self.script(PLACE_OF_TIME, start, 0)), PRESS,
                   move_to(self.script(PLACE_OF_TIME, end, 0)), RELEASE)

    def copy(self, section):
        """What its first button for that puts on the clipboard."""
        self.script(WATCH_COPIES)
        self.click(f"{section} button", "Copy")
        return self.value("document.body.dataset.copied")

    def download_trials(self):
        """The rows of the file, and its text."""
        path = self.downloads / "trials.csv"
        self.click("#trials button", "Download")
        wait_for(lambda: list(self.downloads.iterdir()) == [path] and path.stat().st_size)
        text = path.read_text()
        path.unlink()
        return list(csv.DictReader(io.StringIO(text))), text

    def overflows(self):
        """Whether the page, or any table in it, is wider than the screen."""
        return any(self.each("html, .scroll", "one.scrollWidth > one.clientWidth"))
