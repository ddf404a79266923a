"""The outer end of the serial port that relay.py serves."""

import contextlib
import itertools
import json
import os
import socket
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from iblab.process import Channel
from iblab.qemu import BOOT_TIMEOUT


@dataclass
class Exchange:
    """Where the replies to one request, and its command's output, go."""

    conversation: socket.socket
    streams: list[int]

    def close(self) -> None:
        self.conversation.close()
        for stream in self.streams:
            os.close(stream)


class SerialChannel(Channel):
    """Looks to a `Process` like the way to a lab. A machine that ends or hangs ends every conversation."""

    def __init__(self) -> None:
        self.near, self.far = socket.socketpair()
        self.near.settimeout(BOOT_TIMEOUT)
        self._lines = self.near.makefile("rb")
        self._numbers = itertools.count()
        self._exchanges: dict[int, Exchange] = {}
        self._sending = threading.Lock()

    def connect(self) -> None:
        """Waits for the machine's first sign of life."""
        if not self._lines.readline():
            raise ConnectionError("the machine has ended")
        threading.Thread(target=self._listen, daemon=True).start()

    def open(self, request: Mapping[str, object], streams: Sequence[int] = ()) -> socket.socket:
        conversation, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        stdin = os.pread(streams[0], os.fstat(streams[0]).st_size, 0) if streams else b""
        with self._sending:
            number = next(self._numbers)
            self._exchanges[number] = Exchange(theirs, [os.dup(stream) for stream in streams])
            message = {"id": number, "request": request, "stdin": stdin.decode("latin-1")}
            self.near.sendall(json.dumps(message).encode() + b"\n")
        return conversation

    def _listen(self) -> None:
        with contextlib.suppress(OSError, json.JSONDecodeError), self._lines:
            for line in self._lines:
                self._deliver(json.loads(line))
        with self._sending:
            self.near.close()
            for exchange in self._exchanges.values():
                exchange.close()

    def _deliver(self, message: dict[str, Any]) -> None:
        exchange = self._exchanges.get(message.get("id", -1))
        if exchange is None:
            return
        if "data" in message:
            os.write(exchange.streams[message["stream"]], message["data"].encode("latin-1"))
        elif "reply" in message:
            with contextlib.suppress(ConnectionError):
                exchange.conversation.send(message["reply"].encode())
        else:
            self._exchanges.pop(message["id"]).close()
