"""Commands that read results: their formats, their selection of runs, and other people's text."""
import csv
import io
import json
import re
import sqlite3
from contextlib import closing

import numpy
import pytest

from rig import TINY
from said import lines_with

VIEWS = {
    "runs": "run_id uuid started_at plan labels status",
    "trials": "trial_id run_id machine boot_id round variant case_key started_at status error "
              "start_error_ns",
    "results": "trial_id run_id started_at tool plan job variant params case_key labels machine "
               "target arch os kernel cpu filesystem round direction ops bytes duration_ns iops "
               "bytes_per_s lat_mean_ns lat_p50_ns lat_p99_ns lat_p999_ns lat_max_ns "
               "service_p50_ns service_p99_ns cpu_ns_per_op stall_count stall_ns",
    "phases": "trial_id job phase duration_ns",
    "samples": "trial_id job direction start_ns duration_ns ops bytes",
    "stalls": "trial_id job start_ns duration_ns cause",
    "histograms": "trial_id job direction kind low_ns high_ns count",
    "counters": "trial_id name value",
    "counter_samples": "trial_id start_ns name value",
    "facts": "run_id machine boot_id target name value",
}


def test_the_views_have_their_documented_columns(lab):
    lab.iolab(f"run {TINY} --label a=1 --seed=5")
    for view, columns in VIEWS.items():
        assert lab.column(f"SELECT name FROM pragma_table_info('{view}')")[:len(columns.split())] \
            == columns.split()
    [(started, labels, seed)] = lab.sql("SELECT started_at, labels, seed FROM runs")
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT[\d:.]+Z", started)
    assert (json.loads(labels), seed) == ({"a": "1"}, 5)
    assert lab.value("SELECT params ->> 'size' FROM results") == 65536


@pytest.mark.parametrize("line", ["runs", "show", "compare", "plan", "plan queue-depth", "options",
                                  "sql 'SELECT * FROM results'", f"run {TINY} --dry-run"])
def test_every_format_has_the_data_and_nothing_else(lab, line):
    lab.iolab(f"run {TINY} --vary bs=4k,8k --repeat=2")
    rows = lab.json(line)
    table = list(csv.DictReader(io.StringIO(lab.iolab(line, "--format=csv").stdout)))
    assert rows and [list(row) for row in table] == [list(row) for row in rows]
    assert re.search(r"^\| -+:? \|", lab.iolab(line, "--format=markdown").stdout, re.M)
    assert lab.iolab(line).stdout.strip()


def test_runs_are_chosen_by_number_range_or_distance_from_the_last(lab):
    assert lab.json("runs") == [] and "iolab run" in lab.refusal("show")
    for _ in range(4):
        lab.iolab(f"run {TINY}")
    for words, runs in (("", [4]), ("last~1", [3]), ("2..3", [2, 3]), ("all", [1, 2, 3, 4]),
                        ("1 last", [1, 4])):
        assert [row["run_id"] for row in lab.json(f"show {words}")] == runs
    assert lines_with(lab.refusal("show 9"), 9, "runs")


def test_text_stays_text(lab):
    name, label = "=1+1 | <b>*x*", "\x1b[31m'; DROP TABLE run; --"
    lab.iolab("run --ioengine=null --size=4k", f"--name={name}", f"--label=note={label}")
    row = lab.one("show")
    assert (row["job"], row["labels"]) == (name, {"note": label})
    assert next(csv.DictReader(io.StringIO(lab.iolab("show --format=csv").stdout)))["job"] == \
        "'" + name
    assert r"=1+1 \| &lt;b>\*x\*" in lab.iolab("show --format=markdown").stdout
    for format_name in ("table", "json", "csv", "markdown"):
        assert "\x1b" not in lab.iolab(f"runs --format={format_name}").stdout


@pytest.mark.parametrize("query", ["DELETE FROM run", "DROP VIEW runs", "ATTACH 'other.db' AS o",
                                   "PRAGMA user_version = 9", "VACUUM INTO 'copy.db'",
                                   "SELECT 1; DELETE FROM run"])
