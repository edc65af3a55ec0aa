"""A headless Chromium that can reach no network, and that tells if a page tries to."""
import json
import os
import shutil

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import Select

FLAGS = ("--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
         "--disable-component-update --disable-sync --disable-dev-shm-usage --hide-scrollbars")
CHARTS = """
    return [...document.querySelectorAll(`#${arguments[0]} .plot canvas`)].map(canvas => {
        const {data, options, config} = Chart.getChart(canvas);

        return {title: canvas.ariaLabel, yScale: options.scales.y.type,
                shaded: (config.plugins || []).flatMap(plugin => plugin.spans || []),
                sets: data.datasets.map(set => ({label: set.label, colour: set.borderColor,
                    points: set.data.map(({x, y, trial}) => ({x, y, trial}))}))};
    })"""


class Browser:
    def __init__(self):
        options = webdriver.ChromeOptions()
        for flag in [*FLAGS.split(), "--host-resolver-rules=MAP * ~NOTFOUND",
                     *["--no-sandbox"] * (os.geteuid() == 0)]:
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        self.driver = \
            webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)

    def close(self):
        self.driver.quit()

    def open(self, path, width=1100, scheme="light"):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": 800, "deviceScaleFactor": 1, "mobile": width < 600})
        self.set_scheme(scheme)
        self.driver.get_log("performance")
        self.driver.get(path.as_uri())
        self.check()

    def set_scheme(self, scheme):
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": scheme}]})

    def check(self):
        """Since the last check, the page has logged nothing and asked for nothing."""
        assert self.driver.get_log("browser") == []
        events = [json.loads(entry["message"])["message"]
                  for entry in self.driver.get_log("performance")]
        asked = {event["params"]["request"]["url"] for event in events
                 if event["method"] == "Network.requestWillBeSent"}
        assert asked <= {self.driver.current_url, "data:,"}

    def value(self, expression):
        return self.driver.execute_script(f"return {expression}")

    def text(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector).text.replace("\xa0", " ")

    def charts(self, section):
        return self.driver.execute_script(CHARTS, section)

    def points(self, section, label):
        return [point for chart in self.charts(section) for one in chart["sets"]
                if one["label"] == label for point in one["points"]]

    def choose(self, label, choice):
        Select(self.driver.find_element(By.XPATH, f"//label[text()='{label}']/select")) \
            .select_by_visible_text(choice)
        self.check()

    def press(self, selector):
        self.driver.execute_script("document.querySelector(arguments[0]).click()", selector)
        self.check()
