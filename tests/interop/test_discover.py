"""ibx discover beside the stock ibnetdiscover."""

import json
import re
from pathlib import Path

import pytest

from iblab import IBX

MIXED = Path(__file__).parent / "data/mixed.topo"
EDGE_1, EDGE_2, DUAL_PORT_HOST = "S-0002c90400000010", "S-0002c90400000020", "H-0002c90400000110"
SILENT_HOST = "H-0002c90400000160"  # behind port 6 of EDGE_2
PORT_INFO = 0x15
ALL_CHECKS = "sw,ca,router,port,lid,nodedesc"


def steady(text):
    """Without the two lines that may differ."""
    return re.sub(r"(generated on|Total MADs used:) .*", r"\1", text)


def ours(lab, *options):
    return steady(lab.output(IBX, "discover", *options))


def stock(lab, *options):
    return steady(lab.output("ibnetdiscover", *options))


def fabrics(lab, *options):
    document = json.loads(lab.output(IBX, "discover", "--json", *options))
    assert document["schema"] == 1
    return document["fabrics"]


def mixed_lab(make, *options):
    return make("-p", f"mlx5_0:1={MIXED}", *options)


@pytest.fixture(scope="module")
def mixed(make_module_lab):
    return mixed_lab(make_module_lab, "--opensm", "-l 1")


@pytest.fixture(scope="module")
def unmanaged(make_module_lab):
    return mixed_lab(make_module_lab, "--no-sm")


@pytest.mark.parametrize("options", [
    "", "-p", "-l", "-H", "-S", "-R", "-f", "-m", "-g", "-s", "-g -f -m", "-S -p", "-l -R", "-s -l -g -H -S -R -p",
    "--ports", "--port", "--Hca_list", "--group", "-o 1", "-o 0", "-t 500 -y 0 -e -v", "-C mlx5_0 -P 1",
])
def test_prints_what_the_stock_tool_prints(options, mixed, unmanaged, lab):
    for fabric in (mixed, unmanaged, lab):
        assert ours(fabric, *options.split()) == stock(fabric, *options.split())


def test_the_fabric_has_what_the_comparison_needs(mixed):
    text = ours(mixed, "-g")
    for part in ("rtguid=", "4xFDR10", "12xQDR", "2xHDR", "1xSDR", "[ext 2]", "Spine 1 Chip 1", "Chassis 3", "lmc 1"):
        assert part in text


def test_answers_to_the_stock_name_and_to_the_new_options(mixed, ibx_as):
    assert steady(mixed.output(ibx_as("ibnetdiscover"))) == stock(mixed)
    assert ours(mixed, "--maxsmps", "3", "-n", "5", "--retries", "1", "--Card", "mlx5_0") == stock(mixed)


def test_keeps_to_the_limit_on_smps(lab):
    with lab.counting() as tally:
        ours(lab, "-o", "1", "-r", "0", "-t", "20000")
    assert tally.peak == 1


@pytest.mark.parametrize("options", ["", "-p", "-l", "-g"])
def test_node_name_map(options, mixed, tmp_path):
    names = tmp_path / "names"
    names.write_text('# rack 1\n0x0002c90400000010 "edge (one)"\n0x0002c90400000110 "both"\n0x0002c90400000200 gw\n')
    text = ours(mixed, "--node-name-map", names, *options.split())
    assert "edge (one)" in text
    assert text == stock(mixed, "--node-name-map", names, *options.split())


def test_goes_on_without_a_broken_name_map(mixed, tmp_path):
    (tmp_path / "names").write_text('0x0002c90400000010 "edge"\nnonsense\n')
    result = mixed.ibx("discover", "--node-name-map", tmp_path / "names").checked()
    assert "names:2: 'nonsense'" in result.stderr
    assert steady(result.stdout) == stock(mixed, "--node-name-map", tmp_path / "names")


def test_config_file_can_turn_fdr10_off(mixed, tmp_path):
    (tmp_path / "conf").write_text("MLX_EPI=false\n")
    text = ours(mixed, "-s", "-z", tmp_path / "conf")
    assert "FDR10" not in text
    assert text == stock(mixed, "-s", "-z", tmp_path / "conf")


def test_output_file(mixed, tmp_path):
    assert ours(mixed, tmp_path / "topo") == ""
    assert steady((tmp_path / "topo").read_text()) == stock(mixed)
    assert ours(mixed, "-p", tmp_path / "ports") == stock(mixed, "-p", tmp_path / "unused")
    result = mixed.ibx("discover", tmp_path / "missing/topo")
    assert result.status == 255 and "missing/topo" in result.stderr


