"""What a key for each port costs, and how the audit grows."""

from cases.snapshot import LARGEST_RADIX, cost_of
from harness import Bench, case
from iblab import IBX


@case
def discover(bench: Bench) -> None:
    lab = bench.lab(wire="timed")
    # At level 1 one fabric answers both, and ibx does the same work for its keys as at level 2.
    folder = lab.lock(level=1)
    keyed, plain = bench.medians(bench.timer(lab, [IBX, "discover", "--keys", folder]),
                                 bench.timer(lab, [IBX, "discover"]))
    bench.report.at_most("discover with a key for each port, over the same with none", keyed / plain, 1.1)
    bench.close()  # its subnet manager does not know the keys


def ports_in(radix: int) -> int:
    return 3 * radix**3 // 2


@case
def audit(bench: Bench) -> None:
    radixes = bench.radix, LARGEST_RADIX * bench.radix // 40 * 2
    small, large = (cost_of("audit", "--via", f"sim:fattree:{radix}", status=1) for radix in radixes)
    more_ports = ports_in(radixes[1]) / ports_in(radixes[0])
    what = f"for each port of fattree:{radixes[1]} over that in fattree:{radixes[0]}"
    bench.report.at_most(f"audit, CPU time {what}", large.cpu_seconds / small.cpu_seconds / more_ports, 2)
    bench.report.at_most(f"audit, memory {what}", large.peak_bytes / small.peak_bytes / more_ports, 1.5)
