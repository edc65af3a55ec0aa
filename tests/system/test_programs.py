"""Someone's own program as a job: what it is given, what is measured, and who may run it."""
import hashlib
import json
import os
import re
import shutil
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from rig import MS, SANITIZED, TINY, is_alive, needs_root, read_proc, shell, wait_for


def script(lab, body, name="repro"):
    """What it appends to $LOG can be read afterwards."""
    lab.log = lab.root / "log"
    path = lab.write(name, f"#!/bin/sh\nLOG={lab.log}\n{body}\n")
    path.chmod(0o755)
    return path


def logged(lab):
    return lab.log.read_text().splitlines() if lab.log.exists() else []


def failure(lab, line, *more):
    lab.iolab(line, *more, code=3)
    assert not lab.sql("SELECT * FROM results")
    return lab.value("SELECT error FROM trials WHERE status = 'failed' ORDER BY 1 LIMIT 1")


def leftovers(directory):
    return list(directory.glob("iolab-*"))


def test_a_parameter_is_swept_and_the_duration_is_judged(lab):
    script(lab, 'sleep 0.0$1; echo "rate $2"')
    lab.iolab("run --repeat=3 --vary param.nap=1,6 --param.rate=7 --capture.rate=[0-9]+ "
              "-- ./repro {nap} {rate}")
    rows = lab.json("show")
    assert {(row["job"], row["direction"], row["ops"]) for row in rows} == {("repro", "exec", 1)}
    for row in rows:
        assert row["duration_ns"] >= int(row["params"]["param.nap"]) * 10 * MS
        assert row["captures"] == {"rate": 7}
        assert not any(row[key] is not None for key in ("iops", "bytes_per_s", "lat_p50_ns"))
    assert lab.value("SELECT count(DISTINCT case_key) FROM results") == 2
    assert not lab.sql("SELECT trial_id FROM stalls UNION ALL SELECT trial_id FROM samples")
    assert not leftovers(lab.dir)

    lab.sql("UPDATE result SET duration_ns = (1e8 + trial_id) * iif(trial_id IN "
            "(SELECT trial_id FROM trials WHERE variant = 'param.nap=6'), 1.5, 1)")
    for command in ("effects", "compare"):
        row = lab.one(command)
        assert (row["metric"], row["verdict"]) == ("duration_ns", "worse")
        assert row["ratio"] == pytest.approx(1.5)


def test_a_pattern_that_can_match_nothing_finds_the_last_figure(lab):
    lab.iolab("run '--capture.v=([0-9]*)' -- printf '5\\n\\ndone\\n'")
    assert lab.one("show")["captures"] == {"v": 5}


def test_a_capture_is_a_metric_wherever_one_can_be_named(lab):
    script(lab, 'echo "cost $1 rate $1"')
    run = ("run --repeat=3 --vary param.n=100,250 '--capture.cost=cost (\\d+)' "
           "'--capture.rate=rate (\\d+)'")
    lab.iolab(f"{run} --gate --metric capture.cost -- ./repro {{n}}", code=1)
    lab.iolab(f"{run} --gate --metric capture.rate -- ./repro {{n}}")
    for metric, verdict in [("cost", "worse"), ("rate", "better"), ("cost:higher", "better"),
                            ("rate:lower", "worse")]:
        for command in ("effects", "compare"):
            row = lab.one(f"{command} 1 --metric capture.{metric}")
            assert (row["metric"], row["verdict"]) == (f"capture.{metric[:4]}", verdict)
            assert row["ratio"] == pytest.approx(2.5)
    history = lab.iolab("history --metric capture.cost").stdout
    assert re.findall(r"param.n=(\d+) .* 2 +(\d+)", history) \
        == [("100", "100"), ("250", "250")]
    lab.iolab("compare 1 --require capture.cost<=250")
    lab.iolab("compare 1 --require capture.cost<200", code=1)
    lab.iolab("explain 1 --metric capture.cost")
    lab.iolab("report 1 --metric capture.rate -o page.html")
    assert "capture.rate" in lab.refusal("compare --metric capture.rat")
    assert "capture.cost" in lab.refusal(f"{run} --metric capture.typo -- ./repro {{n}}")

    query = "SELECT name, sum(value) FROM captures GROUP BY 1"
    lab.iolab("export 1 -o one.db")
    lab.iolab("show 1 --format csv", stdout=(lab.dir / "one.csv").open("w"))
    for source in ("one.db", "one.csv"):
        lab.iolab("delete all")
        assert not lab.sql(query)
        lab.iolab("import", source)
        assert lab.sql(query) == [("cost", 1050), ("rate", 1050)]
        assert lab.one("compare --metric capture.cost")["ratio"] == pytest.approx(2.5)


