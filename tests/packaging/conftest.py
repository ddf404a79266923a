"""The packages, and Debian's kernel under QEMU."""

import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest

from iblab import BUILD
from iblab.qemu import BOOT_FILES
from machine import Kernel


@pytest.fixture(scope="session")
def packages(ibx: Path, require: Callable[..., None], tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The folder in which CPack has made the tarball, the .deb and the RPM."""
    require("cpack", "dpkg")
    folder = tmp_path_factory.mktemp("packages")
    subprocess.run(["cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder], check=True)
    return folder


@pytest.fixture(scope="session")
def deb(packages: Path) -> Path:
    (file,) = packages.glob("*.deb")
    return file


@pytest.fixture(scope="session")
def unpacked(deb: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The files of the .deb."""
    root = tmp_path_factory.mktemp("unpacked")
    subprocess.run(["dpkg", "-x", deb, root], check=True)
    return root


@pytest.fixture(scope="session")
def kernel(require: Callable[..., None]) -> Kernel:
    require(BOOT_FILES / "vmlinuz", "qemu-system-x86_64", "cpio")
    return Kernel()