@pytest.mark.parametrize("options", ["", "-g -f", "-p"])
def test_the_embedded_fabric_replays_the_stock_tools_file(options, mixed, tmp_path):
    (tmp_path / "saved").write_text(mixed.output("ibnetdiscover", "-g", "-f"))
    assert ours(mixed, "--via", f"sim:{tmp_path}/saved", *options.split()) == stock(mixed, *options.split())


@pytest.mark.parametrize("options", ["", "-p", "-l", "-g -f -m -s"])
def test_each_tool_reads_the_others_cache(options, mixed, tmp_path):
    ours(mixed, "--cache", tmp_path / "ours")
    stock(mixed, "--cache", tmp_path / "stock")
    expected = stock(mixed, "--load-cache", tmp_path / "stock", *options.split())
    assert ours(mixed, "--load-cache", tmp_path / "stock", *options.split()) == expected
    assert stock(mixed, "--load-cache", tmp_path / "ours", *options.split()) == expected


def test_caches_made_while_a_port_was_silent(make_lab, tmp_path):
    lab = mixed_lab(make_lab, "--no-sm")
    lab.console(f'Error "{SILENT_HOST}" 100 {PORT_INFO}')
    live = stock(lab, "-t", "200", "--cache", tmp_path / "stock")
    assert "?????" in live
    # ibx takes the rate from the other end.
    assert ours(lab, "--cache", tmp_path / "ours") == live.replace("?????", "4xEDR")
    assert stock(lab, "--load-cache", tmp_path / "ours") == live.replace("FDR10", "QDR")
    # Version 44 refuses its own cache. Version 65 reads it, and has left the cable out of it.
    own = lab.run("ibnetdiscover", "--load-cache", tmp_path / "stock").status == 0
    expected = stock(lab, "--load-cache", tmp_path / "stock") if own else live.replace("FDR10", "QDR")
    assert ours(lab, "--load-cache", tmp_path / "stock") == expected.replace("?????", "4xEDR")


def test_diff(make_lab, tmp_path):
    lab = mixed_lab(make_lab)
    lab.kill_sm()
    before, after = tmp_path / "before", tmp_path / "after"
    stock(lab, "--cache", before)
    assert ours(lab, "--diff", before) == ""
    lab.console(f'Baselid "{DUAL_PORT_HOST}"[1] 99', f'Unlink "{EDGE_1}"[4]', f'Unlink "{EDGE_1}"[5]',
                f'Unlink "{EDGE_2}"[6]', f'Link "{EDGE_1}"[5] "{SILENT_HOST}"[1]', f'Unlink "{EDGE_1}"[12]')
    stock(lab, "--cache", after)
    after.write_bytes(after.read_bytes().replace(b"edge #2", b"edge #3").replace(b"gateway", b"Gateway"))
    for checks in ([], ["-f"], *(["--diffcheck", keys] for keys in (ALL_CHECKS, "sw", "CA,lid", "sw,router,nodedesc"))):
        for sides in (["--diff", before], ["--diff", before, "--load-cache", after],
                      ["--diff", after, "--load-cache", before]):
            expected = stock(lab, *sides, *checks)
            assert expected and ours(lab, *sides, *checks) == expected


def test_silent_nodes_are_reported_and_the_rest_is_printed(unmanaged):
    with unmanaged.silenced(SILENT_HOST):
        expected = stock(unmanaged, "-m", "-t", "200")
        result = unmanaged.ibx("discover", "-m").checked()
        strict = unmanaged.ibx("discover", "--strict", "--json")
    assert "gpu02" not in expected and steady(result.stdout) == expected
    [line] = result.stderr.splitlines()
    assert re.search(r'"edge #2 \(rack 7\)" port 6 \(route 0,1,[34],6\): NodeInfo', line)  # two cables lead there
    assert strict.status == 1
    [failure] = json.loads(strict.stdout)["fabrics"][0]["failures"]
    assert (failure["kind"], failure["attribute"]) == ("no_answer", "NodeInfo")
    assert failure["route"] in ("0,1,3,6", "0,1,4,6")
    assert (failure["behind"]["name"], failure["behind"]["port"]) == ("edge #2 (rack 7)", 6)
    assert unmanaged.ibx("discover", "--strict").status == 0


