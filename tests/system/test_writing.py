"""Files that cannot be written: the cause is named, the old file is kept, and nothing is left."""
import shutil
import signal
import sqlite3
from contextlib import closing, suppress

import pytest

from disks import succeeds
from rig import KIB, MIB, SOURCE, TINY, needs_root, shell, wait_for
from said import NO_SPACE, TOO_LARGE, lines_with

OUTPUTS = ["report -o", "export -o", "export all -o"]


def limited(size):
    return ["prlimit", f"--fsize={size}"]


@pytest.fixture
def two_runs(lab):
    for _ in range(2):
        lab.iolab(f"run {TINY}")
    return lab


@pytest.fixture
def small(lab):
    """A filesystem of the test's own."""
    point = lab.root / "small"
    point.mkdir()
    shell("mount", "-t", "tmpfs", "-o", f"size={2 * MIB}", "small", point)
    lab.cleanup.callback(wait_for, lambda: succeeds("umount", point))
    return point


def fill(directory):
    with suppress(OSError):
        (directory / "filler").write_bytes(bytes(4 * MIB))


def failure(lab, *line, **options):
    done = lab.iolab(*line, code=None, **options)
    assert done.returncode in (2, 3), done.stderr
    return done.stderr


def contents(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


@needs_root
@pytest.mark.parametrize("command", OUTPUTS)
def test_a_full_disk_keeps_the_earlier_output(two_runs, small, command):
    two_runs.iolab(command, small / "out")
    fill(small)
    before = contents(small)
    assert lines_with(two_runs.refusal(command, small / "out"), small / "out", NO_SPACE)
    assert contents(small) == before


@pytest.mark.parametrize("command", OUTPUTS)
def test_a_limit_on_size_keeps_the_earlier_output(two_runs, command):
    two_runs.iolab(command, "out")
    before = contents(two_runs.dir)
    assert "ulimit -f" in two_runs.refusal(command, "out", prefix=limited(16 * KIB))
    assert contents(two_runs.dir) == before


@pytest.mark.parametrize("command", OUTPUTS)
@pytest.mark.parametrize("calls", ["write,pwrite64", "fsync"])
def test_a_kill_while_writing_leaves_only_the_earlier_output(two_runs, command, calls):
    two_runs.iolab(command, "out")
    before = contents(two_runs.dir)
    two_runs.iolab(command, "out", code=-signal.SIGKILL,
                   prefix=["strace", "-o/dev/null", f"-einject={calls}:signal=KILL"])
    assert contents(two_runs.dir) == before


def test_a_report_follows_a_link_keeps_its_mode_and_may_go_to_a_pipe(two_runs):
    page = two_runs.write("page.html", "")
    page.chmod(0o664)
    (two_runs.dir / "link").symlink_to(page)
    two_runs.iolab("report -o link")
    assert (two_runs.dir / "link").is_symlink() and page.stat().st_mode & 0o777 == 0o664
    assert len(two_runs.iolab("report -o /dev/stdout").stdout.encode()) == page.stat().st_size


@pytest.mark.parametrize("line", ["--help", "run --help", "key", "show", "show --format=json",
                                  "options", "runs", f"run {TINY}"])
def test_lost_output_names_its_cause(two_runs, line):
    with open("/dev/full", "w") as full:
        assert lines_with(two_runs.iolab(line, stdout=full, code=3).stderr, "output", NO_SPACE)
    with open(two_runs.dir / "out", "w") as out:
        out.seek(64 * MIB)
        said = two_runs.iolab(line, stdout=out, code=3, prefix=limited(64 * MIB)).stderr
        assert lines_with(said, "output", TOO_LARGE)


@pytest.mark.parametrize("line", [f"run {TINY}", "delete 1", "import old.iolab", "rerun 1",
                                  f"run {TINY} --db new.db", "agents add a a:1 " + "1" * 64])
@pytest.mark.parametrize("size", [0, 32 * KIB])
def test_a_limit_on_size_is_named_by_whatever_writes(two_runs, line, size):
    shutil.copy(SOURCE / "tests/fixtures/v1/runs.iolab", two_runs.dir / "old.iolab")
    if "agents" not in line or not size:
        assert "ulimit -f" in failure(two_runs, line, prefix=limited(size))
    assert len(two_runs.json("runs")) == 2


def test_an_agent_names_a_limit_on_size(lab):
    state = lab.root / "state"
    agent = lab.spawn([*limited(0), lab.programs / "iolab-agent", "--state", state, "--print-key"])
    assert "ulimit -f" in lab.finish(agent, code=2).stderr
    assert not list(state.iterdir())


@needs_root
@pytest.mark.parametrize("line", [f"run {TINY}", "delete 1"])
def test_a_database_on_a_full_disk_says_so_and_can_be_read(lab, small, line):
    db = shutil.copyfile(SOURCE / "tests/fixtures/v1/results.db", small / "results.db")
    fill(small)
    assert NO_SPACE in failure(lab, line, "--db", db)
    assert len(lab.json("runs --db", db)) == 4


@pytest.mark.parametrize("upgraded", [False, True])
@pytest.mark.parametrize("locked", ["results.db", "."])
def test_a_read_only_database_of_any_format_is_read_and_never_changed(lab, upgraded, locked):
    lab.become_ordinary_user()
    shelf = lab.dir / "shelf"
    shelf.mkdir()
    db = shutil.copyfile(SOURCE / "tests/fixtures/v1/results.db", shelf / "results.db")
    shelf.chmod(0o777)
    db.chmod(0o666)
    if upgraded:
        lab.iolab("runs --db", db)
    (shelf / locked).chmod(0o555)
    lab.cleanup.callback(shelf.chmod, 0o755)
    before = contents(shelf)
    assert len(lab.json("runs --db", db)) == 4
    assert lab.json("sql 'SELECT * FROM warnings' --db", db) == []
    lab.iolab("export all -o all.iolab --db", db)
    assert len(lab.json("runs --db all.iolab")) == 4
    for line in ("delete 1", f"run {TINY}"):
        assert "read-only" in failure(lab, line, "--db", db)
    assert contents(shelf) == before


def test_an_export_by_pages_has_what_one_by_rows_has(two_runs):
    def dump(name):
        with closing(sqlite3.connect(two_runs.dir / name)) as db:
            views = db.execute("SELECT name FROM sqlite_master WHERE type = 'view'").fetchall()
            return [sorted(map(repr, db.execute(f"SELECT * FROM {view}"))) for view, in views]

    two_runs.iolab("export all -o pages")
    two_runs.iolab(f"run {TINY} --label secret=hidden")
    two_runs.iolab("delete 3")
    two_runs.iolab("export all -o rows")
    assert dump("pages") == dump("rows")
    assert b"hidden" not in (two_runs.dir / "rows").read_bytes()


@pytest.mark.parametrize("flag", ["--bisect", "-bisect", "--Bisect", "-bisect=1"])
def test_an_undecided_bisection_is_skipped_however_it_is_spelt(lab, forge, flag):
    forge.run(a=[100, 200, 300])
    forge.run(a=[110, 190, 310])
    lab.iolab("compare 1 2 --gate", code=4)
    lab.iolab("compare 1 2", flag, code=125)