def test_arguments_arrive_as_they_were_typed_with_no_shell_between(lab):
    script(lab, 'for word; do printf "%s\\0" "$word"; done >>$LOG')
    words = ["a b", "", "$(touch x); `y` * #", "${HOME} $ncpus", "{a,b}", "{print $1}", "%n %r",
             "'\"\\", "line\nbreak\t", "é\udcff", "--format=csv", "--", "--help", " "]
    lab.iolab("run --param.p=$pagesize --param.q=x;y --param.none= -- ./repro", *words,
              "{none}", "<{p}{q}{none}>", "{{p}}", "${p}")
    expected = [*words, f"<{os.sysconf('SC_PAGESIZE')}x;y>", "{p}", "${p}"]
    lab.iolab("rerun")
    assert os.fsdecode(lab.log.read_bytes()).split("\0") == [*expected, *expected, ""]

    lab.log.unlink()
    lab.write("plan.fio", lab.iolab("plan --text -- ./repro", *words).stdout)
    lab.iolab("run plan.fio --allow-program ./repro")
    assert os.fsdecode(lab.log.read_bytes()).split("\0") == [*words, ""]


def test_fios_exec_job_is_stopped_at_its_runtime_with_grace_to_print(lab):
    script(lab, 'echo "$@" >>$LOG; trap "echo did 5; exit 1" TERM; sleep 600 & wait')
    lab.write("plan.fio", "[global]\ntime_based\nruntime=1\n[watch]\nioengine=exec\n"
              "program=./repro\narguments=-t %r {a,b} %n\ngrace_time=100\nstd_redirect=0\n"
              "capture.did=did ([0-9]{1,3})\nrepeat=1\n")
    lab.iolab("run plan.fio --allow-program repro=./repro")
    assert sorted(logged(lab)) == ["-t 1 a watch", "-t 1 b watch"]
    assert lab.sql("SELECT DISTINCT duration_ns >= 1e9, ops FROM results") == [(1, 0)]
    assert lab.one("effects")["metric"] == "capture.did"


def test_each_copy_has_a_new_directory_in_the_target_and_nothing_of_the_agents(lab):
    (lab.root / "target").mkdir()
    precious = lab.write("precious", "mine")
    script(lab, f"""
        echo $(pwd -P) $TMPDIR $(ls -A | wc -l) $(wc -c) $(ls /proc/self/fd | wc -l) \\
            $(grep -E 'Sig(Blk|Ign)|Cpus_allowed_list' /proc/self/status | cut -f2) >>$LOG
        ln -s {lab.dir} link; ln {precious} hard; mkdir -p $(seq -s/ 50) shut/in; chmod 0 shut .""")
    cpu = min(os.sched_getaffinity(0))
    lab.iolab(f"run --dir {lab.root}/target --repeat=2 --numjobs=2 --cpus_allowed={cpu} -- ./repro")
    places = [line.split() for line in logged(lab)]
    assert len(places) == 4 and len({place[0] for place in places}) == 2
    for directory, temporary, *rest in places:
        assert Path(directory).parents[1] == lab.root / "target" and temporary == directory
        assert [int(number, 16) & 0x7fffffff for number in rest[:5]] == [0, 0, 4, 0, 0]
        assert rest[5] == str(cpu)
    assert lab.column("SELECT ops FROM results") == [2, 2]
    assert not leftovers(lab.root / "target") and precious.read_text() == "mine"


