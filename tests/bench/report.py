"""The benchmark's Markdown table, printed a row at a time."""

import statistics
from collections.abc import Sequence

COLUMNS = ["Case", "ibx", "Peer", "Peer's figure", "Ratio", "Target", "Verdict", "ibx, ideal wire", "ibx's CPU",
           "Peer's CPU"]


class Timing(float):
    """Elapsed seconds, with the CPU time that the tool itself took in them. The lab's is not counted."""

    cpu: float

    def __new__(cls, seconds: float, cpu: float) -> "Timing":
        timing = super().__new__(cls, seconds)
        timing.cpu = cpu
        return timing

    def __sub__(self, other: float) -> float:
        difference = float(self) - other
        return Timing(difference, self.cpu - other.cpu) if isinstance(other, Timing) else difference


def median(samples: Sequence[float]) -> float:
    """Of Timings, a Timing."""
    cpu = [sample.cpu for sample in samples if isinstance(sample, Timing)]
    return Timing(statistics.median(samples), statistics.median(cpu)) if cpu else statistics.median(samples)


def _cpu(value: float | None) -> str:
    return _figure(value.cpu, "s") if isinstance(value, Timing) else ""


def _figure(value: float, unit: str) -> str:
    if unit == "s" and abs(value) < 0.1:
        value, unit = value * 1000, "ms"
    return (f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}") + (f" {unit}" if unit else "")


class Report:
    def __init__(self) -> None:
        self.missed = 0

    def begin(self) -> None:
        self._print(COLUMNS)
        self._print(["---"] * len(COLUMNS))

    def faster(self, name: str, ours: float, peer: str, theirs: float, target: float,
               floor: float | None = None) -> None:
        """Times in seconds: ours must be `target` times faster."""
        ratio = theirs / ours
        self._row([name, _figure(ours, "s"), f"`{peer}`", _figure(theirs, "s"), f"{ratio:.2f}×", f"≥ {target:g}×"],
                  ratio >= target, ["" if floor is None else _figure(floor, "s"), _cpu(ours), _cpu(theirs)])

    def at_most(self, name: str, ours: float, limit: float, unit: str = "", peer: str = "",
                theirs: float | None = None) -> None:
        """A count, size or time with a limit of its own. The peer's figure is for scale."""
        scale = ["", ""] if theirs is None else [f"`{peer}`", _figure(theirs, unit)]
        self._row([name, _figure(ours, unit), *scale, "", f"≤ {_figure(limit, unit)}"], ours <= limit,
                  ["", _cpu(ours), _cpu(theirs)])

    def figure(self, name: str, ours: float, unit: str = "") -> None:
        """A figure that has no target."""
        self._print([name, _figure(ours, unit), *[""] * (len(COLUMNS) - 2)])

    def holds(self, name: str, true: bool) -> None:
        self._row([name, "yes" if true else "no", "", "", "", "yes"], true)

    def _row(self, cells: list[str], met: bool, details: Sequence[str] = ("", "", "")) -> None:
        self.missed += not met
        self._print([*cells, "met" if met else "**missed**", *details])

    @staticmethod
    def _print(cells: list[str]) -> None:
        print("|", " | ".join(cells), "|", flush=True)
