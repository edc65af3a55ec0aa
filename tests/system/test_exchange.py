"""Results that come and go: fio's JSON, exports, reruns and deletions."""
import json
import os
import shlex
from datetime import datetime, timezone

import pytest

from reports import entry
from rig import HOST, MIB, TINY, Lab, closed_port, trial_worker, wait_for
from test_output import VIEWS


def fio(lab, name, flags):
    """Returns the file that fio wrote, and its jobs."""
    text = lab.finish(lab.spawn(["fio", *shlex.split(flags)])).stdout
    report = json.JSONDecoder().raw_decode(text[text.index("{"):])[0]
    return lab.write(name, text), report


JOB = "--name=j --size=1m --rw=randrw --ioengine=libaio --direct=1 --rate_iops=2000"


def test_fios_figures_arrive_as_they_were_and_what_it_lacks_is_null(lab):
    path, report = fio(lab, "a.json", f"{JOB} --fsync=16 --output-format=json+,normal")
    lab.iolab("import --machine box --label origin=wiki", path)
    [job] = report["jobs"]
    reads, writes, syncs = lab.json("show")
    for row in (reads, writes):
        theirs = job[row["direction"]]
        assert (row["ops"], row["bytes"]) == (theirs["total_ios"], theirs["io_bytes"])
        assert (row["iops"], row["lat_mean_ns"]) == \
            pytest.approx((theirs["iops"], theirs["clat_ns"]["mean"]))
        assert row["lat_p50_ns"] == theirs["clat_ns"]["percentile"]["50.000000"]
        assert row["lat_p999_ns"] <= row["lat_max_ns"] == theirs["clat_ns"]["max"]
        assert lab.value("SELECT sum(count) FROM histograms WHERE direction = ?",
                         row["direction"]) == row["ops"]
    assert lab.value("SELECT count(*) FROM histogram") < \
        lab.value("SELECT count(*) FROM histograms")
    assert syncs["ops"] == job["sync"]["lat_ns"]["N"]
    assert (reads["tool"], reads["machine"], reads["labels"]) == ("fio", "box", {"origin": "wiki"})
    assert reads["kernel"] is reads["stall_count"] is reads["service_p50_ns"] is None
    assert reads["started_at"][:19] == \
        datetime.fromtimestamp(report["timestamp"], timezone.utc).isoformat()[:19]
    assert reads["case_key"] != lab.one(f"plan {JOB} --fsync=16")["case_key"]


@pytest.mark.parametrize("form, merges", [("json", False), ("json+", True)])
def test_threads_are_merged_and_their_percentiles_only_from_bins(lab, form, merges):
    path, _ = fio(lab, "a.json", f"--name=j --size=1m --numjobs=3 --output-format={form}")
    lab.iolab("import", path)
    row = lab.one("show")
    assert row["bytes"] == 3 * MIB and (row["lat_p99_ns"] is not None) == merges


def test_client_and_server_output_has_a_machine_for_each_server(lab):
    ports = [closed_port(), closed_port()]
    for port in ports:
        assert "listening" in lab.spawn(["stdbuf", "-oL", "fio", f"--server=127.0.0.1,{port}"],
                                        ).stdout.readline()
    lab.write("j.fio", "[global]\nioengine=null\nsize=1m\n[a]\n[b]\nstonewall\nrw=write\n")
    path, _ = fio(lab, "a.json", "--output-format=json "
                  + " ".join(f"--client=127.0.0.1,{port} j.fio" for port in ports))
    lab.iolab("import", path)
    assert sorted(lab.sql("SELECT machine, job, direction, bytes FROM results")) == \
        [(f"127.0.0.1:{port}", *job, MIB) for port in sorted(ports)
         for job in (("a", "read"), ("b", "write"))]


def test_each_file_is_a_round_and_importing_twice_adds_nothing(lab, forge):
    first, second = forge.file([entry("a", 100)]), forge.file([entry("a", 200)])
    lab.iolab("import", second, first, first)
    assert lab.sql("SELECT run_id, round, ops FROM results") == [(1, 1, 100), (1, 2, 200)]
    resaved = lab.write("again.json", ("note: {x}\r\n" + json.dumps(json.loads(first.read_text()),
                                                                    indent=4)).encode("utf-16"))
    assert {row["outcome"] for row in lab.json("import", resaved, second)} == {"already there"}
    assert lab.value("SELECT count(*) FROM runs") == 1


