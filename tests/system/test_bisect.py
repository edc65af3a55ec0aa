"""Bisecting a project whose program prints its own cost, so that no test depends on time."""
import json
import signal

import pytest

from repositories import Repository
from rig import TINY, wait_for

FOLLOW = "'--capture.cost=cost (\\d+)' --metric capture.cost"


def project(lab, costs):
    """A cost of None does not build."""
    repository = Repository(lab)
    for cost in costs:
        repository.commit(source="false" if cost is None else f"echo 'echo cost {cost}' >bench")
    return repository


def line(lab, repository, more=""):
    return (f"bisect --good {repository.commits[0]} --bad main {FOLLOW} --build "
            f"'git rev-parse HEAD >>{lab.root}/built; {more} sh source' --format=json -- sh bench")


def bisect(lab, repository, code=0):
    done = lab.iolab(line(lab, repository), cwd=repository.path, code=code)
    return {repository.commits.index(row["commit"]): row for row in json.loads(done.stdout)}, \
        done.stderr


def culprits(rows):
    return [number for number, row in rows.items() if row["culprit"]]


def test_it_names_the_commit_and_leaves_the_checkout_as_it_was(lab):
    repository = project(lab, [100] * 11 + [130] * 6)
    (repository.path / "source").write_text("work in progress")
    before = repository.contents()
    rows, _ = bisect(lab, repository)
    assert culprits(rows) == [11] and len(rows) == 2 + 4
    for number, row in rows.items():
        assert (row["verdict"], row["ratio"]) == (("bad", pytest.approx(1.3)) if number >= 11 else
                                                  ("good", pytest.approx(1)))
    assert repository.contents() == before
    assert lab.one(f"effects {lab.value('SELECT max(run_id) FROM runs')}")["verdict"] == "worse"
    lab.iolab("report -o mail.txt")
    mail = (lab.dir / "mail.txt").read_text()
    assert f'{repository.commits[11][:12]} ("Change 11")' in mail and "30" in mail
    assert max(map(len, mail.splitlines())) <= 72
    command = mail[mail.index("iolab bisect"):mail.index("\n-- \n")]
    again = lab.spawn(["sh", "-c", command], cwd=repository.path, env={
        "PATH": f"{lab.programs}:{lab.env['PATH']}", "IOLAB_HOME": str(lab.root / "reader")})
    assert "is the first bad commit" in lab.finish(again).stdout


def test_a_rerun_of_the_confirming_run_does_not_claim_its_finding(lab):
    lab.iolab(f"run {TINY} --label culprit=abc --label bisect_command=x --label kept=1")
    lab.iolab("rerun")
    assert json.loads(lab.value("SELECT labels FROM runs WHERE run_id = 2")) == {"kept": "1"}


def test_the_same_command_builds_and_runs_nothing_twice_and_goes_on_after_an_interrupt(lab):
    repository = project(lab, [100] * 3 + [130] * 6)
    built, gate = lab.root / "built", lab.root / "gate"
    command = line(lab, repository, f'[ -e {gate} -o $(wc -l <{built}) -lt 4 ] || sleep 600;')
    first = lab.start(command, cwd=repository.path)
    wait_for(lambda: built.exists() and len(built.read_text().split()) == 4, 100)
    first.send_signal(signal.SIGINT)
    assert "same command" in lab.finish(first, code=130).stderr
    gate.touch()
    rows = json.loads(lab.iolab(command, cwd=repository.path).stdout)
    builds, trials = built.read_text().split(), lab.count()
    assert [row["commit"] for row in rows if row["culprit"]] == [repository.commits[3]]
    assert len(builds) == len(set(builds)) + 1
    assert json.loads(lab.iolab(command, cwd=repository.path).stdout) == rows
    assert (built.read_text().split(), lab.count()) == (builds, trials)


def test_what_does_not_build_or_run_is_skipped(lab):
    rows, _ = bisect(lab, project(lab, [100, 100, 130, 130, None, "none", 130, 130, 130]))
    assert culprits(rows) == [2] and rows[4]["verdict"] == "skipped" and rows[4]["ratio"] is None


@pytest.mark.parametrize("costs, said", [
    ([100, 130, 101], "nothing to bisect"),
    ([100, 100, None, "none", 130], "one of the 2 before it that had to be skipped"),
    ([100, 100, 120, 140, 160, 160], "spread over several commits")])
def test_no_commit_is_named_unless_it_is_confirmed(lab, costs, said):
    rows, outcome = bisect(lab, project(lab, costs), code=4)
    assert not culprits(rows) and said in outcome


def test_a_commit_on_a_merged_branch_is_found(lab):
    repository = project(lab, [100])
    repository.git("checkout", "-b", "side")
    repository.commit(other="")
    repository.commit(source="echo 'echo cost 150' >bench")
    repository.git("checkout", "main")
    repository.commit(third="")
    repository.git("merge", "side", "-m", "Merge")
    repository.commits.append(repository.git("rev-parse", "HEAD"))
    assert culprits(bisect(lab, repository)[0]) == [2]


@pytest.mark.parametrize("flags, said", [
    ("--good main --bad main -- sh source", "one commit"),
    ("--good main --bad main~ -- sh source", "swap them"),
    ("--good v9 --bad main -- sh source", "'v9' is no commit"),
    ("--bad main -- sh source", "both ends"),
    ("--good main~ --bad main -- true", "every commit would run alike"),
    ("--good main~ --bad main --build 'false; echo x' -- sh source", "does not build"),
    ("wal --good main~ --bad main", "--guest"),
    ("wal --good main~ --bad main --guest", "--build"),
    ("wal --good main~ --bad main --guest --build true --bs=wrong", "--bs")])
def test_bad_input_is_refused(lab, flags, said):
    assert said in lab.refusal(f"bisect {flags}", cwd=project(lab, [1, 2]).path)
