"""ibx ibstat against ibstat."""

from harness import Bench, case
from iblab import IBX


@case
def all_devices(bench: Bench) -> None:
    bench.race("ibstat", bench.lab(), [IBX, "ibstat"], {"ibstat": 1}, runs=101)
