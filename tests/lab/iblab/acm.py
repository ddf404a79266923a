"""A client of the ACM protocol that shares no code with ibx, for tests that need single bytes or many lookups."""

import ipaddress
import socket
import struct
from dataclasses import dataclass
from pathlib import Path

HEADER_SIZE = 16
PATH_ENTRY = 0x10
NO_DELAY = 1 << 30
QUERY_SA = 1 << 31


@dataclass(frozen=True)
class Reply:
    status: int
    record: bytes  # the PathRecord, if any

    @property
    def dlid(self) -> int:
        return int.from_bytes(self.record[40:42], "big")

    @property
    def dgid(self) -> str:
        return str(ipaddress.IPv6Address(self.record[8:24]))


def path_request(dlid: int = 0, dgid: str = "::", flags: int = 0, service_id: int = 0) -> bytes:
    record = struct.pack(">Q16s16xH22x", service_id, ipaddress.IPv6Address(dgid).packed, dlid)
    return struct.pack("=BB4xH8xIH2x", 1, 1, HEADER_SIZE + 8 + len(record), flags, PATH_ENTRY) + record


class Client(socket.socket):
    def __init__(self, path: Path) -> None:
        super().__init__(socket.AF_UNIX)
        self.settimeout(60)
        self.connect(str(path))

    def reply(self) -> Reply:
        """The next reply to a resolve request."""
        header = self.recv(HEADER_SIZE)
        if not header:
            raise ConnectionError("the daemon closed the connection")
        status, size = struct.unpack("=2xB3xH8x", header)
        body = self.recv(size - HEADER_SIZE) if size > HEADER_SIZE else b""
        return Reply(status, body[8:72])

    def resolve(self, dlid: int = 0, dgid: str = "::", flags: int = 0, service_id: int = 0) -> Reply:
        self.sendall(path_request(dlid, dgid, flags, service_id))
        return self.reply()
