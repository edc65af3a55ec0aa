"""What version 1 stored opens whole. Its fixtures are never changed.

The database has a sweep with a stall and unsupported trials, an import from fio, a run on two
machines, and a run whose controller was killed. The spool has that run's first result, the export
has the other three runs, and views.jsonl has every row that each view then gave.
"""
import json
import shutil
from collections import Counter

import pytest

from rig import SOURCE, Agent

V1 = SOURCE / "tests/fixtures/v1"
VIEWS = {view["view"]: [dict(zip(view["columns"], row)) for row in view["rows"]]
         for view in map(json.loads, (V1 / "views.jsonl").read_text().splitlines())}


def write_secret(directory, byte):
    """The fixtures' keys are each one byte, repeated."""
    directory.mkdir(exist_ok=True)
    (directory / "secret.key").touch(0o600)
    (directory / "secret.key").write_text(byte * 32 + "\n")


@pytest.fixture
def old(lab):
    write_secret(lab.home, "11")
    shutil.copyfile(V1 / "results.db", lab.db)
    return lab


@pytest.fixture
def dut(old):
    agent = Agent(old, "dut", ["--allow", old.iolab("key").stdout.strip()],
                  [old.programs / "iolab-agent"], "127.0.0.1:0")
    write_secret(agent.state, "22")
    shutil.copytree(V1 / "spool", agent.state / "spool")
    agent.start()
    (old.home / "agents.json").write_text(
        (V1 / "agents.json").read_text().replace("127.0.0.1:7465", agent.address))
    return agent


def check_rows(lab, runs, but=None):
    """A later version may add columns, but the old ones hold what they held."""
    run_of = {row["trial_id"]: row["run_id"] for row in VIEWS["trials"]}
    for view, rows in VIEWS.items():
        columns = [name for name in rows[0] if name != but]
        assert Counter(lab.sql(f"SELECT {', '.join(columns)} FROM {view}")) == Counter(
            tuple(row[name] for name in columns) for row in rows
            if (row.get("run_id") or run_of[row["trial_id"]]) in runs), view


def test_every_view_of_the_database_has_its_rows(old):
    old.iolab("runs")
    check_rows(old, runs={1, 2, 3, 4})


def test_the_export_imports_whole(lab):
    write_secret(lab.home, "11")
    lab.iolab("import", shutil.copyfile(V1 / "runs.iolab", lab.dir / "runs.iolab"))
    check_rows(lab, runs={1, 2, 3}, but="trial_id")  # an import numbers trials afresh


@pytest.mark.parametrize("line, key, values", [
    ("show 1", "labels", [{"config": "débug"}] * 4), ("show 2", "labels", [{"kernel": "6.1"}]),
    ("stalls 1", "variant", ["map_flags=none map_op=touch"]),
    ("compare 1 --by map_op", "verdict", ["inconclusive"]), ("history", "run_id", [])])
def test_commands_answer_from_it(old, line, key, values):
    """tests/golden/stored.txt has what they say to people."""
    assert [row[key] for row in old.json(line)] == values


def test_the_keys_and_the_inventory_still_join_the_lab(old, dut):
    assert [(row["name"], row["state"]) for row in old.json("agents")] == [("dut", "up")]
    old.iolab("run --name=n --ioengine=null --size=4k --on fast")


def test_resume_collects_the_spool_and_runs_the_rest(old, dut):
    old.iolab("resume 4")
    assert old.sql("SELECT round, attempt, bytes FROM trials JOIN results USING (trial_id, round) "
                   "WHERE trials.run_id = 4 ORDER BY round") == [(1, 1, 16384), (2, 2, 16384)]
    assert dut.is_clean()


def test_a_rerun_continues_the_same_cases(old, dut):
    old.iolab("rerun 1")
    query = "SELECT variant, case_key, status FROM trials WHERE run_id = ? ORDER BY variant"
    assert old.sql(query, 5) == old.sql(query, 1)
