"""What a benchmark case works with. Each function in cases/APPLET.py that is marked @case is one; see discover.py."""

import argparse
import contextlib
import importlib
import os
import statistics
import sys
import traceback
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from iblab import Lab
from report import Report

Command = Sequence[object]
Measure = Callable[[], float]  # does something once, and returns the seconds that it took

SLOW_SECONDS = 20  # what takes longer than this is run only once
COMMAND_TIMEOUT = 900


class Bench:
    def __init__(self, runs: int, radix: int) -> None:
        self.report = Report()
        self.runs = runs
        self.radix = radix  # of the usual fabric
        self.hosts = radix**3 // 4
        self._labs: dict[tuple[str, ...], Lab] = {}

    def lab(self, *options: str, wire: str = "timed") -> Lab:
        """A lab that all cases share, so leave its fabric as it was. With no options: the usual fat tree and OpenSM."""
        options = options or ("-p", f"mlx5_0:1=fattree:{self.radix}")
        if options not in self._labs:
            self._labs[options] = Lab(*options)
        self._labs[options].wire(wire)
        return self._labs[options]

    def spread_hosts(self, count: int) -> list[str]:
        """Names of hosts all over the usual fabric, but not our own; for `lab.silenced`."""
        return sorted({f"node{1 + i * (self.hosts - 1) // count:05d}" for i in range(count)})

    def timer(self, lab: Lab, command: Command, statuses: Sequence[int] = (0,)) -> Measure:
        """Times the whole process, which must end with one of `statuses`."""

        def measure() -> float:
            with open(os.devnull, "w") as nowhere:
                result = lab.run(*command, timeout=COMMAND_TIMEOUT, streams={1: nowhere.fileno()})
            return (result if result.status in statuses else result.checked()).seconds

        return measure

    def medians(self, *measures: Measure, runs: int | None = None) -> list[float]:
        """Warms each up, then runs them in turn, so that a change in the machine's load falls on all alike."""
        warm_ups = [measure() for measure in measures]
        samples: list[list[float]] = [[] for _ in measures]
        for _ in range(runs or self.runs):
            for measure, warm_up, taken in zip(measures, warm_ups, samples):
                taken.append(warm_up if warm_up > SLOW_SECONDS else measure())
        return [statistics.median(taken) for taken in samples]

    def floor(self, lab: Lab, measure: Measure, runs: int | None = None) -> float:
        """The median on the ideal wire, where only ibx and the lab itself take time. It leaves the wire ideal."""
        lab.wire("ideal")
        return self.medians(measure, runs=runs)[0]

    def race(self, name: str, lab: Lab, ours: Command, peers: Mapping[str, float], runs: int | None = None,
             statuses: Sequence[int] = (0,)) -> float:
        """Reports `ours` against each peer, given as {command line: how many times faster}; returns our median."""
        timer = self.timer(lab, ours, statuses)
        median, *others = self.medians(timer, *(self.timer(lab, peer.split(), statuses) for peer in peers), runs=runs)
        floor = self.floor(lab, timer, runs)
        for (peer, target), other in zip(peers.items(), others):
            self.report.faster(name, median, peer, other, target, floor)
        return median

    def close(self) -> None:
        for lab in self._labs.values():
            lab.close()


Case = Callable[[Bench], None]
_cases: dict[str, Case] = {}


def case(function: Case) -> Case:
    _cases[f"{function.__module__.removeprefix('cases.')}.{function.__name__}"] = function
    return function


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Measures ibx beside the stock tools, and prints a Markdown table.")
    parser.add_argument("cases", nargs="*", metavar="CASE", help="APPLET or APPLET.CASE (default: all)")
    parser.add_argument("--list", action="store_true", help="name the cases")
    parser.add_argument("--runs", type=int, default=3, help="runs after the warm-up (default: 3)")
    parser.add_argument("--radix", type=int, default=20, help="a small one tries a case quickly; targets are for 20")
    options = parser.parse_args()
    for wanted in options.cases:
        if not any(_matches(name, wanted) for name in _cases):
            parser.error(f"there is no case '{wanted}'; see --list")
    return options


def _matches(name: str, wanted: str) -> bool:
    return wanted in (name, name.partition(".")[0])


def main() -> int:
    """Exits with 1 if a target was missed or a case broke."""
    for file in sorted(Path(__file__).with_name("cases").glob("[a-z]*.py")):
        importlib.import_module(f"cases.{file.stem}")
    options = _parse_arguments()
    chosen = [name for name in _cases if not options.cases or any(_matches(name, one) for one in options.cases)]
    if options.list:
        print(*chosen, sep="\n")
        return 0
    with contextlib.closing(Bench(options.runs, options.radix)) as bench:
        bench.report.begin()
        for name in chosen:
            try:
                _cases[name](bench)
            except Exception:  # the other cases are still worth their minutes
                traceback.print_exc(file=sys.stderr)
                bench.report.holds(f"{name} runs to its end", False)
        return 1 if bench.report.missed else 0
