"""The first release's programs, built from git's history, mixed with today's."""
import pytest

from rig import BUILD, MIB, TINY

RELEASED = BUILD / "released/build"
SWEEP = ("--name=w --rw=randwrite --ioengine=libaio --direct=1 --iodepth=4 --size=1m --fsync=64 "
         "--verify=xxhash --vary bs=4k,64k --repeat=3")

pytestmark = pytest.mark.skipif(
    not (RELEASED / "iolab").exists(),
    reason="`make released` has not built the first release, which it needs git's history for")


def contents(lab, columns=None):
    """Each view's rows, less the trials' numbers; and the columns that those rows have."""
    columns = columns or {
        view: lab.column(f"SELECT name FROM pragma_table_info('{view}') "
                         "WHERE name NOT IN ('trial_id', 'facts_id')")
        for view in lab.column("SELECT name FROM sqlite_master WHERE type = 'view'")}
    return {view: sorted(lab.sql(f"SELECT {', '.join(names)} FROM {view}"), key=repr)
            for view, names in columns.items()}, columns


@pytest.mark.parametrize("controller", [RELEASED, BUILD], ids=["released", "current"])
def test_either_controller_runs_a_sweep_on_both_agents(lab, controller):
    lab.programs = controller
    agents = [lab.agent("old", program=RELEASED / "iolab-agent"),
              lab.agent("new", program=BUILD / "iolab-agent")]
    assert [row["state"] for row in lab.json("agents")] == ["up", "up"]
    lab.iolab(f"run {SWEEP} --on all")
    assert lab.sql("SELECT machine, count(*), sum(ops), sum(bytes) FROM results "
                   "WHERE direction = 'write' AND kernel IS NOT NULL GROUP BY 1 ORDER BY 1") == \
        [(name, 6, 3 * (256 + 16), 6 * MIB) for name in ("new", "old")]
    assert lab.column("SELECT status FROM runs") == ["complete"]
    assert {row["machine"] for row in lab.json("compare")} == {"old", "new"}
    assert all(agent.is_clean() for agent in agents)


def test_a_run_mentions_an_agent_of_another_version_once(lab):
    lab.agent("old", program=RELEASED / "iolab-agent")
    lab.agent("new")
    said = lab.iolab(f"run {TINY} --repeat=2 --on all").stderr
    assert [line.split(":")[0] for line in said.splitlines() if "version 0.1.0" in line] == ["old"]


def test_an_option_that_the_released_agent_lacks_is_unsupported_there(lab):
    lab.agent("old", program=RELEASED / "iolab-agent")
    lab.agent("new")
    lab.iolab(f"run {TINY} --vary like_fio=0,1 --repeat=1 --on all")
    assert lab.sql("SELECT machine, variant, status FROM trials ORDER BY 1, 2") == [
        ("new", "like_fio=0", "ok"), ("new", "like_fio=1", "ok"),
        ("old", "like_fio=0", "ok"), ("old", "like_fio=1", "unsupported")]
    assert "upgrade" in lab.value("SELECT error FROM trials WHERE status = 'unsupported'")


def test_the_released_agent_refuses_stacks_or_is_said_to_take_none(lab):
    lab.agent("old", program=RELEASED / "iolab-agent")
    lab.iolab(f"run {TINY} --vary stacks=1,auto --repeat=1 --on all")
    assert lab.sql("SELECT variant, status FROM trials ORDER BY 1") == \
        [("stacks=1", "unsupported"), ("stacks=auto", "ok")]
    assert lab.value("SELECT machine FROM warnings WHERE warning LIKE '%stacks%upgrade%'") == "old"


def test_a_database_and_an_export_that_the_release_wrote_open_whole(lab):
    lab.programs = RELEASED
    lab.iolab(f"run {SWEEP} --local 2 --label build=first")
    lab.iolab("export -o runs.iolab")
    written, columns = contents(lab)
    lab.programs = BUILD
    assert len(lab.json("show")) == len(written["results"]) > 0
    assert contents(lab, columns)[0] == written
    lab.db.unlink()
    lab.iolab("import runs.iolab")
    assert contents(lab, columns)[0] == written


def test_a_run_that_the_release_began_is_resumed_and_rerun_after_an_upgrade(lab):
    lab.programs = RELEASED
    lab.agent("stays")
    upgraded = lab.agent("upgraded")
    upgraded.kill()
    lab.iolab(f"run {SWEEP} --on all", code=3)
    lab.programs, upgraded.command = BUILD, [BUILD / "iolab-agent"]
    upgraded.start()
    lab.iolab("resume")
    lab.iolab("rerun")
    assert lab.column("SELECT status FROM runs") == ["complete"] * 2
    assert lab.column("SELECT count(*) FROM trials GROUP BY case_key") == [12, 12]
