"""The Makefile, from nothing; and the oldest libraries that the build is promised with."""
import re

import pytest

from rig import BUILD, SOURCE, shell

# Only the order of the rules is under test. Like a compiler, it makes no directory for its output,
# and needs its inputs and the generated headers.
COMPILER = """#!/bin/sh
for word; do
    case $previous in
    -o) output=$word ;;
    -isystem) case $word in */gen) [ -e "$word/proto/iolab.pb-c.h" ] || lacks=$word ;; esac ;;
    *) case $word in *.[coa]) [ -e "$word" ] || exit 1 ;; esac ;;
    esac
    previous=$word
done
case $output in
'') exit 0 ;;
*.o | */preload.so) [ -z "$lacks" ] || exit 1 ;;
esac
echo '#!/bin/sh' >"$output" || exit
case $output in *.o) ;; *) chmod +x "$output" ;; esac
"""


@pytest.mark.parametrize("goals, made", [
    ("clean all", "build/iolab"),
    ("install", "staged/usr/local/share/man/man1/iolab.1"),
    ("install-agent", "staged/usr/local/share/man/man1/iolab-agent.1"),
    ("install-controller", "staged/usr/local/bin/iolab"),
    ("test-programs", "build/unit/stalls"), ("dist", "build/iolab-*.tar.gz"),
    *((f"{{root}}/build/{name}", f"build/{name}")
      for name in ("iolab.1", "floor", "first-read.so", "preload.so"))])
def test_each_make_target_works_first_and_in_parallel(lab, goals, made):
    compiler = lab.write("cc", COMPILER)
    compiler.chmod(0o755)
    lab.finish(lab.spawn(
        ["env", "-u", "MAKEFLAGS", "-u", "MAKELEVEL", "-u", "PREFIX", "make", "-s", "-j4",
         f"CC={compiler}", f"BUILD={lab.root}/build", f"DESTDIR={lab.root}/staged",
         *goals.format(root=lab.root).split()], cwd=SOURCE))
    assert list(lab.root.glob(made))


def test_the_agent_calls_nothing_that_liburing_added_after_2_1():
    library = shell("cc", "-print-file-name=liburing.so").strip()
    added_in = dict(re.findall(r"(\w+)@@LIBURING_(\S+)", shell("nm", "--dynamic", library)))
    called = shell("nm", "--undefined-only", BUILD / "obj/agent/engines/io_uring.o").split()
    versions = {added_in[name] for name in called if name in added_in}
    assert versions and versions <= {"2.0", "2.1"}
