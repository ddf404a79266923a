"""Boots Debian's kernel under QEMU, in software emulation and with no network device, and runs commands there."""

import re
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

from iblab.qemu import BOOT_FILES, BOOT_TIMEOUT, kernel_version, qemu_command


@dataclass(frozen=True)
class Step:
    status: int
    output: str  # stdout and stderr


def output_of(step: Step) -> str:
    assert step.status == 0, step.output
    return step.output


def script_of(steps: dict[str, str]) -> str:
    """Shell lines that run each step in turn, report it on the second serial port, and power off."""
    lines = ["exec </dev/null >/dev/ttyS1 2>&1"]
    for name, command in steps.items():
        lines += [f"echo '@begin {name}'", f"sh -c {shlex.quote(command)}", 'echo "@end $?"']
    # Closing the port waits until it has sent everything.
    return "\n".join([*lines, "exec >/dev/null 2>&1", "echo o >/proc/sysrq-trigger", "sleep 60", ""])


class Kernel:
    """What fetch-boot-files has unpacked."""

    def __init__(self) -> None:
        self.root = BOOT_FILES
        self.version = kernel_version()

    def boot(self, image: Path, arguments: str = "") -> dict[str, Step]:
        """Gives what `script_of` reported."""
        console, report = image.with_suffix(".console"), image.with_suffix(".report")
        subprocess.run([*qemu_command(image, console, arguments), "-serial", f"file:{report}"],
                       check=True, timeout=BOOT_TIMEOUT)
        steps = re.findall(r"@begin (\S+)\n(.*?)@end (\d+)\n", report.read_text(errors="replace"), re.S)
        if not steps:
            raise RuntimeError(f"the machine ran nothing:\n{console.read_text(errors='replace')[-4000:]}")
        return {name: Step(int(status), output) for name, output, status in steps}
