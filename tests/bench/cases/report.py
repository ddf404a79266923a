"""What ibx report costs beyond check, and how soon its page responds."""

import contextlib
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from cases.size import stripped_megabytes
from cases.snapshot import LARGEST_RADIX, MEGABYTE, cost_of, nodes_in
from harness import Bench, case
from iblab import BUILD, IBX, ROOT
from iblab.browser import Browser

RADIX_OF_5000_NODES = 26
# From the start of loading until a search has shown a host's cable and that frame is drawn.
RESPONSE = """
const input = document.querySelector(".search input");
input.value = "node00003";
input.dispatchEvent(new Event("input"));
document.querySelector(".results button").click();
requestAnimationFrame(() => setTimeout(() => arguments[0](performance.now() / 1000)));"""


class Costs(NamedTuple):
    cpu_seconds: float
    megabytes: float
    response_seconds: float


def costs_at(bench: Bench, browser: Browser, folder: Path, radix: int, *options: str) -> Costs:
    saved, page = folder / f"{radix}.ibx", folder / f"{radix}.html"
    cost_of("snapshot", "--no-tables", "--via", f"sim:fattree:{radix}", *options, saved)

    def respond() -> float:
        browser.open(page)
        return float(browser.driver.execute_async_script(RESPONSE))

    def cpu_seconds_of(*command: object) -> float:
        return cost_of(*command, "--from", saved, *options).cpu_seconds

    ours, checks = bench.medians(lambda: cpu_seconds_of("report", page), lambda: cpu_seconds_of("check"))
    return Costs(ours - checks, page.stat().st_size / MEGABYTE, bench.medians(respond)[0])


@case
def page(bench: Bench) -> None:
    small, large = (radix * bench.radix // 40 * 2 for radix in (RADIX_OF_5000_NODES, LARGEST_RADIX))
    runs: list[tuple[int, list[str], int]] = [(small, [], 1), (small, ["--cables"], 1), (large, [], 12)]
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Browser()) as browser:
        for radix, options, factor in runs:
            costs = costs_at(bench, browser, Path(folder), radix, *options)
            name = " ".join(["report", *options, f"of {nodes_in(radix):,} nodes"])
            bench.report.at_most(f"{name}, CPU time beyond check", costs.cpu_seconds, factor, "s")
            bench.report.at_most(f"{name}, size", costs.megabytes, 3 * factor, "MB")
            bench.report.at_most(f"{name}, until the page responds", costs.response_seconds, 2 * factor, "s")


@case
def size(bench: Bench) -> None:
    folder = BUILD / "without-report"
    others = ";".join(file.stem for file in sorted(ROOT.glob("applets/*.cpp")) if file.stem != "report")
    settings = [f"-DIBX_APPLETS={others}", "-DCMAKE_UNITY_BUILD=ON"]
    subprocess.run(["cmake", "-S", str(ROOT), "-B", str(folder), *settings], check=True, stdout=subprocess.DEVNULL)
    subprocess.run(["cmake", "--build", str(folder), "-j2", "-t", "ibx"], check=True, stdout=subprocess.DEVNULL)
    growth = stripped_megabytes(IBX) - stripped_megabytes(folder / "ibx")
    bench.report.at_most("size, stripped, that report adds", 1000 * growth, 250, "kB")
