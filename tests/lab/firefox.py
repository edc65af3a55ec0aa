"""A headless Firefox that can resolve no name, driven by its own protocol, Marionette.

Debian has no geckodriver, and that only passes these same commands on.
"""
import json
import socket

from page import Page
from rig import PATIENCE, wait_for

# Marionette shows a test nothing of the console.
WATCH_ERRORS = "addEventListener('error', event => (document.body.dataset.error = event.message))"


class Firefox(Page):
    def __init__(self, lab):
        profile, self.downloads = lab.root / "profile", lab.root / "downloads"
        profile.mkdir(), self.downloads.mkdir()
        preferences = {"marionette.port": 0, "network.dns.disabled": True, "network.proxy.type": 0,
                       "network.trr.mode": 5, "browser.download.folderList": 2,
                       "browser.download.dir": str(self.downloads),
                       "browser.download.alwaysOpenPanel": False}
        (profile / "user.js").write_text("".join(
            f"user_pref({json.dumps(name)}, {json.dumps(value)});\n"
            for name, value in preferences.items()))
        with (lab.root / "firefox.log").open("w") as log:
            lab.spawn(["firefox-esr", "--headless", "--marionette", "--no-remote", "--profile",
                       profile], env={"HOME": str(lab.root)}, stdout=log, stderr=log)
        port = profile / "MarionetteActivePort"
        wait_for(lambda: port.exists() and port.read_text().strip(), PATIENCE)
        connection = socket.create_connection(("127.0.0.1", int(port.read_text())), PATIENCE)
        self.stream = lab.cleanup.enter_context(
            lab.cleanup.enter_context(connection).makefile("rwb"))
        self.receive()
        self.call("NewSession")

    def receive(self):
        """A message is its length, a colon, and JSON."""
        length = b""
        while (byte := self.stream.read(1)) != b":":
            assert byte, "Firefox has gone"
            length += byte
        return json.loads(self.stream.read(int(length)))

    def call(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self.receive()
        assert not error, error
        return result

    def open(self, path):
        self.call("SetWindowRect", width=1100, height=900)
        self.call("Navigate", url=path.as_uri())
        self.script(WATCH_ERRORS)

    def open_narrow(self, path, width):
        """In a frame, since Firefox has no window as narrow as a phone."""
        outer = path.with_name("outer.html")
        outer.write_text(f'<!doctype html><iframe src="{path.name}" width={width} height=700>')
        self.open(outer)
        self.call("SwitchToFrame", id=0)

    def check(self):
        assert self.value("document.body.dataset.error") is None

    def script(self, body, *arguments):
        return self.call("ExecuteScript", script=body, args=arguments)["value"]

    def act(self, source):
        self.call("PerformActions", actions=[source])
