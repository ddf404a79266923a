"""Saving a snapshot, and checking one."""

import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from harness import Bench, case
from iblab import IBX

MEGABYTE = 1e6
LARGEST_RADIX = 56


class Cost(NamedTuple):
    cpu_seconds: float
    peak_bytes: float


def cost_of(*arguments: object, status: int = 0) -> Cost:
    """By bash and GNU time, since a child of Python starts with Python's memory."""
    script = 'TIMEFORMAT="%3U %3S"; time /usr/bin/time -f %M "$@" >/dev/null'
    command = ["bash", "-c", script, "bash", str(IBX), *map(str, arguments)]
    result = subprocess.run(command, check=False, capture_output=True, text=True)
    if result.returncode != status:
        raise subprocess.CalledProcessError(result.returncode, command, stderr=result.stderr)
    kibibytes, user, system = result.stderr.split()[-3:]
    return Cost(float(user) + float(system), int(kibibytes) * 1024)


def nodes_in(radix: int) -> int:
    return (radix**3 + 5 * radix**2) // 4


@case
def check_from_a_file(bench: Bench) -> None:
    lab = bench.lab()
    saved = lab.scratch / "bench.ibx"
    lab.ibx("snapshot", saved).checked()
    cpu_seconds = bench.medians(lambda: cost_of("check", "--from", saved).cpu_seconds)[0]
    bench.report.at_most("check --from a snapshot, CPU time", cpu_seconds, 0.2, "s")


@case
def growth(bench: Bench) -> None:
    radixes = bench.radix, LARGEST_RADIX * bench.radix // 40 * 2
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, str(radix)) for radix in radixes]
        # Forwarding tables grow with the square of the fabric; cases/routes.py holds them to a limit.
        saving = [cost_of("snapshot", "--no-tables", "--via", f"sim:fattree:{radix}", file)
                  for radix, file in zip(radixes, files)]
        checking = [min(cost_of("check", "--from", file) for _ in range(bench.runs)) for file in files]
    more_nodes = nodes_in(radixes[1]) / nodes_in(radixes[0])
    for name, (small, large) in {"snapshot": saving, "check --from": checking}.items():
        what = f"for each node of fattree:{radixes[1]} over that in fattree:{radixes[0]}"
        bench.report.at_most(f"{name}, CPU time {what}", large.cpu_seconds / small.cpu_seconds / more_nodes, 2)
        bench.report.at_most(f"{name}, memory {what}", large.peak_bytes / small.peak_bytes / more_nodes, 1.5)
    bench.report.at_most(f"check --from fattree:{radixes[1]}, memory", checking[1].peak_bytes / MEGABYTE, 200, "MB")
