"""ibx saquery against saquery."""

from harness import Bench, case
from iblab import IBX


@case
def all_nodes(bench: Bench) -> None:
    bench.race("saquery, all nodes", bench.lab(), [IBX, "saquery"], {"saquery": 1}, runs=31)


@case
def all_ports(bench: Bench) -> None:
    bench.race("saquery PIR, all ports", bench.lab(), [IBX, "saquery", "PIR"], {"saquery PIR": 1}, runs=7)
