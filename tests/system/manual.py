"""The commands that the manual shows, and a shell that runs them briefly, inside a lab."""
import re

from rig import SOURCE

PAGES = ["README.md", *sorted(str(path.relative_to(SOURCE))
                              for path in SOURCE.glob("docs/**/*.md"))]
# Building and installing have tests of their own.
NOT_RUN = re.compile(r"(g?make|sudo|pkg) ")
# A gate's verdict on such short trials may be any, but not that its input is bad or missing.
SHORTENER = """#!/bin/bash
case " $* " in
" run "*" --gate "*) {iolab} "$@" --runtime={runtime} --repeat=2 --size=16m; [[ $? == [014] ]] ;;
" run "*" -- "*) exec {iolab} run --repeat=2 "${{@:2}}" ;;
*" --more auto "*) exec {iolab} "$@" --budget=1ms ;;
" run "*)
    words=()
    for word; do [[ $word =~ ^--(repeat|runtime|budget|size)= ]] || words+=("$word"); done
    [[ $2 == mmap-stall ]] && exec {iolab} "${{words[@]}}" --runtime={runtime} --repeat=1
    exec {iolab} "${{words[@]}}" --runtime={runtime} --repeat=2 --size=16m --ramp_time=0 ;;
*" --gate "* | *" --require "*) {iolab} "$@"; [[ $? == [014] ]] ;;
*) exec {iolab} "$@" ;;
esac
"""


def blocks(page, language="sh"):
    return re.findall(rf"```{language}\n(.*?)```", (SOURCE / page).read_text(), re.S)


def commands(page):
    """All but those that bisect or deploy, which have tests of their own."""
    return [line for block in blocks(page) if "bisect" not in block and "deploy" not in block
            for line in block.splitlines() if not NOT_RUN.match(line)]


def run(lab, script, runtime="5ms"):
    """Returns what it printed. Any command that fails fails the test."""
    tools = lab.root / "tools"
    tools.mkdir()
    (tools / "iolab").write_text(SHORTENER.format(iolab=lab.programs / "iolab", runtime=runtime))
    (tools / "sleep").symlink_to("/bin/true")
    (tools / "iolab").chmod(0o755)
    for name in ("job.fio", "gate.fio"):
        lab.write(name, "[a]\nrw=randread\ndirect=1\nioengine=libaio\n")
    return lab.finish(lab.spawn(["bash", "-ex", "-c", re.sub(r"/mnt/\w+", str(lab.dir), script)],
                                env={"PATH": f"{tools}:{lab.programs}:/usr/bin:/bin"})).stdout
