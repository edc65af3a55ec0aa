"""Agents that dial their controller."""
import os
import signal
import socket
import time

import pytest
import zmq
from zmq.utils import z85

import peer
from rig import TINY, Agent, own_address, read_until, trial_worker, wait_for
from said import lines_with

SLOW = f"{TINY} --time_based --runtime=300ms --rate_iops=100"


def test_agents_that_dial_and_that_listen_share_one_run(lab):
    address = own_address()
    agents = [lab.dialling_agent("a", address), lab.dialling_agent("b", address), lab.agent("c"),
              lab.dialling_agent("elsewhere", own_address())]
    lab.iolab("run --name=r --size=64k --repeat=2 --on all")
    lab.check_whole(8)
    assert lab.value("SELECT count(start_error_ns) FROM trials") == 8
    assert all(agent.is_clean() for agent in agents)
    assert [(row["state"], row["via"]) for row in lab.json("agents")] == [
        ("up", "dialling in"), ("up", "dialling in"), ("up", None), ("up", "dialling in")]


def test_an_unknown_key_is_turned_away_and_both_ends_say_so(lab):
    address = own_address()
    agent = lab.dialling_agent("a", address)
    lab.iolab("agents add a --listen", address, "11" * 32)
    said = lab.iolab(f"run {TINY} --on a", code=3).stderr
    assert lines_with(said, "not dialled in", address, "turned away", agent.key)
    assert "iolab agents add" in agent.log.read_text() and not lab.count()


def test_it_serves_only_a_controller_that_it_allows(lab):
    address = own_address()
    agent = Agent(lab, "a", ["--allow", "22" * 32], [lab.programs / "iolab-agent"], address, True)
    agent.start()
    lab.iolab("agents add a --listen", address, agent.key)
    assert "not dialled in" in lab.iolab(f"run {TINY} --on a", code=3).stderr
    assert "handshake failed" in agent.log.read_text()


def test_it_tries_each_key_that_it_allows(lab):
    lab.dialling_agent("a", own_address(), "--allow", "22" * 32, "--allow", "33" * 32)
    lab.iolab(f"run {TINY} --on a")
    lab.check_whole(1)


def test_its_pauses_grow_while_it_is_turned_away(lab):
    host, port = own_address().split(":")
    with socket.create_server((host, int(port))) as server:
        lab.dialling_agent("a", f"{host}:{port}")
        tries = []
        while len(tries) < 7:
            server.accept()[0].close()
            tries.append(time.monotonic())
    assert tries[6] - tries[4] > 1.8  # at least half of 1.6 s, and of 2 s


def test_one_that_restarts_takes_part_again_and_resume_completes_the_run(lab):
    address = own_address()
    victim, _ = lab.dialling_agent("a", address), lab.dialling_agent("b", address)
    run = lab.start(f"run {SLOW} --repeat=1000 --on all")
    wait_for(lambda: lab.count(machine="a"))
    victim.kill()
    read_until(run, "a: .*lost")
    before = lab.count(machine="a")
    victim.start()
    wait_for(lambda: lab.count(machine="a") > before)
    run.send_signal(signal.SIGINT)
    lab.finish(run, 130)
    assert lab.count("lost", "a") and not lab.count("lost", "b")


def test_resume_collects_what_it_finished_after_its_controller_died(lab):
    agent = lab.dialling_agent("a", own_address())
    run = lab.start(f"run {SLOW.replace('300ms', '2s')} --repeat=2 --on a")
    read_until(run, "Run 1")
    wait_for(lambda: (worker := trial_worker(agent.process.pid)) and time.sleep(0.3) is None
             and worker == trial_worker(agent.process.pid))
    run.kill()
    wait_for(agent.spooled)
    lab.iolab("resume")
    lab.check_whole(2)
    assert 1 in lab.column("SELECT attempt FROM trials") and agent.is_clean()


def test_one_that_was_given_up_while_frozen_dials_anew(lab):
    address = own_address()
    frozen, _ = lab.dialling_agent("a", address), lab.dialling_agent("b", address)
    run = lab.start(f"run {SLOW} --repeat=1000 --on all --schedule=independent")
    wait_for(lambda: lab.count(machine="a"))
    frozen.process.send_signal(signal.SIGSTOP)
    read_until(run, "a: .*not answered")
    before = lab.count(machine="a")
    frozen.process.send_signal(signal.SIGCONT)
    wait_for(lambda: lab.count(machine="a") > before + 1)


def test_a_second_controller_is_told_of_the_first_and_may_wait(lab):
    address = own_address()
    lab.dialling_agent("a", address)
    first = lab.start(f"run {SLOW} --repeat=1000 --on a")
    wait_for(lab.count)
    assert lab.one("agents")["state"] == "busy"
    assert lines_with(lab.iolab(f"run {TINY} --on a", code=3).stderr, "another run", address)
    second = lab.start(f"run {TINY} --on a --wait")
    read_until(second, "waiting")
    first.send_signal(signal.SIGINT)
    lab.finish(second)


def test_a_copy_of_an_agent_does_not_take_its_place(lab):
    address = own_address()
    agent = lab.dialling_agent("a", address)
    run = lab.start(f"run {SLOW} --repeat=6 --on a")
    wait_for(lab.count)
    copy = Agent(lab, "copy", agent.flags, agent.command, address, dials=True)
    copy.state.mkdir()
    os.link(agent.state / "secret.key", copy.state / "secret.key")
    copy.start()
    lab.finish(run)
    lab.check_whole(6)


def test_an_admitted_peer_cannot_speak_for_another(lab):
    address, messages = own_address(), peer.load_messages(lab.root)
    honest = lab.dialling_agent("honest", address)
    honest.kill()
    liar = peer.Peer(lab, messages, zmq.DEALER)
    lab.iolab("agents add liar --listen", address, liar.key)
    liar.socket.curve_serverkey = z85.encode(bytes.fromhex(lab.iolab("key").stdout.strip()))
    liar.socket.curve_publickey, liar.socket.curve_secretkey = liar.public, liar.secret
    liar.socket.connect(f"tcp://{address}")
    liar.socket.send(messages.Reply(call={"host": "honest", "key": honest.key}).SerializeToString())
    errors = {row["name"]: row["error"] for row in lab.json("agents")}
    assert "not dialled in" in errors["honest"] and "does not answer" in errors["liar"]


def test_listen_takes_the_place_of_the_registered_address(lab):
    address = own_address()
    agent = lab.dialling_agent("a", address)
    lab.iolab("agents add a --listen", own_address(), agent.key)
    lab.iolab(f"run {TINY} --on a --listen {address}")
    lab.iolab("rerun")
    lab.check_whole(2)


@pytest.mark.parametrize("flags, words", [
    ("--connect 127.0.0.1:1 --listen 127.0.0.1:0", "drop --listen or --connect"),
    ("--connect 0.0.0.0:7466", "controller's own address"),
    ("--token-file x", "is for --connect"),
    ("--connect 127.0.0.1:1 --token-file absent", "IOLAB_TOKEN is not set"),
])
def test_flags_that_cannot_be_obeyed_are_refused(lab, flags, words):
    command = [lab.programs / "iolab-agent", "--allow", "11" * 32, "--dir", lab.dir, *flags.split()]
    assert words in lab.finish(lab.spawn(command), code=2).stderr
