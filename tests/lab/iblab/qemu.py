"""Debian's kernel under QEMU, in software emulation and with no network device."""

import subprocess
from pathlib import Path

from .paths import BUILD

BOOT_FILES = BUILD / "boot"  # what tests/packaging/fetch-boot-files has unpacked
BOOT_TIMEOUT = 300


def kernel_version() -> str:
    return (BOOT_FILES / "vmlinuz").readlink().name.removeprefix("vmlinuz-")


def archive_of(tree: Path) -> bytes:
    return subprocess.check_output("find . | cpio --quiet -o -H newc -R 0:0", shell=True, cwd=tree)


def qemu_command(image: Path, console: Path, kernel_arguments: str) -> list[str]:
    return ["qemu-system-x86_64", "-accel", "tcg", "-m", "768", "-nodefaults", "-nic", "none", "-display", "none",
            "-no-reboot", "-serial", f"file:{console}", "-kernel", str(BOOT_FILES / "vmlinuz"), "-initrd", str(image),
            "-append", f"console=ttyS0 quiet panic=-1 cryptomgr.notests {kernel_arguments}"]
