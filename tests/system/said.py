"""Reads what iolab says to people by its key words, for the things that no machine format has.

The sentences themselves are in tests/golden.
"""
import errno
import os
import re

# A key word for each warning that is worked out from figures. test_wording.py checks that each one
# still finds its warning, so that a test of a warning's absence cannot come to prove nothing.
SIGNS = {"no_device": "little or none", "cpu": "saturated", "steal": "steal",
         "backlog": "service_p50_ns", "page_cache": "page cache", "shared_host": "share"}
# Any live run may rightly be warned of these.
BUSY_HOST = {"cpu", "steal"}
NO_SPACE, TOO_LARGE = os.strerror(errno.ENOSPC), os.strerror(errno.EFBIG)


def lines_with(text, *words):
    """The lines that have all of these as whole words, in any order."""
    return [line for line in text.splitlines()
            if all(re.search(rf"(?<!\w){re.escape(str(word))}(?!\w)", line) for word in words)]


def warned(done):
    """The kinds of warning that a command gave. One with no sign stands for itself."""
    return {next((kind for kind, sign in SIGNS.items() if lines_with(line, sign)), line)
            for line in lines_with(done.stderr, "warning")}


def tables(markdown):
    """The lines of each table."""
    return [part.splitlines() for part in markdown.split("\n\n") if part.startswith("|")]
