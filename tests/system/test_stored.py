"""What each version stored opens whole. A released version's fixtures are never changed.

Version 1's database has a sweep with a stall and unsupported trials, an import from fio, and a run
on two machines. Version 2's has a sweep with stacks, a program's captures, and a run on two
machines of which one dials in. Each has a fourth run, whose controller was killed. The spool has
that run's first result, the export has the other three runs, and views.jsonl has every row that
each view then gave.
"""
import json
import shutil
from collections import Counter

import pytest

from rig import SOURCE, TINY, Agent, own_address

V1, V2 = (SOURCE / "tests/fixtures" / name for name in ("v1", "v2"))
every_version = pytest.mark.parametrize("stored", [V1, V2], ids=["v1", "v2"])


def write_secret(directory, byte):
    """The fixtures' keys are each one byte, repeated."""
    directory.mkdir(exist_ok=True)
    (directory / "secret.key").touch(0o600)
    (directory / "secret.key").write_text(byte * 32 + "\n")


@pytest.fixture
def stored():
    return V1


@pytest.fixture
def old(lab, stored):
    write_secret(lab.home, "11")
    shutil.copyfile(stored / "results.db", lab.db)
    return lab


@pytest.fixture
def dut(old, stored):
    agent = Agent(old, "dut", ["--allow", old.iolab("key").stdout.strip()],
                  [old.programs / "iolab-agent"], "127.0.0.1:0")
    write_secret(agent.state, "22")
    shutil.copytree(stored / "spool", agent.state / "spool")
    agent.start()
    (old.home / "agents.json").write_text(
        (stored / "agents.json").read_text().replace("127.0.0.1:7465", agent.address)
        .replace("127.0.0.77:7466", own_address()))
    return agent


def check_rows(lab, stored, runs, but=None):
    """A later version may add columns, but the old ones hold what they held."""
    views = {view["view"]: [dict(zip(view["columns"], row)) for row in view["rows"]]
             for view in map(json.loads, (stored / "views.jsonl").read_text().splitlines())}
    run_of = {row["trial_id"]: row["run_id"] for row in views["trials"]}
    for view, rows in views.items():
        columns = [name for name in rows[0] if name != but] if rows else ["*"]
        assert Counter(lab.sql(f"SELECT {', '.join(columns)} FROM {view}")) == Counter(
            tuple(row[name] for name in columns) for row in rows
            if (row.get("run_id") or run_of[row["trial_id"]]) in runs), view


@every_version
def test_every_view_of_the_database_has_its_rows(old, stored):
    old.iolab("runs")
    check_rows(old, stored, runs={1, 2, 3, 4})


@every_version
def test_the_export_imports_whole(lab, stored):
    write_secret(lab.home, "11")
    lab.iolab("import", shutil.copyfile(stored / "runs.iolab", lab.dir / "runs.iolab"))
    check_rows(lab, stored, runs={1, 2, 3}, but="trial_id")  # an import numbers trials afresh


@pytest.mark.parametrize("line, key, values", [
    ("show 1", "labels", [{"config": "débug"}] * 4), ("show 2", "labels", [{"kernel": "6.1"}]),
    ("stalls 1", "variant", ["map_flags=none map_op=touch"]),
    ("compare 1 --by map_op", "verdict", ["inconclusive"]), ("history", "run_id", [])])
def test_commands_answer_from_it(old, line, key, values):
    """tests/golden/stored.txt has what they say to people."""
    assert [row[key] for row in old.json(line)] == values


@pytest.mark.parametrize("stored, others", [(V1, []), (V2, [("board", "down", "dialling in")])])
def test_the_keys_and_the_inventory_still_join_the_lab(old, dut, others):
    assert [(row["name"], row["state"], row["via"]) for row in old.json("agents")] == \
        [("dut", "up", None), *others]
    old.iolab("run --name=n --ioengine=null --size=4k --on fast")


@every_version
def test_resume_collects_the_spool_and_runs_the_rest(old, dut):
    old.iolab("resume 4")
    assert old.sql("SELECT round, attempt, bytes FROM trials JOIN results USING (trial_id, round) "
                   "WHERE trials.run_id = 4 ORDER BY round") == [(1, 1, 16384), (2, 2, 16384)]
    assert dut.is_clean()


@every_version
def test_a_rerun_continues_the_same_cases(old, dut):
    old.iolab("rerun 1")
    query = "SELECT variant, case_key, status FROM trials WHERE run_id = ? ORDER BY variant"
    assert old.sql(query, 5) == old.sql(query, 1)


def test_the_upgrade_shrinks_the_file(old):
    old.iolab("runs")
    assert old.value("PRAGMA freelist_count") == 0 and old.value("PRAGMA auto_vacuum") == 1


def test_odd_buckets_and_gaps_in_counters_are_upgraded_as_they_were(old):
    """Past any that an agent makes: unaligned, far apart, huge, and at different instants."""
    old.script([
        "DELETE FROM bucket WHERE trial_id = 1",
        *(f"INSERT INTO bucket VALUES (1, 0, 'read', 0, {low}, {low + width - 1}, {low % 97 + 1})"
          for low, width in [(0, 1), (127, 1), (128, 1), (1001, 10), (1011, 10), (1026, 10),
                             (1041, 7), (1051, 10), (5001, 10), (2**62, 2**55)]),
        "DELETE FROM counter_sample WHERE (name + start_ns) % 3 = 0"])
    views = ["SELECT * FROM histograms", "SELECT * FROM counter_samples", "SELECT * FROM counters"]
    before = [Counter(old.sql(view)) for view in views]
    old.iolab("runs")
    assert old.value("PRAGMA user_version") == 2 and all(before)
    assert [Counter(old.sql(view)) for view in views] == before


def test_a_trial_of_two_seconds_takes_under_15_kb_and_delete_gives_that_back(lab):
    lab.iolab(f"run {TINY}")
    empty = lab.db.stat().st_size
    lab.iolab("run --name=r --rw=randread --size=4m --direct=1 --ioengine=libaio --iodepth=8 "
              "--rate_iops=2000 --time_based --runtime=2 --local 12")
    assert lab.value("SELECT count(*) FROM histograms") > 12 * 300
    assert 12 * 4000 < lab.db.stat().st_size - empty < 12 * 15000 + lab.value(
        "SELECT sum(length(name) + length(value) + 20) FROM facts")
    lab.iolab("delete last")
    assert lab.db.stat().st_size <= empty + 2 * 4096
