"""What a benchmark case works with. Each function in cases/APPLET.py that is marked @case is one; see discover.py."""

import argparse
import contextlib
import importlib
import os
import sys
import time
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from iblab import Lab, Result
from report import Report, Timing, median

Command = Sequence[object]
Measure = Callable[[], float]  # does something once, and returns the seconds that it took, at best as a Timing

COMMAND_TIMEOUT = 900


def timing_of(result: Result) -> Timing:
    return Timing(result.seconds, result.cpu_seconds)


class Bench:
    def __init__(self, runs: int, radix: int, slow_seconds: float) -> None:
        self.report = Report()
        self.runs = runs
        self.slow_seconds = slow_seconds  # what takes longer than this is run only once
        self.radix = radix  # of the usual fabric
        self.hosts = radix**3 // 4
        self._labs: dict[tuple[str, ...], Lab] = {}
        self._wires: dict[Lab, str] = {}

    def lab(self, *options: str, wire: str = "timed") -> Lab:
        """A lab that all cases share, so leave its fabric as it was. With no options: the usual fat tree and OpenSM."""
        options = options or ("-p", f"mlx5_0:1=fattree:{self.radix}")
        if options not in self._labs:
            self._labs[options] = Lab(*options)
        self._labs[options].wire(wire)
        self._wires[self._labs[options]] = wire
        return self._labs[options]

    def socket_lab(self, wire: str = "timed") -> Lab:
        """The usual lab at half the CPU time for each MAD, for commands that fetch no table from the SA."""
        return self.lab(wire=f"{wire} sockets")

    def spread_hosts(self, count: int) -> list[str]:
        """Names of hosts all over the usual fabric, but not our own; for `silenced`."""
        return sorted({f"node{1 + i * (self.hosts - 1) // count:05d}" for i in range(count)})

    @contextlib.contextmanager
    def silenced(self, lab: Lab, hosts: Iterable[str]) -> Iterator[None]:
        """ibsim counts each MAD that a silent host drops as a receive error, which later cases must not find."""
        with lab.silenced(*hosts):
            yield
        lab.run("ibqueryerrors", "--clear-errors", timeout=COMMAND_TIMEOUT)

    def timer(self, lab: Lab, command: Command, statuses: Sequence[int] = (0,)) -> Measure:
        """Times the whole process, which must end with one of `statuses`."""

        def measure() -> float:
            with open(os.devnull, "w") as nowhere:
                result = lab.run(*command, timeout=COMMAND_TIMEOUT, streams={1: nowhere.fileno()})
            return timing_of(result if result.status in statuses else result.checked())

        return measure

    def medians(self, *measures: Measure, runs: int | None = None) -> list[float]:
        """Warms each up, then runs them in turn, so that a change in the machine's load falls on all alike."""
        warm_ups = [measure() for measure in measures]
        samples: list[list[float]] = [[] for _ in measures]
        for _ in range(runs or self.runs):
            for measure, warm_up, taken in zip(measures, warm_ups, samples):
                taken.append(warm_up if warm_up > self.slow_seconds else measure())
        return [median(taken) for taken in samples]

    def floor(self, lab: Lab, measure: Measure, runs: int | None = None) -> float:
        """The median on the ideal wire, where only ibx and the lab itself take time. `lab` is one of `self.lab`."""
        lab.wire("ideal sockets" if "sockets" in self._wires[lab] else "ideal")
        seconds, = self.medians(measure, runs=runs)
        lab.wire(self._wires[lab])
        return seconds

    def race(self, name: str, lab: Lab, ours: Command, peers: Mapping[str, float], runs: int | None = None,
             statuses: Sequence[int] = (0,)) -> float:
        """Reports `ours` against each peer, given as {command line: how many times faster}; returns our median."""
        timer = self.timer(lab, ours, statuses)
        seconds, *others = self.medians(timer, *(self.timer(lab, peer.split(), statuses) for peer in peers), runs=runs)
        floor = self.floor(lab, timer, runs)
        for (peer, target), other in zip(peers.items(), others):
            self.report.faster(name, seconds, peer, other, target, floor)
        return seconds

    def close(self) -> None:
        """Ends the labs; `lab` starts them anew."""
        while self._labs:
            self._labs.popitem()[1].close()


Case = Callable[[Bench], None]
_cases: dict[str, Case] = {}


def case(function: Case) -> Case:
    _cases[f"{function.__module__.removeprefix('cases.')}.{function.__name__}"] = function
    return function


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Measures ibx beside the stock tools, and prints a Markdown table.")
    parser.add_argument("cases", nargs="*", metavar="CASE", help="APPLET or APPLET.CASE, in order (default: all)")
    parser.add_argument("--skip", action="append", default=[], metavar="CASE", help="leave these out")
    parser.add_argument("--list", action="store_true", help="name the cases")
    parser.add_argument("--runs", type=int, default=3, help="runs after the warm-up (default: 3)")
    parser.add_argument("--once-over", type=float, default=20, metavar="SECONDS",
                        help="the warm-up counts for what takes longer than this (default: 20)")
    parser.add_argument("--radix", type=int, default=20, help="a small one tries a case quickly; targets are for 20")
    options = parser.parse_args()
    for wanted in options.cases + options.skip:
        if not any(_matches(name, wanted) for name in _cases):
            parser.error(f"there is no case '{wanted}'; see --list")
    return options


def _matches(name: str, wanted: str) -> bool:
    return wanted in (name, name.partition(".")[0])


def _choose(wanted: list[str], skipped: list[str]) -> list[str]:
    names = dict.fromkeys(name for one in wanted or _cases for name in _cases if _matches(name, one))
    return [name for name in names if not any(_matches(name, one) for one in skipped)]


def _run(name: str, bench: Bench) -> None:
    began = time.monotonic()
    try:
        _cases[name](bench)
    except Exception:  # the other cases are still worth their minutes
        traceback.print_exc(file=sys.stderr)
        bench.report.holds(f"{name} runs to its end", False)
        bench.close()  # it may have left a fabric changed, or a lab dead
    print(f"{name} took {time.monotonic() - began:.0f} s", file=sys.stderr, flush=True)


def main() -> int:
    """Exits with 1 if a target was missed or a case broke."""
    for file in sorted(Path(__file__).with_name("cases").glob("[a-z]*.py")):
        importlib.import_module(f"cases.{file.stem}")
    options = _parse_arguments()
    chosen = _choose(options.cases, options.skip)
    if options.list:
        print(*chosen, sep="\n")
        return 0
    with contextlib.closing(Bench(options.runs, options.radix, options.once_over)) as bench:
        bench.report.begin()
        for name in chosen:
            _run(name, bench)
        return 1 if bench.report.missed else 0
