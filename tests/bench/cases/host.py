"""ibx host against ibstat, on one composed tree of 8 adapters."""

import re
import shutil
import tempfile
from pathlib import Path

from harness import Bench, case
from iblab import IBX, Lab
from iblab.sysfs_tree import PKEY_TABLE_SIZE, SysfsTree

ADAPTERS = 8
BRIDGES = 200  # other PCI functions, about as many as a server with two sockets has


@case
def eight_adapters(bench: Bench) -> None:
    with tempfile.TemporaryDirectory() as folder, Lab("--no-sm") as lab:
        tree = SysfsTree(Path(folder, "sys"), ADAPTERS, PKEY_TABLE_SIZE)
        for number in range(BRIDGES):
            tree.add_function(tree.root / f"devices/pci0000:ff/0000:ff:{number // 8:02x}.{number % 8}", "0x088000")
        # ibstat reads only /sys/class, of which the lab has a private one.
        shutil.rmtree(lab.sysfs / "infiniband")
        (lab.sysfs / "infiniband").symlink_to(tree.root / "class/infiniband")
        ours = ["env", f"IBX_STATE={folder}/state", IBX, "host", "--sysfs", tree.root]
        bench.report.holds("ibstat reads the same tree", lab.output("ibstat").count("Active") == ADAPTERS)
        seconds, theirs = bench.medians(bench.timer(lab, ours), bench.timer(lab, ["env", "ibstat"]), runs=101)
        bench.report.faster(f"host, {ADAPTERS} adapters", seconds, "ibstat", theirs, 1 / 3)

        traced = lab.run("strace", "-e", "trace=openat", *ours, "--json").checked()
        judged = sum(len(port["counters"]) for adapter in traced.json()["fabrics"][0]["adapters"]
                     for port in adapter["ports"])
        bench.report.at_most("host, counter files opened", len(re.findall("counters/", traced.stderr)), judged)
