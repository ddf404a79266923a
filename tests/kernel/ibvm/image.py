"""The initramfs: it loads the drivers, mounts the files of the real host, and runs guest.py from them."""

import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from iblab.paths import BUILD, LAB_SOURCE, ROOT, SEARCH_PATH
from iblab.qemu import BOOT_FILES, archive_of, kernel_version

ADAPTER_MODULE = BUILD / "tests/kernel/vhca/vhca.ko"
CABLE = BUILD / "tests/kernel/vhca-cable"
BUSYBOX = BOOT_FILES / "bin/busybox"
MODULES = ["virtio_pci", "virtio_console", "9pnet_virtio", "9p", "ib_umad", "ib_uverbs", "rdma_ucm", "ib_ipoib"]

# The last shell stays as process 1, to reap daemons. When it ends, so does the machine.
INIT = """#!/busybox sh
set -e
for module in {modules}; do /busybox insmod "/$module"; done
share() {{ /busybox mkdir -p "$2"; /busybox mount -t 9p -o "trans=virtio,version=9p2000.L,msize=512000,$3" "$1" "$2"; }}
share root /host ro,cache=loose
/busybox mount -t devtmpfs dev /host/dev
/busybox mount -t proc proc /host/proc
/busybox mount -t sysfs sys /host/sys
for folder in run var/log var/cache; do /busybox mount -t tmpfs tmpfs /host/$folder; done
share state /host{state} rw
/busybox mkdir -p /host/run/lab /host/run/tmp
/busybox ln -s /proc/self/fd /host/dev/fd
/busybox ip link set lo up
/busybox hostname node00000
export {environment}
exec /busybox switch_root /host /bin/sh -c 'cd "$0" && "$@"; exit' {command}
"""


def module_files() -> list[Path]:
    """In the order in which they load."""
    needed = subprocess.check_output([str(BOOT_FILES / "sbin/modprobe"), "-C", "/dev/null", "-d", str(BOOT_FILES),
                                      "-S", kernel_version(), "--show-depends", "-a", *MODULES], text=True)
    return [*map(Path, dict.fromkeys(re.findall(r"insmod (.+\.ko)", needed))), ADAPTER_MODULE]


def initramfs(state: Path, options: list[str]) -> bytes:
    modules = module_files()
    environment = {"PATH": SEARCH_PATH, "PYTHONPATH": f"{LAB_SOURCE}:{ROOT / 'tests/kernel'}", "IBX_BUILD": BUILD,
                   "LAB": "/run/lab", "TMPDIR": "/run/tmp"}
    command = [str(Path.cwd()), sys.executable, "-S", "-m", "ibvm.guest", str(state), *options]
    with tempfile.TemporaryDirectory() as folder:
        tree = Path(folder)
        for file in [*modules, BUSYBOX]:
            shutil.copy(file, tree)
        (tree / "init").write_text(INIT.format(
            modules=" ".join(module.name for module in modules), state=shlex.quote(str(state)),
            environment=shlex.join(f"{name}={value}" for name, value in environment.items()),
            command=shlex.join(command)))
        (tree / "init").chmod(0o755)
        return archive_of(tree)
