"""`ibx host` on the kernel's own sysfs, and its walk over QEMU's PCIe ports, which lspci judges."""

import re

from iblab import wait_until
from iblab.sysfs_tree import SysfsTree
from ibvm.ipoib import ipoib_host

DEVICE = "mlx5_2"


def verdict_of(machine, *options):
    return machine.ibx("host", "--json", *options, env={"IBX_STATE": "/run/host-state"}).json()["fabrics"][0]


def findings_of(verdict):
    return [(finding["kind"], *(end["name"] for end in finding["ends"])) for finding in verdict["findings"]]


def test_what_goes_from_the_kernel_is_found(machine):
    first = verdict_of(machine, "--ports", 3, "--forget")
    assert findings_of(first) == [] and len(first["adapters"]) == 3
    machine.output("mv", "/dev/infiniband/umad0", "/dev/infiniband/hidden")
    try:
        assert findings_of(verdict_of(machine)) == [("missing_device_file", "mlx5_0")]
    finally:
        machine.output("mv", "/dev/infiniband/hidden", "/dev/infiniband/umad0")
    with machine.unplugged(DEVICE):
        assert findings_of(verdict_of(machine)) == [("missing_adapter", DEVICE)]
    machine.ibx("ports", "--via", DEVICE, "--wait", 100).checked()
    wait_until(lambda: findings_of(verdict_of(machine)) == [], "the adapter to be whole again")


def test_ipoib_that_was_up_must_stay_up(machine):
    with ipoib_host(machine, "mlx5_0", "192.0.2.1", apart=False):
        assert findings_of(verdict_of(machine, "--forget")) == []
    assert findings_of(verdict_of(machine)) == [("ipoib_down", "mlx5_0")]


def pcie_functions(machine):
    """{address: {"path", "kind", "LnkCap", "LnkSta"}}. The path is the addresses from the root port down."""
    functions = {}
    for text in machine.output("lspci", "-vv", "-PP", "-n").strip().split("\n\n"):
        if kind := re.search(r"Express \(v\d\) (\w+)", text):
            path = ["0000:" + address for address in text.split()[0].split("/")]
            rates = {name: (float(speed), int(width))
                     for name, speed, width in re.findall(r"(LnkCap|LnkSta):.*Speed ([\d.]+)GT/s.*Width x(\d+)", text)}
            functions[path[-1]] = {"path": path, "kind": kind[1], **rates}
    return functions


def test_the_pcie_walk_agrees_with_lspci(machine, require):
    require("lspci")
    functions = pcie_functions(machine)
    tree = SysfsTree(machine.scratch / "sys")
    cards = [address for address, one in functions.items() if len(one["path"]) in (2, 4) and one["kind"] != "Upstream"]
    for address in cards:
        tree.add_adapter(address)
        (tree.device(address) / "device").unlink()
        (tree.device(address) / "device").symlink_to(f"/sys/bus/pci/devices/{address}")
    verdict = verdict_of(machine, "--sysfs", tree.root)
    assert sorted(len(adapter["pcie"]) for adapter in verdict["adapters"]) == [1, 1, 2]
    slow = []
    for adapter in verdict["adapters"]:
        path = functions[adapter["name"]]["path"]
        expected = [(upper, lower) for upper, lower in zip(path, path[1:]) if functions[upper]["kind"] != "Upstream"]
        assert [(link["upper"], link["lower"]) for link in reversed(adapter["pcie"])] == expected
        for link in adapter["pcie"]:
            ends = functions[link["upper"]], functions[link["lower"]]
            limits = [end["LnkCap"] for end in ends if end.get("LnkCap", (0, 0))[1] != 0]
            possible = tuple(map(min, zip(*limits)))
            assert tuple(link["current"].values()) == ends[1]["LnkSta"] and tuple(link["possible"].values()) == possible
            if ends[1]["LnkSta"] != possible:
                slow.append(("slow_pcie", adapter["name"]))
    assert len(slow) == 1 and findings_of(verdict) == slow