def test_an_ordinary_user_removes_what_a_program_locked_up(lab):
    lab.become_ordinary_user()
    script(lab, "mkdir -p $(seq -s/ 40) && find 1 -depth -exec chmod 0 {} + && chmod 0 .")
    lab.iolab("run -- ./repro")
    assert not leftovers(lab.dir)


@needs_root
def test_what_a_program_leaves_mounted_is_never_entered(lab):
    (lab.root / "data").mkdir()
    (lab.root / "data/precious").write_text("mine")
    script(lab, f"mkdir here && mount --bind {lab.root}/data here")
    lab.iolab("run -- ./repro", prefix=["unshare", "--mount"], code=3)
    assert "mounted" in lab.value("SELECT error FROM trials")
    assert (lab.root / "data/precious").read_text() == "mine"


@pytest.mark.parametrize("body, flags, said", [
    ("seq 1000; echo 'no such luck' >&2; exit 7", "", ["exited with 7", "1000", "no such luck"]),
    ("printf 'last\\033[2Jwords'; kill -SEGV $$", "", ["signal 11", "last?[2Jwords"]),
    ("echo other 5", "'--capture.x=rate (.*)'", ["capture.x", "no line", "other 5"]),
    ("echo rate fast", "'--capture.x=rate (.*)'", ["'fast'", "no number"]),
    ("echo took 1.25 s", "'--capture.x=([0-9]+) s'", ["part of a number", "took 1.25 s"]),
    ("trap '' TERM; sleep 600", "--trial_timeout=50ms --grace_time=10ms", ["trial_timeout"]),
    ("yes", "--runtime=50ms", ["runtime", "time_based"]),
])
def test_a_failure_is_told_with_the_end_of_the_output(lab, body, flags, said):
    script(lab, body)
    error = failure(lab, f"run {flags} -- ./repro")
    assert all(part in error for part in said) and len(error) < 1024, error
    assert not leftovers(lab.dir)


def test_a_missing_interpreter_is_named_as_the_cause(lab):
    lab.write("repro", "#!/no/such/shell\n").chmod(0o755)
    assert "interpreter" in failure(lab, "run -- ./repro")


def test_a_flood_of_output_takes_bounded_memory_and_loses_no_figure(lab):
    script(lab, """
        peak() { grep VmHWM /proc/$(cut -d' ' -f4 /proc/$PPID/stat)/status >>$LOG; }
        flood() { yes 'some progress, and a good deal more of it' | head -n 300000; }
        flood; peak; echo a=1 b=1; flood; printf 'a=2\\r'; echo a=9 c=3 >&2
        head -c 40000000 /dev/zero | tr '\\0' x; echo a=8; flood; peak""")
    lab.iolab("run --capture.a=a=(.) --capture.b=b=(.) --capture.c=c=(.) -- ./repro")
    assert lab.one("show")["captures"] == {"a": 2, "b": 1, "c": 3}
    before, after = (int(line.split()[1]) for line in logged(lab))
    assert after - before < 16 * 1024 or SANITIZED  # which holds on to what is freed


BROOD = """
    setsid sh -c "trap '' TERM HUP; (setsid sleep 600 & echo \\$! >>$LOG); echo \\$\\$ >>$LOG
                  while :; do touch again; sleep 0.05; done" </dev/null >/dev/null 2>&1 &
    until [ "$(wc -l <$LOG)" = 2 ]; do sleep 0.01; done 2>/dev/null
    echo $$ >>$LOG
"""


def brood(lab):
    return wait_for(lambda: len(logged(lab)) == 3 and [int(pid) for pid in logged(lab)])


@pytest.mark.parametrize("ending, code", [("exit", 0), ("kill -KILL $PPID; sleep 600", 3)])
def test_all_that_it_started_is_dead_when_its_trial_ends(lab, ending, code):
    script(lab, BROOD + ending)
    lab.iolab("run -- ./repro", code=code)
    assert not any(map(is_alive, brood(lab))) and not leftovers(lab.dir)


