"""What the lab and the virtual machine have in common: a host with ports on ibsim, as seen from outside."""

import contextlib
import functools
import re
import signal
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from .paths import IBX
from .process import Channel, Process, Result
from .waiting import wait_until

IBSIM_PROMPT = b"sim> "
AnyHost = TypeVar("AnyHost", bound="Host")


def read_from(file: Path, offset: int) -> bytes:
    with file.open("rb") as stream:
        stream.seek(offset)
        return stream.read()


class Host(ABC):
    """Runs commands, and changes the fabric and its subnet manager. As a context manager it is closed at the end."""

    _channel: Channel
    state: Path  # has the logs of ibsim and the folders of OpenSM
    scratch: Path  # where commands start

    @abstractmethod
    def close(self) -> None:
        """Ends everything that runs on the host."""

    @abstractmethod
    def settle(self) -> None:
        """Returns once sysfs shows the ports as they are."""

    @abstractmethod
    def _tell_ibsim(self, line: str, fabric: int) -> None:
        """Writes to its console."""

    def __enter__(self: AnyHost) -> AnyHost:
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

    def cpu_seconds_of(self, process: Process) -> float:
        """The CPU time so far of the threads of a running process."""
        threads = self.output("sh", "-c", f"cat /proc/{process.pid}/task/*/schedstat")
        return sum(int(thread.split()[0]) for thread in threads.splitlines()) / 1e9

    # The fabric

    def console(self, *commands: str, fabric: int = 0) -> str:
        """Has ibsim carry out each command, and returns what it printed. `Unlink` counts a fall at both ends."""
        printed = "".join(self._carry_out(command, fabric) for command in commands)
        self.settle()
        return printed

    @functools.cached_property
    def _falls(self) -> Counter[tuple[int, str, str]]:
        """LinkDownedCounter by fabric, node and port, as the console last set it."""
        return Counter()

    def _carry_out(self, command: str, fabric: int) -> str:
        if given := re.match(r'(?i)PerformanceSet "(.+)"\[(\d+)] PortCounters.LinkDownedCounter=(\d+)', command):
            self._falls[fabric, given[1], given[2]] = int(given[3])
        ends = []
        if unlinked := re.match(r'(?i)Unlink "(.+)"(?:\[(\d+)])?', command):
            links = re.findall(r'\t\[([1-9]\d*)]\t"(.+)"\[(\d+)]', self._ask_ibsim(f'Dump "{unlinked[1]}"', fabric))
            ends = [end for port, far, far_port in links if unlinked[2] in (None, port)
                    for end in ((unlinked[1], port), (far, far_port))]
        lines = [command]
        for node, port in ends:
            self._falls[fabric, node, port] = count = min(self._falls[fabric, node, port] + 1, 255)
            lines.append(f'PerformanceSet "{node}"[{port}] PortCounters.LinkDownedCounter={count}')
        return [self._ask_ibsim(line, fabric) for line in lines][0]

    def _ask_ibsim(self, command: str, fabric: int) -> str:
        log = self.state / f"ibsim{fabric}.log"
        wait_until(lambda: IBSIM_PROMPT in log.read_bytes(), "ibsim's first prompt")
        start = log.stat().st_size
        self._tell_ibsim(command + "\n", fabric)
        wait_until(lambda: IBSIM_PROMPT in read_from(log, start), f"ibsim to take '{command}'")
        return read_from(log, start).replace(IBSIM_PROMPT, b"").decode("latin-1")

    @contextlib.contextmanager
    def silenced(self, *nodes: str, fabric: int = 0) -> Iterator[None]:
        """While it lasts, `nodes` answer nothing and their links stay up."""
        self.console(*(f'Error "{node}" 100' for node in nodes), fabric=fabric)
        try:
            yield
        finally:
            self.console(*(f'Error "{node}" 0' for node in nodes), fabric=fabric)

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
        wait_until(lambda: b"SUBNET UP" in read_from(log, start), "OpenSM to bring the subnet up")
        self.settle()
