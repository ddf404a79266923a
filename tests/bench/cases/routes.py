"""Judging the routes in a snapshot."""

import json
import tempfile
from pathlib import Path

from cases.snapshot import LARGEST_RADIX, MEGABYTE, cost_of
from harness import Bench, case, timing_of
from iblab import IBX, Lab


@case
def from_a_file(bench: Bench) -> None:
    with Lab("-p", f"mlx5_0:1=fattree:{bench.radix}", "--opensm", "-D 0x43") as lab:
        saved, dumps = lab.scratch / "routes.ibx", lab.state / "opensm0"
        lab.ibx("snapshot", saved).checked()
        [fabric] = json.loads(lab.ibx("routes", "--json", "--from", saved).checked().stdout)["fabrics"]
        bench.report.holds("routes follows every pair", fabric["pairs"] == bench.hosts * (bench.hosts - 1))

        def judge() -> float:
            # It crashes after its verdict, so its status says nothing.
            result = lab.run("stdbuf", "-oL", "ibdmchk", "-s", dumps / "opensm-subnet.lst", "-f", dumps / "opensm.fdbs",
                             "-m", dumps / "opensm.mcfdbs", timeout=300)
            if "no credit loops found" not in result.stdout:
                raise RuntimeError(f"ibdmchk gave no verdict: {result.stdout[-500:]}")
            return timing_of(result)

        ours, theirs = bench.medians(bench.timer(lab, [IBX, "routes", "--from", saved]), judge)
    bench.report.faster("routes --from a snapshot", ours, "ibdmchk", theirs, 20)


@case
def largest_fabric(bench: Bench) -> None:
    radix = LARGEST_RADIX * bench.radix // 40 * 2
    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder, "routes.ibx")
        cost_of("snapshot", "--via", f"sim:fattree:{radix}", saved)
        cost = cost_of("routes", "--from", saved)
    bench.report.at_most(f"routes --from fattree:{radix}, CPU time", cost.cpu_seconds, 5, "s")
    bench.report.at_most(f"routes --from fattree:{radix}, memory", cost.peak_bytes / MEGABYTE, 600, "MB")
