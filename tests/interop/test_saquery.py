"""ibx saquery beside the stock saquery, both asking OpenSM."""

import re
import shlex
import signal

import pytest

from iblab import IBX
from iblab.waiting import wait_until
from stock_versions import without_empty_xdr_lines

QUERIES = ["CPI", "NR", "PIR", "SL2VL", "PKTR", "VLAR", "IIR", "LR", "SR", "PR", "MCMR", "LFTR", "MFTR", "GIR", "SWIR",
           "SMIR"]
TIMED_OUT, REFUSED = 110, 5


def steady(text):
    return re.sub(r"(ActCount\.+)\d+", r"\1", text)


def assert_same(lab, *arguments):
    stock, ours = lab.run("saquery", *arguments), lab.ibx("saquery", *arguments)
    assert ours.status == stock.status, ours.stderr
    assert steady(ours.stdout).splitlines(True) == steady(without_empty_xdr_lines(stock.stdout)).splitlines(True)
    assert bool(ours.stderr) == (ours.status != 0 or "nobody" in arguments)
    return ours


def facts_of(lab, port):
    """Words for the command lines below, as the stock tool gives them."""
    def ask(*arguments):
        return lab.output("saquery", "-P", port, *arguments).strip()

    def gid(name):
        return "fe80::" + ":".join(re.findall("....", ask("-G", name)[2:]))

    return {"host": ask("-l", "node00005 mlx5_0"), "other": ask("-l", "node00009 mlx5_0"), "leaf": ask("-l", "leaf1-0"),
            "agg": ask("-l", "agg1-0"), "guid": ask("-G", "node00005 mlx5_0"), "gid": gid("node00005 mlx5_0"),
            "other_gid": gid("node00009 mlx5_0"), "sm": ask("-l", "node00000 mlx5_0")}


@pytest.fixture(scope="module")
def facts(two_fabrics):
    return {port: facts_of(two_fabrics, port) for port in (1, 2)}


@pytest.mark.parametrize("port", [1, 2])
@pytest.mark.parametrize("query", QUERIES)
def test_each_whole_table_on_both_ports(two_fabrics, query, port):
    result = assert_same(two_fabrics, "-C", "mlx5_0", "-P", port, "--smkey", 1, query)
    assert result.status == 0
    assert result.stdout or query in ("IIR", "SR", "MCMR", "MFTR")  # none here; test_saquery_wire.py has them


WITH_RECORDS = [
    "", "-N", "-D", "--list", "-s", "-g", "-m", "-m 0xc000", "-x", "-c", "-p", "nodeRecord", "{host}", "leaf1-0",
    "-N leaf1-0", "-L leaf1-0", "-l leaf1-0", "-G 'node00005 mlx5_0'", "-O {host}", "-U {guid}", "-K SMIR {sm}",
    "NR {leaf}", "PIR {leaf}", "PIR {leaf}/3", "PIR leaf1-0/0", "-K --smkey 1 PIR {host}/1", "SL2VL {leaf}/1/2",
    "SL2VL {leaf}//2", "--smkey 1 PKTR {host}/1/0", "VLAR {leaf}/2/1", "LR {leaf}", "LR {leaf}/1", "LR {leaf} {agg}",
    "-x {leaf}", "LFTR {leaf}/0", "GIR {host}/0", "SWIR {leaf}", "--src-to-dst {host}:{other}",
    "--src-to-dst leaf1-0:agg1-0", "--sgid-to-dgid {gid}-{other_gid}", "-p --slid {host}", "PR --dgid {gid}",
    "PR --slid {host} --dlid {other} --pkey 0xffff --sl 0 -r 1 -n 1", "PR --sgid {gid} -M 0x84 -R 0x02",
    "PR --slid {host} -T 7 -F 9 -H 3 --service_id 0x1234", "MCMR --mlid 0xc000", "MCMR --pkey 0xffff -q 0xb1b",
    "MCMR --mgid ff12:401b:ffff::ffff:ffff",
]
WITH_NONE = ["-S", "-I", "-L nobody", "-O 999", "NR 999", "IIR {gid}", "MCMR --mlid 0xc123", "MCMR --sl 5",
             "SWIR {host}"]
FAILING = ["PKTR", "--src-to-dst nobody:{host}", "nobody", "NR 0", "NR 70000", "IIR junk"]


@pytest.mark.parametrize("port", [1, 2])
@pytest.mark.parametrize("line", WITH_RECORDS + WITH_NONE + FAILING)
def test_options_and_operands_on_both_ports(two_fabrics, facts, line, port):
    result = assert_same(two_fabrics, "-P", port, *shlex.split(line.format(**facts[port])))
    assert (bool(result.stdout), result.status != 0) == (line in WITH_RECORDS, line in FAILING)


