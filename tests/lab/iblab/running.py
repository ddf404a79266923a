"""A lab that stays up while many commands run in it."""

import contextlib
import re
import secrets
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .host import Host, read_from
from .paths import LAB_SOURCE
from .process import Channel


@dataclass
class Tally:
    """MADs, summed over the devices that were closed. `peak` is the most that one of them had in flight."""

    smp: int = 0
    perf: int = 0
    other: int = 0
    resent: int = 0
    overflowed: int = 0
    timed_out: int = 0
    held_back: int = 0
    peak: int = 0


class Lab(Host):
    """Takes the options of the `lab` command. Every file outside /run and /sys/class is the same inside and outside."""

    def __init__(self, *options: object) -> None:
        self._channel = Channel()
        server = ["env", f"PYTHONPATH={LAB_SOURCE}", sys.executable, "-m", "iblab.server"]
        with self._channel.far:
            self._launcher = subprocess.Popen([str(LAB_SOURCE / "lab"), *map(str, options), "--", *server],
                                              stdin=self._channel.far.fileno())
        self.state = Path(self._channel.ask(wire="")["state"])  # $LAB
        self.sysfs = self.state / "class"  # /sys/class inside
        self.run_folder = self.state / "run"  # /run inside
        self.scratch = self.state / "scratch"  # where commands start
        self.scratch.mkdir()
        (self.state / "mads.log").touch()

    def close(self) -> None:
        self._channel.near.close()
        self._launcher.wait()

    def _tell_ibsim(self, line: str, fabric: int) -> None:
        (self.state / f"console{fabric}").write_text(line)
        if line.startswith(("Link", "ReLink")):
            self.wire("recabled")

    def settle(self) -> None:
        """Returns once sysfs and the MAD tally are up to date."""
        self.wire("")

    def wire(self, setting: str) -> None:
        """Changes the wire: "ideal", "timed", "slow", "timed loss 0.02", ..."""
        self._channel.ask(wire=setting)

    @contextlib.contextmanager
    def device_made(self, device: str, condition: str) -> Iterator[None]:
        """While it lasts, `device` is "forbidden", "virtual", "removed" or "removed-quietly"."""
        self.wire(f"device {device} {condition}")
        try:
            yield
        finally:
            self.wire(f"device {device} working")

    def lock(self, level: int = 2) -> Path:
        """Gives each port of the first fabric an M_Key of its own, and returns a folder such as NVIDIA's SM would keep.

        OpenSM does not know the keys, so it must not sweep from then on.
        """
        folder = self.state / "keys"
        folder.mkdir(exist_ok=True)
        for name in ("neighbors", "guid2lid"):
            shutil.copy(self.state / "opensm0" / name, folder)
        guids = re.findall(r"^0x\w+", (folder / "guid2lid").read_text(), re.MULTILINE)
        (folder / "guid2mkey").write_text("".join(f"{guid} {secrets.randbits(63) | 1 << 63:#x}\n\n" for guid in guids))
        self.wire(f"keys {folder / 'guid2mkey'} {level}")
        return folder

    def violations(self) -> list[int]:
        """For each SMP so far that was dropped for its M_Key, the GUID of the port."""
        self.settle()
        return [int(guid, 16) for guid in (self.state / "violations.log").read_text().split()]

    @contextlib.contextmanager
    def counting(self) -> Iterator[Tally]:
        """Gives a tally that, after the block, holds the MADs of the programs that ended in it."""
        log = self.state / "mads.log"
        self.settle()
        start, tally = log.stat().st_size, Tally()
        yield tally
        self.settle()
        totals: Counter[str] = Counter()
        for name, count in re.findall(r"(\w+)=(\d+)", read_from(log, start).decode()):
            totals[name] = max(totals[name], int(count)) if name == "peak" else totals[name] + int(count)
        vars(tally).update(totals)
