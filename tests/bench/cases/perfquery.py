"""ibx perfquery against ibqueryerrors and the stock perfquery."""

from harness import Bench, Command, case
from iblab import IBX

SWEEP: Command = [IBX, "perfquery", "--fabric"]
STOCK_SWEEP = "ibqueryerrors --counters"
STATUSES = (0, 1)  # 1: some nodes were silent


@case
def whole_fabric(bench: Bench) -> None:
    lab = bench.lab()
    with lab.counting() as mads:
        fabric, = lab.run(*SWEEP, "--json").checked().json()["fabrics"]
    bench.race("perfquery --fabric", lab, SWEEP, {STOCK_SWEEP: 4})
    bench.race("perfquery --fabric --json", bench.lab(), [*SWEEP, "--json"], {STOCK_SWEEP: 4})
    bench.report.holds("perfquery --fabric reads every linked port", len(fabric["ports"]) == 6 * bench.hosts)
    bench.report.at_most("perfquery --fabric, MADs overflowed", mads.overflowed, 0)


@case
def through_sockets(bench: Bench) -> None:
    """The stock tool is spared its table of paths, which sockets cannot carry."""
    bench.race("perfquery --fabric, sockets", bench.socket_lab(), SWEEP, {f"{STOCK_SWEEP} --skip-sl": 4})


@case
def silent_hosts(bench: Bench) -> None:
    lab = bench.lab()
    timers = [bench.timer(lab, command, STATUSES) for command in (SWEEP, STOCK_SWEEP.split())]
    healthy = bench.medians(*timers)
    with bench.silenced(lab, bench.spread_hosts(20)):
        silent = bench.medians(*timers)
    ours, stock = (float(slower) - faster for slower, faster in zip(silent, healthy))  # CPU times differ only by noise
    bench.report.at_most("perfquery --fabric, time added by 20 silent hosts", ours, 3, "s", STOCK_SWEEP, stock)


@case
def one_port(bench: Bench) -> None:
    bench.race("perfquery, one port", bench.lab(), [IBX, "perfquery", 2, 1], {"perfquery 2 1": 1}, runs=51)