@pytest.mark.parametrize("line", ["-L", "-O", "-U", "--src-to-dst 1", "--sgid junk", "--sgid-to-dgid fe80::1"])
def test_usage_errors(lab, line):
    ours = lab.ibx("saquery", *line.split())
    assert (ours.status, ours.stdout) == (2, "") and lab.run("saquery", *line.split()).status == 2


def test_called_by_its_stock_name(lab, ibx_as):
    assert lab.output(ibx_as("saquery"), "-D") == lab.output("saquery", "-D")


def test_name_map_and_config_file(two_fabrics, facts, tmp_path):
    node_guid = re.findall(r"node_guid\.+(\w+)", two_fabrics.output("saquery", facts[2]["host"], "-P", 2))[0]
    (tmp_path / "names").write_text(f'{node_guid} "storage one"\n')
    (tmp_path / "conf").write_text("CA=mlx5_0\nPort=2\nsa_key=1\n")
    common = ["-z", tmp_path / "conf", "--node-name-map", tmp_path / "names"]
    for line in ["", "-D", "-L 'storage one'", "-O {host}", "-U {guid}", "PKTR {host}"]:
        assert assert_same(two_fabrics, *common, *shlex.split(line.format(**facts[2]))).stdout


@pytest.mark.parametrize("spelling", ["{guid}", "{gid}", "node00005", "node00005 mlx5_0"])
def test_an_address_in_any_spelling(two_fabrics, facts, spelling):
    ours = two_fabrics.output(IBX, "saquery", "--via", "mlx5_0:2", "PIR", spelling.format(**facts[2]) + "/1")
    assert ours == without_empty_xdr_lines(two_fabrics.output("saquery", "-P", 2, "PIR", facts[2]["host"] + "/1"))


def test_all_fabrics_in_json(two_fabrics):
    document = two_fabrics.ibx("saquery", "--via", "all", "--json").checked().json()
    assert [fabric["via"] for fabric in document["fabrics"]] == ["mlx5_0:1", "mlx5_0:2"]
    for port, fabric in enumerate(document["fabrics"], 1):
        stock = re.findall(r"\tlid\.+(\d+).*?port_guid\.+(\w+).*?NodeDescription\.+([^\n]*)",
                           two_fabrics.output("saquery", "-P", port), re.S)
        assert [(str(node["lid"]), node["port_guid"], node["name"]) for node in fabric["records"]] == stock


def test_an_address_needs_one_fabric(two_fabrics):
    result = two_fabrics.ibx("saquery", "--via", "all", "NR", 2)
    assert result.status == 2 and "exactly one fabric" in result.stderr


def test_a_refusal_and_a_wrong_key_are_explained(lab):
    refused = lab.ibx("saquery", "PKTR")
    assert refused.status == REFUSED and "SM_Key" in refused.stderr
    ignored = assert_same(lab, "-t", 50, "--smkey", 77)
    assert ignored.status == TIMED_OUT and "the SM_Key may be wrong" in ignored.stderr


def test_every_path_of_a_fat_tree_and_then_the_end_of_its_sm(make_lab):
    lab = make_lab("-p", "mlx5_0:1=fattree:8")
    assert assert_same(lab, "-t", 20_000, "-p").stdout.count("PathRecord dump") == 43_264

    lab.signal_sm(signal.SIGSTOP)
    with lab.start(IBX, "saquery", "-d", "-t", 200, "--json", "-p") as query:
        wait_until(lambda: query.stderr, "the query to be sent")
        lab.kill_sm()
        result = query.wait()
    assert result.status == TIMED_OUT
    assert re.search(r"PathRecord from the SA at LID \d+ through mlx5_0:1: .*the SM may have stopped", result.stderr)
    (fabric,) = result.json()["fabrics"]
    assert fabric["error"]["kind"] == "timeout" and "records" not in fabric


def test_no_sm(make_lab):
    lab = make_lab("--no-sm")
    result = lab.ibx("saquery")
    assert (result.status, result.stdout) == (lab.run("saquery").status, "")
    assert "no SM has set up mlx5_0:1" in result.stderr


@pytest.mark.parametrize("query", QUERIES)
def test_the_embedded_fabric_answers(lab, query):
    (fabric,) = lab.ibx("saquery", "--via", "sim", "--smkey", 1, "--json", query).checked().json()["fabrics"]
    assert fabric["records"] or query in ("IIR", "SR")
