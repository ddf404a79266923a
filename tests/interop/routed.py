"""Small fabrics for the tests of tables and paths."""

import re
from pathlib import Path

from iblab import Lab

SIZE = 5
GROUP = 0xc001


def ring(folder: Path) -> list[str]:
    """Switch N has LID N+11, host N (LID N+1) on port 1, the next switch on port 2 and the one before on port 3."""
    text = ""
    for n in range(SIZE):
        text += (f'caguid={0x100 + 16 * n:#x}\nCa 1 "host{n}" # "host{n} mlx5_0"\n'
                 f'[1] "sw{n}"[1] # lid {n + 1} lmc 0 "sw{n}" lid {n + 11} 4xEDR\n\n')
    for n in range(SIZE):
        ahead, behind = (n + 1) % SIZE, (n - 1) % SIZE
        text += (f'switchguid={0x200 + n:#x}\nSwitch 20 "sw{n}" # "sw{n}" base port 0 lid {n + 11} lmc 0\n'
                 f'[1] "host{n}"[1] # "host{n}" lid {n + 1} 4xEDR\n'
                 f'[2] "sw{ahead}"[3] # "sw{ahead}" lid {ahead + 11} 4xEDR\n'
                 f'[3] "sw{behind}"[2] # "sw{behind}" lid {behind + 11} 4xEDR\n\n')
    (folder / "ring.topo").write_text(text)
    return ["-p", f"mlx5_0:1={folder / 'ring.topo'}"]


def tables(folder: Path, spoilt: dict[tuple[int, int], int | None]) -> Path:
    """For OpenSM's -U: the short way round the ring, except {(switch, LID): port or None}."""
    text = ""
    for n in range(SIZE):
        text += f"Unicast lids of sw{n} guid {0x200 + n:#x} :\n"
        for lid in [*range(1, SIZE + 1), *range(11, SIZE + 11)]:
            distance = (lid % 10 - 1 - n) % SIZE
            port = spoilt.get((n, lid), int(lid < 10) if distance == 0 else 2 if distance <= SIZE // 2 else 3)
            text += "" if port is None else f"{lid:#06x} {port}\n"
    (folder / "ring.lfts").write_text(text)
    return folder / "ring.lfts"


def group(folder: Path, hosts: list[int]) -> Path:
    """For OpenSM's -S: these hosts are the members of GROUP."""
    text = (f"MC Group {GROUP:#x} : mgid=0xff12601bffff0000:0x0000000000000007 port_gid=0x0:0x0 qkey=0x00000b1b "
            f"mlid={GROUP:#x} mtu=0x84 tclass=0x00 pkey=0xffff rate=0x83 pkt_life=0x92 sl_flow_hop=0x00000000 "
            "scope_state=0x21 proxy_join=0x0\n")
    for n in hosts:
        text += f"mcm_port: port_gid=0xfe80000000000000:{0x101 + 16 * n:#x} scope_state=0x21 proxy_join=0x0\n"
    (folder / "ring.sadb").write_text(text)
    return folder / "ring.sadb"


def lids(lab: Lab) -> dict[str, int]:
    """{first word of a node's name: its base LID}"""
    return {name: int(lid) for lid, name in re.findall(r"^(?:CA|SW) +(\d+) .*?\( '([^ ']+)",
                                                       lab.output("ibnetdiscover", "-p"), re.M)}
