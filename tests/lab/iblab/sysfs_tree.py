"""A composed sysfs, with the kernel's layout and wording: adapters below PCIe bridges, and links to them."""

import os
import shutil
from pathlib import Path

COUNTERS = """VL15_dropped excessive_buffer_overrun_errors link_downed link_error_recovery local_link_integrity_errors
    multicast_rcv_packets multicast_xmit_packets port_rcv_constraint_errors port_rcv_data port_rcv_errors
    port_rcv_packets port_rcv_remote_physical_errors port_rcv_switch_relay_errors port_xmit_constraint_errors
    port_xmit_data port_xmit_discards port_xmit_packets port_xmit_wait symbol_error unicast_rcv_packets
    unicast_xmit_packets""".split()
HW_COUNTERS = """duplicate_request implied_nak_seq_err lifespan local_ack_timeout_err out_of_buffer out_of_sequence
    packet_seq_err req_cqe_error req_transport_retries_exceeded rnr_nak_retry_err rx_read_requests""".split()
PKEY_TABLE_SIZE = 128
# What a ConnectX shows for a port that has never had a cable.
UNCABLED = {"state": "1: DOWN", "phys_state": "3: Disabled", "rate": "10 Gb/sec (4X SDR)", "lid": "0xffff",
            "sm_lid": "0x0"}


def write(folder: Path, files: dict[str, object]) -> None:
    for name, value in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"{value}\n")


def link(path: Path, target: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    path.symlink_to(os.path.relpath(target, path.parent))


def pcie(which: str, speed: float, width: int) -> dict[str, object]:
    """`which` is "max" or "current"."""
    return {f"{which}_link_speed": f"{speed:.1f} GT/s PCIe", f"{which}_link_width": width}


class SysfsTree:
    def __init__(self, root: Path, adapters: int = 0, pkeys: int = 2) -> None:
        """The adapters are mlx5_0 and so on. Each has a root port and a switch of its own."""
        self.root = root
        self._pkeys = pkeys
        self._added = 0
        (root / "class/infiniband").mkdir(parents=True)
        write(root / "class/infiniband_mad", {"abi_version": 5})
        self.add_function(root / "devices/pci0000:00/0000:00:00.0", "0x060000")
        for number in range(adapters):
            self.add_adapter(f"mlx5_{number}")

    def add_function(self, folder: Path, pci_class: str, driver: str | None = None) -> Path:
        write(folder, {"class": pci_class, "vendor": "0x15b3", **pcie("max", 32, 16), **pcie("current", 32, 16)})
        link(self.root / "bus/pci/devices" / folder.name, folder)
        if driver:
            (self.root / "bus/pci/drivers" / driver).mkdir(parents=True, exist_ok=True)
            link(folder / "driver", self.root / "bus/pci/drivers" / driver)
        return folder

    def add_adapter(self, name: str, port: dict[str, object] = {}, function: Path | None = None,
                    board_id: str = "MT_0000000838") -> None:
        """With one Active port, but for the files in `port`."""
        index, self._added = self._added, self._added + 1
        if function is None:
            bus = 0x10 + 4 * index
            function = self.root / f"devices/pci0000:{bus:02x}"
            for step in range(3):
                function = self.add_function(function / f"0000:{bus + step:02x}:00.0", "0x060400", "pcieport")
            function /= f"0000:{bus + 3:02x}:00.0"
        self.add_function(function, "0x020700", "mlx5_core")
        device, guid = function / "infiniband" / name, f"0002:c903:0000:{index + 1:04x}"
        write(device, {"node_type": "1: CA", "node_guid": guid, "sys_image_guid": guid, "node_desc": f"n1 {name}",
                       "fw_ver": "28.39.1002", "hw_rev": "0x0", "hca_type": "MT4129", "board_id": board_id})
        write(device / "ports/1", {
            "state": "4: ACTIVE", "phys_state": "5: LinkUp", "rate": "400 Gb/sec (4X NDR)", "lid": hex(index + 2),
            "lid_mask_count": 0, "sm_lid": "0x1", "sm_sl": 0, "cap_mask": "0xa751e848", "link_layer": "InfiniBand",
            "gids/0": f"fe80:0000:0000:0000:{guid}", **{f"counters/{counter}": 0 for counter in COUNTERS},
            **{f"hw_counters/{counter}": 0 for counter in HW_COUNTERS},
            **{f"pkeys/{entry}": "0x0000" if entry else "0xffff" for entry in range(self._pkeys)}, **port})
        link(device / "device", function)
        link(self.root / "class/infiniband" / name, device)
        write(self.root / f"class/infiniband_mad/umad{index}", {"ibdev": name, "port": 1})
        write(self.root / f"class/infiniband_verbs/uverbs{index}", {"ibdev": name})
        address = bytes.fromhex("00001049fe80000000000000" + guid.replace(":", "")).hex(":")
        write(function / f"net/ib{index}", {"type": 32, "dev_port": 0, "address": address, "flags": "0x1003",
                                            "operstate": "up"})

    def device(self, name: str) -> Path:
        return self.root / "class/infiniband" / name

    def function(self, name: str) -> Path:
        return (self.device(name) / "device").resolve()

    def port(self, name: str) -> Path:
        return self.device(name) / "ports/1"

    def unbind(self, name: str) -> Path:
        """Leaves its function on the bus."""
        function = self.function(name)
        self.device(name).unlink()
        (function / "driver").unlink()
        shutil.rmtree(function / "infiniband")
        shutil.rmtree(function / "net")
        return function

    def remove(self, name: str) -> None:
        function = self.unbind(name)
        (self.root / "bus/pci/devices" / function.name).unlink()
        shutil.rmtree(function)
