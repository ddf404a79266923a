"""Hosts on IPoIB. Each is an adapter's interface in a network namespace, so that its packets cross the cable."""

import contextlib
import ipaddress
from collections.abc import Iterator
from dataclasses import dataclass

from iblab import wait_until

from .virtual_machine import Machine

BATCH = ("ip", "-batch", "-")


@dataclass(frozen=True)
class IpoibHost:
    device: str
    interface: str
    address: str
    prefix: tuple[str, ...]  # put before a command, runs it on this host


def interface_of(machine: Machine, device: str) -> str:
    """The hardware address of an IPoIB interface ends with its port's GID."""
    gid = ipaddress.IPv6Address(machine.gid_of(device)).packed.hex(":")
    links = machine.run("ip", "-json", "link").checked().json()
    return str(next(link["ifname"] for link in links if link["address"].endswith(gid) and "link" not in link))


@contextlib.contextmanager
def ipoib_host(machine: Machine, device: str, address: str, *, apart: bool = True,
               pkey: int | None = None) -> Iterator[IpoibHost]:
    """Gives `device` an address in a /24, in the default partition or in `pkey`, and waits until it can send.

    Unless it is `apart`, the interface stays in the first namespace: only there does the kernel ask an ACM daemon.
    """
    with contextlib.ExitStack() as undo:
        interface = interface_of(machine, device)
        if pkey is not None:
            parent, interface = interface, f"{interface}.{pkey:04x}"
            machine.output("ip", "link", "add", "link", parent, "name", interface, "type", "ipoib", "pkey", hex(pkey))
            undo.callback(machine.output, "ip", "link", "delete", interface)
        prefix: tuple[str, ...] = ()
        if apart:
            prefix = ("nsenter", f"--net=/run/netns/{interface}")
            machine.output(*BATCH, stdin=f"netns add {interface}\nlink set {interface} netns {interface}\n")
            undo.callback(machine.output, "ip", "netns", "delete", interface)
            undo.callback(machine.output, *prefix, "ip", "link", "set", interface, "netns", 1)
            machine.output(*prefix, "ip", "link", "set", "lo", "up")
        batch = (*prefix, *BATCH)
        machine.output(*batch, stdin=f"address add {address}/24 dev {interface}\nlink set {interface} up\n")
        undo.callback(machine.output, *batch, stdin=f"link set {interface} down\naddress flush dev {interface}\n")
        wait_until(lambda: "state UP" in machine.output(*prefix, "ip", "link", "show", interface),
                   f"{interface} to join its broadcast group")
        yield IpoibHost(device, interface, address, prefix)
