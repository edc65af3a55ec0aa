"""An independent speaker of the protocol, in pyzmq: as a controller, and as an agent."""
import importlib.util
import re
import threading
import uuid

import zmq
from zmq.utils import z85

from rig import SOURCE, shell

UNKNOWN_FIELD = b"\xf8\x7f\x01"  # number 2047, with the value 1
VERSION = re.search('IOLAB_VERSION "(.*)"', (SOURCE / "proto/bounds.h").read_text())[1]


def load_messages(directory):
    shell("protoc", f"-I{SOURCE}/proto", f"--python_out={directory}", "iolab.proto")
    spec = importlib.util.spec_from_file_location("iolab_pb2", directory / "iolab_pb2.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


class Peer:
    def __init__(self, lab, messages, kind):
        self.messages = messages
        self.public, self.secret = zmq.curve_keypair()
        self.key = z85.decode(self.public).hex()
        context = zmq.Context()
        lab.cleanup.callback(context.destroy, linger=0)
        self.socket = context.socket(kind)
        self.socket.rcvtimeo, self.socket.linger = 20000, 0


class Controller(Peer):
    def __init__(self, lab, messages):
        super().__init__(lab, messages, zmq.DEALER)
        self.run, self.rounds = str(uuid.uuid4()), 0

    def connect(self, agent):
        self.socket.curve_serverkey = z85.encode(bytes.fromhex(agent.key))
        self.socket.curve_publickey, self.socket.curve_secretkey = self.public, self.secret
        self.socket.connect(f"tcp://{agent.address}")
        return self

    def send(self, **fields):
        self.socket.send(self.messages.Request(**fields).SerializeToString())

    def receive(self):
        return self.messages.Reply.FromString(self.socket.recv())

    def ask(self, **fields):
        self.send(**fields)
        return self.receive()

    def open(self, *jobs):
        return self.ask(open={"run": self.run, "cases": [{"jobs": [job]} for job in jobs]})

    def trial(self, job, at=None, **more):
        """Asks for a trial that was never checked, and sends each command twice."""
        self.rounds += 1
        self.id = {"run": self.run, "machine": "m", "round": self.rounds}
        for _ in range(2):
            self.send(prepare={"id": self.id, "workload": {"jobs": [job]}, **more})
            self.send(start={"id": self.id, "at": at})
        while (reply := self.receive()).HasField("progress"):
            pass
        return reply.result


class Agent(Peer):
    """Answers as a real one would, except that `change` may alter each reply."""

    def __init__(self, lab, messages, name, change):
        super().__init__(lab, messages, zmq.ROUTER)
        self.socket.curve_server, self.socket.curve_secretkey = True, self.secret
        port = self.socket.bind_to_random_port("tcp://127.0.0.1")
        lab.iolab("agents add", name, f"127.0.0.1:{port}", self.key)
        self.change, self.stopped = change, threading.Event()
        thread = threading.Thread(target=self.serve)
        thread.start()
        lab.cleanup.callback(thread.join)
        lab.cleanup.callback(self.stopped.set)

    def answer(self, request):
        job = {"duration": 10**9, "measurements": [{
            "ops": 5, "bytes": 20480,
            "latency": {"buckets": [9], "counts": [5], "sum": 45, "max": 9}}]}
        return {
            "hello": {"welcome": {"protocol": 1, "version": VERSION, "cpus": 1,
                                  "page_size": 4096}},
            "ping": {"pong": {"token": request.ping.token, "monotonic": request.ping.token}},
            "open": {"opened": {"boot_id": "b", "cases": [{"status": 1}] * len(request.open.cases),
                                "facts": [{"name": "kernel", "value": "9.9"}]}},
            "prepare": {"progress": {"id": request.prepare.id, "state": 1}},
            "start": {"result": {"id": request.start.id, "status": 1, "boot_id": "b",
                                 "jobs": [job]}},
            "close": {"closed": {}},
        }.get(request.ListFields()[0][0].name)

    def serve(self):
        while not self.stopped.is_set():
            if self.socket.poll(20):
                route, data = self.socket.recv_multipart()
                if fields := self.answer(self.messages.Request.FromString(data)):
                    reply = self.messages.Reply(**fields)
                    self.socket.send_multipart([route, self.change(reply)
                                                or reply.SerializeToString()])
