"""An SA that says what a test tells it to, and notes what it was asked. It runs in a lab whose OpenSM has ended.

It shows what OpenSM cannot: every bit of a query, and how each tool prints records with every field set.
"""

import ctypes
import json
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

SA_CLASS, SA_VERSION, RMPP_VERSION = 3, 2, 1
GET, GET_TABLE, RESPONSE = 0x01, 0x12, 0x80
CLASS_PORT_INFO = 0x01
UMAD_HEADER, SA_HEADER, MAD_SIZE = 64, 56, 256


@dataclass(frozen=True)
class Query:
    method: int
    attribute: int
    modifier: int
    sm_key: int
    mask: int
    record: str  # in hex


class Script:
    """The folder through which a test and the server talk."""

    def __init__(self, folder: Path) -> None:
        self.replies, self.log = folder / "sa-replies.json", folder / "sa-queries.log"

    def answer(self, tables: Mapping[int, tuple[int, bytes]] = {}, status: int = 0) -> None:
        """`tables` has a stride and data for each attribute; others are empty. ClassPortInfo is never refused."""
        self.replies.write_text(json.dumps({
            "status": status,
            "tables": {attribute: [stride, data.hex()] for attribute, (stride, data) in tables.items()}}))

    def take_queries(self) -> list[Query]:
        mads = [bytes.fromhex(line) for line in self.log.read_text().split()]
        self.log.write_text("")
        return [Query(mad[3], int.from_bytes(mad[16:18]), int.from_bytes(mad[20:24]), int.from_bytes(mad[36:44]),
                      int.from_bytes(mad[48:56]), mad[SA_HEADER:].hex()) for mad in mads]

    def reply_to(self, request: bytes) -> bytes:
        with self.log.open("a") as log:
            print(request.hex(), file=log)
        script = json.loads(self.replies.read_text())
        attribute = int.from_bytes(request[16:18])
        stride, data = script["tables"].get(str(attribute), (0, ""))
        header = bytearray(request[:SA_HEADER])
        header[3] |= RESPONSE
        header[4:6] = (0 if attribute == CLASS_PORT_INFO else script["status"]).to_bytes(2)
        header[44:46] = (stride // 8).to_bytes(2)
        if request[3] == GET:
            return bytes(header + bytes.fromhex(data)).ljust(MAD_SIZE, b"\0")
        header[24:27] = [RMPP_VERSION, 1, 1]  # data, active
        return bytes(header + bytes.fromhex(data))


def serve(script: Script) -> NoReturn:
    umad = ctypes.CDLL("libibumad.so.3")
    port = umad.umad_open_port(None, 0)
    methods = (ctypes.c_long * 2)(1 << GET | 1 << GET_TABLE, 0)
    agent = umad.umad_register(port, SA_CLASS, SA_VERSION, RMPP_VERSION, methods)
    if agent < 0:
        sys.exit("cannot take the SA's place")
    print("serving", flush=True)
    inbox = ctypes.create_string_buffer(UMAD_HEADER + MAD_SIZE)
    while True:
        if umad.umad_recv(port, inbox, ctypes.byref(ctypes.c_int(MAD_SIZE)), -1) >= 0:
            reply = script.reply_to(inbox.raw[UMAD_HEADER:])
            umad.umad_send(port, agent, ctypes.create_string_buffer(inbox.raw[:UMAD_HEADER] + reply), len(reply), 0, 0)


if __name__ == "__main__":
    serve(Script(Path(sys.argv[1])))
