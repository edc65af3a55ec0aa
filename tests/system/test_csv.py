"""A CSV file's figures come back as they went in, and its columns mean what a reader expects."""
import json
import re

import pytest

from rig import TINY

METRICS = ("bytes_per_s iops ops bytes lat_mean_ns lat_p50_ns lat_p99_ns lat_p999_ns lat_max_ns "
           "service_p50_ns service_p99_ns duration_ns cpu_ns_per_op stall_count stall_ns").split()
PLAIN = "fs,iops\next4,1200.5\nxfs,2400.25\next4,1210\nxfs,2420\n"
PLAIN_ROWS = [("fs=ext4", 1, 1200.5), ("fs=xfs", 1, 2400.25), ("fs=ext4", 2, 1210),
              ("fs=xfs", 2, 2420)]


def table(header, rows):
    return header + "\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)


def take(lab, contents, flags=""):
    return lab.json(f"import {flags}", lab.write("a.csv", contents))


def two_levels(factor, first, second, metric="iops"):
    """The second is twice the first."""
    return table(f"{factor},{metric}", [(level, (1000 + turn) * scale) for turn in range(5)
                                        for level, scale in ((first, 1), (second, 2))])


def verdicts(lab, line=""):
    return [(row["factor"], row["baseline"], row["level"], pytest.approx(row["ratio"], rel=0.02),
             row["verdict"]) for row in lab.json(f"compare {line}")]


def test_every_metric_is_kept_as_given_even_through_an_export(lab):
    figures = [1000.5 + 7 * i for i in range(len(METRICS))]
    take(lab, table(",".join(METRICS).upper() + ",Phase.Sync", [[*figures, 12.25]]))
    lab.iolab("export -o all.iolab")
    lab.iolab("import all.iolab --db other.db")
    for db in ("", "--db other.db"):
        row = lab.one(f"show {db}")
        assert [row[name] for name in METRICS] == figures and row["tool"] == "csv"
        assert lab.one(f"sql {db}", "SELECT phase, duration_ns FROM phases") == \
            {"phase": "sync", "duration_ns": 12.25}


@pytest.mark.parametrize("metric, verdict", [
    ("iops", "better"), ("bytes_per_s", "better"), ("duration_ns", "worse"),
    ("stall_count", "worse"), ("phase.map", "worse")])
def test_a_lone_metric_is_the_default_and_the_others_stay_null(lab, metric, verdict):
    take(lab, two_levels("build", "old", "new", metric))
    assert lab.one("compare")["metric"] == metric
    assert verdicts(lab) == [("build", "old", "new", 2, verdict)]
    assert {name for row in lab.json("show") for name in METRICS if row[name] is not None} == \
        {metric} & set(METRICS)


@pytest.mark.parametrize("name", ["bs", "Kernel", "arch", "variant", "target", "tool", "plan",
                                  "name", "blocksize", "block size", "a.b", "größe"])
def test_any_other_column_is_a_factor_with_levels_as_written(lab, name):
    take(lab, two_levels(name, 8192, 4096))
    assert verdicts(lab) == verdicts(lab, f"--by '{name}'") == \
        [(name.lower(), "8192", "4096", 2, "better")]
    assert verdicts(lab, f"--by '{name}' --baseline 4096") == \
        [(name.lower(), "4096", "8192", 0.5, "worse")]
    assert not lab.json("compare --where", f"{name}=4096")
    assert "--where" in lab.refusal("compare --where", f"{name}=4k")


def test_the_baseline_is_the_files_first_level_in_every_comparison(lab):
    take(lab, table("a,b,iops", [(*case, 100 + turn) for turn in range(3)
                                 for case in ("zy", "xw", "xy", "zw")]))
    assert sorted(row[:3] for row in verdicts(lab)) == [("a", "z", "x")] * 2 + [("b", "y", "w")] * 2