def test_sql_changes_nothing(lab, query):
    lab.iolab(f"run {TINY}")
    before = lab.db.read_bytes()
    assert lab.refusal("sql", query)
    assert lab.db.read_bytes() == before and not list(lab.dir.iterdir())


@pytest.mark.parametrize("script, wanted", [
    ("CREATE TABLE mine (x)", "program"),
    ("PRAGMA application_id = 0x696f6c62; PRAGMA user_version = 999", "upgrade"),
])
def test_a_foreign_or_newer_database_is_refused_unchanged(lab, script, wanted):
    path = lab.dir / "other.db"
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)
    before = path.read_bytes()
    for line in (f"run {TINY}", "runs"):
        assert lines_with(lab.refusal(f"{line} --db other.db"), "other.db", wanted)
    assert path.read_bytes() == before


def test_every_command_has_help_with_an_example(lab):
    commands = re.findall(r"^  ([a-z]+)  +\w", lab.iolab("--help").stdout, re.M)
    assert {"run", "plan", "key", "agents", "compare", "sql"} <= set(commands)
    for command in commands:
        assert "Example" in lab.iolab(f"{command} --help").stdout


def test_a_misspelt_command_flag_or_format_gets_a_suggestion(lab):
    for line, meant, other in (("compar", "compare", "history"),
                               (f"run {TINY} --dryrun", "--dry-run", "--wait"),
                               ("runs --format=jsno", "json", "csv")):
        said = lab.refusal(line)
        assert lines_with(said, meant) and other not in said


def test_sql_has_the_aggregates_that_sqlite_lacks(lab):
    lab.iolab("run --name=r --size=1m --repeat=3")
    values = [3, 1, 4, 1.5, 9, 2.6]
    query = ("WITH v (x) AS (VALUES (NULL), " + ", ".join(f"({x})" for x in values)
             + ") SELECT median(x) AS m, percentile(x, 90) AS p, stddev(x) AS s FROM v")
    assert list(lab.one("sql", stdin=query).values()) == pytest.approx(
        [numpy.median(values), numpy.percentile(values, 90), numpy.std(values, ddof=1)])
    lab.write("q.sql", "\ufeff-- merged\r\nSELECT histogram_percentile(low_ns, high_ns, count, 99) "
                       "AS p FROM histograms;\r\n")
    highs, counts = zip(*lab.sql("SELECT high_ns, count FROM histograms"))
    assert lab.one("sql q.sql")["p"] == pytest.approx(
        numpy.percentile(numpy.repeat(highs, counts), 99, method="inverted_cdf"), rel=0.01)


def test_show_adds_up_machines_that_ran_together(lab):
    for schedule, totals in (("together", [(3, 600, 3000)]), ("serial", [])):
        lab.iolab(f"run {TINY} --local 3 --schedule={schedule}")
        assert lab.column("SELECT ops FROM totals") == [3 * 16] * len(totals)
        # 100, 200 and 300 operations, in 100, 150 and 200 ms: 600 by the time the last is done.
        lab.sql("UPDATE result SET ops = 100 * (1 + trial_id % 3), "
                "duration_ns = 50000000 * (2 + trial_id % 3)")
        assert lab.sql("SELECT machines, ops, iops FROM totals") == totals
        assert len(lines_with(lab.iolab("show").stdout, "3.00", "k")) == len(totals)
        lab.iolab("delete last")


def test_csv_has_its_header_although_it_has_no_rows(lab, forge):
    lines = ("stalls", "explain", "history --where job=a")

    def headers():
        return [lab.iolab(line, "--format=csv").stdout.splitlines() for line in lines]

    forge.sweep({"m": (forge.around(1), forge.around(1))})
    empty = headers()
    for run in range(12):
        forge.run(a=forge.around(1 + run // 6, 3))
    lab.iolab("run --name=w --rw=write --size=256k --vary bs=4k,64k --repeat=3")
    lab.sql("INSERT INTO stall SELECT max(id), 0, 0, 1, 'unknown' FROM trial")
    assert [(rows[:1], len(rows) > 1) for rows in headers()] == [(rows, True) for rows in empty]
