"""ibx exporter against ibqueryerrors, which other exporters run for each scrape."""

import contextlib
import os
import re
import socket
import statistics
import subprocess
import time

from cases.snapshot import LARGEST_RADIX
from harness import Bench, case
from iblab import IBX, wait_until
from iblab.exporter import Exporter, Page
from report import Timing

STOCK_SWEEP = "ibqueryerrors --counters"
MEGABYTE = 1e6
STALLED_CLIENTS = 30


def own_metrics(exporter: Exporter) -> Page:
    """The start of the page, which has the exporter's own series. All of it would take a core from the sweep."""
    with socket.create_connection(("127.0.0.1", exporter.port)) as connection:
        connection.sendall(b"GET /metrics HTTP/1.1\r\n\r\n")
        text = ""
        while not re.search(r"\ninfiniband_exporter_sweeps_total.*\n", text):
            text += connection.recv(8192).decode()
        return Page(text)


def after_sweeps(exporter: Exporter, count: int) -> Page:
    def look() -> Page | None:
        time.sleep(0.1)
        page = own_metrics(exporter)
        return page if page.value("exporter_sweeps_total") >= count else None

    page = wait_until(look, f"{count} sweeps", timeout=60 + 10 * count)
    assert page and page.value("exporter_read_ports") == page.value("exporter_linked_ports") > 0
    return page


def repeated_sweep_seconds(bench: Bench, wire: str) -> Timing:
    """From the start of a sweep until its metrics are ready."""
    lab = bench.lab(wire=wire)
    with Exporter(lab, "--interval", 0.001) as exporter:
        first = int(after_sweeps(exporter, 2).value("exporter_sweeps_total"))
        cpu_before = lab.cpu_seconds_of(exporter.process)
        pages = [after_sweeps(exporter, first + 1 + run) for run in range(max(bench.runs, 3))]
        cpu = lab.cpu_seconds_of(exporter.process) - cpu_before
    return Timing(statistics.median(page.value("exporter_sweep_duration_seconds") for page in pages),
                  cpu / (pages[-1].value("exporter_sweeps_total") - first))


def ask(exporter: Exporter, encoding: str = "identity") -> socket.socket:
    connection = socket.create_connection(("127.0.0.1", exporter.port))
    connection.sendall(f"GET /metrics HTTP/1.1\r\nAccept-Encoding: {encoding}\r\n\r\n".encode())
    return connection


def scrape_seconds(exporter: Exporter, encoding: str = "identity") -> float:
    buffer = bytearray(1 << 20)
    began = time.perf_counter()
    with ask(exporter, encoding) as connection:
        while connection.recv_into(buffer):
            pass
    return time.perf_counter() - began


@case
def repeated_sweep(bench: Bench) -> None:
    stock, = bench.medians(bench.timer(bench.lab(), STOCK_SWEEP.split()))
    bench.report.faster("exporter, a repeated sweep", repeated_sweep_seconds(bench, "timed"), STOCK_SWEEP, stock, 7,
                        repeated_sweep_seconds(bench, "ideal"))


@case
def scrape(bench: Bench) -> None:
    with Exporter(bench.lab(), "--interval", 3600) as exporter:
        after_sweeps(exporter, 1)
        seconds, = bench.medians(lambda: scrape_seconds(exporter), runs=11)
        size = len(exporter.scrape().text) / MEGABYTE
        with ask(exporter, "gzip") as connection:
            packed_size = len(connection.makefile("rb").read()) / MEGABYTE
        packed_seconds, = bench.medians(lambda: scrape_seconds(exporter, "gzip"), runs=11)
    bench.report.at_most(f"exporter, a scrape of {size:.0f} MB", seconds, 0.1, "s")
    bench.report.at_most(f"exporter, the same as {packed_size:.1f} MB of gzip", packed_seconds, 0.1, "s")


@case
def memory(bench: Bench) -> None:
    with Exporter(bench.lab(wire="ideal"), "--interval", 0.001, "--rediscover", 20) as exporter:
        after_sweeps(exporter, 40)
        early = exporter.resident_bytes()
        after_sweeps(exporter, 240)
        late = exporter.resident_bytes()
    bench.report.at_most(f"exporter, memory after 200 more sweeps, over the {early / MEGABYTE:.0f} MB before",
                         late / early, 1.05)


@case
def stalled_clients(bench: Bench) -> None:
    """Each asks after another sweep, so that no two share a page."""
    with Exporter(bench.lab(wire="ideal"), "--interval", 0.001) as exporter, contextlib.ExitStack() as clients:
        sweeps = int(after_sweeps(exporter, 5).value("exporter_sweeps_total"))
        before, page = exporter.resident_bytes(), len(exporter.scrape().text)
        for _ in range(STALLED_CLIENTS):
            clients.enter_context(ask(exporter))
            sweeps = int(after_sweeps(exporter, sweeps + 1).value("exporter_sweeps_total"))
        held = exporter.resident_bytes() - before
    bench.report.at_most(f"exporter, pages of memory that {STALLED_CLIENTS} stalled clients hold "
                         f"({held / MEGABYTE:.0f} MB)", held / page, 3)


@case
def largest_fabric(bench: Bench) -> None:
    fabric = f"sim:fattree:{LARGEST_RADIX * bench.radix // 40 * 2}"
    command = [str(IBX), "exporter", "--once", "--via", fabric]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    bench.report.at_most(f"exporter --once on {fabric}, peak memory", usage.ru_maxrss * 1024 / MEGABYTE, 300, "MB")
