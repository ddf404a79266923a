"""Hosts that run an ACM daemon, ours or the stock one. Each has its own adapter, network namespace and /run."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from iblab import IBX, Process, wait_until

from .ipoib import IpoibHost
from .virtual_machine import Machine

OPTIONS = "log_file stderr\nserver_mode unix\nlock_file /run/ibacm.pid\nsupport_ips_in_addr_cfg 1\n"
WITH_OWN_RUN = ("unshare", "--mount", "sh", "-c", 'mount -t tmpfs tmpfs /run && exec "$@"', "sh")


@dataclass(frozen=True)
class AcmHost:
    device: str
    daemon: Process

    @property
    def socket(self) -> str:
        return f"/proc/{self.daemon.pid}/root/run/ibacm-unix.sock"

    @property
    def prefix(self) -> tuple[str, ...]:
        """Put before a command, runs it on this host."""
        return "nsenter", f"--target={self.daemon.pid}", "--mount", "--net"


@contextlib.contextmanager
def acm_host(machine: Machine, device: str, addresses: Sequence[tuple[str, int]], *, stock: bool = False,
             ipoib: IpoibHost | None = None, options: str = "") -> Iterator[AcmHost]:
    """Waits until the daemon has joined. `addresses` have P_Keys, and the first in each partition must be a name."""
    files = machine.scratch / f"{device}.options", machine.scratch / f"{device}.addresses"
    files[0].write_text(OPTIONS + options)
    files[1].write_text("".join(f"{address} {device} 1 {pkey:#x}\n" for address, pkey in addresses))
    network = ("ip", "netns", "exec", ipoib.interface) if ipoib else ("unshare", "--net")
    program = ("ibacm",) if stock else (str(IBX), "acmd", "--via", device)
    with machine.start(*network, *WITH_OWN_RUN, *program, "-P", "-O", files[0], "-A", files[1]) as daemon:
        host = AcmHost(device, daemon)
        for pkey, own in {pkey: address for address, pkey in reversed(addresses)}.items():
            if stock:  # it answers nothing, not even for itself, until it has joined
                question = ("acme", "-S", host.socket, "-f", "n", "-s", own, "-d", own)
                wait_until(lambda: machine.ibx(*question).status == 0, "ibacm to join")
            else:
                daemon.wait_for_output(f"joined the multicast group ff15:4001:{pkey | 0x8000:x}:")
        yield host
