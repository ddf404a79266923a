"""A db_csv with the headings and habits of ibdiagnet 2.10 on Quantum-2 and ConnectX-7. Its values are invented."""

import json
import subprocess

import pytest

LEAF, SPINE, HOST, SHARP = "0x1000", "0x2000", "0x3000", "0x1008"
NARROW = """LinkDownedCounter LinkErrorRecoveryCounter SymbolErrorCounter PortRcvRemotePhysicalErrors PortRcvErrors
    PortXmitDiscards PortRcvSwitchRelayErrors ExcessiveBufferOverrunErrors LocalLinkIntegrityErrors
    PortRcvConstraintErrors PortXmitConstraintErrors VL15Dropped PortXmitWait""".split()
TRAFFIC = "PortXmitData PortRcvData PortXmitPkts PortRcvPkts".split()
LINKS = [(LEAF, 1, HOST, 1), (LEAF, 63, SPINE, 1), (LEAF, 65, SHARP, 1)]
HABITS = {HOST: {"SymbolErrorCounter": 26, "LinkDownedCounter": 55},  # their 64-bit twins stay 0
          SPINE: {"PortXmitWait": 2**32 - 1, "PortXmitWaitExt": 2**33}}


def table(name, rows):
    lines = [",".join(rows[0]), *(",".join(map(str, row.values())) for row in rows)]
    return "\n".join([f"START_{name}", *lines, f"END_{name}", "", ""])


def node(guid, description, kind, device):
    return {"NodeDesc": f'"{description}"', "NumPorts": 65 if kind == 2 else 1, "NodeType": kind,
            "SystemImageGUID": guid, "NodeGUID": guid, "PortGUID": guid, "DeviceID": device, "VendorID": 713,
            "LocalPortNum": 1}


def port(guid, number):
    """A switch's port has QDR's bit beside NDR's. Port 0 of an unmanaged switch has no state, width or speed."""
    lid = [LEAF, SPINE, HOST, SHARP].index(guid) + 1 if number == 0 or guid in (HOST, SHARP) else 0
    link = {"LinkWidthActv": 2, "LinkWidthSup": 19, "LinkWidthEn": 19, "PortPhyState": 5, "PortState": 4, "VLCap": 4,
            "LinkSpeedEn": 0xF01, "LinkSpeedSup": 0xF01, "LinkSpeedActv": 0x800 if guid == HOST else 0x804}
    return {"NodeGuid": guid, "PortGuid": guid, "PortNum": number, "MSMLID": 2 if lid else 0, "LID": lid, "LMC": 0,
            "CapMsk": (0xE751E84A if guid == SPINE else 0xE550C848) if lid else 0, "CapMsk2": "N/A",
            **(link if number else dict.fromkeys(link, 0))}


def counters(guid, number):
    return {"NodeGUID": guid, "PortGUID": guid, "PortNumber": number, **dict.fromkeys(NARROW, 0),
            **dict.fromkeys(TRAFFIC, 2**32 - 1), **{f"{name}Extended": 2**40 for name in TRAFFIC},
            "PortUniCastXmitPkts": 2**39, **{f"{name}Ext": 0 for name in NARROW}, " max_retransmission_rate": "0x0000",
            "PortLoopingErrors": -1} | HABITS.get(guid, {})


@pytest.fixture(scope="module")
def read(ibx, tmp_path_factory):
    ends = [end for link in LINKS for end in (link[:2], link[2:])]
    file = tmp_path_factory.mktemp("dump") / "ibdiagnet2.db_csv"
    file.write_text("# INDEX_TABLE offset: 0, line: 0\n\n\n" + "".join([
        table("NODES", [node(SPINE, "MF0;spine:MQM9700/U1", 2, 54002), node(HOST, "gpu01 mlx5_8", 1, 4129),
                        node(LEAF, "Quantum-2 Mellanox Technologies", 2, 54002),
                        node(SHARP, "Mellanox Technologies Aggregation Node", 1, 53001)]),
        table("PORTS", [port(*end) for end in [(LEAF, 0), (SPINE, 0), *ends]]),  # ports that are down have no row
        table("LINKS", [dict(zip(["NodeGuid1", "PortNum1", "NodeGuid2", "PortNum2"], link)) for link in LINKS]),
        table("SM_INFO", [{"NodeGUID": SPINE, "PortNumber": 0, "ActCount": 9, "SmState": 3, "Priority": 12}]),
        table("PM_INFO", [counters(*end) for end in ends])]))

    def fabric(*command):
        result = subprocess.run([ibx, *command, "--from", file, "--json"], capture_output=True)
        return json.loads(result.stdout)["fabrics"][0]

    return fabric


def test_every_link_has_its_rate(read):
    assert [(link["width"], link["speed"]) for link in read("discover")["links"]] == [("4x", "NDR")] * len(LINKS)


def test_each_counter_comes_from_the_column_that_counts(read):
    values = {int(each["guid"], 16): each["counters"] for each in read("perfquery", "--fabric")["ports"]}
    host, spine = values[int(HOST, 16)], values[int(SPINE, 16)]
    assert (host["SymbolErrorCounter"], host["LinkDownedCounter"], spine["PortXmitWait"]) == (26, 55, 2**33)
    assert (host["PortXmitPkts"], host["PortUnicastXmitPkts"]) == (2**40, 2**39)


def test_only_the_bad_cable_is_accused(read):
    fabric = read("check")
    finding, = (each for each in fabric["findings"] if each["severity"] != "notice")
    assert [end["port"] for end in finding["ends"]] == [1, 1] and fabric["unchecked"] == []
