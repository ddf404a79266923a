"""Runs inside a lab and starts commands for a `Lab` outside, since only a child of umadd can reach the devices.

Its standard input is a socket, on which each packet is a JSON request with descriptors. The first of them is a socket
for that request's own conversation; for a command, its three standard streams follow.
"""

import contextlib
import json
import os
import signal
import socket
import subprocess
import threading
import time
from pathlib import Path
from typing import Any

from .launcher import settle

STATE = Path(os.environ["LAB"])
LARGEST_REQUEST = 1 << 18


def reply(conversation: socket.socket, **message: object) -> None:
    with contextlib.suppress(ConnectionError):
        conversation.send(json.dumps(message).encode())


def run_command(request: dict[str, Any], conversation: socket.socket, streams: list[int]) -> None:
    started = time.perf_counter()
    try:
        child = subprocess.Popen(request["command"], env=os.environ | request["env"], cwd=request["cwd"],
                                 stdin=streams[0], stdout=streams[1], stderr=streams[2], start_new_session=True)
    except OSError as error:
        reply(conversation, error=str(error))
        return
    finally:
        for stream in streams:
            os.close(stream)
    reply(conversation, pid=child.pid)
    _, status, usage = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - started
    child.returncode = os.waitstatus_to_exitcode(status)
    reply(conversation, status=child.returncode, seconds=seconds, cpu_seconds=usage.ru_utime + usage.ru_stime,
          peak_bytes=usage.ru_maxrss * 1024)


def answer(request: dict[str, Any], descriptors: list[int]) -> None:
    with socket.socket(fileno=descriptors[0]) as conversation:
        if "command" in request:
            run_command(request, conversation, descriptors[1:])
            return
        if "signal" in request:
            with contextlib.suppress(ProcessLookupError):
                os.kill(request["pid"], request["signal"])
        else:
            settle(STATE, request["wire"])
        reply(conversation, state=str(STATE))


def main() -> None:
    # A shell starts a background job with SIGINT ignored, which commands would inherit. They do not inherit a handler.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    requests = socket.socket(fileno=0)
    while True:
        packet, descriptors, _, _ = socket.recv_fds(requests, LARGEST_REQUEST, 4)
        if not packet:
            return
        threading.Thread(target=answer, args=(json.loads(packet), descriptors), daemon=True).start()


if __name__ == "__main__":
    main()
