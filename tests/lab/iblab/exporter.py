"""`ibx exporter` inside a lab, scraped from outside over loopback."""

import contextlib
import json
import re
import socket
import statistics
import time
import urllib.parse
import urllib.request
from collections.abc import Callable, Iterator
from pathlib import Path

from .host import Host
from .paths import IBX
from .waiting import wait_until

_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def fetch(url: str) -> bytes:
    with _DIRECT.open(url, timeout=60) as response:
        body: bytes = response.read()
        return body


class Page:
    """One scrape."""

    def __init__(self, text: str) -> None:
        self.text = text

    def samples(self, name: str, **wanted: object) -> list[tuple[dict[str, str], float]]:
        """The labels and values of the series infiniband_NAME that have the `wanted` labels. NAME is a pattern."""
        found = [(dict(re.findall(r'(\w+)="((?:[^"\\]|\\.)*)"', labels)), float(value))
                 for labels, value in re.findall(rf"\ninfiniband_{name}{{(.*)}} (\S+)", self.text)]
        return [sample for sample in found if all(sample[0].get(key) == str(value) for key, value in wanted.items())]

    def value(self, name: str, **wanted: object) -> float:
        (_, value), = self.samples(name, **wanted)
        return value


class Exporter:
    """Listens on a free port of loopback. As a context manager it is stopped on the way out."""

    def __init__(self, lab: Host, *options: object) -> None:
        self._lab = lab
        self.process = lab.start(IBX, "exporter", "--listen", "127.0.0.1:0", *options)
        self.process.wait_for_output("/metrics")
        self.port = int(re.findall(r"127\.0\.0\.1:(\d+)", self.process.stderr)[0])
        self.url = f"http://127.0.0.1:{self.port}/metrics"

    def scrape(self) -> Page:
        return Page(fetch(self.url).decode())

    def scrape_when(self, holds: Callable[[Page], object], what: str = "the metrics to change") -> Page:
        return wait_until(lambda: [page for page in [self.scrape()] if holds(page)], what)[0]

    def scrape_after(self, sweeps: float) -> Page:
        """A scrape by when each fabric has had so many sweeps."""
        return self.scrape_when(lambda page: all(done >= sweeps for _, done in page.samples("exporter_sweeps_total")))

    def resident_bytes(self) -> float:
        """The median over two seconds, since it depends on how far a sweep has come."""
        samples = []
        for _ in range(21):
            time.sleep(0.1)
            samples.append(self._lab.memory_of(self.process))
        return statistics.median(samples)

    def __enter__(self) -> "Exporter":
        return self

    def __exit__(self, *details: object) -> None:
        self.process.__exit__(*details)


Samples = list[tuple[dict[str, str], str]]


@contextlib.contextmanager
def prometheus_watching(lab: Host, port: int, rules: Path, folder: Path) -> Iterator[Callable[[str], Samples]]:
    """Scrapes the exporter on `port`. Gives a function from an expression to its labels and values."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    (folder / "config").write_text(json.dumps({
        "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
        "rule_files": [str(rules)],
        "scrape_configs": [{"job_name": "ibx", "static_configs": [{"targets": [f"127.0.0.1:{port}"]}]}]}))

    def query(expression: str) -> Samples:
        url = f"http://{address}/api/v1/query?query={urllib.parse.quote(expression)}"
        return [(one["metric"], one["value"][1]) for one in json.loads(fetch(url))["data"]["result"]]

    with lab.start("prometheus", "--config.file=config", "--storage.tsdb.path=data",
                   f"--web.listen-address={address}", cwd=folder) as prometheus:
        prometheus.wait_for_output("Server is ready")
        yield query
        assert "level=warn" not in prometheus.stderr
