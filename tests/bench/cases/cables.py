"""ibx cables: what it costs, and what asking nodes side by side gains."""

from cases.snapshot import cost_of
from harness import Bench, case
from iblab import IBX
from iblab.nvidia import NvidiaAgent


@case
def whole_fabric(bench: Bench) -> None:
    lab, ports = bench.socket_lab(), 6 * bench.hosts
    with NvidiaAgent(lab) as agent:
        with lab.counting() as once:
            fabric, = lab.ibx("cables", "--json").checked().json()["fabrics"]
        with lab.counting() as twice:  # its first look reads the error rates alone, and the maps only once
            lab.ibx("cables", "--interval", 0.01).checked()
        rates, maps = twice.other - once.other, 5 * bench.hosts  # a switch's map takes one MAD for each of its ports
        bench.report.holds("cables reads every linked port", len(fabric["ports"]) == ports)
        bench.report.at_most("cables, MADs a port for error rates", rates / ports, 2)
        bench.report.at_most("cables, MADs a port with modules, less the maps", (once.other - maps) / ports, 5)
        commands = "cables", "cables --outstanding 1", "discover"
        ours, serial, discovery = bench.medians(*(bench.timer(lab, [IBX, *each.split()]) for each in commands))
        bench.report.faster("cables, less the discovery that both begin with", ours - discovery,
                            "ibx cables --outstanding 1", serial - discovery, 4)
        bench.report.holds("cables sends no harmful request", agent.harm() == "")


@case
def growth(bench: Bench) -> None:
    radixes = bench.radix, 2 * bench.radix
    small, large = (min(cost_of("cables", "--via", f"sim:fattree:{radix}") for _ in range(bench.runs)).cpu_seconds
                    for radix in radixes)
    bench.report.at_most(f"cables, CPU time for each port of fattree:{radixes[1]} over that in fattree:{radixes[0]}",
                         large / small / 8, 2)
