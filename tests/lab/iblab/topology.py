"""Topology files for ibsim."""

import re

Cabling = dict[str, dict[int, tuple[str, int]]]


def fat_tree_cabling(radix: int) -> Cabling:
    half = radix // 2
    cabling: Cabling = {}

    def connect(a: str, a_port: int, b: str, b_port: int) -> None:
        cabling.setdefault(a, {})[a_port] = (b, b_port)
        cabling.setdefault(b, {})[b_port] = (a, a_port)

    for pod in range(radix):
        for i in range(half):
            for j in range(half):
                connect(f"node{(pod * half + i) * half + j:05d}", 1, f"leaf{pod}-{i}", j + 1)
                connect(f"leaf{pod}-{i}", half + j + 1, f"agg{pod}-{j}", i + 1)
                connect(f"agg{pod}-{i}", half + j + 1, f"core{i}-{j}", pod + 1)
    return cabling


def fat_tree(radix: int, first_guid: int, first_host_ports: int) -> str:
    """A three-level fat tree of radix**3 / 4 hosts."""
    cabling = fat_tree_cabling(radix)
    lines = []
    for index, name in enumerate(sorted(cabling, key=lambda name: not name.startswith("node"))):
        guid = first_guid + 16 * index
        if name.startswith("node"):
            lines += [f"caguid={guid:#x}", f'Ca\t{first_host_ports if index == 0 else 1} "{name}"\t# "{name} mlx5_0"']
            own_lid = "lid 0 lmc 0 "
        else:
            lines += [f"switchguid={guid:#x}", f'Switch\t{radix} "{name}"\t# "{name}"']
            own_lid = ""
        for port, (peer, peer_port) in sorted(cabling[name].items()):
            lines.append(f'[{port}]\t"{peer}"[{peer_port}]\t# {own_lid}"{peer}" lid 0 4xEDR')
        lines.append("")
    return "\n".join(lines)


def first_adapter(topology: str) -> str | None:
    """The first adapter whose port 1 is cabled: ibsim attaches at port 1 only."""
    found = re.search(r'^(?:Ca|Hca)\s+\d+\s+"([^"]+)".*\n\[1\]', topology, re.M)
    return found[1] if found else None


def has_adapter(topology: str, name: str) -> bool:
    return re.search(rf'^(Ca|Hca)\s.*"{re.escape(name)}"', topology, re.M) is not None


def ibsim_limits(topology: str) -> list[str]:
    """The options that make ibsim's tables large enough."""
    port_counts = [int(count) for count in re.findall(r"^(?:Switch|Ca|Hca|Rt)\s+(\d+)", topology, re.M)]
    nodes, switches = len(port_counts), topology.count("Switch")
    return ["-N", str(nodes + 8), "-S", str(switches + 8), "-P", str(sum(port_counts) + nodes + 64), "-L", "49152"]
