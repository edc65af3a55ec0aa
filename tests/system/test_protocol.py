"""Each program against a peer that is newer, careless or wrong."""
import signal
import time

import pytest
import zmq

import peer
from peer import UNKNOWN_FIELD
from rig import KIB, MIB, MS, TINY, wait_for

JOB = {"name": "j", "file_stem": "j", "size": {"bytes": 64 * KIB}}
WRITER = {**JOB, "rw": {"kind": 1}}
FAILED, OK, UNSUPPORTED, REFUSED = range(4)


@pytest.fixture(scope="module")
def messages(tmp_path_factory):
    return peer.load_messages(tmp_path_factory.mktemp("proto"))


@pytest.fixture
def pair(lab, messages):
    controller = peer.Controller(lab, messages)
    agent = lab.agent("a", f"--allow={controller.key}")
    return controller.connect(agent), agent


def test_a_result_stays_in_the_spool_until_it_is_acknowledged(pair):
    controller, agent = pair
    assert controller.ask(hello={}).welcome.protocol == 1
    controller.open()
    result = controller.trial(JOB)
    assert result.jobs[0].measurements[0].bytes == 64 * KIB and len(agent.spooled()) == 1
    assert controller.open().result == result and controller.receive().HasField("opened")
    controller.send(acknowledge={"id": controller.id})
    assert controller.ask(close={"run": controller.run}).HasField("closed") and agent.is_clean()


def test_a_trial_waits_for_its_instant_and_one_that_is_late_says_by_how_much(pair):
    controller, _ = pair

    def agents_clock():
        return controller.ask(ping={"token": 1}).pong.monotonic
    controller.open()
    for lead in (500 * MS, -500 * MS):
        at = agents_clock() + lead
        result = controller.trial(JOB, at=at)
        assert max(-lead, 0) <= result.start_error <= agents_clock() - at


@pytest.mark.parametrize("later", [UNKNOWN_FIELD, b"\x18\x63"], ids=["field", "engine"])
def test_what_an_agent_does_not_know_is_unsupported_for_that_case_alone(pair, messages, later):
    controller, _ = pair
    job = messages.Job(**JOB)
    job.MergeFromString(later)
    assert [case.status for case in controller.open(job, JOB).opened.cases] == [UNSUPPORTED, OK]
    assert controller.trial(job).status == UNSUPPORTED


def test_an_agent_answers_nonsense_and_goes_on(pair, messages):
    controller, _ = pair
    for frames in ([b""], [UNKNOWN_FIELD], [b"\xff" * 100], [b"a", b"b"], [b"\x1a\x00"],
                   [b"\x22\x00"], [b"\x1a\xff\xff\x03" + b"\x1a\x00" * 32767 + b"\x00"]):
        controller.socket.send_multipart(frames)
        assert controller.receive().refusal.message
    hello = messages.Request(hello={"protocol": 7})
    hello.hello.MergeFromString(UNKNOWN_FIELD)
    controller.socket.send(hello.SerializeToString())
    assert controller.receive().welcome.protocol == 1


def test_an_agent_checks_each_trial_itself(lab, pair):
    controller, agent = pair
    victim = lab.write("victim", b"x" * MIB)
    (agent.dir / "theirs").write_bytes(b"x" * MIB)
    controller.open()
    for harm in ({"filename": {"names": [str(victim)]}},
                 {"filename": {"names": ["../work/victim"]}},
                 {"iodepth": 2**40}, {"numjobs": 0}, {"bs": {"write": 2**62}}, {"rwmixread": 200}):
        assert controller.trial({**WRITER, **harm}, destroy_data=True).status == REFUSED
    assert controller.trial({**WRITER, "filename": {"names": ["theirs"]}}).status == REFUSED
    controller.trial({**WRITER, "file_stem": "../../work/victim", "unlink": True})
    assert victim.read_bytes() == (agent.dir / "theirs").read_bytes() == b"x" * MIB
    assert list(lab.dir.iterdir()) == [victim]