def test_loss_does_not_change_the_output(make_lab):
    lab = make_lab("--no-sm", "-p", "mlx5_0:1=fattree:8")
    expected = stock(lab)
    lab.wire("timed loss 0.02")
    with lab.counting() as tally:
        result = lab.ibx("discover", "--strict").checked()
    assert steady(result.stdout) == expected
    lab.wire("ideal")
    assert tally.smp > len(fabrics(lab)[0]["links"])


def test_a_duplicate_guid_is_reported_and_not_merged(make_lab):
    lab = mixed_lab(make_lab, "--no-sm")
    lab.console(f'Guid "{SILENT_HOST}" 0x2c90400000120')
    result = lab.ibx("discover", "--json").checked()
    [fabric] = json.loads(result.stdout)["fabrics"]
    assert [(each["kind"], each["guid"]) for each in fabric["failures"]] == [("duplicate_guid", "0x0002c90400000120")]
    assert "0x0002c90400000120" in result.stderr
    assert sum(link[end]["guid"] == "0x0002c90400000120" for link in fabric["links"] for end in "ab") == 1


def test_each_port_of_an_adapter_on_two_fabrics(two_fabrics, tmp_path):
    first, second = (stock(two_fabrics, "-p", "-P", port) for port in (1, 2))
    assert first != second
    assert ours(two_fabrics, "-P", 2) == ours(two_fabrics, "--via", "mlx5_0:2") == stock(two_fabrics, "-P", 2)
    assert ours(two_fabrics, "-p", "--via", "all") == f"# Fabric via mlx5_0:1\n{first}# Fabric via mlx5_0:2\n{second}"
    assert [(each["via"], len(each["nodes"])) for each in fabrics(two_fabrics, "--via", "all")] == [
        ("mlx5_0:1", 16 + 20), ("mlx5_0:2", 54 + 45)]
    assert two_fabrics.ibx("discover", "--via", "all", "--cache", tmp_path / "cache").status == 2
    assert not (tmp_path / "cache").exists()


def test_json_has_each_of_the_stock_tools_links_once(mixed):
    [fabric] = fabrics(mixed)
    cabled = re.findall(r"^\w\w +(\d+) +(\d+) \S+ (\S+) (\S+) - \w\w +(\d+) +(\d+)", stock(mixed, "-p"), re.M)
    assert sorted(cabled) == sorted(
        tuple(map(str, (link[near]["lid"], link[near]["port"], link["width"], link["speed"], link[far]["lid"],
                        link[far]["port"]))) for link in fabric["links"] for near, far in ("ab", "ba"))
    assert sorted(node["name"] for node in fabric["nodes"]) == sorted(re.findall(r'"(.*)"', stock(mixed, "-l")))


def test_verbose_gives_routes_that_lead_to_the_nodes(mixed):
    result = mixed.ibx("discover", "-v").checked()
    routes = re.findall(r'(0x\w{16}) ".*" route (\S+)', result.stderr)
    assert len(routes) == 15 and re.search(r"\d+ MADs used, 4 hops reached", result.stderr)
    for guid, route in routes:
        assert re.search(rf"^Guid:\.+{guid}", mixed.output("smpquery", "-D", "NI", route), re.M)


def test_graphviz_shows_every_name_as_it_is(mixed, require):
    require("dot")
    drawn = mixed.run("dot", "-Tjson", stdin=ours(mixed, "--format", "dot")).checked()
    assert drawn.stderr == ""
    height = {step["text"]: step["pt"][1] for box in json.loads(drawn.stdout)["objects"] if "nodes" not in box
              for step in box["_ldraw_"] if step["op"] == "T"}
    assert len(height) == 14  # all but the SHARP node
    assert height["it's <odd> & \\ [1] lid 9"] < height["edge-1"] == height["edge-3"] < height["director/S01"]


def test_slurm_topology(lab):
    lines = ours(lab, "--format", "slurm").splitlines()[1:]
    assert len(lines) == 20
    assert lines[0] == "SwitchName=leaf0-0 Nodes=node[00000-00001]"
    assert lines[8] == "SwitchName=agg0-0 Switches=leaf0-[0-1]"
    assert lines[16] == "SwitchName=core0-0 Switches=agg0-0,agg1-0,agg2-0,agg3-0"


@pytest.mark.parametrize("options", ["--format png", "--json -p", "--diffcheck sw,bogus", "-o many", "one two"])
def test_usage_errors(options, lab):
    result = lab.ibx("discover", *options.split())
    assert (result.status, result.stdout) == (2, "") and result.stderr