def test_a_factor_is_a_label_a_fact_or_an_axis_by_how_it_varies(lab):
    take(lab, table("run,build,machine,arch,bs,iops", [
        (run, run // 3, f"m{machine}", ("x86", "arm")[machine // 3], bs,
         (1000 + run + machine + turn) * 2 ** (run // 3) * 3 ** (machine // 3))
        for run in range(6) for turn in range(2) for machine in range(6) for bs in ("4k", "8k")]))
    assert lab.column("SELECT labels FROM runs") == ['{"build":"0"}'] * 3 + ['{"build":"1"}'] * 3
    assert lab.sql("SELECT DISTINCT arch, variant FROM results WHERE machine = 'm4' ORDER BY 2") \
        == [("arm", "bs=4k"), ("arm", "bs=8k")]
    assert verdicts(lab, "1..6 --by build") == [("build", "0", "1", 2, "better")] * 12
    assert verdicts(lab, "--by arch --where bs=4k") == [("arch", "x86", "arm", 3, "better")]


def test_rows_of_one_round_are_one_trial(lab):
    take(lab, "job,direction,round,iops,phase.sync\na,Read,0,1,5\na,write,0,2,5\nb,read,0,3,\n"
              "b,read,1,4,\n", "--machine=m --label=k=v")
    assert lab.sql("SELECT trial_id, round, job, direction, machine, labels FROM results "
                   "ORDER BY iops") == [(*row, "m", '{"k":"v"}') for row in [
                       (1, 1, "a", "read"), (1, 1, "a", "write"), (1, 1, "b", "read"),
                       (2, 2, "b", "read")]]
    assert lab.sql("SELECT job, duration_ns FROM phases") == [("a", 5)]


def test_runs_are_in_order_of_time_and_a_file_that_grows_adds_only_its_new_ones(lab):
    first = "run,started_at,iops\nc,2025-03-02,3\na,2025-03-01T01:30:00.25+02:00,1\n"
    take(lab, first)
    assert [row["outcome"] for row in take(lab, first + "d,2025-03-02 00:01,4\n")] == \
        ["already there", "already there", "imported"]
    assert lab.sql("SELECT plan, started_at FROM runs") == [
        ("a.csv#a", "2025-02-28T23:30:00.250Z"), ("a.csv#c", "2025-03-02T00:00:00.000Z"),
        ("a.csv#d", "2025-03-02T00:01:00.000Z")]


def test_files_of_different_names_can_be_compared(lab):
    for build, scale in (("old", 1), ("new", 2)):
        text = table("build,iops", [(build, scale * (1000 + turn)) for turn in range(5)])
        lab.iolab("import", lab.write(f"{build}.csv", text))
    assert verdicts(lab, "1 2 --by build --drift 1%") == [("build", "old", "new", 2, "better")]


@pytest.mark.parametrize("order, blocked", [
    ("ax ay bx by ax ay bx by", None), ("ax bx bx ax", None), ("ax ax bx bx", "p"),
    ("ax ay ax ay bx by bx by", "p"), ("ax ax ay ay bx bx by by", "p, q")])
def test_levels_that_did_not_take_turns_are_warned_of(lab, order, blocked):
    take(lab, table("p,q,iops", [(*case, 5) for case in order.split()]))
    assert [re.search("levels of (.*) were", text)[1]
            for text in lab.column("SELECT warning FROM warnings")] == [blocked] * bool(blocked)


@pytest.mark.parametrize("text, names", [
    ("a,b,iops\n" + "x,p,1\ny,q,1\n" * 2, "a and b"),
    ("job,b,iops\n" + "x,p,1\ny,q,1\n" * 2, "job and b"),
    ("fs,iops\n" + "xfs,1\nXFS,1\n" * 2, "xfs and XFS"),
    ("fs,iops\n" + "xfs,1\n,1\n" * 2, "line 3"),
    ("note,iops\na,1\nb,1\n", "note")])
def test_a_design_that_looks_like_a_slip_is_warned_of(lab, text, names):
    take(lab, text)
    assert names in lab.value("SELECT warning FROM warnings")


def test_times_show_turns_in_a_sorted_file(lab):
    take(lab, table("p,started_at,iops", [(p, f"2025-01-0{day}", 5)
                                          for p, day in zip("aabb", (1, 3, 2, 4))]))
    assert not lab.sql("SELECT * FROM warnings")


def test_what_show_writes_gives_the_same_verdicts(lab):
    lab.iolab(f"run {TINY} --local 2 --vary bs=8k,4k --vary rw=read,randread --label 'k=a, b' "
              "--repeat=3")
    take(lab, lab.iolab("show --format csv").stdout)
    own, copied = ([{key: row[key] for key in ("factor", "baseline", "level", "machine", "verdict")}
                    for row in lab.json(f"compare {run}")] for run in (1, 2))
    assert len(own) == 8 and own == copied
    assert len(lab.sql("SELECT DISTINCT labels, kernel FROM results")) == 1
    assert json.loads(lab.value("SELECT labels FROM runs WHERE run_id = 2")) == {"k": "a, b"}


SAVED = {
    "bom": "\ufeff" + PLAIN,
    "utf-16": PLAIN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "cr": PLAIN.replace("\n", "\r"),
    "no last newline": PLAIN.rstrip(),
    "german": "sep=;\nfs;iops\next4;1.200,5\nxfs;2.400,25\next4;1.210\nxfs;2.420\n",
    "french": "fs;iops\next4;1\u202f200,5\nxfs;2 400,25\next4;1210\nxfs;2,42E+03\n",
    "grouped": 'fs,iops\next4,"1,200.5"\nxfs,"2,400.25"\next4,"1,210"\nxfs,"2,420"\n',
    "spaces and case": PLAIN.replace(",", " , ").replace("fs , iops", ' "FS" , IOPS '),
    "title": 'IOPS,\n"Monday,\nagain",\n\n' + PLAIN,
    "blanks": PLAIN.replace("\n", ",,\n\n,,,\n"),
    "comments": "# " + PLAIN + "# xfs,1\n#done\n",
    "header repeated": PLAIN.replace("ext4,1210", "fs,iops\next4,1210"),
    "numbered": "".join(f"{i or ''},{line}\n" for i, line in enumerate(PLAIN.splitlines())),
    "columns swapped": re.sub("(.*),(.*)", r"\2,\1", PLAIN),
}


@pytest.mark.parametrize("form", SAVED)
def test_however_it_was_saved_it_is_the_same_run(lab, form):
    take(lab, SAVED[form])
    assert lab.sql("SELECT variant, round, iops FROM results ORDER BY trial_id") == PLAIN_ROWS
    assert lab.one("import -", stdin=PLAIN)["outcome"] == "already there"


def test_files_that_differ_only_in_captured_figures_are_different_runs(lab):
    files = ["capture.a,capture.b\n1,2\n", "capture.a,capture.b\n1,3\n",
             "capture.b,capture.a\n2,1\n"]
    assert [take(lab, text)[0]["outcome"] for text in files] == \
        ["imported", "imported", "already there"]
    assert lab.sql("SELECT value FROM captures WHERE name = 'b' ORDER BY 1") == [(2,), (3,)]


def test_missing_cells_and_odd_text_are_kept(lab):
    take(lab, 'note,iops,ops\n"a,\n""b""",NA,1\n,1.234,\nnull,#N/A,0\n')
    assert [(json.loads(params)["note"], *rest) for params, *rest in
            lab.sql("SELECT params, iops, ops FROM results ORDER BY trial_id")] == \
        [('a,\n"b"', None, 1), ("unset", 1.234, None), ("null", None, 0)]


BAD = {
    **{cell: (PLAIN + f"xfs,{cell}\n", "line 6, column iops", cell)
       for cell in ("-5", "nan", "inf", "1e999", "0x10", "5 ms", "9007199254740993", "1.2.3")},
    "ambiguous comma": ('fs,iops\na,"1,234"\n', "line 2, column iops", "1.234 or 1234"),
    "ambiguous point": ("fs;iops\na;1.234\n", "line 2, column iops", "1.234 or 1234"),
    "both marks": ("fs;iops\na;1,5\na;1.5\na;1.234\n", "line 4, column iops"),
    "short": (PLAIN + "xfs\n", "line 6 has 1"),
    "long": ('fs,iops\n"a\nb",1\nxfs,1,5\n', "line 4 has 3"),
    "open quote": (PLAIN + '"xfs,1\nxfs,2\n', "line 6, column 1", "quote"),
    "stray quote": (PLAIN + '3.5" disk,1\n', "line 6, column 1", "quote"),
    "latin-1": ((PLAIN + "é,1\n").encode("latin-1"), "line 6, column 1", "UTF-8"),
    "binary": (b"PK\3\4\0\0", "CSV"),
    "column twice": ("iops,IOPS\n1,2\n", "line 1, column 2"),
    "no name": ("fs,,iops\na,b,1\n", "line 1, column 2"),
    "no metric": ("fs,speed\na,1\n", "duration_ns"),
    "no row": ("fs,iops\n", "line 1"),
    "no figure": ("fs,iops\na,NA\n", "figure"),
    "sorted": ("\n".join(sorted(PLAIN.splitlines())), "line 1", "line 3"),
    "two tables": (PLAIN + "fs,bs,iops\na,4k,1\n", "line 6"),
    "total": (PLAIN + "Total,7230\n", "line 6"),
    "trial twice": ("round,iops\n1,5\n2,5\n1,6\n", "line 4", "line 2"),
    "two phases": ("direction,phase.map\nread,1\nwrite,2\n", "line 3, column phase.map"),
    "round": ("round,iops\n1.5,5\n", "line 2, column round"),
    "direction": ("direction,iops\nup,5\n", "line 2, column direction"),
    "machine": ("machine,iops\nm,5\n,5\n", "line 3, column machine"),
    **{date: (f"started_at,iops\n{date},5\n", "line 2, column started_at", "ISO 8601")
       for date in ("01/02/2025", "25-01-02", "2025-02-30", "2025-01-02 3:04 PM", "1700000000")},
    "no metric's name": (table("iops,seconds", [(5, i / 7) for i in range(9)]), "seconds",
                         "duration_ns"),
    "cases": (table("id,iops", [(f"n{i}", 5) for i in range(4097)]), "4,096", " id,"),
    "jobs": (table("job,iops", [(i, 5) for i in range(32769)]), "32,768"),
    "runs": ("run,iops\n" + "".join(f"{i},5\n" for i in range(100001)), "100,000"),
    "columns": ("iops" + "".join(f",c{i}" for i in range(256)) + "\n", "256"),
    "rows": ("iops\n" + "1\n" * 1000001, "1,000,000"),
    "level": (f"fs,iops\n{'x' * 4097},1\n", "line 2, column fs", "4096"),
}


@pytest.mark.parametrize("fault", BAD)
def test_a_bad_file_is_refused_with_its_place_and_nothing_is_stored(lab, fault):
    contents, *signs = BAD[fault]
    said = lab.refusal("import", lab.write("good.csv", PLAIN), lab.write("bad.csv", contents))
    assert all(sign in said for sign in ("bad.csv", *signs)), said
    assert not lab.db.exists()


def test_flags_may_not_contradict_columns(lab):
    path = lab.write("a.csv", "run,machine,fs,iops\n1,a,x,1\n2,b,x,2\n")
    assert "--machine" in lab.refusal("import --machine=c", path)
    assert "--label" in lab.refusal("import --label=fs=y", path)
