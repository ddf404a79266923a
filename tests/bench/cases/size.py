"""The size of the stripped binary."""

import subprocess
import tempfile
from pathlib import Path

from harness import Bench, case
from iblab import BUILD, IBX, ROOT

CORE_APPLETS = "discover;perfquery;saquery;acmd;acme;host"


def stripped_megabytes(binary: Path) -> float:
    with tempfile.NamedTemporaryFile() as copy:
        subprocess.run(["strip", "-o", copy.name, str(binary)], check=True)
        return Path(copy.name).stat().st_size / 1e6


@case
def everything(bench: Bench) -> None:
    bench.report.at_most("size, stripped, with everything", stripped_megabytes(IBX), 6.5, "MB")


@case
def core(bench: Bench) -> None:
    folder = BUILD / "core"
    settings = [f"-DIBX_APPLETS={CORE_APPLETS}", "-DIBX_SIM=OFF", "-DIBX_VERBS=OFF"]
    subprocess.run(["cmake", "-S", str(ROOT), "-B", str(folder), *settings], check=True, stdout=subprocess.DEVNULL)
    subprocess.run(["cmake", "--build", str(folder), "-j2", "-t", "ibx"], check=True, stdout=subprocess.DEVNULL)
    bench.report.figure("size, stripped, five core applets and host, without verbs or the embedded fabric",
                        stripped_megabytes(folder / "ibx"), "MB")
