"""Questions about a few nodes, beside the same questions where the whole fabric is walked."""

import os
from functools import partial

from harness import Bench, Command, case
from iblab import IBX, Lab, Tally
from iblab.nvidia import NvidiaAgent

RELEASED = os.environ.get("IBX_RELEASED")  # a build of 0.2.0, which walks for every question


def tally_of(lab: Lab, command: Command) -> Tally:
    with lab.counting() as tally:
        lab.run(*command).checked()
    return tally


def cpu_seconds_of(lab: Lab, command: Command) -> float:
    return lab.run(*command).checked().cpu_seconds


def all_of(tally: Tally) -> int:
    return tally.smp + tally.perf + tally.other


def measure(bench: Bench, question: str, most_mads: int, times_faster: float) -> Tally:
    """Without a released build the peer is a bare discovery, which is the least that such a question cost."""
    lab, ours = bench.lab(), [IBX, *question.split()]
    tally = tally_of(lab, ours)
    bench.report.at_most(f"{question}, MADs", all_of(tally), most_mads)
    peer = [RELEASED, *question.split()] if RELEASED else [str(IBX), "discover"]
    seconds, whole = bench.medians(bench.timer(lab, ours), bench.timer(lab, peer))
    bench.report.faster(question, seconds, "ibx 0.2.0" if RELEASED else "ibx discover", whole, times_faster)
    return tally


@case
def one_switch(bench: Bench) -> None:
    leaf = f"leaf{bench.radix - 1}-1"  # as far from the local port as a switch can be
    for question in f"portstate {leaf} 1", f"iblinkinfo -S {leaf}", f"ibqueryerrors -S {leaf}":
        measure(bench, question, 200, 15)
    with NvidiaAgent(bench.lab()):
        measure(bench, f"cables {leaf} 1", 200, 15)


@case
def hosts(bench: Bench) -> None:
    first, second = (f"node{number:05d}" for number in (bench.hosts // 2, bench.hosts - 1))
    for question in f"trace {first} {second}", f"check --only {second}":
        bench.report.at_most(f"{question}, MADs to the SA", measure(bench, question, 400, 8).other, 6)


@case
def whole_fabric(bench: Bench) -> None:
    """Reading a part must not have made the whole dearer."""
    lab = bench.lab()
    for words in ["discover"], ["perfquery", "--fabric"], ["check"], ["dump_fts"]:
        commands = [[program, *words] for program in (IBX, RELEASED) if program]
        timings = bench.medians(*(partial(cpu_seconds_of, lab, command) for command in commands))
        ours, *released = (1e6 * cpu / all_of(tally_of(lab, command)) for cpu, command in zip(timings, commands))
        name = f"{' '.join(words)}, CPU time for each MAD"
        if released:
            bench.report.at_most(name, ours, released[0], "µs", "ibx 0.2.0", released[0])
        else:
            bench.report.figure(name, ours, "µs")