def test_another_key_cannot_command_a_run(lab, messages):
    owner, other = peer.Controller(lab, messages), peer.Controller(lab, messages)
    agent = lab.agent("a", f"--allow={owner.key}", f"--allow={other.key}")
    owner.connect(agent).open()
    other.connect(agent).run = owner.run
    assert other.open().refusal.reason == messages.Refusal.BUSY
    assert other.ask(prepare={"id": {"run": owner.run, "machine": "m"}}).HasField("refusal")
    other.ask(close={"run": owner.run})
    assert owner.trial(JOB).status == OK


def test_a_peer_without_encryption_gets_nothing(lab, messages):
    plain = peer.Controller(lab, messages)
    plain.socket.connect(f"tcp://{lab.agent('a').address}")
    try:
        plain.socket.send(messages.Request(hello={}).SerializeToString(), zmq.NOBLOCK)
    except zmq.Again:
        pass
    assert not plain.socket.poll(500)


def test_a_newer_agents_unknown_fields_are_passed_over(lab, messages):
    def add_unknown(reply):
        reply.ListFields()[0][1].MergeFromString(UNKNOWN_FIELD)
        reply.MergeFromString(UNKNOWN_FIELD)
    peer.Agent(lab, messages, "new", add_unknown)
    row = lab.one(f"run {TINY} --on new")
    assert (row["ops"], row["kernel"]) == (5, "9.9")


def test_every_warning_of_a_trial_is_told_and_stored(lab, messages):
    def warn(reply):
        if reply.HasField("result"):
            reply.result.warnings.extend(["job a went on", "job b went on"])
            reply.result.kernel_log.append("WARNING: at fs/x.c")
            reply.result.note = "no stacks here"
    peer.Agent(lab, messages, "odd", warn)
    said = lab.iolab(f"run {TINY} --on odd").stderr
    stored = "\n".join(lab.column("SELECT warning FROM warnings"))
    for words in ("job a went on", "job b went on", "at fs/x.c", "no stacks here"):
        assert words in said and words in stored


def test_a_controller_that_is_paused_while_it_greets_an_agent_does_not_blame_it(lab, messages):
    runs = []

    def pause_controller(reply):
        if reply.HasField("welcome"):
            wait_for(lambda: runs)[0].send_signal(signal.SIGSTOP)
            time.sleep(4)  # longer than it gives an agent to answer
            runs[0].send_signal(signal.SIGCONT)
    peer.Agent(lab, messages, "sound", pause_controller)
    runs.append(lab.start(f"run {TINY} --on sound"))
    assert "sound: " not in lab.finish(runs[0]).stderr and lab.count() == 1


def other_protocol(reply):
    if reply.HasField("welcome"):
        reply.welcome.protocol = 2


def miscount(reply):
    for job in reply.result.jobs:
        job.measurements[0].ops = 6


def unknown_status(reply):
    if reply.HasField("result"):
        reply.result.ClearField("status")
        reply.result.MergeFromString(b"\x10\x63")


def garbage(reply):
    return b"\xff\xff" if reply.HasField("result") else None


@pytest.mark.parametrize("change, words", [(other_protocol, "protocol 2"), (miscount, "add up"),
                                           (unknown_status, "failed"), (garbage, "not an iolab")])
def test_an_agent_that_is_wrong_is_named_and_gives_no_number(lab, messages, change, words):
    lab.agent("good")
    peer.Agent(lab, messages, "odd", change)
    said = lab.iolab(f"run {TINY} --on all", code=3).stderr
    assert any(line.startswith("odd: ") and words in line for line in said.splitlines())
    assert lab.column("SELECT machine FROM results") == ["good"]


def test_an_agents_text_carries_no_escapes_or_formulas(lab, messages):
    def taint(reply):
        if reply.HasField("welcome"):
            reply.welcome.version = "\x1b]0;owned\x07"
        if reply.HasField("opened"):
            reply.opened.notes.append("\x1b[2J\x9b31m")
            reply.opened.facts[0].value = "=cmd|'/c calc'!A1\x1b[0m"
    peer.Agent(lab, messages, "odd", taint)
    for line in (f"run {TINY} --on odd", "agents", "sql 'SELECT * FROM facts'"):
        done = lab.iolab(line)
        assert not set(done.stdout + done.stderr) & set("\x1b\x07\x9b")
    assert ",'=cmd" in lab.iolab("show --format csv").stdout
