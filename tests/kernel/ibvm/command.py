"""The `vm` command."""

import shutil
import sys
from pathlib import Path

from iblab.paths import SEARCH_PATH

from .image import ADAPTER_MODULE, CABLE
from .options import parse_options
from .virtual_machine import Machine

LONGEST_RUN = 24 * 3600


def main() -> int:
    words = sys.argv[1:]
    split = words.index("--") if "--" in words else len(words)
    options, command = words[:split], words[split + 1:]
    parse_options(options)
    if not command:
        sys.exit("vm: give a command after --")
    if not all(shutil.which(program, path=SEARCH_PATH) for program in ("qemu-system-x86_64", "ibsim", "opensm")):
        sys.exit("vm: needs Debian's qemu-system-x86, ibsim-utils and opensm")
    for part in (ADAPTER_MODULE, CABLE):
        if not part.exists():
            sys.exit(f"vm: {part} is missing: build the target 'kernel', or set IBX_BUILD to the build folder")
    with Machine(*options) as machine:
        try:
            status = machine.run(*command, cwd=Path.cwd(), streams={1: 1, 2: 2}, timeout=LONGEST_RUN).status
        except OSError as error:
            sys.exit(f"vm: {error}")
    return status if status >= 0 else 128 - status


if __name__ == "__main__":
    sys.exit(main())
