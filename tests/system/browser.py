"""A headless Chromium that can reach no network, and that tells if a page tries to."""
import json
import os
import shutil
import tempfile
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.remote.command import Command

from page import Page

FLAGS = ("--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
         "--disable-component-update --disable-sync --disable-dev-shm-usage --hide-scrollbars")


class Browser(Page):
    def __init__(self):
        options = webdriver.ChromeOptions()
        for flag in [*FLAGS.split(), "--host-resolver-rules=MAP * ~NOTFOUND",
                     *["--no-sandbox"] * (os.geteuid() == 0)]:
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        self.driver = \
            webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
        self.downloads = Path(tempfile.mkdtemp(prefix="iolab-downloads-"))
        self.driver.execute_cdp_cmd("Browser.setDownloadBehavior",
                                    {"behavior": "allow", "downloadPath": str(self.downloads)})

    def close(self):
        self.driver.quit()
        shutil.rmtree(self.downloads)

    def open(self, path, width=1100, scheme="light"):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": 800, "deviceScaleFactor": 1, "mobile": width < 600})
        self.set_scheme(scheme)
        self.driver.get("about:blank")  # so that it is no reload, which keeps the reader's choices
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
        assert all(url.startswith(("file:", "blob:", "data:")) for url in asked)

    def script(self, body, *arguments):
        return self.driver.execute_script(body, *arguments)

    def act(self, source):
        self.driver.execute(Command.W3C_ACTIONS, {"actions": [source]})
