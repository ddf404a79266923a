"""ibx acmd against ibacm, under the load of a job start."""

import contextlib
from collections.abc import Iterator

from harness import Bench, Command, Measure, case
from iblab import IBX, Lab, Process, wait_until
from report import Timing
from ibvm.acm_host import AcmHost, acm_host
from ibvm.virtual_machine import Machine

OURS = [IBX, "acmd"]
STOCK = ["with-verbs", "ibacm"]
CLIENTS = 64
NAMES = 100
MEGABYTE = 1e6
FIRST_LID = 5  # those below are used to see that the daemon is ready


def last_lid(bench: Bench) -> int:
    return bench.hosts + 5 * bench.radix**2 // 4


def requests_to_cover_fabric(bench: Bench) -> int:
    return (last_lid(bench) - FIRST_LID + 1) // CLIENTS


@contextlib.contextmanager
def daemon(lab: Lab, command: Command, options: str = "") -> Iterator[Process]:
    (lab.scratch / "options").write_text(f"log_file stderr\nserver_mode unix\nlock_file /run/ibacm.pid\n{options}\n")
    (lab.scratch / "addresses").write_text("node00000 mlx5_0 1 default\n")
    with lab.start(*command, "-P", "-O", "options", "-A", "addresses") as process:
        wait_until(lambda: lab.run("acm-load", 1, 1, 2, 2).status == 0, "the daemon's first answer")
        yield process


def load(bench: Bench, lab: Lab, server: Process, clients: int, count: int) -> Timing:
    """Seconds from the first request to the last reply, and the daemon's CPU time; every reply is checked."""
    cpu_before = lab.cpu_seconds_of(server)
    rate = lab.output("acm-load", clients, count, FIRST_LID, last_lid(bench)).split()[2]
    return Timing(clients * count / float(rate), lab.cpu_seconds_of(server) - cpu_before)


def job_start(bench: Bench, lab: Lab, command: Command, options: str = "") -> Measure:
    def measure() -> float:
        with daemon(lab, command, options) as server:
            return load(bench, lab, server, CLIENTS, requests_to_cover_fabric(bench))

    return measure


@case
def cold(bench: Bench) -> None:
    lab = bench.lab()
    ours = job_start(bench, lab, OURS)
    with lab.counting() as mads:
        ours()
    with lab.counting() as stock_mads:
        job_start(bench, lab, STOCK, "sa_depth 32")()
    median, stock, deep = bench.medians(ours, job_start(bench, lab, STOCK), job_start(bench, lab, STOCK, "sa_depth 32"))
    floor = bench.floor(lab, ours)
    bench.report.faster("acmd, cold job start", median, "ibacm", stock, 10, floor)
    bench.report.faster("acmd, cold job start", median, "ibacm, sa_depth 32", deep, 3, floor)
    bench.report.at_most("acmd, cold job start, SA requests", mads.other, 400, "", "ibacm", stock_mads.other)


@case
def warm(bench: Bench) -> None:
    lab = bench.lab()

    def from_cache(command: Command, options: str = "") -> Measure:
        def measure() -> float:
            with daemon(lab, command, options) as server:
                load(bench, lab, server, CLIENTS, requests_to_cover_fabric(bench) + 1)
                return load(bench, lab, server, CLIENTS, 3000)

        return measure

    ours, stock = bench.medians(from_cache(OURS), from_cache(STOCK, "sa_depth 32"))
    bench.report.faster(f"acmd, {CLIENTS * 3000:,} cached answers", ours, "ibacm", stock, 1)


@case
def many_clients(bench: Bench) -> None:
    lab = bench.lab()
    with daemon(lab, OURS) as process:
        answered = lab.run("acm-load", 10_000, 5, FIRST_LID, last_lid(bench)).status == 0
        memory = lab.memory_of(process, "VmHWM")
    bench.report.holds("acmd answers 10,000 clients at once", answered)
    bench.report.at_most("acmd, 10,000 clients, memory", memory / MEGABYTE, 64, "MB")


@case
def names(bench: Bench) -> None:
    """In the virtual machine, which needs the target `kernel`: two hosts with acmd, and two with ibacm."""
    ports = [f"-pmlx5_{number}:1=fattree:4@node{3 * number:05d}" for number in range(5)]
    with Machine(*ports) as machine, contextlib.ExitStack() as daemons:

        def resolving(label: str, first_device: int, stock: bool) -> Measure:
            def host(device: int, addresses: list[str]) -> AcmHost:
                listed = [(address, 0xffff) for address in addresses]
                return daemons.enter_context(acm_host(machine, f"mlx5_{device}", listed, stock=stock,
                                                      options=f"min_mtu {2048 if stock else 1024}\n"))

            # Every run has names that nobody has heard. Each pair has a group of its own, so the other does no work.
            asker = host(first_device, [label])
            host(first_device + 1, [f"{label}{number}" for number in range(NAMES * (bench.runs + 1))])
            starts = iter(range(0, NAMES * (bench.runs + 1), NAMES))

            def measure() -> float:
                start = next(starts)
                wanted = f"{label}[{start}-{start + NAMES - 1}]"
                cpu_before = machine.cpu_seconds_of(asker.daemon)
                result = machine.ibx("acme", "-S", asker.socket, "-f", "n", "-s", label, "-d", wanted).checked()
                return Timing(result.seconds, machine.cpu_seconds_of(asker.daemon) - cpu_before)

            return measure

        ours, stock = bench.medians(resolving("ours", 1, False), resolving("stock", 3, True))
    bench.report.faster(f"acmd, {NAMES} new names by multicast, virtual machine", ours, "ibacm", stock, 1)


@case
def dead_names(bench: Bench) -> None:
    """In the virtual machine too. The time includes the start of acme under emulation."""
    live = [f"live{number}" for number in range(bench.runs + 1)]
    with Machine("-pmlx5_0:1=fattree:4", "-pmlx5_1:1=fattree:4@node00005") as machine, \
            acm_host(machine, "mlx5_0", [("asker", 0xffff)]) as asker, \
            acm_host(machine, "mlx5_1", [(name, 0xffff) for name in live]):
        names = iter(live)
        ask = ("acme", "-S", asker.socket, "-f", "n")

        def measure() -> float:
            name = next(names)
            machine.ibx(*ask, "-c", "-d", f"not-{name}-[1-1000]")
            return machine.ibx(*ask, "-d", name).checked().seconds

        [median] = bench.medians(measure)
    bench.report.at_most("acmd, a live name behind 1,000 dead ones, virtual machine", median, 0.5, "s")
