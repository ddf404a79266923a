"""The `lab` command. It runs itself three times: outside, in new namespaces (host), and under umadd (guest)."""

import argparse
import os
import re
import resource
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from . import topology
from .paths import BUILD, LAB_PROGRAMS, SEARCH_PATH
from .waiting import wait_until

UMADD = LAB_PROGRAMS / "umadd"
START_TIMEOUT = 500
FIRST_GUID = 0x0002C90300000000


@dataclass(frozen=True)
class Port:
    device: str
    number: int
    fabric: str
    node: str | None


def parse_port(text: str) -> Port:
    parts = re.fullmatch(r"(\w+):(\d+)=([^@]+)(?:@(.+))?", text)
    if not parts or not (re.fullmatch(r"fattree:\d*[02468]", parts[3]) or Path(parts[3]).is_file()):
        raise argparse.ArgumentTypeError(f"in '{text}', expected DEVICE:PORT=FILE or DEVICE:PORT=fattree:EVEN_RADIX")
    return Port(parts[1], int(parts[2]), parts[3], parts[4])


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Runs a command on a host with simulated InfiniBand ports.")
    parser.add_argument("-p", "--port", action="append", type=parse_port, metavar="DEVICE:PORT=FABRIC[@NODE]",
                        help="FABRIC is a topology file or fattree:RADIX (default mlx5_0:1=fattree:4)")
    parser.add_argument("-w", "--wire", default="ideal", help="'ideal', 'timed', 'timed loss 0.01', ...")
    parser.add_argument("--no-sm", action="store_true", help="leave the fabrics unconfigured")
    parser.add_argument("--opensm", default="", help="more arguments, such as '-R ftree -l 2'")
    parser.add_argument("--sm-option", action="append", default=[], help="a line for OpenSM's options file")
    parser.add_argument("command", nargs="+")
    options = parser.parse_args()
    options.port = options.port or [parse_port("mlx5_0:1=fattree:4")]
    return options


def first_port_of_each_fabric(ports: list[Port]) -> list[Port]:
    first: dict[str, Port] = {}
    for port in ports:
        first.setdefault(port.fabric, port)
    return list(first.values())


def wait_for_log(words: bytes, log: Path, process: subprocess.Popen[bytes]) -> None:
    wait_until(lambda: words in log.read_bytes() or process.poll() is not None, str(log), START_TIMEOUT)
    if process.poll() is not None:
        sys.exit(f"lab: {log} ends early:\n{log.read_text('latin-1')[-2000:]}")


def settle(state: Path, wire: str = "") -> None:
    """From inside the lab: returns once umadd has taken `wire`, refreshed sysfs and seen every exit so far."""
    (state / "wire").write_text(wire + "\n")
    # umadd is asked about each such open. By the second, it has finished the batch of events that held the first.
    for _ in range(2):
        os.close(os.open(os.devnull, os.O_RDWR))


def replace_system_folders(state: Path) -> None:
    """Private /sys/class and /run; the real network class stays visible."""
    (state / "class/net").mkdir(parents=True)
    (state / "run").mkdir()
    for source, target in [("/sys/class/net", state / "class/net"), (state / "class", "/sys/class"),
                           (state / "run", "/run")]:
        subprocess.run(["mount", "--no-mtab", "--rbind", str(source), str(target)], check=True)


def start_ibsim(state: Path, index: int, text: str) -> str:
    """Returns the name of its socket."""
    file, console, log = state / f"fabric{index}.topo", state / f"console{index}", state / f"ibsim{index}.log"
    socket_name = f"{state.name}-{index}"
    file.write_text(text, "latin-1")
    os.mkfifo(console)
    simulator = subprocess.Popen(["ibsim", "-s", *topology.ibsim_limits(text), str(file)],
                                 env=os.environ | {"IBSIM_SOCKNAME": socket_name}, stdin=os.open(console, os.O_RDWR),
                                 stdout=log.open("w"), stderr=subprocess.STDOUT)
    wait_for_log(b"simulator ready", log, simulator)
    return socket_name


