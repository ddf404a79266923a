"""ibx smpquery against the stock smpquery."""

import json
import re

import pytest

from stock_versions import without_empty_xdr_lines

ON_BOTH_PORTS = pytest.mark.parametrize("port", [1, 2])
ATTRIBUTES = "NodeInfo NodeDesc PortInfo SwitchInfo PKeyTable SL2VLTable VLArbitration GUIDInfo MlnxExtPortInfo".split()


def same(lab, *arguments):
    """Both tools print the same and succeed."""
    stock = without_empty_xdr_lines(lab.output("smpquery", *arguments))
    assert lab.ibx("smpquery", *arguments).checked().stdout == stock, arguments


def field(text, name):
    return re.search(rf"^{name}:\.*(.*)$", text, re.M)[1]


@ON_BOTH_PORTS
@pytest.mark.parametrize("attribute", ATTRIBUTES)
def test_every_attribute_of_a_switch_and_a_host(two_fabrics, port, attribute):
    switch, host = f"0,{port}", f"0,{port},2"
    for place in [switch], [switch, 0], [switch, 3], *([] if attribute == "SwitchInfo" else [[host], [host, 1]]):
        same(two_fabrics, "-P", port, "-D", attribute, *place)


@ON_BOTH_PORTS
def test_every_way_to_give_an_address(two_fabrics, port):
    where = ["-C", "mlx5_0", "-P", port]
    route = f"0,{port},2"
    guid = field(two_fabrics.output("smpquery", *where, "-D", "ni", route), "PortGuid")
    info = two_fabrics.output("smpquery", *where, "-D", "pi", route)
    lid, sm_lid = field(info, "Lid"), field(info, "SMLid")
    for address in [lid], ["-L", hex(int(lid))], ["-G", guid], ["-s", sm_lid, "--Guid", guid], ["--Dir", "0"]:
        same(two_fabrics, *where, "ni", *address)

    by_lid = two_fabrics.output("smpquery", *where, "ni", lid)
    digits = re.findall("....", guid[2:])
    for address in guid, "fe80::" + ":".join(digits), "node00001", "node00001 mlx5_0":
        assert two_fabrics.ibx("smpquery", "--via", f"mlx5_0:{port}", "ni", address).checked().stdout == by_lid


@pytest.mark.parametrize("arguments", ["-K pi 1", "-x pi 1 1", "-y 0 -t 500 -e -v NI 1", "pKeYs 1 0x1", "sl2vl 1",
                                       "vlarb 1", "gi 1", "mepi 1", "si 2 1 more", "nd 2", "-D ni 0,1,"])
def test_options_and_aliases(lab, arguments):
    same(lab, *arguments.split())


@pytest.mark.parametrize("arguments", ["si 1", "pie 1", "pi 1 2", "-D pkeys 0,1 9", "-D sl2vl 0,1 9", "-D vlarb 0,1 9",
                                       "ni 0", "ni 999", "-D ni 0,2", "-D ni 0,1,9", "-G ni 0x123456789", "nodei 1"])
def test_fails_where_the_stock_tool_does(lab, arguments):
    words = ["-t", "50", *arguments.split()]
    ours = lab.ibx("smpquery", *words)
    assert lab.run("smpquery", *words).status == 255
    assert ours.status in (2, 255) and ours.stdout == "" and ours.stderr


@pytest.mark.parametrize("name", ["leaf one", "x" * 31, "x" * 32, "x" * 50])
def test_node_name_map(lab, tmp_path, name):
    guid = field(lab.output("smpquery", "ni", 2), "Guid")
    (tmp_path / "names").write_text(f'{guid} "{name}"\n')
    same(lab, "--node-name-map", tmp_path / "names", "nd", 2)


def test_works_by_link_and_with_no_sm(make_lab, ibx_as):
    lab = make_lab("--no-sm")
    stock = without_empty_xdr_lines(lab.output("smpquery", "-D", "pi", "0,1", 2))
    assert lab.output(ibx_as("smpquery"), "-D", "pi", "0,1", 2) == stock
    assert field(lab.ibx("smpquery", "nd", "core1-1").checked().stdout, "Node Description") == "core1-1"
    assert "no SM" in lab.ibx("smpquery", "-t", 50, "ni", 2).stderr


def answer(lab, *arguments):
    document = json.loads(lab.ibx("smpquery", "--json", *arguments).checked().stdout)
    assert document["schema"] == 1
    [fabric] = document["fabrics"]
    return fabric


def test_json_has_the_stock_fields(lab):
    stock = lab.output("smpquery", "-D", "pi", "0,1", 0)
    fabric = answer(lab, "-D", "pi", "0,1", 0)
    fields = fabric.pop("fields")
    assert fabric == {"via": "mlx5_0:1", "attribute": "PortInfo", "lid": None, "route": "0,1", "port": 0}
    assert set(re.findall(r"^(\w+):", stock, re.M)) <= set(fields)
    assert (fields["Mkey"], fields["Lid"], fields["LinkState"]) == (None, int(field(stock, "Lid")), 4)
    assert answer(lab, "ni", 1)["fields"]["Guid"] == field(lab.output("smpquery", "ni", 1), "Guid")


def test_json_tables(lab):
    assert answer(lab, "nd", 1)["description"] == "node00000 mlx5_0"
    assert answer(lab, "pkeys", 1)["pkeys"] == [0xffff] + [0] * 63
    assert answer(lab, "-D", "gi", "0,1")["guids"] == [field(lab.output("smpquery", "-D", "ni", "0,1"), "PortGuid")]
    rows = answer(lab, "-D", "sl2vl", "0,1", 2)["mappings"]
    assert [(row["in"], row["out"], row["vls"][3]) for row in rows] == [(port, 2, 3) for port in range(5)]
    assert answer(lab, "vlarb", 1)["high"][0] == {"vl": 0, "weight": 4}
    assert lab.ibx("smpquery", "--json", "si", 1).stdout == ""


def test_an_address_needs_one_fabric(two_fabrics):
    result = two_fabrics.ibx("smpquery", "--via", "all", "ni", 1)
    assert result.status != 0 and "one fabric" in result.stderr


def test_combined_route_on_the_embedded_fabric(lab):
    lid = answer(lab, "--via", "sim", "pi", "leaf2")["fields"]["Lid"]
    assert answer(lab, "--via", "sim", "-c", "nd", lid, "0,3")["description"] == "gpu07 mlx5_0"
    assert answer(lab, "--via", "sim", "-c", "pi", lid, "0,3", 1)["fields"]["LinkWidthActive"] == 1


def test_embedded_fat_tree_is_the_labs(lab):
    def nodes(*via):
        asked = [answer(lab, *via, "-D", "nd", route) for route in ("0", "0,1", "0,1,4", "0,1,4,3", "0,1,4,4,3,2,2")]
        return [(node["guid"], node["description"]) for node in asked]

    assert nodes("--via", "sim:fattree:4") == nodes()
