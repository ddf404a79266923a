"""The machine's end of the serial port. It hands requests to the lab's server, and sends back replies and output.

Descriptors cannot cross the port, so each line is a JSON object, and "id" says which request it belongs to:

    in:   {"id", "request", "stdin"}
    out:  {"id", "reply"}, {"id", "stream", "data"}, {"id"} after the last reply, and {} as a sign of life

Bytes travel as Latin-1.
"""

import json
import os
import select
import socket
import threading
import time
from typing import Any

from iblab import server

HEARTBEAT_SECONDS = 5
PIPE_SIZE = 1 << 16


class Relay:
    def __init__(self, port: int) -> None:
        self._port = open(port, "wb", closefd=False)
        self._lock = threading.Lock()

    def send(self, **message: object) -> None:
        with self._lock:
            self._port.write(json.dumps(message).encode() + b"\n")
            self._port.flush()

    def beat(self) -> None:
        while True:
            time.sleep(HEARTBEAT_SECONDS)
            self.send()

    def carry_out(self, message: dict[str, Any]) -> None:
        number, request = message["id"], message["request"]
        conversation, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        descriptors, pipes = [theirs.detach()], {}
        if "command" in request:
            descriptors.append(os.memfd_create("stdin"))
            os.pwrite(descriptors[1], message["stdin"].encode("latin-1"), 0)
            for stream in (1, 2):
                reading, writing = os.pipe()
                pipes[reading] = stream
                descriptors.append(writing)
        threading.Thread(target=server.answer, args=(request, descriptors), daemon=True).start()
        with conversation:
            self._converse(number, conversation, pipes)
        self.send(id=number)
        # A daemon that the command has left behind must not meet a broken pipe.
        while pipes:
            self._forward(number, select.select(list(pipes), [], [])[0], pipes)

    def _converse(self, number: int, conversation: socket.socket, pipes: dict[int, int]) -> None:
        while True:
            ready = select.select([conversation.fileno(), *pipes], [], [])[0]
            # One read empties a pipe, so all that a command wrote goes ahead of the news of its end.
            self._forward(number, select.select(list(pipes), [], [], 0)[0], pipes)
            if conversation.fileno() in ready:
                if not (reply := conversation.recv(4096)):
                    return
                self.send(id=number, reply=reply.decode())

    def _forward(self, number: int, ready: list[int], pipes: dict[int, int]) -> None:
        for pipe in ready:
            if data := os.read(pipe, PIPE_SIZE):
                self.send(id=number, stream=pipes[pipe], data=data.decode("latin-1"))
            else:
                del pipes[pipe]
                os.close(pipe)


def serve(port: int) -> None:
    relay = Relay(port)
    relay.send()
    threading.Thread(target=relay.beat, daemon=True).start()
    for line in open(port, "rb"):
        threading.Thread(target=relay.carry_out, args=(json.loads(line),), daemon=True).start()
