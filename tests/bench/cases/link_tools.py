"""iblinkinfo and ibqueryerrors against the stock tools."""

from harness import Bench, case
from iblab import IBX

TOOLS = ("iblinkinfo", "ibqueryerrors")


@case
def timed_wire(bench: Bench) -> None:
    bench.race("iblinkinfo, timed wire", bench.socket_lab(), [IBX, "iblinkinfo"], {"iblinkinfo": 3.5})
    bench.race("ibqueryerrors, timed wire", bench.lab(), [IBX, "ibqueryerrors"], {"ibqueryerrors": 3.5})
    # The stock tool is spared its table of paths, which sockets cannot carry.
    bench.race("ibqueryerrors, sockets", bench.socket_lab(), [IBX, "ibqueryerrors"], {"ibqueryerrors --skip-sl": 3.5})


@case
def silent_hosts(bench: Bench) -> None:
    lab = bench.lab(wire="timed")
    with bench.silenced(lab, bench.spread_hosts(20)):
        for tool in TOOLS:
            bench.race(f"{tool}, 20 silent hosts", lab, [IBX, tool], {tool: 10})
