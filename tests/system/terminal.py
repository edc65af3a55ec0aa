"""A real terminal, for what iolab shows while it runs."""
import re
import shlex

import pytest

from rig import BUILD, shell, wait_for


class Terminal:
    """A tmux of its own, with one command in it."""

    def __init__(self, lab, line, columns=80, rows=24, prefix=()):
        self.tmux = ["tmux", "-u", "-f", "/dev/null", "-S", lab.root / "tmux"]
        command = shlex.join([*map(str, prefix), str(BUILD / "iolab"), *shlex.split(line)])
        env = {**{name: value for name, value in lab.env.items() if name != "NO_COLOR"},
               "LC_ALL": "C.UTF-8"}
        shell(*self.tmux, "new-session", "-d", "-x", columns, "-y", rows, "sh", "-c",
              f"trap : INT; {command}; echo exit $?; exec sleep 150", env=env, cwd=lab.dir)
        lab.cleanup.callback(self.close)
        self.pid = int(self.do("display-message", "-p", "#{pane_pid}"))

    def do(self, *words):
        return shell(*self.tmux, *words)

    def screen(self, *flags):
        return self.do("capture-pane", "-p", *flags).rstrip()

    def shows(self, pattern, *flags):
        try:
            return wait_for(lambda: re.search(pattern, self.screen(*flags), re.M | re.S)).string
        except AssertionError:
            pytest.fail(f"it never showed {pattern!r}, and ended with:\n{self.screen()}")

    def close(self):
        if not re.search(r"^exit \d", self.screen(), re.M):
            self.do("send-keys", "C-c")
        try:
            self.shows(r"^exit \d")
        finally:
            self.do("kill-server")
