"""A lab that stays up while many commands run in it."""

import contextlib
import re
import signal
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .paths import IBX, LAB_SOURCE
from .process import Channel, Process, Result
from .waiting import wait_until

IBSIM_PROMPT = b"sim> "


@dataclass
class Tally:
    """MADs, summed over the devices that were closed. `peak` is the most that one of them had in flight."""

    smp: int = 0
    perf: int = 0
    other: int = 0
    resent: int = 0
    overflowed: int = 0
    timed_out: int = 0
    peak: int = 0


def _read_from(file: Path, offset: int) -> bytes:
    with file.open("rb") as stream:
        stream.seek(offset)
        return stream.read()


class Lab:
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

    def __enter__(self) -> "Lab":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # Commands

    def start(self, *command: object, env: Mapping[str, str] = {}, cwd: Path | None = None, stdin: str = "",
              streams: Mapping[int, int] = {}) -> Process:
        """Starts a command in the background. `streams` replaces standard streams: {2: pty} makes stderr a terminal."""
        return Process(self._channel, [str(word) for word in command], env, cwd or self.scratch, stdin, streams)

    def run(self, *command: object, timeout: float = 120, **how: Any) -> Result:
        """Runs a command to its end, whatever its status. `how` is as for `start`."""
        with self.start(*command, **how) as process:
            return process.wait(timeout)

    def output(self, *command: object, **how: Any) -> str:
        """The stdout of a command that must succeed."""
        return self.run(*command, **how).checked().stdout

    def ibx(self, *arguments: object, **how: Any) -> Result:
        return self.run(IBX, *arguments, **how)

    def memory_of(self, process: Process, field: str = "VmRSS") -> int:
        """Bytes that a running process has resident now or, with "VmHWM", had at most."""
        status = self.output("cat", f"/proc/{process.pid}/status")
        return int(re.findall(rf"{field}:\s*(\d+) kB", status)[0]) * 1024

    # The fabric and the wire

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

    def console(self, *commands: str, fabric: int = 0) -> str:
        """Has ibsim carry out each command, and returns what it printed."""
        log = self.state / f"ibsim{fabric}.log"
        wait_until(lambda: IBSIM_PROMPT in log.read_bytes(), "ibsim's first prompt")
        start = log.stat().st_size
        for command in commands:
            before = log.stat().st_size
            (self.state / f"console{fabric}").write_text(command + "\n")
            wait_until(lambda: IBSIM_PROMPT in _read_from(log, before), f"ibsim to take '{command}'")
        self.settle()
        return _read_from(log, start).replace(IBSIM_PROMPT, b"").decode("latin-1")

    @contextlib.contextmanager
    def silenced(self, *nodes: str, fabric: int = 0) -> Iterator[None]:
        """While it lasts, `nodes` answer nothing and their links stay up."""
        self.console(*(f'Error "{node}" 100' for node in nodes), fabric=fabric)
        try:
            yield
        finally:
            self.console(*(f'Error "{node}" 0' for node in nodes), fabric=fabric)

    @contextlib.contextmanager
    def counting(self) -> Iterator[Tally]:
        """Gives a tally that, after the block, holds the MADs of the programs that ended in it."""
        log = self.state / "mads.log"
        self.settle()
        start, tally = log.stat().st_size, Tally()
        yield tally
        self.settle()
        totals: Counter[str] = Counter()
        for name, count in re.findall(r"(\w+)=(\d+)", _read_from(log, start).decode()):
            totals[name] = max(totals[name], int(count)) if name == "peak" else totals[name] + int(count)
        vars(tally).update(totals)

    # OpenSM

    def signal_sm(self, number: int, fabric: int = 0) -> None:
        """SIGSTOP, for one, gives an SA that is there and does not answer."""
        self._channel.ask(signal=number, pid=self._sm_pid(fabric))

    def resweep(self, fabric: int = 0) -> None:
        """Returns once OpenSM has finished a sweep that began after this call."""
        for _ in range(2):  # the first to end may be one that a trap had begun
            with self._until_subnet_up(fabric):
                self.signal_sm(signal.SIGHUP, fabric)

    def kill_sm(self, fabric: int = 0) -> None:
        self.signal_sm(signal.SIGKILL, fabric)
        threads = f"/proc/{self._sm_pid(fabric)}/task"
        wait_until(lambda: not self.run("sh", "-c", f"readlink {threads}/*/exe").stdout, "OpenSM to end")
        self.settle()

    def start_sm(self, fabric: int = 0) -> None:
        """Starts OpenSM, after `kill_sm` or in a lab with --no-sm, and waits until the subnet is up."""
        with self._until_subnet_up(fabric):
            self.start("sh", self.state / f"opensm{fabric}/start")

    def restart_sm(self, fabric: int = 0) -> None:
        self.kill_sm(fabric)
        self.start_sm(fabric)

    def _sm_pid(self, fabric: int) -> int:
        return int((self.state / f"opensm{fabric}/pid").read_text())

    @contextlib.contextmanager
    def _until_subnet_up(self, fabric: int) -> Iterator[None]:
        log = self.state / f"opensm{fabric}/log"
        start = log.stat().st_size
        yield
        wait_until(lambda: b"SUBNET UP" in _read_from(log, start), "OpenSM to bring the subnet up")
        self.settle()