def ancestor(pid, steps):
    for _ in range(steps):
        pid = int(read_proc(pid, "stat").rpartition(") ")[2].split()[1])
    return pid


@pytest.mark.parametrize("steps, number", [
    (2, signal.SIGKILL), (3, signal.SIGKILL), (4, signal.SIGKILL), (4, signal.SIGINT)],
    ids=["worker", "agent", "controller", "ctrl-c"])
def test_all_that_it_started_dies_with_iolab(lab, steps, number):
    script(lab, BROOD + "exec sleep 600")
    run = lab.start("run -- ./repro")
    pids = brood(lab)
    assert ancestor(pids[-1], 4) == run.pid
    os.kill(ancestor(pids[-1], steps), number)
    wait_for(lambda: not any(map(is_alive, pids)))
    if steps != 3:
        wait_for(lambda: not leftovers(lab.dir))


def test_its_costs_are_those_of_its_children_too(lab):
    script(lab, "sleep 0.05; dd if=/dev/zero of=/dev/null bs=16M count=1; times >>$LOG")
    lab.iolab("run -- ./repro")
    counters = dict(lab.sql("SELECT name, value FROM counters"))
    assert counters["minor_faults"] > 100 and "system_faults" in counters
    user, kernel, runnable, blocked = lab.sql(
        "SELECT user_ns, kernel_ns, coalesce(runnable_ns, 0), blocked_ns FROM budget")[0]
    told = sum(float(time[2:-1]) for time in " ".join(logged(lab)).split())
    assert user + kernel == counters["cpu_ns"] == lab.value("SELECT cpu_ns_per_op FROM results")
    assert user + kernel >= told * 1e9 * 0.999
    assert user + kernel + runnable + blocked >= lab.value("SELECT duration_ns FROM results")


def test_it_runs_beside_other_jobs_and_each_has_its_own_metric(lab):
    script(lab, "echo 4")
    lab.write("noise.fio", "[global]\nioengine=null\nsize=1m\ntime_based\nruntime=600\n[noise]\n")
    lab.iolab("run noise.fio --exitall --repeat=2 --vary bs=4k,8k --vary param.x=1,2 "
              "--capture.n=4 --ioengine=null -- ./repro {x}")
    assert lab.value("SELECT max(duration_ns) FROM results") < 100e9
    assert {(row["job"], row["metric"]) for row in lab.json("compare --by param.x")} == \
        {("repro", "duration_ns"), ("noise", "bytes_per_s")}
    lab.iolab(f"run {TINY} --capture.n=4 -- ./repro")
    assert [(row["job"], row["captures"]) for row in lab.json("show")] == \
        [("tiny", None), ("repro", {"n": 4})]
    assert [row["job"] for row in json.loads(
        lab.iolab("plan --format=json --name=mine --numjobs=2 -- ./repro").stdout)] == ["mine"]


def test_its_hash_is_a_fact_and_a_change_under_a_trial_is_not_measured(lab):
    query = "SELECT value FROM facts WHERE name = 'program.repro' ORDER BY facts_id"
    hashes = []
    for body in ("true", "true # rebuilt"):
        hashes.append(hashlib.sha256(script(lab, body).read_bytes()).hexdigest())
        lab.iolab("run --", lab.dir / "repro" if len(hashes) == 2 else "./repro")
    assert lab.column(query) == hashes
    assert lab.value("SELECT count(DISTINCT case_key) FROM results") == 1
    script(lab, "echo >>$0")
    lab.iolab("run -- ./repro", code=3)
    assert "program.repro changed" in lab.value("SELECT error FROM trials WHERE run_id = 3")


