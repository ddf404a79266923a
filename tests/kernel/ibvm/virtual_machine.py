"""A virtual machine that stays up while many commands run in it."""

import contextlib
import ipaddress
import re
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from iblab import wait_until
from iblab.host import Host, read_from
from iblab.launcher import first_port_of_each_fabric
from iblab.qemu import qemu_command

from .channel import SerialChannel
from .image import initramfs
from .options import parse_options

# For `ibx host` to walk: a device in a root port, one behind a switch, and a link that is below what both its ends can
# do. QEMU's endpoints have one lane, so the lower end of that link is a root port too, which the endpoint slows down.
PCIE_DEVICES = [
    "pcie-root-port,id=plain,chassis=1,x-speed=16,x-width=16", "virtio-rng-pci,bus=plain",
    "pcie-root-port,id=root,chassis=2,x-speed=8,x-width=8", "x3130-upstream,id=up,bus=root",
    "xio3130-downstream,id=down,bus=up,chassis=3", "virtio-rng-pci,bus=down",
    "pcie-root-port,id=riser,chassis=4,x-speed=8,x-width=16",
    "pcie-root-port,id=card,bus=riser,chassis=5,x-speed=16,x-width=8", "virtio-rng-pci,bus=card",
]


@dataclass
class Losses:
    packets: int = 0


class Machine(Host):
    """Takes the options of the `vm` command.

    Inside, the real host's files are read-only, and cached: make a file before the machine first looks for it. Both
    sides can write `scratch` at any time. /run, /var/log and /var/cache are the machine's own.
    """

    def __init__(self, *options: object) -> None:
        words = [str(option) for option in options]
        parsed = parse_options(words)
        with contextlib.ExitStack() as parts:
            self.state = Path(parts.enter_context(tempfile.TemporaryDirectory(prefix="vm")))
            self.scratch = self.state / "scratch"
            self.scratch.mkdir()
            self._boot(words, parts)
            if not parsed.no_sm:
                for fabric, _ in enumerate(first_port_of_each_fabric(parsed.port)):
                    self.start_sm(fabric)
            self._parts = parts.pop_all()

    def _boot(self, options: list[str], parts: contextlib.ExitStack) -> None:
        image, console = self.state / "initramfs", self.state / "console"
        image.write_bytes(initramfs(self.state, options))
        console.touch()
        self._channel = channel = SerialChannel()
        with channel.far:
            qemu = parts.enter_context(subprocess.Popen(
                ["setpriv", "--pdeathsig", "KILL", *qemu_command(image, console, "mitigations=off"),
                 "-virtfs", "local,path=/,mount_tag=root,security_model=none,readonly=on,multidevs=remap",
                 "-virtfs", f"local,path={self.state},mount_tag=state,security_model=none",
                 "-chardev", f"socket,id=relay,fd={channel.far.fileno()}",
                 *(word for device in PCIE_DEVICES for word in ("-device", device)),
                 "-device", "virtio-serial-pci", "-device", "virtserialport,chardev=relay"],
                stdin=subprocess.DEVNULL, pass_fds=[channel.far.fileno()]))
        parts.callback(qemu.kill)
        try:
            channel.connect()
        except OSError as error:
            raise RuntimeError(f"the machine did not start:\n{console.read_text('latin-1')[-6000:]}") from error

    def close(self) -> None:
        self._parts.close()

    def check_kernel_log(self) -> None:
        messages = self.output("dmesg")
        if re.search("BUG:|WARNING:|Oops", messages):
            raise RuntimeError(f"the kernel has complained:\n{messages}")

    # Files and devices

    def read(self, file: object) -> str:
        return self.output("cat", file).strip()

    def write(self, file: object, text: str) -> None:
        self.output("tee", file, stdin=text)

    def lid_of(self, device: str) -> int:
        return int(self.read(f"/sys/class/infiniband/{device}/ports/1/lid"), 16)

    def gid_of(self, device: str) -> str:
        return str(ipaddress.IPv6Address(self.read(f"/sys/class/infiniband/{device}/ports/1/gids/0")))

    def devices(self) -> list[str]:
        return self.output("ls", "/sys/class/infiniband").split()

    # The cable

    def _tell_ibsim(self, line: str, fabric: int) -> None:
        self.write(f"/run/lab/console{fabric}", line)

    def _tell_cable(self, command: str) -> int:
        """Returns the number of packets that it has lost so far."""
        log = self.state / "cable.log"
        start = log.stat().st_size
        self.write("/run/lab/cable", command + "\n")
        wait_until(lambda: read_from(log, start).endswith(b"\n"), f"the cable to take '{command}'")
        answer = read_from(log, start).decode()
        if not answer.startswith("lost "):
            raise RuntimeError(f"the cable has failed: {answer}")
        return int(answer.removeprefix("lost "))

    def settle(self) -> None:
        self._tell_cable("")

    @contextlib.contextmanager
    def losing(self, share: float) -> Iterator[Losses]:
        """While it lasts, so many of the packets that adapters send are lost. Afterwards it tells how many were."""
        losses, before = Losses(), self._tell_cable(f"loss {share}")
        try:
            yield losses
        finally:
            losses.packets = self._tell_cable("loss 0") - before

    @contextlib.contextmanager
    def unplugged(self, device: str) -> Iterator[None]:
        """While it lasts, the kernel has no `device`. The node stays in the fabric."""
        self._tell_cable(f"unplug {device}")
        wait_until(lambda: device not in self.devices(), f"{device} to leave sysfs", 120)
        try:
            yield
        finally:
            self._tell_cable(f"plug {device}")

    @contextlib.contextmanager
    def sm_stopped(self, fabric: int = 0) -> Iterator[None]:
        """While it lasts, OpenSM holds its port and answers nothing."""
        self.signal_sm(signal.SIGSTOP, fabric)
        try:
            yield
        finally:
            self.signal_sm(signal.SIGCONT, fabric)
