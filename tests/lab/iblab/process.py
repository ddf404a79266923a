"""Commands inside a lab, as seen from outside."""

import json
import os
import shlex
import signal
import socket
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from .waiting import wait_until


@dataclass(frozen=True)
class Result:
    """How a command ended. Bytes that are not UTF-8 are kept as surrogate escapes."""

    command: list[str]
    status: int  # minus the signal, if one ended it
    stdout: str
    stderr: str
    seconds: float
    cpu_seconds: float  # its own and its children's, in user space and the kernel
    peak_bytes: int  # resident memory; never below that of the Python that started it, about 15 MB

    def checked(self) -> "Result":
        if self.status != 0:
            raise RuntimeError(f"{shlex.join(self.command)} exited with {self.status}:\n{self.stderr[-2000:]}")
        return self

    def json(self) -> Any:
        return json.loads(self.stdout)


class Channel:
    """The way to server.py."""

    def __init__(self) -> None:
        self.near, self.far = socket.socketpair(type=socket.SOCK_SEQPACKET)

    def open(self, request: Mapping[str, object], streams: Sequence[int] = ()) -> socket.socket:
        conversation, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            socket.send_fds(self.near, [json.dumps(request).encode()], [theirs.fileno(), *streams])
        return conversation

    def ask(self, **request: object) -> Any:
        with self.open(request) as conversation:
            return receive(conversation, None)


def receive(conversation: socket.socket, timeout: float | None) -> Any:
    conversation.settimeout(timeout)
    packet = conversation.recv(4096)
    if not packet:
        raise ConnectionError("the lab has ended")
    return json.loads(packet)


def _contents(file: IO[bytes]) -> str:
    return os.pread(file.fileno(), os.fstat(file.fileno()).st_size, 0).decode(errors="surrogateescape")


class Process:
    """A running command. As a context manager it is stopped on the way out."""

    def __init__(self, channel: Channel, command: list[str], env: Mapping[str, str], cwd: Path, stdin: str,
                 streams: Mapping[int, int]) -> None:
        self.command = command
        self._channel = channel
        self._result: Result | None = None
        self._files = [tempfile.TemporaryFile(buffering=0) for _ in range(3)]
        os.pwrite(self._files[0].fileno(), stdin.encode(errors="surrogateescape"), 0)
        descriptors = [streams.get(number, file.fileno()) for number, file in enumerate(self._files)]
        self._conversation = channel.open({"command": command, "env": dict(env), "cwd": str(cwd)}, descriptors)
        started = receive(self._conversation, None)
        if "error" in started:
            raise OSError(started["error"])
        self.pid: int = started["pid"]  # in the lab's namespace

    @property
    def stdout(self) -> str:
        """What it has written so far."""
        return self._result.stdout if self._result else _contents(self._files[1])

    @property
    def stderr(self) -> str:
        return self._result.stderr if self._result else _contents(self._files[2])

    def running(self) -> bool:
        try:
            self.wait(0)
        except BlockingIOError:
            return True
        return False

    def wait_for_output(self, text: str, timeout: float = 60) -> None:
        """Waits until `text` is on its stdout or stderr."""
        wait_until(lambda: text in self.stdout + self.stderr or not self.running(), repr(text), timeout)
        if text not in self.stdout + self.stderr:
            raise RuntimeError(f"{shlex.join(self.command)} ended without saying {text!r}:\n{self.stderr[-2000:]}")

    def wait(self, timeout: float = 120) -> Result:
        if self._result is None:
            ending = receive(self._conversation, timeout)
            self._result = Result(self.command, stdout=self.stdout, stderr=self.stderr, **ending)
            self._conversation.close()
            for file in self._files:
                file.close()
        return self._result

    def send_signal(self, number: int) -> None:
        if self.running():
            self._channel.ask(signal=number, pid=self.pid)

    def stop(self, number: int = signal.SIGTERM) -> Result:
        self.send_signal(number)
        return self.wait()

    def __enter__(self) -> "Process":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop(signal.SIGKILL)
