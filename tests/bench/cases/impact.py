"""ibx impact of one spine, and the trace of a large job."""

import subprocess
import tempfile
from pathlib import Path

from cases.snapshot import LARGEST_RADIX, cost_of, nodes_in
from harness import Bench, case
from iblab import IBX

HOSTS, RAILS, HOSTS_ON_LEAF, SPINES = 256, 8, 32, 32


def cpu_seconds(bench: Bench, *arguments: object) -> float:
    return min(cost_of(*arguments).cpu_seconds for _ in range(bench.runs))


@case
def one_spine(bench: Bench) -> None:
    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder, "saved")
        cost_of("snapshot", "--via", f"sim:fattree:{bench.radix}", saved)
        for spine in "core0-0", "agg0-0":
            bench.report.at_most(f"impact {spine} --from a snapshot, CPU time",
                                 cpu_seconds(bench, "impact", "--from", saved, spine), 0.3, "s")


@case
def growth(bench: Bench) -> None:
    radixes = bench.radix, LARGEST_RADIX * bench.radix // 40 * 2
    more_nodes = nodes_in(radixes[1]) / nodes_in(radixes[0])
    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder, "saved")
        for options in list[str](), ["--no-tables"]:
            name = "without tables" if options else "with tables"
            seconds = []
            for radix in radixes:
                cost_of("snapshot", *options, "--via", f"sim:fattree:{radix}", saved)
                seconds.append(cpu_seconds(bench, "impact", "--from", saved, "core0-0"))
            bench.report.at_most(f"impact {name}: CPU time for each node, at radix {radixes[1]} over {radixes[0]}",
                                 seconds[1] / seconds[0] / more_nodes, 2)


def rails_topology() -> str:
    """In ibsim's short form: each rail has its own leaves, and each leaf has a cable to every spine."""
    cables = [(f"gpu{host:03} mlx5_{rail}", f"leaf{rail}-{host // HOSTS_ON_LEAF}")
              for host in range(HOSTS) for rail in range(RAILS)]
    cables += [(leaf, f"spine{spine}") for leaf in sorted({leaf for _, leaf in cables}) for spine in range(SPINES)]
    ports: dict[str, list[str]] = {}
    for a, b in cables:
        a_port, b_port = (len(ports.setdefault(end, [])) + 1 for end in (a, b))
        ports[a].append(f'[{a_port}] "{b}"[{b_port}]\n')
        ports[b].append(f'[{b_port}] "{a}"[{a_port}]\n')
    return "\n".join(f'{"Hca" if " " in name else "Switch"} {len(lines)} "{name}"\n' + "".join(lines)
                     for name, lines in ports.items())


@case
def trace_of_a_job(bench: Bench) -> None:
    with tempfile.TemporaryDirectory() as folder:
        topology, saved = Path(folder, "rails.topo"), Path(folder, "saved")
        topology.write_text(rails_topology())
        subprocess.run([IBX, "snapshot", "--via", f"sim:{topology}", saved], check=True, capture_output=True)
        for name, source in [("from a snapshot", f"--from={saved}"), ("simulated", f"--via=sim:{topology}")]:
            bench.report.at_most(f"trace of {HOSTS} hosts with {RAILS} rails, {name}, CPU time",
                                 cpu_seconds(bench, "trace", source, f"gpu[000-{HOSTS - 1}]"), 1, "s")
