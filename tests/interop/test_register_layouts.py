"""Every field in lib/wire/nvidia.h against the register database of Debian's mstflint."""

import re
from pathlib import Path

import pytest

from iblab import ROOT

DATABASE = Path("/usr/share/mstflint/prm_dbs/switch/ext/register_access_table.adb")
BLOCK_BITS = 220 * 8  # ibx reads no more of a register

# For each of our layouts: the database's nodes, and the byte at which each lies in it.
NODES = {
    "GeneralInfo": {"mgir_hardware_info_ext": 0, "mgir_fw_info_ext": 0x20},
    "PortIndex": {"ppcnt_reg_ext": 0, "pddr_reg_ext": 0, "pphcr_ext": 0, "plib_reg_ext": 0},
    "ErrorStatistics": {"phys_layer_stat_cntrs_ext": 8},
    "FecHistogram": {"ppcnt_rs_fec_histograms_counters_ext": 8},
    "HistogramBins": {"pphcr_ext": 0},
    "Range": {"pphcr_bin_range_ext": 0},
    "OperationPage": {"pddr_operation_info_page_ext": 8, "pddr_link_active_ib_ext": 0x1c},
    "AdvicePage": {"pddr_troubleshooting_page_ext": 8, "pddr_monitor_opcode_ext": 12},
    "ModulePage": {"pddr_module_info_ext": 8},
    "LinkDownPage": {"pddr_link_down_info_page_ext": 8},
    "PortMapping": {"plib_reg_ext": 0},
    "PanelMapping": {"pllp_reg_ext": 0},
    "LaneMapping": {"pmlp_reg_ext": 0},
    "Lane": {"lane_2_module_mapping_ext": 0},
    "Temperature": {"mtmp_ext": 0},
    "FanControl": {"mfcr_ext": 0},
    "FanSpeed": {"mfsm_ext": 0},
    "FanAlarms": {"fore_ext": 0},
    "SystemInfo": {"msgi_ext": 0},
    "PowerSupplies": {"msps_ext": 0},
}
# The database describes neither GeneralInfo's capabilities nor the inside of a power supply.
UNDESCRIBED = {"capability_20", "presence", "dc", "fan", "watts"}
# mstflint 4.21 lacks the first two, and has only the low four bits of the others.
NEWER = {"tx_bias_scaling_factor": None, "is_fnm": None, "low_val": (28, 4), "high_val": (12, 4)}
OLDER_NAMES = {"symbol_fec_ber_coef": "symbol_ber_coef"}


def our_fields():
    """(layout, name, first bit, width)"""
    layouts = {}
    for line in re.sub(r",\n +", ", ", (ROOT / "lib/wire/nvidia.h").read_text()).splitlines():
        indent = len(line) - len(line.lstrip())
        if layout := re.match(r" *struct (\w+) : Block", line):
            layouts[indent + 2] = layout[1]
        elif " Field<" in line:
            name, byte, high, width = re.search(r'\{"(\w+)", bit_at\((\w+)(?:, (\d+))?\), (.+?)\};', line).groups()
            width = re.sub(r"(\w+::)?most_bins", "16", width).replace("lanes", "8").replace("Supply::size", "80")
            factors = [int(factor) for factor in width.split("*")] + [1]
            yield layouts[indent], name, 8 * int(byte, 0) + 31 - int(high or 31), factors[0] * factors[1]


def bits_in(text):
    """The database writes a place or a size as BYTES.BITS."""
    byte, _, bit = text.partition(".")
    return 8 * int(byte, 16) + int(bit or 0)


@pytest.fixture(scope="module")
def database(require):
    """For each node, its fields as (name, first bit, width), with bit 0 the most significant of the first byte."""
    require(DATABASE)
    nodes = {}
    for node, body in re.findall(r'<node name="(\w+)"(.*?)</node>', DATABASE.read_text("latin-1"), re.S):
        nodes[node] = []
        for tag in re.findall(r"<field .*", body):
            field = dict(re.findall(r'(\w+)="([^"]*)"', tag))
            low, width = bits_in(field["offset"]), bits_in(field["size"])
            first = low // 32 * 32 + (0 if width >= 32 else 32 - low % 32 - width)
            nodes[node].append((OLDER_NAMES.get(field["name"], field["name"]), first, width))
    return nodes


def extent(fields, name):
    """Of a field, or of its halves or lanes together, which must lie side by side in the order in which ibx reads."""
    pieces = [piece for piece in fields if re.fullmatch(rf"{name}(\d?(_high|_low)?|_msb)", piece[0])]
    if not pieces:
        return None
    pieces.sort(key=lambda piece: (not piece[0].endswith("_msb"), piece[0]))
    assert all(one[1] + one[2] == following[1] for one, following in zip(pieces, pieces[1:])), pieces
    return pieces[0][1], sum(piece[2] for piece in pieces)


def test_every_field_lies_where_the_database_has_it(database):
    compared = 0
    for layout, name, first, width in our_fields():
        if name in UNDESCRIBED:
            continue
        found = {(place[0] + 8 * byte, min(place[1], BLOCK_BITS - place[0] - 8 * byte))
                 for node, byte in NODES[layout].items() if (place := extent(database[node], name))}
        older = {NEWER[name]} - {None} if name in NEWER else {(first, width)}
        assert found in ({(first, width)}, older), f"{layout}.{name}"
        compared += found == {(first, width)}
    assert compared >= 70


def test_every_register_has_the_databases_number(database):
    text, ours = DATABASE.read_text("latin-1"), (ROOT / "lib/wire/nvidia.h").read_text()
    numbers = {int(number, 16) for number in re.findall(r"\b(?:\w+_)?id = (0x[0-9a-f]{4})\b", ours)}
    names = "PPCNT PDDR PPHCR PLIB PLLP PMLP MTMP MFCR MFSM FORE MSGI MSPS".split()
    assert numbers == {int(re.search(rf'[",]{name}=(0x\w+)', text)[1], 16) for name in names}
