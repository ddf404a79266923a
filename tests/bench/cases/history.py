"""What the exporter's record costs, and ibx history on a full one."""

import tempfile
import time
import zlib
from pathlib import Path

from cases.exporter import MEGABYTE, after_sweeps
from harness import Bench, case
from iblab import IBX, Lab
from iblab.exporter import Exporter
from iblab.topology import fat_tree_cabling

FULL_RECORD = 64_000_000
FLAPPING_LINKS = 2000


def own_lab(bench: Bench) -> Lab:
    lab = Lab("-p", f"mlx5_0:1=fattree:{bench.radix}")
    lab.wire("ideal")
    return lab


def sweeps_of(exporter: Exporter) -> int:
    return int(after_sweeps(exporter, 1).value("exporter_sweeps_total"))


def cpu_of_a_sweep(lab: Lab, *options: str) -> float:
    with Exporter(lab, "--interval", 0.001, *options) as exporter:
        first = int(after_sweeps(exporter, 3).value("exporter_sweeps_total"))
        before = lab.cpu_seconds_of(exporter.process)
        last = after_sweeps(exporter, first + 20).value("exporter_sweeps_total")
        return (lab.cpu_seconds_of(exporter.process) - before) / (last - first)


def count_falls(lab: Lab, radix: int, links: int, count: int) -> None:
    """Every other link, up to so many, has fallen so often. ibsim takes them all at once from a file."""
    cables = [(near, port, *far) for near, ports in fat_tree_cabling(radix).items() for port, far in ports.items()
              if near < far[0]][::2][:links]
    script = lab.scratch / "falls"
    script.write_text("".join(f'PerformanceSet "{node}"[{port}] PortCounters.LinkDownedCounter={count}\n'
                              for cable in cables for node, port in (cable[:2], cable[2:])))
    lab.console(f"!{script}")


def fill_record(record: Path) -> None:
    """Repeats the events that it has, over the last day, until it is full."""
    lines = [line.split("\t") for file in record.glob("events-*") for line in file.read_text().splitlines()]
    header, events = lines[0], [fields for fields in lines if fields[1] == "event"]
    for file in record.glob("events-*"):
        file.unlink()
    files = 16
    count = FULL_RECORD // files // len("\t".join(events[0]))
    began, step = int(time.time() - 86_000) * 1000, 85_000_000 // (files * count)
    for _ in range(files):
        with (record / f"events-{began:013}").open("w") as stream:
            stream.write("\t".join(header) + "\n")
            for index in range(count):
                began += step
                times = [str(began), "0", str(began - step), str(began)]
                line = "\t".join(["event", *times, *events[index % len(events)][6:]])
                stream.write(f"{zlib.crc32(line.encode()):08x}\t{line}\n")


@case
def recording(bench: Bench) -> None:
    with own_lab(bench) as lab:
        without, recorded = bench.medians(lambda: cpu_of_a_sweep(lab, "--history-size", "0"),
                                          lambda: cpu_of_a_sweep(lab))
        bench.report.at_most("exporter, CPU of a sweep that is recorded, over one that is not", recorded / without, 1.1)
        with Exporter(lab, "--interval", 0.001, "--rediscover", 0.5) as exporter:
            after_sweeps(exporter, 3)
            quiet_since = time.time()
            after_sweeps(exporter, sweeps_of(exporter) + 20)
            written = {file.name for file in (lab.state / "ibx").rglob("*") if file.stat().st_mtime > quiet_since}
        bench.report.holds("exporter, writes only its heartbeat while all is quiet", written == {"heartbeat"})


@case
def flapping_links(bench: Bench) -> None:
    with own_lab(bench) as lab, Exporter(lab, "--interval", 0.001) as exporter:
        resident = []
        for rounds in (range(1, 11), range(11, 41)):
            for count in rounds:
                count_falls(lab, bench.radix, FLAPPING_LINKS, count)
                after_sweeps(exporter, sweeps_of(exporter) + 2)
            resident.append(exporter.resident_bytes())
    bench.report.at_most(f"exporter, memory after 30 more falls of {FLAPPING_LINKS} links, over the "
                         f"{resident[0] / MEGABYTE:.0f} MB before", resident[1] / resident[0], 1.05)


@case
def full_record(bench: Bench) -> None:
    with own_lab(bench) as lab, tempfile.TemporaryDirectory() as folder:
        state = {"IBX_STATE": folder}
        for count in (0, 1):
            count_falls(lab, bench.radix, FLAPPING_LINKS, count)
            lab.ibx("exporter", "--once", env=state).checked()
        fill_record(next(Path(folder).glob("history/*")))
        for options in ("", "--json", "--at 2h", "--flaps", "--only node0000[1-9],node00011"):
            command = ["sh", "-c", f'exec "$0" history {options} >/dev/null', IBX]
            results = [lab.run(*command, env=state).checked() for _ in range(bench.runs)]
            name = f"history {options}".strip() + " on a full record"
            bench.report.at_most(name, sorted(one.seconds for one in results)[len(results) // 2], 1, "s")
            bench.report.at_most(f"{name}, peak memory", max(one.peak_bytes for one in results) / MEGABYTE, 100, "MB")