def test_a_plan_cannot_run_what_the_user_did_not_name(lab):
    script(lab, "echo ran >>$LOG")
    lab.write("plan.fio", "[global]\nioengine=exec\nprogram=./repro\narguments=mine\n[theirs]\n")
    for more in ([], ["--allow-program", "true"], ["--", "./repro"], ["--dry-run"]):
        assert "--allow-program" in lab.refusal("run plan.fio", *more)
    assert "--allow-program" in lab.refusal("run -", stdin=(lab.dir / "plan.fio").read_text())
    assert not logged(lab)
    for more in (["--allow-program", "./repro"], ["--program", "./repro"]):
        lab.iolab("run plan.fio", *more)
    assert logged(lab) == ["ran", "ran"]


def test_a_stored_run_keeps_its_grant_only_while_it_is_the_users_own(lab):
    script(lab, 'echo "$@" >>$LOG')
    lab.iolab("run -- ./repro mine")
    lab.iolab("resume 1 --more 1", cwd=lab.root)
    lab.iolab("export 1 -o sent.db")
    other = {"IOLAB_HOME": str(lab.root / "other")}
    lab.iolab("import sent.db", env=other)
    assert "--allow-program" in lab.refusal("rerun 1 --dir .", env=other)
    for command in ("rerun 1", "resume 1 --more 1"):
        assert "--allow-program" in lab.refusal(command, "--db=sent.db", env=other)
    for change in ("UPDATE job SET options = replace(options, 'mine', 'theirs')",
                   "UPDATE run SET setting = replace(setting, '/work/repro', '/work/./repro')"):
        shutil.copy(lab.dir / "sent.db", lab.dir / "back.db")
        with closing(sqlite3.connect(lab.dir / "back.db")) as db, db:
            db.execute(change)
        assert "--allow-program" in lab.refusal("rerun 1 --db=back.db")
    assert logged(lab) == ["mine"] * 2
    lab.iolab("rerun 1 --dir . --allow-program ./repro", env=other)
    assert logged(lab) == ["mine"] * 4  # the run has two rounds by now


def test_an_agent_runs_only_what_its_owner_granted(lab):
    granted = script(lab, "echo granted >>$LOG", "build")
    script(lab, "echo other >>$LOG")
    agent = lab.agent("one", f"--allow-program=repro={granted}")
    for stranger in (lab.dir / "repro", "../repro", "true", "build"):
        lab.iolab("run --on one --", stranger, code=3)
    assert lab.column("SELECT DISTINCT status FROM trials") == ["refused"]
    assert "owner" in lab.refusal("run --on one --allow-program ./repro -- ./repro")
    said = [lab.iolab("run --on one --", name).stderr for name in ("repro", granted, "./repro")]
    assert ["--program ./repro" in text for text in said] == [False, False, True]
    assert logged(lab) == ["granted"] * 3 and agent.is_clean()


@pytest.mark.parametrize("line, said", [
    ("-- ./repro {flag}", "param.flag"),
    ("--vary param.flag=0,1 -- ./repro", "no effect"),
    ("--capture.x=( -- ./repro", "regular expression"),
    ("--capture.x=((a{99}){99}){99} -- ./repro", "repeats"),
    ("--vary capture.x=a,b -- ./repro", "swept"),
    (f"{TINY} --capture.x=1", "ioengine=exec"),
    ("--ioengine=exec", "program"),
    ("--ioengine=libaio -- ./repro", "only job"),
    ("--readonly -- ./repro", "readonly"),
    ("--ioengine=exec --program=./repro \"--arguments='a\"", "not closed"),
    ("disk-survey -- ./repro", "--section"),
    ("-- repro", "./repro"),
    ("-- ./absent", "absent"),
    ("-- /", "regular file"),
])
def test_bad_input_is_refused_before_anything_runs(lab, line, said):
    script(lab, "echo ran >>$LOG")
    assert said in lab.refusal(f"run {line}")
    assert not logged(lab)


def test_a_plan_after_two_dashes_is_still_a_plan(lab):
    lab.write("-job", "[tiny]\nioengine=null\nsize=64k\n").chmod(0o755)
    assert json.loads(shell(lab.programs / "iolab", "plan", "--format=json", "--", "-job",
                            cwd=lab.dir))[0]["job"] == "tiny"
