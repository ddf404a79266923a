"""ibx dump_fts, ibroute and ibtracert against the stock tools."""

import re

from harness import Bench, case
from iblab import IBX, Lab


def lid_of(lab: Lab, name: str) -> str:
    return str(re.findall(r"^Lid:\.*(\d+)", lab.ibx("smpquery", "portinfo", name).checked().stdout, re.M)[0])


@case
def all_tables(bench: Bench) -> None:
    bench.race("dump_fts", bench.socket_lab(), [IBX, "dump_fts"], {"dump_fts": 5})


@case
def one_table(bench: Bench) -> None:
    bench.race("ibroute", bench.lab(), [IBX, "ibroute", "-D", "0,1"], {"ibroute -D 0,1": 1})


@case
def one_path(bench: Bench) -> None:
    lab = bench.lab()
    source, destination = (lid_of(lab, f"node{number:05d}") for number in (bench.hosts // 2, bench.hosts - 1))
    bench.race("ibtracert", lab, [IBX, "ibtracert", source, destination], {f"ibtracert {source} {destination}": 1},
               runs=51)
