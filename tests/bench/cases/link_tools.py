"""iblinkinfo and ibqueryerrors against the stock tools."""

from harness import Bench, case
from iblab import IBX

TOOLS = ("iblinkinfo", "ibqueryerrors")


@case
def timed_wire(bench: Bench) -> None:
    lab = bench.lab(wire="timed")
    for tool in TOOLS:
        bench.race(f"{tool}, timed wire", lab, [IBX, tool], {tool: 3.5})


@case
def silent_hosts(bench: Bench) -> None:
    lab = bench.lab(wire="timed")
    with lab.silenced(*bench.spread_hosts(20)):
        for tool in TOOLS:
            bench.race(f"{tool}, 20 silent hosts", lab, [IBX, tool], {tool: 10})
