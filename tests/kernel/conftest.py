"""The virtual machine for these tests. ibvm/virtual_machine.py has what a `Machine` can do.

A boot is dear, so tests share `machine`. Leave it as it was.
"""

from collections.abc import Callable, Iterator

import pytest

from iblab.qemu import BOOT_FILES
from ibvm.image import ADAPTER_MODULE, CABLE
from ibvm.virtual_machine import Machine

FABRIC = "fattree:8"


@pytest.fixture(scope="session")
def can_boot(require: Callable[..., None]) -> None:
    require("qemu-system-x86_64", "cpio", "ibsim", "opensm", "ibnetdiscover", "ip", "ping", BOOT_FILES / "vmlinuz",
            ADAPTER_MODULE, CABLE)


@pytest.fixture(scope="session")
def machine(can_boot: None) -> Iterator[Machine]:
    """128 hosts and 80 switches. OpenSM is on mlx5_0; mlx5_1 and mlx5_2 are in other pods."""
    with Machine("-p", f"mlx5_0:1={FABRIC}", "-p", f"mlx5_1:1={FABRIC}@node00021",
                 "-p", f"mlx5_2:1={FABRIC}@node00042") as booted:
        yield booted
        booted.check_kernel_log()
