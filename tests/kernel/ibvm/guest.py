"""The first program in the machine: starts ibsim and the cable, prepares OpenSM, and serves the `Machine` outside.

usage: guest STATE [OPTION]...

STATE is the one folder that both sides can write. FIFOs cannot be in it, so they are in $LAB, beside links to the rest.
"""

import os
import subprocess
import sys
from pathlib import Path

from iblab import launcher
from iblab.launcher import Port

from .image import CABLE
from .options import parse_options
from .relay import serve

LAB = Path(os.environ["LAB"])


def start_fabrics(state: Path, ports: list[Port]) -> list[str]:
    """Returns the cable's argument for each adapter."""
    texts, sockets = {}, {}
    for index, port in enumerate(launcher.first_port_of_each_fabric(ports)):
        for name in (f"ibsim{index}.log", f"opensm{index}"):
            (LAB / name).symlink_to(state / name)
        texts[port.fabric] = launcher.topology_of(port.fabric, index, ports)
        sockets[port.fabric] = launcher.start_ibsim(LAB, index, texts[port.fabric])
    return [f"{port.device}:{sockets[port.fabric]}:{launcher.node_of(port, texts[port.fabric])}" for port in ports]


def start_cable(state: Path, adapters: list[str]) -> None:
    """Returns once the adapters are plugged in, which is before the cable takes its first command."""
    commands, log = LAB / "cable", state / "cable.log"
    os.mkfifo(commands)
    os.write(os.open(commands, os.O_RDWR), b"\n")
    cable = subprocess.Popen([str(CABLE), str(commands), *adapters], stdout=log.open("w"), stderr=subprocess.STDOUT)
    launcher.wait_for_log(b"lost 0", log, cable)


def main() -> None:
    state, options = Path(sys.argv[1]), parse_options(sys.argv[2:])
    start_cable(state, start_fabrics(state, options.port))
    for index, port in enumerate(launcher.first_port_of_each_fabric(options.port)):
        launcher.prepare_opensm(state / f"opensm{index}", port, options)
    (serial_port,) = Path("/dev").glob("vport*")
    serve(os.open(serial_port, os.O_RDWR))


if __name__ == "__main__":
    main()
