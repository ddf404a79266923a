"""ibx discover against ibnetdiscover."""

import re

from harness import COMMAND_TIMEOUT, Bench, Measure, case, timing_of
from iblab import IBX, Lab, Result

DISCOVER = [IBX, "discover"]
MEGABYTE = 1e6


def undated(topology: str) -> str:
    return re.sub(r"generated on .*", "", topology)


def best_stock_window(bench: Bench, lab: Lab) -> str:
    """The stock command with the -o that is fastest on this wire."""
    commands = [f"ibnetdiscover -o {window}" for window in (4, 8, 16, 32)]
    return min(commands, key=lambda command: bench.timer(lab, command.split())())


@case
def timed_wire(bench: Bench) -> None:
    lab = bench.socket_lab()
    with lab.counting() as stock:
        lab.output("ibnetdiscover")
    with lab.counting() as ours:
        lab.output(*DISCOVER)
    bench.race("discover, timed wire", lab, DISCOVER, {"ibnetdiscover": 4, best_stock_window(bench, lab): 1.3})
    bench.report.at_most("discover, SMPs sent", ours.smp + ours.resent, 22_000, "", "ibnetdiscover", stock.smp)


@case
def trapped_calls(bench: Bench) -> None:
    """Shows how far the ratios depend on what the lab itself costs."""
    lab = bench.lab()
    peers = {"ibnetdiscover": 4, best_stock_window(bench, lab): 1.3}
    bench.race("discover, timed wire, trapped calls", lab, DISCOVER, peers)


@case
def from_the_sa(bench: Bench) -> None:
    lab = bench.lab(wire="timed")
    command = [*DISCOVER, "--source", "sa"]
    texts = lab.output(*command), lab.output("ibnetdiscover")
    ours, stock = (sorted(re.findall(r"^\[\d+\].*", text, re.M)) for text in texts)
    bench.report.holds("discover --source sa gives the cables of ibnetdiscover", bool(ours) and ours == stock)
    bench.race("discover --source sa, timed wire", lab, command, {"ibnetdiscover": 15})


@case
def slow_wire(bench: Bench) -> None:
    lab = bench.socket_lab("slow")
    with lab.counting() as mads:
        lab.output(*DISCOVER)
    bench.race("discover, slow wire", lab, DISCOVER, {"ibnetdiscover": 6, best_stock_window(bench, lab): 2.5})
    bench.report.at_most("discover, slow wire, MADs overflowed", mads.overflowed, 0)


@case
def silent_hosts(bench: Bench) -> None:
    lab = bench.lab()
    with bench.silenced(lab, bench.spread_hosts(20)):
        bench.race("discover, 20 silent hosts", lab, DISCOVER, {"ibnetdiscover": 15})


@case
def hung_neighbours(bench: Bench) -> None:
    """Racks reboot, and their silence would fill the kernel's window."""
    lab = bench.lab()
    healthy, = bench.medians(bench.timer(lab, DISCOVER))
    for per_2000, allowed_seconds in ((100, 3), (400, 8)):
        count, first = bench.hosts * per_2000 // 2000, bench.hosts * 3 // 20
        with bench.silenced(lab, (f"node{number:05d}" for number in range(first, first + count))):
            result = lab.run(*DISCOVER).checked()
        name = f"discover, {count} neighbouring hosts hung"
        bench.report.at_most(f"{name}, healthy hosts lost", bench.hosts - count - result.stdout.count("\nCa\t"), 0)
        bench.report.at_most(f"{name}, time more than healthy", result.seconds - healthy, allowed_seconds, "s")


@case
def late_answer_among_hung(bench: Bench) -> None:
    lab = bench.lab()
    count, first = bench.hosts // 5, bench.hosts * 3 // 20
    late = f"node{first + count:05d}"
    whole = lab.output(*DISCOVER)
    guid = re.findall(rf'^Ca\t\d+ "H-(\w+)"\s+# "{late}', whole, re.M)[0]
    lab.wire(f"late {guid} 900000")
    with bench.silenced(lab, (f"node{number:05d}" for number in range(first, first + count))):
        found = lab.output(*DISCOVER)
    bench.report.holds(f"discover finds a node that answers after 900 ms among {count} hung",
                       late in found and found.count("\nCa\t") == bench.hosts - count)


@case
def late_answers(bench: Bench) -> None:
    """Every node of a small fabric is late."""
    lab = bench.lab("-p", "mlx5_0:1=fattree:2", "--no-sm", wire="ideal")
    prompt = lab.output(*DISCOVER)
    lab.wire("latency 900000")
    late = lab.output(*DISCOVER)
    bench.report.holds("discover finds nodes that answer after 900 ms", undated(late) == undated(prompt))


@case
def loss(bench: Bench) -> None:
    whole = bench.lab().output(*DISCOVER)
    lossy = bench.lab(wire="timed loss 0.02").output(*DISCOVER)
    bench.report.holds("discover, 2% loss: the same output as with none", undated(lossy) == undated(whole))

    def on_wire(wire: str) -> Measure:
        return lambda: bench.timer(bench.lab(wire=wire), DISCOVER)()

    limited, unlimited = bench.medians(on_wire("timed loss 0.02"), on_wire("timed loss 0.02 kernel-window 0"))
    bench.report.at_most("discover, 2% loss, time over that with no kernel window", limited / unlimited, 1.2)


def seconds_for_each_node(result: Result) -> float:
    return result.seconds / len(re.findall(r"^(?:Ca|Switch)\t", result.stdout, re.M))


@case
def largest_fabric(bench: Bench) -> None:
    radix = 2 * round(bench.radix * 1.4)  # 56, for the usual 20
    name = f"discover, fattree:{radix}, no SM"
    with Lab("-p", f"mlx5_0:1=fattree:{radix}", "--no-sm") as lab:
        lab.wire("timed sockets")
        lab.output(*DISCOVER, timeout=COMMAND_TIMEOUT)  # the lab learns each route the first time that it is used
        ours = lab.run(*DISCOVER, timeout=COMMAND_TIMEOUT).checked()
        stock = lab.run("ibnetdiscover", timeout=COMMAND_TIMEOUT).checked()
        lab.wire("ideal sockets")
        floor = bench.timer(lab, DISCOVER)()
    small = min((bench.socket_lab().run(*DISCOVER).checked() for _ in range(2)), key=lambda result: result.seconds)
    bench.report.faster(name, timing_of(ours), "ibnetdiscover", timing_of(stock), 5, floor)
    bench.report.at_most(f"{name}, memory", ours.peak_bytes / MEGABYTE, 100, "MB", "ibnetdiscover",
                         stock.peak_bytes / MEGABYTE)
    bench.report.at_most(f"{name}, time for each node over that in fattree:{bench.radix}",
                         seconds_for_each_node(ours) / seconds_for_each_node(small), 1.5)