def test_a_job_that_fio_failed_has_no_results(lab, forge):
    lab.iolab("import", forge.file([{**entry("a", 100), "error": 5}]))
    assert lab.sql("SELECT status, error LIKE '%error 5%' FROM trials") == [("failed", 1)]
    assert lab.json("show") == []


@pytest.mark.parametrize("spoil, cause", [
    (lambda text: text[:len(text) // 2], "cut short"),
    (lambda text: "", "neither fio's output"),
    (lambda text: '{"jobs": 3}', "neither fio's output"),
    (lambda text: "a,b\n1,2\n", "neither fio's output"),
    (lambda text: "\0\1\2", "neither fio's output"),
    (lambda text: text.replace("fio-3.33", "fio-1.5"), "fio-1.5"),
    (lambda text: text.replace('"total_ios": 200', '"total_ios": -1'), "negative"),
], ids=range(7))
def test_a_truncated_or_foreign_file_is_named_and_nothing_is_stored(lab, forge, spoil, cause):
    lab.iolab(f"run {TINY}")
    good, bad = forge.file([entry("a", 100)]), forge.file([entry("a", 200)])
    bad.write_text(spoil(bad.read_text()))
    said = lab.refusal("import", good, bad)
    assert bad.name in said and cause in said
    assert lab.value("SELECT count(*) FROM runs") == 1


@pytest.fixture
def other(lab):
    (lab.root / "other").mkdir()
    made = Lab(lab.root / "other")
    lab.cleanup.callback(made.close)
    return made


def everything(lab):
    """Every view's rows, less the numbers that a database gives out."""
    return {view: sorted(repr([v for k, v in row.items() if k not in ("trial_id", "run_id")])
                         for row in lab.json(f"sql 'SELECT * FROM {view}'")) for view in VIEWS}


def test_an_export_carries_everything_and_another_labs_machine_stays_apart(lab, other):
    lab.iolab("run --name=a --size=1m --rw=rw --vary bs=4k,8k --repeat=2 --label x=y")
    lab.iolab("export -o out.iolab")
    lab.iolab("import out.iolab --db copy.db")
    before = everything(lab)
    (lab.dir / "copy.db").replace(lab.db)
    assert everything(lab) == before

    other.iolab(f"run {TINY}")
    for outcome in ("imported", "already there"):
        assert other.one("import", lab.dir / "out.iolab")["outcome"] == outcome
    theirs = f"{HOST}@{lab.iolab('key').stdout[:8]}"
    assert other.column("SELECT DISTINCT machine FROM results ORDER BY 1") == [HOST, theirs]
    assert "--on" in other.refusal("rerun 2")

    other.iolab("export all -o back.iolab")
    lab.iolab("delete 1")
    lab.iolab("import", other.dir / "back.iolab")
    assert lab.column("SELECT DISTINCT machine FROM results ORDER BY 1") == \
        [HOST, f"{HOST}@{other.iolab('key').stdout[:8]}"]


def test_a_truncated_export_is_named_and_nothing_is_stored(lab, other, forge):
    other.iolab(f"run {TINY}")
    other.iolab("export -o out.iolab")
    whole = (other.dir / "out.iolab").read_bytes()
    for size in (50, len(whole) // 2, len(whole) - 4096):
        assert "cut.iolab" in lab.refusal("import", forge.file([entry("a", 1)]),
                                          other.dir / "out.iolab",
                                          lab.write("cut.iolab", whole[:size]))
        assert lab.json("runs") == []


def test_an_export_replaces_only_an_earlier_export(lab):
    lab.iolab(f"run {TINY}")
    notes = lab.write("notes.txt", "mine")
    for path, cause in ((notes, "exists"), (lab.db, "being read")):
        said = lab.refusal("export -o", path)
        assert path.name in said and cause in said
    assert notes.read_text() == "mine"
    for _ in range(2):
        lab.iolab("export -o out.iolab")
    lab.iolab(f"run {TINY} --db out.iolab")
    lab.refusal("export -o out.iolab")


def test_a_rerun_is_exact_although_the_plan_and_the_environment_are_gone(lab):
    plan = lab.write("p.fio", "[global]\nfilename=x\\:y\nbs={4k,${BIG}}\nrepeat=2\n"
                     "schedule=serial\n[w]\nrw=write\nsize=(16*$pagesize)\n"
                     "[r]\nstonewall\nrw=randread:2\n")
    (lab.dir / "sub").mkdir()
    lab.iolab("run p.fio --local 2 --dir t=sub --label a=1", env={"BIG": "8k"})
    plan.unlink()
    lab.iolab("rerun", cwd=lab.root)
    query = ("SELECT machine, round, job, variant, params, case_key, target, labels, bytes "
             "FROM results WHERE run_id = ? ORDER BY started_at, trial_id")
    assert lab.sql(query, 2) == lab.sql(query, 1) and len(lab.sql(query, 1)) == 16
    assert lab.value("SELECT count(DISTINCT seed || plan_text || schedule) FROM runs") == 1


def test_a_rerun_goes_to_the_same_agents_and_does_not_inherit_destroy_data(lab):
    agent = lab.agent("a")
    (agent.dir / "data").write_bytes(bytes(MIB))
    lab.iolab("run --name=w --rw=write --filename=data --on all --destroy-data")
    lab.agent("later")
    assert "--destroy-data" in lab.iolab("rerun 1", code=3).stderr
    assert lab.one("rerun 1 --destroy-data --label a=2")["machine"] == "a"


def test_delete_removes_all_of_a_run_but_not_one_that_is_going(lab):
    lab.iolab(f"run {TINY}")
    before = everything(lab)
    run = lab.start(f"run {TINY} --time_based --runtime=60 --rate_iops=10")
    wait_for(lambda: trial_worker(run.pid))
    assert "still going" in lab.refusal("delete all")
    run.terminate()
    lab.finish(run, code=130)
    assert lab.refusal("delete")
    lab.iolab(f"run {TINY}")
    lab.iolab("delete 2..3")
    assert everything(lab) == before
    assert lab.one(f"run {TINY}")["run_id"] == 4


def test_an_export_with_more_of_a_run_is_not_passed_over(lab):
    agents = [lab.agent("a"), lab.agent("b")]
    agents[1].kill()
    lab.iolab(f"run {TINY} --on all", code=3)
    lab.iolab("export -o early")
    agents[1].start()
    lab.iolab("resume")
    lab.iolab("export -o late")
    lab.iolab("import early --db theirs")
    said = lab.refusal("import late --db theirs")
    assert "late" in said and "run 1" in said and "has 2" in said
    assert lab.one("sql 'SELECT count(*) AS n FROM results' --db theirs") == {"n": 1}
    assert "being read" in lab.refusal("export --db late -o late")


def test_runs_that_lack_a_label_go_by_the_fact_of_its_name(lab):
    for label in ("", "--label kernel=patched"):
        lab.iolab(f"run {TINY} {label}")
    row = lab.one("compare all --by kernel")
    assert (row["baseline"], row["level"]) == (os.uname().release, "patched")


def test_no_number_is_used_again_after_a_delete(lab):
    lab.iolab(f"run {TINY}")
    lab.iolab("delete 1")
    lab.iolab(f"run {TINY}")
    assert lab.sql("SELECT run_id, trial_id FROM trials") == [(2, 2)]


@pytest.mark.parametrize("jobs, alike", [
    ("[a]\nrw=randread\n[b]\nrw=write\nbs=64k\n", False), ("[a]\nbs=4k\n[b]\nbs=64k\n", False),
    ("[a]\nrw=randrw\nbs=8k\nnumjobs=2\n", True), ("[a]\nrw=readwrite\nbs=4k,16k\n", True),
    ("[a]\nbssplit=4k/10:64k/90\n", True)])
def test_a_group_of_unlike_jobs_is_not_given_the_last_ones_options(lab, jobs, alike):
    lab.write("g.fio", "[global]\nioengine=null\nsize=8m\nrate_iops=1000\nruntime=200ms\n"
              f"time_based\ngroup_reporting\n{jobs}")
    lab.finish(lab.spawn(["fio", "--output-format=json", "--output=g.json", "g.fio"]))
    lab.iolab("import g.json")
    assert bool(lab.sql("SELECT 1 FROM warnings WHERE warning LIKE '%group_reporting%'")) != alike
    assert lab.column("SELECT options ->> 'last_job' IS NULL FROM job") == [alike]
    assert lab.column("SELECT DISTINCT params LIKE '%\"bs%' FROM results") == [alike]