def topology_of(fabric: str, index: int, ports: list[Port]) -> str:
    if generated := re.fullmatch(r"fattree:(\d+)", fabric):
        return topology.fat_tree(int(generated[1]), FIRST_GUID + (index << 24), max(port.number for port in ports))
    return Path(fabric).read_text("latin-1")


def node_of(port: Port, text: str) -> str:
    if port.node and not topology.has_adapter(text, port.node):
        sys.exit(f"lab: {port.fabric} has no adapter named {port.node}")
    return port.node or topology.first_adapter(text) or sys.exit(f"lab: {port.fabric} has no adapter cabled on port 1")


def run_host(options: argparse.Namespace, state: Path) -> int:
    """Starts one ibsim for each fabric, then umadd, which runs the guest."""
    replace_system_folders(state)
    os.mkfifo(state / "wire")
    texts, sockets = {}, {}
    for index, port in enumerate(first_port_of_each_fabric(options.port)):
        texts[port.fabric] = topology_of(port.fabric, index, options.port)
        sockets[port.fabric] = start_ibsim(state, index, texts[port.fabric])
    ports = [f"{p.device}:{p.number}:{sockets[p.fabric]}:{node_of(p, texts[p.fabric])}" for p in options.port]
    return subprocess.call([str(UMADD), str(state), *ports, "--", sys.executable, *sys.argv],
                           env=os.environ | {"LAB_STAGE": "guest"})


def prepare_opensm(folder: Path, port: Port, options: argparse.Namespace) -> None:
    """Writes `folder`/start, which becomes the OpenSM of `port`'s fabric."""
    gid = Path(f"/sys/class/infiniband/{port.device}/ports/{port.number}/gids/0").read_text().strip()
    settings = ["force_log_flush TRUE", "max_wire_smps 32", "sweep_interval 0", *options.sm_option]
    command = ["env", f"OSM_CACHE_DIR={folder}", f"OSM_TMP_DIR={folder}", "opensm", "-F", f"{folder}/conf",
               "-g", "0x" + gid.replace(":", "")[16:], "-f", f"{folder}/log", *options.opensm.split()]
    folder.mkdir()
    (folder / "log").touch()
    (folder / "conf").write_text("\n".join(settings) + "\n")
    (folder / "start").write_text(f"echo $$ >{shlex.quote(f'{folder}/pid')}\nexec {shlex.join(command)}\n")


def run_guest(options: argparse.Namespace, state: Path) -> int:
    """Starts OpenSM on each fabric, waits until it has brought the subnet up, and runs the command."""
    managers = {}
    for index, port in enumerate(first_port_of_each_fabric(options.port)):
        folder = state / f"opensm{index}"
        prepare_opensm(folder, port, options)
        if not options.no_sm:
            managers[folder / "log"] = subprocess.Popen(["sh", str(folder / "start")], stdin=subprocess.DEVNULL,
                                                        stdout=subprocess.DEVNULL)
    for log, manager in managers.items():
        wait_for_log(b"SUBNET UP", log, manager)
    settle(state, options.wire)
    return subprocess.call(options.command)


def run_outside() -> int:
    os.environ.update(PATH=SEARCH_PATH, IBX_BUILD=str(BUILD))
    if not (shutil.which("ibsim") and shutil.which("opensm")):
        sys.exit("lab: needs Debian's ibsim-utils and opensm")
    if not UMADD.exists():
        sys.exit(f"lab: {UMADD} is missing: build the target 'lab', or set IBX_BUILD to the build folder")
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))  # unwinds, which ends the namespace
    # In a PID namespace of its own, everything that the lab started ends with it.
    unshare = "setpriv --pdeathsig KILL unshare --mount --pid --fork --kill-child --mount-proc".split()
    if os.getuid() != 0:
        unshare.append("--map-root-user")
    with tempfile.TemporaryDirectory(prefix="lab") as state:
        return subprocess.call([*unshare, sys.executable, *sys.argv],
                               env=os.environ | {"LAB": state, "LAB_STAGE": "host", "IBX_STATE": f"{state}/ibx"})


def main() -> int:
    options = parse_arguments()
    stage = os.environ.pop("LAB_STAGE", None)
    if stage is None:
        return run_outside()
    return {"host": run_host, "guest": run_guest}[stage](options, Path(os.environ["LAB"]))
