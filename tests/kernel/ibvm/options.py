"""What a machine is made of. The options are read outside, to refuse bad ones, and again inside."""

import argparse

from iblab.launcher import Port, parse_port


def parse_adapter(text: str) -> Port:
    port = parse_port(text)
    if port.number != 1:
        raise argparse.ArgumentTypeError(f"in '{text}': a virtual adapter has only port 1")
    return port


def parse_options(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="vm", usage="%(prog)s [OPTION]... -- COMMAND...",
                                     description="Runs a command on a real kernel with virtual InfiniBand adapters.")
    parser.add_argument("-p", "--port", action="append", type=parse_adapter, metavar="DEVICE:1=FABRIC[@NODE]",
                        help="FABRIC is a topology file or fattree:RADIX (default mlx5_0:1=fattree:4)")
    parser.add_argument("--no-sm", action="store_true", help="leave the fabrics unconfigured")
    parser.add_argument("--opensm", default="", help="more arguments, such as '-P partitions.conf'")
    # Software emulation can miss OpenSM's usual 200 ms.
    parser.add_argument("--sm-option", action="append", default=["transaction_timeout 2000"],
                        help="a line for OpenSM's options file")
    options = parser.parse_args(words)
    options.port = options.port or [parse_port("mlx5_0:1=fattree:4")]
    return options
