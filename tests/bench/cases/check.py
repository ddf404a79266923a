"""ibx check against ibqueryerrors, against the last release, and with a long list of known faults."""

import tempfile
from functools import partial
from pathlib import Path

from cases.narrow import RELEASED, cpu_seconds_of
from harness import Bench, case
from iblab import IBX


@case
def timed_wire(bench: Bench) -> None:
    lab = bench.lab(wire="timed")
    bench.report.holds("check finds the fabric healthy", lab.ibx("check").status == 0)
    bench.race("check, timed wire", lab, [IBX, "check"], {"ibqueryerrors": 3}, statuses=(0, 1))
    if RELEASED:
        ours, released = bench.medians(*(bench.timer(lab, [program, "check"]) for program in (IBX, RELEASED)))
        bench.report.at_most("check, timed wire", ours, 1.1 * released, "s", "ibx 0.2.0", released)


@case
def known_faults(bench: Bench) -> None:
    """The plan has 13,000 hosts that the fabric lacks, behind ports that its switches lack."""
    lab, hosts = bench.lab(), range(13_000)
    leaves = [f"leaf{pod}-{leaf}" for pod in range(bench.radix) for leaf in range(bench.radix // 2)]
    with tempfile.TemporaryDirectory() as folder:
        saved, plan, known = (Path(folder, name) for name in ("fabric.ibx", "plan.csv", "known"))
        lab.run(IBX, "snapshot", "--no-tables", saved).checked()
        plan.write_text("".join(f"{leaves[n % len(leaves)]},{100 + n // len(leaves) % 150},gone{n},1\n" for n in hosts))
        known.write_text("".join(f"missing_node gone{n}\n" for n in hosts[:10_000]))
        check = ["sh", "-c", '"$@" >/dev/null; [ $? = 1 ]', "sh", IBX, "check", "--from", saved, "--baseline", plan]
        runs = (partial(cpu_seconds_of, lab, command) for command in (check, [*check, "--ignore", known]))
        plain, ignoring = bench.medians(*runs)
    bench.report.at_most("13,000 findings, 10,000 ignored, CPU", ignoring, 2 * plain, "s", "no list", plain)
