"""ibx check against ibqueryerrors."""

from harness import Bench, case
from iblab import IBX


@case
def timed_wire(bench: Bench) -> None:
    lab = bench.lab(wire="timed")
    bench.report.holds("check finds the fabric healthy", lab.ibx("check").status == 0)
    bench.race("check, timed wire", lab, [IBX, "check"], {"ibqueryerrors": 3}, statuses=(0, 1))
