"""A GPU pod with rails, as a topology file into which faults can be put."""

from dataclasses import dataclass
from pathlib import Path


@dataclass
class Cable:
    a: tuple[str, int]  # a node's name and port
    b: tuple[str, int]
    rate: str = "4xHDR"


class Pod:
    """Each unit has a leaf for each rail, "su1-leaf0", with a cable to each spine and to that adapter of each host."""

    def __init__(self, units: int, hosts_in_unit: int, rails: int, spines: int) -> None:
        self.cables: list[Cable] = []
        self.descriptions: dict[str, str] = {}  # for nodes that are not to go by their names
        for unit in range(units):
            for rail in range(rails):
                leaf = f"su{unit + 1}-leaf{rail}"
                self.cables += [Cable((leaf, n + 1), (f"gpu{unit * hosts_in_unit + n + 1:03d} mlx5_{rail}", 1))
                                for n in range(hosts_in_unit)]
                self.cables += [Cable((leaf, hosts_in_unit + n + 1), (f"spine{n + 1}", unit * rails + rail + 1))
                                for n in range(spines)]
        names = dict.fromkeys(end[0] for cable in self.cables for end in (cable.b, cable.a))
        self.ids = {name: f"{'H' if ' ' in name else 'S'}-{0x0002c90500000000 + 16 * n:016x}"
                    for n, name in enumerate(names)}

    def cable(self, a: str, b: str) -> Cable:
        return next(cable for cable in self.cables if (cable.a[0], cable.b[0]) == (a, b))

    def remove(self, name: str) -> None:
        self.cables = [cable for cable in self.cables if name not in (cable.a[0], cable.b[0])]

    def swap(self, first: str, second: str) -> None:
        """The cables of two adapters."""
        one, other = (cable for cable in self.cables if cable.b[0] in (first, second))
        one.b, other.b = other.b, one.b

    def save(self, path: Path) -> Path:
        ids = self.ids
        ports: dict[str, list[str]] = {name: [] for name in ids}
        for cable in self.cables:
            for (name, port), (far, far_port) in (cable.a, cable.b), (cable.b, cable.a):
                own_lid = "lid 0 lmc 0 " if " " in name else ""
                ports[name].append(f'[{port}]\t"{ids[far]}"[{far_port}]\t# {own_lid}"far" lid 0 {cable.rate}\n')
        with path.open("w", errors="surrogateescape") as file:
            for name, lines in ports.items():
                kind = "devid=0x101b\nCa\t1" if " " in name else "devid=0xd2f2\nSwitch\t64"
                if lines:
                    file.write(f'vendid=0x2c9\n{kind} "{ids[name]}"\t# "{self.descriptions.get(name, name)}"\n')
                    file.write("".join(lines) + "\n")
        return path
